package github

import (
	"cmp"
	"context"
	"time"

	"felipe/internal/pull"
)

const pullsQuery = `query Pulls($owner: String!, $name: String!, $states: [PullRequestState!], $branch: String,
  $direction: OrderDirection!, $paths: Boolean!, $bodies: Boolean!, $size: Int!, $after: String) {
  repository(owner: $owner, name: $name) {
    pullRequests(first: $size, after: $after, states: $states, headRefName: $branch,
      orderBy: {field: CREATED_AT, direction: $direction}) {
      pageInfo { hasNextPage endCursor }
      nodes {
        ...BriefFields
        closedAt baseRefOid
        body @include(if: $bodies)
        labels(first: 100) { nodes { name } }
        reviewRequests(first: 100) {
          nodes { requestedReviewer { __typename ... on User { login } ... on Bot { login } } }
        }
        files(first: 100) @include(if: $paths) { nodes { path } }
      }
    }
  }
}` + briefFields

// A Listed is a pull request as a listing has it.
type Listed struct {
	pull.Brief
	ClosedAt  time.Time
	BaseThen  string // the base branch's tip as GitHub last recorded it for this PR
	Labels    []string
	Requested []string
	Body      string   // if asked for
	Paths     []string // if asked for; the first hundred
}

// A PullFilter chooses among a repository's pull requests. The zero value takes all, oldest first.
type PullFilter struct {
	States []pull.State
	Branch string // of the head
	Newest int    // only so many, newest first
	Paths  bool
	Bodies bool
}

// Pulls lists a repository's pull requests.
func (c *Client) Pulls(ctx context.Context, repo string, f PullFilter) ([]Listed, error) {
	type data struct {
		Repository struct {
			PullRequests connection[struct {
				pullNode
				BaseRefOid string
				Files      connection[struct{ Path string }]
			}]
		}
	}
	v := repoVars(repo)
	v["states"], v["direction"], v["paths"], v["bodies"] = f.States, "ASC", f.Paths, f.Bodies
	size := 100
	if f.Newest > 0 {
		v["direction"], size = "DESC", min(size, f.Newest)
	}
	if f.Branch != "" {
		v["branch"] = f.Branch
	}
	var all []Listed
	err := eachPage(ctx, c, pullsQuery, v, size, func(d *data, problems partial) (string, error) {
		// A team that the token may not see, or one PR whose files GitHub cannot list, fails no whole list.
		_, problems = problems.take("requestedReviewer", "files")
		if len(problems) > 0 {
			return "", problems.err()
		}
		for _, n := range d.Repository.PullRequests.Nodes {
			s := n.plainSnapshot()
			l := Listed{
				Brief:     s.Brief,
				ClosedAt:  s.ClosedAt,
				BaseThen:  n.BaseRefOid,
				Labels:    s.Labels,
				Requested: s.Requested,
				Body:      s.Body,
			}
			for _, file := range n.Files.Nodes {
				l.Paths = append(l.Paths, file.Path)
			}
			all = append(all, l)
			if len(all) == f.Newest {
				return "", nil
			}
		}
		return d.Repository.PullRequests.next(), nil
	})
	return all, wrap(err, "list the pull requests of %s", repo)
}

const reposQuery = `query Repos($owner: String!, $size: Int!, $after: String) {
  repositoryOwner(login: $owner) {
    repositories(first: $size, after: $after) {
      pageInfo { hasNextPage endCursor }
      nodes { nameWithOwner isArchived pullRequests(states: OPEN) { totalCount } }
    }
  }
}`

// Repos lists an owner's repositories that are not archived. For a person the list includes other owners'
// repositories that they work on.
func (c *Client) Repos(ctx context.Context, owner string) ([]string, error) {
	return c.repos(ctx, owner, 0)
}

// ReposWithOpenPulls lists those of Repos that have an open PR.
func (c *Client) ReposWithOpenPulls(ctx context.Context, owner string) ([]string, error) {
	return c.repos(ctx, owner, 1)
}

func (c *Client) repos(ctx context.Context, owner string, leastOpen int) ([]string, error) {
	type data struct {
		RepositoryOwner *struct {
			Repositories connection[struct {
				NameWithOwner string
				IsArchived    bool
				PullRequests  struct{ TotalCount int }
			}]
		}
	}
	var names []string
	err := eachPage(ctx, c, reposQuery, vars{"owner": owner}, 100, func(d *data, problems partial) (string, error) {
		if d.RepositoryOwner == nil || len(problems) > 0 {
			return "", cmp.Or(problems.err(), ErrNotFound)
		}
		for _, r := range d.RepositoryOwner.Repositories.Nodes {
			if !r.IsArchived && r.PullRequests.TotalCount >= leastOpen {
				names = append(names, r.NameWithOwner)
			}
		}
		return d.RepositoryOwner.Repositories.next(), nil
	})
	return names, wrap(err, "list the repositories of %s", owner)
}
