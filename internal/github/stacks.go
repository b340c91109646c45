package github

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"felipe/hitl"
	"felipe/internal/pull"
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

// A comparison is how two commits are related.
type comparison struct {
	Missing int                  `json:"behind_by"` // commits of the first that the second lacks
	Common  struct{ SHA string } `json:"merge_base_commit"`
	Files   []changedFile        // by the second, since Common
}

type changedFile struct{ Filename string }

// maxCompared is the most files that GitHub lists in a comparison.
const maxCompared = 300

// compare leaves out the files, which only the first page has.
func (c *Client) compare(ctx context.Context, repo, first, second string) (comparison, error) {
	return c.comparePage(ctx, repo, first, second, 2)
}

// comparePage keeps its answers, which never change.
func (c *Client) comparePage(ctx context.Context, repo, first, second string, page int) (comparison, error) {
	path := fmt.Sprintf("repos/%s/compare/%s...%s?per_page=1&page=%d", repo, first, second, page)
	if known, ok := c.ancestry.Load(path); ok {
		return known.(comparison), nil
	}
	var answer comparison
	if err := c.get(ctx, path, &answer); err != nil {
		return answer, wrap(err, "compare %.7s with %.7s in %s", second, first, repo)
	}
	c.ancestry.Store(path, answer)
	return answer, nil
}

// Contains reports whether a commit is head, or one of its ancestors.
func (c *Client) Contains(ctx context.Context, repo, head, commit string) (bool, error) {
	answer, err := c.compare(ctx, repo, commit, head)
	return err == nil && answer.Missing == 0, err
}

// lacksFileOf reports whether tip changes a file that base has left as it was. It is false if GitHub does not list
// all that base has changed.
func (c *Client) lacksFileOf(ctx context.Context, repo, base, tip string) (bool, error) {
	brought, err := c.comparePage(ctx, repo, base, tip, 1)
	if err != nil {
		return false, err
	}
	gained, err := c.comparePage(ctx, repo, tip, base, 1)
	if err != nil || len(gained.Files) >= maxCompared {
		return false, err
	}
	untouched := func(f changedFile) bool { return !slices.Contains(gained.Files, f) }
	return slices.ContainsFunc(brought.Files, untouched), nil
}

// placeInStack finds the PR that a PR's base branch belongs to.
func (n *pullNode) placeInStack(s *pull.Snapshot) {
	if n.isLongLived(s.Base, n.BaseRef.protectionNode) { // its own PR is no reason to stop merging into it
		return
	}
	for _, under := range n.BaseRef.AssociatedPullRequests.Nodes {
		untouched, endedSince := under.HeadRefOid == s.BaseTip, !under.ClosedAt.Before(s.CreatedAt)
		switch {
		case under.Repository.DatabaseID != s.RepoID:
		case under.State == pull.Open:
			s.Underneath = hitl.Ref{Repo: s.PR.Repo, Number: under.Number}
			s.Stranded, s.NewBase, s.BaseMerged = "", "", 0
			return
		case untouched && endedSince:
			s.Stranded = fmt.Sprintf(
				"its base is the branch of PR %d, which is no longer open, so a merge would lead nowhere", under.Number)
			if under.State == pull.Merged {
				s.NewBase = under.BaseRefName
			}
		case under.State == pull.Merged && (untouched || endedSince):
			// An agent may have stacked on it too late. Or people merge this branch now and then, and go on with it.
			s.BaseMerged = under.Number
		}
	}
	if s.Stranded != "" {
		s.BaseMerged = 0
	}
}

// formerBases are the branches that a PR may have been stacked on, oldest first.
func (n *pullNode) formerBases() []string {
	var names []string
	for _, change := range n.BaseChanges.Nodes {
		name := change.PreviousRefName
		if name != "" && !n.isLongLived(name, protectionNode{}) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// builtOn lists the merged PRs that share a PR's first commit, whatever its base was. One that merged before it was
// opened is left out: it may have been reverted, and this PR be the second try.
func (n *pullNode) builtOn(pr pull.Snapshot) []parent {
	if pr.LongLived || len(n.Oldest.Nodes) == 0 {
		return nil
	}
	var parents []parent
	for _, other := range n.Oldest.Nodes[0].Commit.AssociatedPullRequests.Nodes {
		here := other.Repository.DatabaseID == pr.RepoID
		if here && other.mergedSince(pr.Brief) && !n.isLongLived(other.HeadRefName, protectionNode{}) {
			p := parent{number: other.Number, head: other.HeadRefOid, result: other.MergeCommit.Oid}
			parents = append(parents, p)
		}
	}
	return parents
}
