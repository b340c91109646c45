package github

import (
	"net/http"
	"strconv"
	"strings"
	"time"
)

// A Budget is what is left of one of GitHub's hourly limits. The zero value means that none is known.
type Budget struct {
	Remaining, Limit int
	Reset            time.Time // by GitHub's clock
}

// Share is the part that is left, from 0 to 1. It is 1 for a budget that is not known.
func (b Budget) Share() float64 {
	if b.Limit <= 0 {
		return 1
	}
	return float64(b.Remaining) / float64(b.Limit)
}

// Budgets are the limits on REST requests and on GraphQL points, as the last replies gave them. They count
// what the account's other programs use too. Of an App's installations, each is the one with least left.
// It sends nothing.
func (c *Client) Budgets() (rest, graphQL Budget) {
	return c.wire.lowestBudget(false), c.wire.lowestBudget(true)
}

// A bucket is one of the hourly limits.
type bucket struct {
	installation string // its owner; empty with a fixed token
	graphql      bool
}

func bucketOf(req *http.Request) bucket {
	installation, _ := req.Context().Value(installationKey{}).(string)
	return bucket{installation, strings.HasSuffix(req.URL.Path, "/graphql")}
}

func (t *transport) observeBudget(b bucket, header http.Header) {
	number := func(name string) int {
		n, _ := strconv.Atoi(header.Get("X-Ratelimit-" + name)) // Enterprise Server may have no limits
		return n
	}
	if number("Limit") > 0 {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.budgets[b] = Budget{number("Remaining"), number("Limit"), time.Unix(int64(number("Reset")), 0)}
	}
}

func (t *transport) lowestBudget(graphql bool) (lowest Budget) {
	now := t.clock.now()
	t.mu.Lock()
	defer t.mu.Unlock()
	for b, budget := range t.budgets {
		if b.graphql == graphql && budget.Reset.After(now) && budget.Share() <= lowest.Share() {
			lowest = budget
		}
	}
	return lowest
}
