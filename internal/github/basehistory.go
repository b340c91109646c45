package github

import (
	"context"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

const fateFields = `
fragment FateFields on PullRequest {
  ...BriefFields
  closedAt mergedBy { __typename login } mergeCommit { oid }
  acts: timelineItems(last: 1, itemTypes: [AUTO_MERGE_ENABLED_EVENT, AUTO_SQUASH_ENABLED_EVENT,
    AUTO_REBASE_ENABLED_EVENT, AUTO_MERGE_DISABLED_EVENT]) {
    nodes { __typename ... on AutoMergeDisabledEvent { createdAt reasonCode } }
  }
}` + briefFields

var fateBatches = [2]batch{
	newBatch("Fates", "FateFields", fateFields, "", 10),
	newBatch("Fates", "FateFields", fateFields, "", 100),
}

// A PullOutcome is what has become of a pull request.
type PullOutcome struct {
	pull.Brief
	MergedBy    string
	MergeCommit string // the base's tip after the merge
	ClosedAt    time.Time
	Armed       bool // auto-merge was switched on, and not switched off again by hand or by Felipe
}

// PullOutcomes reads pull requests, in the order asked.
func (c *Client) PullOutcomes(ctx context.Context, refs []hitl.Ref) []Found[PullOutcome] {
	convert := func(n *pullNode, problems partial) (PullOutcome, error) {
		outcome := PullOutcome{
			Brief:       n.brief(),
			MergedBy:    n.MergedBy.name(),
			MergeCommit: n.MergeCommit.Oid,
			ClosedAt:    n.ClosedAt,
		}
		for _, node := range n.Acts.Nodes {
			a, ok := node.act()
			outcome.Armed = !ok || a.Deed != pull.Disarmed
		}
		return outcome, problems.err()
	}
	return batchReader[PullOutcome]{c, fateBatches, convert}.readAll(ctx, refs)
}

// Later pages start from $from, the first commit that is missing: a cursor would lead through the side branches.
const baseHistoryQuery = `query BaseHistory($owner: String!, $name: String!, $from: String!, $size: Int!,
  $checksAfter: String) {
  repository(owner: $owner, name: $name) {
    object(expression: $from) {
      oid
      ... on Commit {
        history(first: $size) {
          nodes {
            ...CheckFields
            parents(first: 1) { nodes { oid } }
            associatedPullRequests(first: 5) { nodes { number state baseRefName repository { databaseId } } }
          }
        }
      }
    }
    databaseId
  }
}` + checkFields

// HistoryPage is how many commits' checks one request reads. It is small, as they are slow for GitHub to work out.
const HistoryPage = 10

type historyNode struct {
	commitNode
	Parents                connection[struct{ Oid string }]
	AssociatedPullRequests connection[struct {
		Number      int
		State       pull.State
		BaseRefName string
		Repository  struct{ DatabaseID int64 }
	}]
}

// BaseHistory reads a branch's first parents from its tip, newest first, until enough says so or there are no
// more. A branch that does not exist has none.
func (c *Client) BaseHistory(
	ctx context.Context, repo, branch string, enough func([]pull.BaseCommit) bool,
) ([]pull.BaseCommit, error) {
	var line []pull.BaseCommit
	for from := "refs/heads/" + branch; from != "" && (line == nil || !enough(line)); {
		page, next, err := c.historyFrom(ctx, repo, branch, from)
		if err != nil {
			return nil, wrap(err, "read the history of %s in %s", branch, repo)
		}
		line = append(line, page...)
		from = next
	}
	return line, nil
}

// historyFrom also returns the commit with which the line goes on, if it does.
func (c *Client) historyFrom(ctx context.Context, repo, branch, from string) ([]pull.BaseCommit, string, error) {
	type data struct {
		Repository struct {
			DatabaseID int64
			Object     struct {
				Oid     string
				History connection[historyNode]
			}
		}
	}
	var page data
	var readable bool
	v := repoVars(repo)
	v["from"] = from
	err := eachPage(ctx, c, baseHistoryQuery, v, HistoryPage, func(d *data, problems partial) (string, error) {
		page, readable = *d, len(problems) == 0
		if problems.forbidden() {
			return "", nil
		}
		return "", problems.err()
	})
	if err != nil {
		return nil, "", err
	}
	byOid := map[string]*historyNode{}
	for _, n := range page.Repository.Object.History.Nodes {
		byOid[n.Oid] = &n
	}
	var line []pull.BaseCommit
	next := page.Repository.Object.Oid
	for next != "" && byOid[next] != nil {
		n := byOid[next]
		commit := pull.BaseCommit{SHA: n.Oid, PR: n.mergedBy(page.Repository.DatabaseID, branch)}
		if readable {
			commit.Checks, err = c.checksFrom(ctx, repo, n.Oid, &n.commitNode)
		}
		if err != nil {
			return nil, "", err
		}
		line = append(line, commit)
		next = ""
		for _, parent := range n.Parents.Nodes {
			next = parent.Oid
		}
	}
	if next != "" && line == nil {
		return nil, "", errNoAnswer
	}
	return line, next, nil
}

// mergedBy is the number of the PR whose merge into a branch brought the commit, or zero.
func (n *historyNode) mergedBy(repoID int64, branch string) int {
	for _, pr := range n.AssociatedPullRequests.Nodes {
		if pr.State == pull.Merged && pr.BaseRefName == branch && pr.Repository.DatabaseID == repoID {
			return pr.Number
		}
	}
	return 0
}
