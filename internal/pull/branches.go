package pull

import (
	"slices"
	"strings"
)

var lastingNames = []string{"develop", "dev", "main", "master", "staging", "production"}

// A Branch is what tells a long-lived branch from one that serves a single pull request.
type Branch struct {
	Name        string
	Default     bool
	ProtectedAs [][]string // for each rule that covers it, the names and patterns that the rule is for
}

// LongLived reports whether the branch outlives the pull requests that come from it.
func (b Branch) LongLived() bool {
	singlesOut := func(patterns []string) bool {
		return len(patterns) > 0 && !slices.ContainsFunc(patterns, matchesEveryBranch)
	}
	return b.Default || Has(lastingNames, b.Name) || strings.HasPrefix(strings.ToLower(b.Name), "release/") ||
		slices.ContainsFunc(b.ProtectedAs, singlesOut)
}

func matchesEveryBranch(pattern string) bool {
	return pattern == "~ALL" || strings.Trim(strings.TrimPrefix(pattern, "refs/heads/"), "*/") == ""
}
