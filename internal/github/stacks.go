package github

import (
	"context"
	"fmt"
	"net/http"

	"felipe/hitl"
)

// Retarget changes a pull request's base branch.
func (c *Client) Retarget(ctx context.Context, ref hitl.Ref, base string) error {
	in := struct {
		Base string `json:"base"`
	}{base}
	return wrap(c.send(ctx, http.MethodPatch, pullPath(ref, ""), in, nil), "move %s to the base %s", ref, base)
}

// CommitMessages returns those of a pull request's commits, oldest first. GitHub lists at most 250.
func (c *Client) CommitMessages(ctx context.Context, ref hitl.Ref) ([]string, error) {
	listed, err := getAll[struct{ Commit Commit }](ctx, c, pullPath(ref, "/commits?per_page=100"))
	var messages []string
	for _, one := range listed {
		messages = append(messages, one.Commit.Message)
	}
	return messages, wrap(err, "list the commits of %s", ref)
}

// Contains reports whether a commit is head, or one of its ancestors. The answer never changes, so it is kept.
func (c *Client) Contains(ctx context.Context, repo, head, commit string) (bool, error) {
	// Only the first page has the diff.
	path := fmt.Sprintf("repos/%s/compare/%s...%s?per_page=1&page=2", repo, commit, head)
	if contains, known := c.ancestry.Load(path); known {
		return contains.(bool), nil
	}
	var answer struct {
		Missing int `json:"behind_by"`
	}
	if err := c.get(ctx, path, &answer); err != nil {
		return false, wrap(err, "compare %.7s with %.7s in %s", head, commit, repo)
	}
	c.ancestry.Store(path, answer.Missing == 0)
	return answer.Missing == 0, nil
}

const mergedHeadsQuery = `query MergedHeads($owner: String!, $name: String!, $base: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(baseRefName: $base, states: MERGED, first: 100, orderBy: {field: UPDATED_AT, direction: DESC}) {
      nodes { headRefOid } } } }`

// MergedHeads returns the heads of the last hundred pull requests that were merged into a branch.
func (c *Client) MergedHeads(ctx context.Context, repo, base string) ([]string, error) {
	variables := repoVars(repo)
	variables["base"] = base
	var data struct {
		Repository struct {
			PullRequests connection[struct{ HeadRefOid string }]
		}
	}
	err := c.query(ctx, mergedHeadsQuery, variables, &data)
	var heads []string
	for _, merged := range data.Repository.PullRequests.Nodes {
		heads = append(heads, merged.HeadRefOid)
	}
	return heads, wrap(err, "list what was merged into %s in %s", base, repo)
}
