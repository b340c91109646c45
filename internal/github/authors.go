package github

import (
	"context"
	"slices"
	"strings"

	"felipe/internal/pull"
)

// HasOthersCommits reports whether anybody but a PR's author wrote or amended one of its commits.
func (c *Client) HasOthersCommits(ctx context.Context, pr pull.Brief) (bool, error) {
	type commit struct{ Author, Committer restUser } // empty for an address that is nobody's
	commits, err := getAll[commit](ctx, c, pullPath(pr.PR, "/commits?per_page=100"))
	byOthers := func(c commit) bool {
		const gitHub = "web-flow" // commits what it signs
		amended := !pull.Has([]string{pr.Author, gitHub, ""}, c.Committer.Login)
		return amended || !strings.EqualFold(c.Author.Login, pr.Author)
	}
	return slices.ContainsFunc(commits, byOthers), wrap(err, "list the commits of %s", pr.PR)
}
