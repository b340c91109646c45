package github

import (
	"context"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

const endingQuery = `query Ending($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      title body closedAt lastEditedAt baseRefOid mergeCommit { oid }
      timelineItems(last: 100, itemTypes: [RENAMED_TITLE_EVENT]) {
        nodes { ... on RenamedTitleEvent { createdAt previousTitle } }
      }
    }
  }
}`

// An Ending is how a pull request stood when it was merged or closed.
type Ending struct {
	At          time.Time
	Title       string
	Body        string // empty if it has been edited since
	BaseThen    string // as in Listed
	MergeCommit string // the base branch's tip after the merge, if there was one
}

// Ending reads the end of a pull request that is no longer open.
func (c *Client) Ending(ctx context.Context, ref hitl.Ref) (Ending, error) {
	var data struct {
		Repository struct {
			PullRequest struct {
				Title, Body, BaseRefOid string
				ClosedAt, LastEditedAt  time.Time
				MergeCommit             struct{ Oid string }
				TimelineItems           connection[struct {
					CreatedAt     time.Time
					PreviousTitle string
				}]
			}
		}
	}
	err := c.query(ctx, endingQuery, refVars(ref), &data)
	n := data.Repository.PullRequest
	e := Ending{At: n.ClosedAt, Title: n.Title, BaseThen: n.BaseRefOid, MergeCommit: n.MergeCommit.Oid}
	if n.LastEditedAt.Before(n.ClosedAt) {
		e.Body = n.Body
	}
	for _, renamed := range slices.Backward(n.TimelineItems.Nodes) {
		if !renamed.CreatedAt.Before(n.ClosedAt) {
			e.Title = renamed.PreviousTitle
		}
	}
	return e, wrap(err, "read how %s ended", ref)
}

// The rollup leaves out a run that was repeated, so this goes through the suites.
const runsQuery = `query Runs($owner: String!, $name: String!, $oid: GitObjectID!) {
  repository(owner: $owner, name: $name) {
    object(oid: $oid) {
      ... on Commit {
        checkSuites(first: 100) {
          pageInfo { hasNextPage }
          nodes {
            databaseId app { slug } workflowRun { event workflow { databaseId name } }
            checkRuns(first: 100, filterBy: {checkType: ALL}) {
              pageInfo { hasNextPage }
              nodes { databaseId name status conclusion title summary detailsUrl startedAt completedAt }
            }
          }
        }
      }
    }
  }
}`

// ChecksAt is Checks as they stood at a time. Past 100 suites, or 100 runs in one, they are not Read.
func (c *Client) ChecksAt(ctx context.Context, repo, sha string, then time.Time) (pull.Checks, error) {
	var data struct {
		Repository struct {
			Object struct {
				CheckSuites connection[struct {
					suiteNode
					CheckRuns connection[struct {
						contextNode
						StartedAt time.Time
					}]
				}]
			}
		}
	}
	v := repoVars(repo)
	v["oid"] = sha
	problems, err := splitPartial(c.query(ctx, runsQuery, v, &data))
	suites := data.Repository.Object.CheckSuites
	if err != nil || len(problems) > 0 || suites.PageInfo.HasNextPage {
		return pull.Checks{}, wrap(err, "read the checks of %.7s in %s", sha, repo)
	}
	var contexts []contextNode
	for _, suite := range suites.Nodes {
		if suite.CheckRuns.PageInfo.HasNextPage {
			return pull.Checks{}, nil
		}
		for _, run := range suite.CheckRuns.Nodes {
			if run.CompletedAt.After(then) {
				run.contextNode = contextNode{DatabaseID: run.DatabaseID, Name: run.Name, Status: "IN_PROGRESS"}
			}
			run.CheckSuite = suite.suiteNode
			if !run.StartedAt.After(then) {
				contexts = append(contexts, run.contextNode)
			}
		}
	}
	statuses, err := getAll[struct {
		CommitStatus
		CreatedAt time.Time `json:"created_at"`
	}](ctx, c, "repos/"+repo+"/statuses/"+sha+"?per_page=100")
	if err != nil {
		return pull.Checks{}, wrap(err, "read the statuses of %.7s in %s", sha, repo)
	}
	for _, s := range statuses { // newest first, and folding keeps the first of each name
		if !s.CreatedAt.After(then) {
			contexts = append(contexts, contextNode{
				Type:        "StatusContext",
				Context:     s.Context,
				State:       strings.ToUpper(s.State),
				Description: s.Description,
			})
		}
	}
	return foldChecks(contexts, nil), nil
}
