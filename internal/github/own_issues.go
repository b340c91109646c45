package github

import (
	"context"
	"time"

	"felipe/hitl"
)

const titlesQuery = `query IssueTitles($owner: String!, $name: String!, $author: String!, $since: DateTime,
  $size: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    issues(first: $size, after: $after, filterBy: {createdBy: $author, since: $since}) {
      pageInfo { hasNextPage endCursor }
      nodes { number title }
    }
  }
}`

// IssuesTitled finds an author's issues with that title, open or closed, on which anything happened since then.
// Unlike a search, it does not lag behind.
func (c *Client) IssuesTitled(ctx context.Context, repo, author, title string, since time.Time) ([]hitl.Ref, error) {
	type data struct {
		Repository struct {
			NameWithOwner string
			Issues        connection[issueNode]
		}
	}
	v := repoVars(repo)
	v["author"], v["since"] = author, since.UTC().Format(time.RFC3339)
	var found []hitl.Ref
	err := eachPage(ctx, c, titlesQuery, v, 100, func(d *data, _ partial) (string, error) {
		for _, node := range d.Repository.Issues.Nodes {
			if node.Title == title {
				found = append(found, hitl.Ref{Repo: d.Repository.NameWithOwner, Number: node.Number})
			}
		}
		return d.Repository.Issues.next(), nil
	})
	return found, wrap(err, "list the issues of %s", repo)
}
