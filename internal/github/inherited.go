package github

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"time"

	"felipe/internal/pull"
)

const mergedFromQuery = `query MergedFrom($owner: String!, $name: String!, $branch: String!) {
  repository(owner: $owner, name: $name) {
    pullRequests(headRefName: $branch, states: MERGED, last: 10) { nodes { ...ParentFields } } } }` + parentFields

const parentFields = `
fragment ParentFields on PullRequest {
  number state closedAt headRefName headRefOid mergeCommit { oid } repository { databaseId }
}`

type parentNode struct {
	Number                  int
	State                   pull.State
	ClosedAt                time.Time
	HeadRefName, HeadRefOid string
	MergeCommit             struct{ Oid string }
	Repository              struct{ DatabaseID int64 }
}

// mergedSince reports whether it was merged while a PR was open.
func (n parentNode) mergedSince(pr pull.Brief) bool {
	return n.State == pull.Merged && !n.ClosedAt.Before(pr.CreatedAt)
}

// A parent is a PR that another was stacked on.
type parent struct {
	number int    // only of one that the other was never based on
	branch string // empty if the other was never based on it
	head   string // its last
	result string // the commit that the base has for it
}

// addParents sets [pull.Snapshot.Inherited] and [pull.Snapshot.MergedWithin].
func (c *Client) addParents(ctx context.Context, pr *pull.Snapshot, n *pullNode) error {
	if pr.State != pull.Open || pr.BaseTip == "" {
		return nil
	}
	candidates, err := c.mergedFromEach(ctx, pr.Brief, n.formerBases())
	if err != nil {
		return err
	}
	parents, err := c.arrived(ctx, pr.Brief, append(candidates, n.builtOn(*pr)...))
	if err != nil {
		return err
	}
	if pr.Underneath.Number != 0 || pr.NewBase != "" { // its base is a PR's branch, which may have been rebased
		parents = append(parents, parent{branch: pr.Base, head: pr.BaseTip, result: pr.BaseTip})
	}
	for _, p := range parents {
		tips, err := c.inheritedFrom(ctx, pr.Brief, p)
		if err == nil && p.branch == "" {
			tips, err = c.weighSibling(ctx, pr, p, tips)
		}
		if err != nil {
			return err
		}
		pr.Inherited = append(pr.Inherited, tips...)
	}
	slices.Sort(pr.Inherited)
	pr.Inherited = slices.Compact(pr.Inherited)
	return nil
}

// weighSibling returns the tips that may be dropped, of a parent that a PR was never based on. GitHub shows their
// changes as the PR's own, so they stay if the base lacks one, or if Felipe cannot rebase.
func (c *Client) weighSibling(ctx context.Context, pr *pull.Snapshot, p parent, tips []string) ([]string, error) {
	with, err := c.compare(ctx, pr.PR.Repo, p.head, pr.Head) // as inheritedFrom asks, so the answer is kept
	if err != nil && !errors.Is(err, ErrNotFound) {
		return nil, err
	}
	if with.Common.SHA == pr.Head {
		pr.MergedWithin = p.number
	}
	if len(tips) == 0 || pr.Fork && !pr.Editable {
		return nil, nil
	}
	lacks, err := c.lacksFileOf(ctx, pr.PR.Repo, pr.BaseTip, tips[0]) // it has one tip, as it has no branch
	if lacks || err != nil && !Refused(err) {                         // GitHub refuses a diff that takes too long
		return nil, err
	}
	return tips, nil
}

// arrived keeps the parents whose change has reached the base, directly or by way of an earlier one in the list. The
// commits of one that went elsewhere are this PR's to bring.
func (c *Client) arrived(ctx context.Context, pr pull.Brief, candidates []parent) ([]parent, error) {
	var parents []parent
	heads := []string{pr.BaseTip}
	for _, p := range candidates {
		known := slices.ContainsFunc(parents, func(other parent) bool { return other.result == p.result })
		if known || p.result == "" {
			continue
		}
		for _, head := range heads {
			holds, err := c.Contains(ctx, pr.PR.Repo, head, p.result)
			if err != nil {
				return nil, err
			}
			if holds {
				parents, heads = append(parents, p), append(heads, p.head)
				break
			}
		}
	}
	return parents, nil
}

// mergedFromEach lists the PRs from a PR's former bases that it may have been stacked on, from the last base back.
func (c *Client) mergedFromEach(ctx context.Context, pr pull.Brief, branches []string) ([]parent, error) {
	var parents []parent
	for _, branch := range slices.Backward(branches) {
		variables := repoVars(pr.PR.Repo)
		variables["branch"] = branch
		var data struct {
			Repository struct{ PullRequests connection[parentNode] }
		}
		if err := c.query(ctx, mergedFromQuery, variables, &data); err != nil {
			return nil, wrap(err, "find the PRs of the branch %s", branch)
		}
		// A name can be used again. So each PR that merged since this one was opened counts, and the last one before.
		for _, n := range slices.Backward(data.Repository.PullRequests.Nodes) {
			parents = append(parents, parent{branch: branch, head: n.HeadRefOid, result: n.MergeCommit.Oid})
			if !n.mergedSince(pr) {
				break
			}
		}
	}
	return parents, nil
}

// inheritedFrom lists the tips of what a PR holds of a parent's commits, and its base does not.
func (c *Client) inheritedFrom(ctx context.Context, pr pull.Brief, p parent) ([]string, error) {
	repo := pr.PR.Repo
	if caughtUp, err := c.Contains(ctx, repo, pr.Head, p.result); err != nil || caughtUp {
		return nil, err
	}
	heads, err := c.replacedHeads(ctx, repo, p.branch, pr.CreatedAt)
	if err != nil {
		return nil, err
	}
	if p.head != pr.BaseTip {
		heads = append(heads, p.head)
	}
	var tips []string
	for _, head := range heads {
		with, err := c.compare(ctx, repo, head, pr.Head)
		if errors.Is(err, ErrNotFound) { // GitHub has dropped it, so the PR does not hold it
			continue
		} else if err != nil {
			return nil, err
		}
		tip := with.Common.SHA
		inBase, err := c.Contains(ctx, repo, pr.BaseTip, tip)
		if err != nil {
			return nil, err
		}
		if !inBase && tip != pr.Head { // a PR with no commit of its own is judged as it stands
			tips = append(tips, tip)
		}
	}
	return tips, nil
}

// replacedHeads lists the last few heads of a branch that were rewritten since a PR was opened on it. The PR may be
// built on any of them.
//
// People also force-push to move commits out of a branch and into the PR above it. Those are then that PR's own, and
// a rebase must keep them. So a push from before the PR does not count, nor does one that only took commits off.
func (c *Client) replacedHeads(ctx context.Context, repo, branch string, opened time.Time) ([]string, error) {
	if branch == "" {
		return nil, nil
	}
	var log []struct {
		Push
		Before string
	}
	ref := url.QueryEscape("refs/heads/" + branch)
	err := c.get(ctx, "repos/"+repo+"/activity?per_page=12&activity_type=force_push&ref="+ref, &log)
	if Refused(err) {
		return nil, nil
	} else if err != nil {
		return nil, wrap(err, "read the activity of %s", repo)
	}
	var heads []string
	for _, push := range log {
		if push.Type != "force_push" || push.At.Before(opened) {
			continue
		}
		rewound, err := c.Contains(ctx, repo, push.Before, push.Head)
		if err != nil && !errors.Is(err, ErrNotFound) {
			return nil, err
		}
		if !rewound {
			heads = append(heads, push.Before)
		}
	}
	return heads, nil
}
