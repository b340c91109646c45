package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

// summaryRepos repositories, with summaryPage PRs of each, are asked for at once.
const summaryRepos, summaryPage = 25, 30

// No list is paged inside a PR, so the query costs one point however many PRs it returns.
const summaryFields = `
fragment SummaryFields on PullRequestConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    number title isDraft author { __typename login } updatedAt totalCommentsCount headRefOid baseRefName
    statusCheckRollup { ...Tally }
    baseRef { target { oid ... on Commit { statusCheckRollup { ...Tally } } } }
  }
}
fragment Tally on StatusCheckRollup {
  contexts { checkRunCountsByState { state count } statusContextCountsByState { state count } }
}`

// Slot i takes $o<i> and $r<i>, is switched on by $on<i>, and answers as p<i>. $after is for one slot alone.
var summariesQuery = func() string {
	var declared, fields strings.Builder
	for i := range summaryRepos {
		fmt.Fprintf(&declared, `$o%[1]d: String = "", $r%[1]d: String = "", $on%[1]d: Boolean = false, `, i)
		fmt.Fprintf(&fields, "p%[1]d: repository(owner: $o%[1]d, name: $r%[1]d) @include(if: $on%[1]d) "+
			"{ nameWithOwner pullRequests(first: $size, after: $after, states: OPEN, "+
			"orderBy: {field: CREATED_AT, direction: ASC}) { ...SummaryFields } }\n", i)
	}
	return fmt.Sprintf("query Summaries(%s$size: Int!, $after: String) {\n%s}%s", &declared, &fields, summaryFields)
}()

// A PullSummary is enough of an open pull request to tell whether it is worth reading again.
type PullSummary struct {
	hitl.Target // under the repository's present name, without its id
	Author      string
	Draft       bool
	Comments    int
	// Each of these two means nothing but that it changes. Neither does for a reaction or a resolved thread.
	Activity string // with a push, a comment, a review, a label or an edit
	Setting  string // with the base's tip, and with any check there or on the head
}

type tallyNode struct {
	Contexts struct {
		CheckRunCountsByState, StatusContextCountsByState []struct {
			State string
			Count int
		}
	}
}

type summaryNode struct {
	Number, TotalCommentsCount     int
	Title, HeadRefOid, BaseRefName string
	IsDraft                        bool
	Author                         actor
	UpdatedAt                      time.Time
	StatusCheckRollup              tallyNode
	BaseRef                        struct {
		Target struct {
			Oid               string
			StatusCheckRollup tallyNode
		}
	}
}

func (n summaryNode) summary(repo string) PullSummary {
	updated := n.UpdatedAt.Unix() // to the second, so it can miss a change that the other fields show
	return PullSummary{
		Target:   hitl.Target{PR: hitl.Ref{Repo: repo, Number: n.Number}, Head: n.HeadRefOid, Base: n.BaseRefName},
		Author:   n.Author.name(),
		Draft:    n.IsDraft,
		Comments: n.TotalCommentsCount,
		Activity: fmt.Sprintln(updated, n.TotalCommentsCount, n.HeadRefOid, n.BaseRefName, n.IsDraft, n.Title),
		Setting:  fmt.Sprint(n.StatusCheckRollup, n.BaseRef),
	}
}

// PullSummaries lists the open pull requests of each repository, oldest first, for a point per 25 repositories.
func (c *Client) PullSummaries(ctx context.Context, repos []string) map[string]Found[[]PullSummary] {
	g := summaryReader{c, map[string]Found[[]PullSummary]{}}
	byToken := map[string][]string{}
	for _, repo := range repos {
		var installation string
		if c.IsApp() { // its token reaches only one owner
			installation = ownerOf(repo)
		}
		byToken[installation] = append(byToken[installation], repo)
	}
	for _, owner := range slices.Sorted(maps.Keys(byToken)) {
		for chunk := range slices.Chunk(byToken[owner], summaryRepos) {
			g.read(inRepo(ctx, owner), chunk, summaryPage, "")
		}
	}
	return g.found
}

type summaryReader struct {
	client *Client
	found  map[string]Found[[]PullSummary]
}

// read asks for fewer repositories, and then for fewer PRs, while GitHub finds the query too heavy.
func (g summaryReader) read(ctx context.Context, repos []string, size int, after string) {
	v := vars{"size": size}
	if after != "" {
		v["after"] = after
	}
	for i, repo := range repos {
		slot := strconv.Itoa(i)
		v["o"+slot], v["r"+slot], _ = strings.Cut(repo, "/")
		v["on"+slot] = true
	}
	var data map[string]*struct {
		NameWithOwner string
		PullRequests  connection[summaryNode]
	}
	shrink, err := g.client.queryItems(ctx, max(len(repos), size/10), summariesQuery, v, &data)
	switch half := len(repos) / 2; {
	case shrink && half == 0:
		g.read(ctx, repos, size/2, after)
		return
	case shrink:
		g.read(ctx, repos[:half], size, "")
		g.read(ctx, repos[half:], size, "")
		return
	}
	problems, err := splitPartial(err)
	_, problems = problems.take("statusCheckRollup") // the snapshot says so if the token may not read checks
	for i, repo := range repos {
		slot := "p" + strconv.Itoa(i)
		own, _ := problems.take(slot)
		node := data[slot]
		if err != nil || node == nil || len(own) > 0 {
			cause := cmp.Or(err, own.err(), errNoAnswer)
			g.found[repo] = Found[[]PullSummary]{Err: wrap(cause, "list the pull requests of %s", repo)}
			continue
		}
		found := g.found[repo]
		for _, n := range node.PullRequests.Nodes {
			found.Value = append(found.Value, n.summary(node.NameWithOwner))
		}
		g.found[repo] = found
		if cursor := node.PullRequests.next(); cursor != "" {
			g.read(ctx, []string{repo}, 100, cursor)
		}
	}
}

// ExpandRepos replaces each pattern such as "acme/svc-*" with the repositories that match it and have an open PR.
// It lists each name once. With an error, it still returns what it could find.
func (c *Client) ExpandRepos(ctx context.Context, patterns []string) ([]string, error) {
	var repos []string
	var errs []error
	add := func(repo string) {
		if !pull.Has(repos, repo) {
			repos = append(repos, repo)
		}
	}
	byOwner := map[string][]string{}
	for _, pattern := range patterns {
		if !strings.ContainsAny(pattern, "*?[") {
			add(pattern)
			continue
		}
		owner := ownerOf(pattern)
		if _, listed := byOwner[owner]; !listed {
			found, err := c.ReposWithOpenPulls(ctx, owner)
			byOwner[owner], errs = found, append(errs, err)
		}
		for _, repo := range byOwner[owner] {
			if pull.MatchRepo(pattern, repo) {
				add(repo)
			}
		}
	}
	return repos, errors.Join(errs...)
}
