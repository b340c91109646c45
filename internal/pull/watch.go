package pull

import (
	"slices"

	"felipe/internal/watchlist"
)

// A Watch is what the repository's watch list says about a pull request and its base.
type Watch struct {
	Merge   *watchlist.Merge   // of this PR, if one is listed
	Outages []watchlist.Outage // of the base
	Break   *watchlist.Break   // nil unless the base is broken
	Unknown string             // why there is no telling whether it is
}

// A BaseCommit is one commit in the line of a branch's first parents.
type BaseCommit struct {
	SHA    string
	PR     int // whose merge into the branch brought it; zero for a push
	Checks Checks
}

// Key is the same for the check on every commit.
func (c Check) Key() watchlist.Check { return watchlist.Check{Name: c.Name, Source: c.Source} }

// Find looks a check up.
func (c Checks) Find(key watchlist.Check) (Check, bool) {
	if i := slices.IndexFunc(c.List, func(check Check) bool { return check.Key() == key }); i >= 0 {
		return c.List[i], true
	}
	return Check{}, false
}

// Passed reports whether each of these checks is there, and passed.
func (c Checks) Passed(keys ...watchlist.Check) bool {
	return !slices.ContainsFunc(keys, func(key watchlist.Check) bool {
		check, found := c.Find(key)
		return !found || check.Result != Pass
	})
}
