package github

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

// ErrPaused means that a request under [FailIfPaused] was not sent, because a rate limit had to be waited out.
var ErrPaused = errors.New("put off by GitHub's rate limit")

type failIfPausedKey struct{}

// FailIfPaused is for acting on a last look. A rate limit can take minutes, in which an operator may say no. So
// a request under this context that has waited one out is not sent: the caller gets ErrPaused, and looks again.
func FailIfPaused(ctx context.Context) context.Context {
	return context.WithValue(ctx, failIfPausedKey{}, true)
}

// WaitIfPaused undoes [FailIfPaused], for long work that ends in a last look of its own.
func WaitIfPaused(ctx context.Context) context.Context {
	return context.WithValue(ctx, failIfPausedKey{}, nil)
}

// A limit is GitHub's demand for a pause.
type limit struct {
	wait    time.Duration
	primary bool // one API's hourly budget; a secondary limit covers both
}

// limitIn recognises the forms that a rate limit takes. Any other 403 is a refusal.
func limitIn(resp *http.Response, body []byte, graphql bool, now time.Time, attempt int) (limit, bool) {
	noneLeft := resp.Header.Get("X-Ratelimit-Remaining") == "0"
	switch {
	case resp.StatusCode == http.StatusTooManyRequests:
	case resp.StatusCode == http.StatusOK && graphql && graphQLLimited(body):
	case resp.StatusCode == http.StatusForbidden &&
		(resp.Header.Get("Retry-After") != "" || noneLeft || namesLimit(body)):
	default:
		return limit{}, false
	}
	if seconds, err := strconv.Atoi(resp.Header.Get("Retry-After")); err == nil {
		return limit{wait: time.Duration(seconds) * time.Second}, true
	}
	// GraphQL refuses a query that costs more than is left, so there the remainder need not be zero.
	spent := noneLeft || resp.StatusCode == http.StatusOK && !bytes.Contains(body, []byte("secondary"))
	if reset, err := strconv.ParseInt(resp.Header.Get("X-Ratelimit-Reset"), 10, 64); err == nil && spent {
		wait := max(time.Unix(reset, 0).Sub(now), 0) + time.Second
		if resp.Header.Get("X-Ratelimit-Remaining") != "0" {
			wait = min(wait, time.Minute<<(attempt-1)) // or it is a secondary limit that does not say so
		}
		return limit{wait: wait, primary: true}, true
	}
	return limit{wait: time.Minute << (attempt - 1)}, true
}

func graphQLLimited(body []byte) bool {
	type failure struct{ Type string }
	var reply struct{ Errors []failure }
	limit := func(f failure) bool { return strings.HasPrefix(f.Type, "RATE_LIMIT") }
	return bytes.Contains(body, []byte("RATE_LIMIT")) && json.Unmarshal(body, &reply) == nil &&
		slices.ContainsFunc(reply.Errors, limit)
}

// pauseFor pauses every request that the limit covers, not only the one that met it.
func (t *transport) pauseFor(l limit, b bucket) {
	t.log.Warn().Stringer("pause", l.wait).Msg("GitHub's rate limit is reached")
	t.mu.Lock()
	defer t.mu.Unlock()
	until := time.Now().Add(l.wait)
	covered := []bucket{b}
	if !l.primary {
		covered = append(covered, bucket{b.installation, !b.graphql})
	}
	for _, which := range covered {
		if until.After(t.paused[which]) {
			t.paused[which] = until
		}
	}
}

func (t *transport) awaitLimit(ctx context.Context, b bucket) error {
	t.mu.Lock()
	until := t.paused[b]
	t.mu.Unlock()
	wait := time.Until(until)
	if wait <= 0 {
		return nil
	}
	if wait > maxLimitWait {
		return fmt.Errorf("%w until %s", ErrRateLimited, until.UTC().Format("15:04:05 MST"))
	}
	if err := t.sleep(ctx, wait); err != nil {
		return err
	}
	t.limitsWaited.Add(1)
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.paused[b].Equal(until) {
		delete(t.paused, b)
	}
	if ctx.Value(failIfPausedKey{}) != nil {
		return ErrPaused
	}
	return nil
}

// namesLimit reports whether the words of a refusal blame a rate limit.
func namesLimit(body []byte) bool {
	return bytes.Contains(bytes.ToLower(body), []byte("rate limit")) || bytes.Contains(body, []byte("abuse detection"))
}
