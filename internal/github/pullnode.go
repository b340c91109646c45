package github

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/persona"
)

const briefFields = `
fragment BriefFields on PullRequest {
  id number url title state isDraft createdAt author { __typename login }
  headRefName headRefOid baseRefName isCrossRepository
  baseRef { target { oid } }
  repository { databaseId nameWithOwner }
}`

const snapshotFields = `
fragment SnapshotFields on PullRequest {
  ...BriefFields ...ActFields
  body closedAt mergedBy { __typename login } maintainerCanModify headRepository { nameWithOwner }
  mergeable mergeStateStatus reviewDecision isMergeQueueEnabled isInMergeQueue
  autoMergeRequest { enabledBy { __typename login } }
  labels(first: 100) { nodes { name } }
  reviewRequests(first: 100) { nodes { asCodeOwner requestedReviewer { ...Reviewer } } }
  latestOpinionatedReviews(first: 100) {
    pageInfo { hasNextPage }
    nodes { fullDatabaseId state body submittedAt authorCanPushToRepository author { __typename login } commit { oid } }
  }
  repository { squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed defaultBranchRef { name } ...WatchFields }
  baseRef {
    associatedPullRequests(last: 10) {
      nodes { number state closedAt headRefOid baseRefName repository { databaseId } }
    }
    refUpdateRule {
      requiredStatusCheckContexts requiredApprovingReviewCount requiresConversationResolution requiresLinearHistory
      requiresSignatures
    }
    branchProtectionRule { requiresStrictStatusChecks }
    ...ProtectionFields
  }
  headRef { ...ProtectionFields }
  baseChanges: timelineItems(last: 5, itemTypes: [BASE_REF_CHANGED_EVENT, AUTOMATIC_BASE_CHANGE_SUCCEEDED_EVENT]) {
    nodes {
      ... on BaseRefChangedEvent { previousRefName }
      ... on AutomaticBaseChangeSucceededEvent { previousRefName: oldBase }
    }
  }
  oldest: commits(first: 1) { nodes { commit { associatedPullRequests(first: 10) { nodes { ...ParentFields } } } } }
  commits(last: 1) { nodes { commit { ...CheckFields } } }
}` + parentFields + briefFields + checkFields + protectionFields + watchFields + actFields

type pullNode struct {
	activityNode
	ID, URL, Title, Body                 string
	Number                               int
	State                                pull.State
	IsDraft, IsCrossRepository           bool
	MaintainerCanModify                  bool
	IsMergeQueueEnabled, IsInMergeQueue  bool
	CreatedAt, ClosedAt                  time.Time
	Author, MergedBy                     actor
	HeadRefName, HeadRefOid, BaseRefName string
	Mergeable, ReviewDecision            string
	MergeStateStatus                     pull.MergeState
	Labels                               labelList
	AutoMergeRequest                     *struct{ EnabledBy actor }
	HeadRepository                       struct{ NameWithOwner string }
	ReviewRequests                       connection[requestNode]
	Commits                              connection[struct{ Commit commitNode }]
	Repository                           struct {
		DatabaseID                                                 int64
		NameWithOwner                                              string
		SquashMergeAllowed, MergeCommitAllowed, RebaseMergeAllowed bool
		DefaultBranchRef                                           struct{ Name string }
		Watchlist                                                  watchNode
	}
	Oldest connection[struct {
		Commit struct{ AssociatedPullRequests connection[parentNode] }
	}]
	MergeCommit struct{ Oid string }
	BaseRef     struct {
		Target                 struct{ Oid string }
		AssociatedPullRequests connection[struct {
			Number      int
			State       pull.State
			ClosedAt    time.Time
			HeadRefOid  string
			BaseRefName string
			Repository  struct{ DatabaseID int64 }
		}]
		protectionNode
	}
	Acts                     connection[actNode]
	HeadRef                  protectionNode
	BaseChanges              connection[struct{ PreviousRefName string }]
	LatestOpinionatedReviews connection[struct {
		DatabaseID                int64 `json:"fullDatabaseId,string"`
		State, Body               string
		SubmittedAt               time.Time
		AuthorCanPushToRepository bool
		Author                    actor
		Commit                    struct{ Oid string }
	}]
}

// cloneURL is a repository's address on the server that the PR's own URL names. GraphQL has no field for it.
func (n *pullNode) cloneURL(repo string) string {
	server := strings.TrimSuffix(n.URL, fmt.Sprintf("%s/pull/%d", n.Repository.NameWithOwner, n.Number))
	return server + repo + ".git"
}

func (n *pullNode) brief() pull.Brief {
	return pull.Brief{
		Target: hitl.Target{
			PR:     hitl.Ref{Repo: n.Repository.NameWithOwner, Number: n.Number},
			Head:   n.HeadRefOid,
			Base:   n.BaseRefName,
			RepoID: n.Repository.DatabaseID,
		},
		ID:        n.ID,
		URL:       n.URL,
		CloneURL:  n.cloneURL(n.Repository.NameWithOwner),
		Title:     n.Title,
		State:     n.State,
		Draft:     n.IsDraft,
		Author:    n.Author.name(),
		Branch:    n.HeadRefName,
		BaseTip:   n.BaseRef.Target.Oid,
		Fork:      n.IsCrossRepository,
		CreatedAt: n.CreatedAt,
	}
}

func (c *Client) snapshot(ctx context.Context, n *pullNode, problems partial) (pull.Snapshot, error) {
	unreadable, problems := problems.take("commits")
	// A token may be barred from teams, forks and classic protection. None of those is needed to be safe.
	_, problems = problems.take("requestedReviewer", "headRepository", "headRef", "refUpdateRule", "rules",
		"branchProtectionRule")
	if barred, rest := problems.take("oldest"); barred.forbidden() { // a PR in another fork, which is no parent
		problems = rest
	}
	if err := problems.err(); err != nil {
		return pull.Snapshot{}, err
	}
	if n.LatestOpinionatedReviews.PageInfo.HasNextPage {
		return pull.Snapshot{}, fmt.Errorf("it has more than %d reviewers", len(n.LatestOpinionatedReviews.Nodes))
	}
	s := n.plainSnapshot()
	var err error
	s.Acts, err = c.acts(ctx, s, n.Acts)
	if err != nil {
		return pull.Snapshot{}, err
	}
	if err := c.addParents(ctx, &s, n); err != nil {
		return pull.Snapshot{}, err
	}
	s.MergeState, err = c.mergeState(ctx, n, s)
	if err != nil {
		return pull.Snapshot{}, err
	}
	s.Finished, err = c.isFinished(ctx, s.Brief)
	if err != nil {
		return pull.Snapshot{}, err
	}
	s.Watch, err = c.watch(ctx, s.Brief, n.Repository.Watchlist)
	if err != nil {
		return pull.Snapshot{}, err
	}
	if !unreadable.forbidden() {
		return pull.Snapshot{}, unreadable.err()
	} else if len(unreadable) > 0 {
		return s, nil
	}
	var first *commitNode
	// The last commit in the list is not always the head.
	if commits := n.Commits.Nodes; len(commits) == 1 && commits[0].Commit.Oid == s.Head {
		first = &commits[0].Commit
	}
	s.Checks, err = c.checksFrom(ctx, s.PR.Repo, s.Head, first)
	if err != nil {
		return s, err
	}
	return s, c.markReleased(ctx, s.PR.Repo, s.Checks)
}

func (n *pullNode) plainSnapshot() pull.Snapshot {
	rule := n.BaseRef.RefUpdateRule
	mergeability := map[string]persona.Mergeability{"MERGEABLE": persona.Mergeable, "CONFLICTING": persona.Conflicting}
	s := pull.Snapshot{
		Brief:         n.brief(),
		Body:          n.Body,
		Labels:        n.Labels.names(),
		ClosedAt:      n.ClosedAt,
		MergedBy:      n.MergedBy.name(),
		HeadRepo:      n.HeadRepository.NameWithOwner,
		DefaultBranch: n.Repository.DefaultBranchRef.Name,
		Editable:      n.MaintainerCanModify,
		MergeState:    n.MergeStateStatus,
		Mergeability:  mergeability[n.Mergeable],
		NeedsReview:   n.ReviewDecision == "REVIEW_REQUIRED",
		MergeQueue:    n.IsMergeQueueEnabled,
		Queued:        n.IsInMergeQueue,
		Classic: pull.Rules{
			Checks:         rule.RequiredStatusCheckContexts,
			Approvals:      rule.RequiredApprovingReviewCount,
			ResolveThreads: rule.RequiresConversationResolution,
			Signatures:     rule.RequiresSignatures,
		},
	}
	s.LongLived = !s.Fork && n.isLongLived(s.Branch, n.HeadRef)
	s.NoForcePush = n.HeadRef.forbidsForcePush()
	if rule.RequiresLinearHistory {
		s.Classic.Forbidden = []pull.Method{pull.MergeCommit}
	}
	if s.HeadRepo != "" {
		s.HeadCloneURL = n.cloneURL(s.HeadRepo)
	}
	if n.AutoMergeRequest != nil {
		s.AutoMergeBy = cmp.Or(n.AutoMergeRequest.EnabledBy.name(), "ghost")
	}
	for method, allowed := range map[pull.Method]bool{
		pull.Squash:      n.Repository.SquashMergeAllowed,
		pull.MergeCommit: n.Repository.MergeCommitAllowed,
		pull.Rebase:      n.Repository.RebaseMergeAllowed,
	} {
		if allowed {
			s.Methods = append(s.Methods, method)
		}
	}
	slices.Sort(s.Methods)
	for _, r := range n.ReviewRequests.Nodes {
		if login := r.RequestedReviewer.name(); login != "" {
			s.Requested = append(s.Requested, login)
		}
		if !r.AsCodeOwner {
			s.Asked = append(s.Asked, cmp.Or(r.RequestedReviewer.name(), pull.Team))
		}
	}
	for _, r := range n.LatestOpinionatedReviews.Nodes {
		if r.State == "APPROVED" || r.State == "CHANGES_REQUESTED" {
			s.Opinions = append(s.Opinions, pull.Opinion{
				ID:       r.DatabaseID,
				Author:   r.Author.name(),
				Approves: r.State == "APPROVED",
				Head:     r.Commit.Oid,
				Writer:   r.AuthorCanPushToRepository,
				Body:     r.Body,
				At:       r.SubmittedAt,
			})
		}
	}
	n.placeInStack(&s)
	return s
}
