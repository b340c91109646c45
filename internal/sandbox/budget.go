package sandbox

import (
	"fmt"
	"time"
)

// hourlyLimit is of REST requests, and of GraphQL points. The sandbox reports it and enforces none: see Fault.
const hourlyLimit = 5000

type budgetKey struct {
	login, installation string
	graphql             bool
}

type budget struct {
	used  int
	reset time.Time
}

// charge counts a request to the API as one point, and says in the reply what is left.
func (c *call) charge(out reply) {
	if c.Login == "" || gitPath.MatchString(c.http.URL.Path) || out.header.Get("X-Ratelimit-Remaining") != "" {
		return
	}
	c.s.mu.Lock()
	defer c.s.mu.Unlock()
	key := budgetKey{login: c.Login, graphql: c.http.URL.Path == "/graphql"}
	if c.grant != nil {
		key.installation = c.grant.owner
	}
	b := c.s.budgets[key]
	if !b.reset.After(c.s.now()) {
		b = budget{reset: c.s.now().Add(time.Hour)}
	}
	b.used++
	c.s.budgets[key] = b
	out.header.Set("X-Ratelimit-Limit", fmt.Sprint(hourlyLimit))
	out.header.Set("X-Ratelimit-Remaining", fmt.Sprint(max(hourlyLimit-b.used, 1)))
	out.header.Set("X-Ratelimit-Reset", fmt.Sprint(b.reset.Unix()))
}
