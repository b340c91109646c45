package github

import (
	"context"
	"time"
)

const issuesByQuery = `query IssuesBy($owner: String!, $name: String!, $author: String!, $since: DateTime,
  $size: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    issues(first: $size, after: $after, filterBy: {createdBy: $author, since: $since}) {
      pageInfo { hasNextPage endCursor }
      nodes { number title body labels(first: 100) { nodes { name } } }
    }
  }
}`

// IssuesBy lists an author's issues, open or closed, on which anything happened since then. Each has only its Ref,
// Title, Body and Labels. Unlike a search, it does not lag behind.
func (c *Client) IssuesBy(ctx context.Context, repo, author string, since time.Time) ([]Issue, error) {
	type data struct {
		Repository struct {
			NameWithOwner string
			Issues        connection[issueNode]
		}
	}
	v := repoVars(repo)
	v["author"], v["since"] = author, since.UTC().Format(time.RFC3339)
	var all []Issue
	err := eachPage(ctx, c, issuesByQuery, v, 100, func(d *data, problems partial) (string, error) {
		for _, node := range d.Repository.Issues.Nodes {
			all = append(all, c.finishIssue(ctx, d.Repository.NameWithOwner, "", node))
		}
		return d.Repository.Issues.next(), problems.err()
	})
	return all, wrap(err, "list the issues of %s", repo)
}
