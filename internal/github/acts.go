package github

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

const actFields = `
fragment ActFields on PullRequest {
  acts: timelineItems(first: 100, after: $actsAfter, itemTypes: [LABELED_EVENT, UNLABELED_EVENT, RENAMED_TITLE_EVENT,
    REVIEW_REQUESTED_EVENT, REVIEW_REQUEST_REMOVED_EVENT, PULL_REQUEST_REVIEW, AUTO_MERGE_ENABLED_EVENT,
    AUTO_SQUASH_ENABLED_EVENT, AUTO_REBASE_ENABLED_EVENT, AUTO_MERGE_DISABLED_EVENT]) {
    pageInfo { hasNextPage endCursor }
    nodes {
      __typename
      ... on LabeledEvent { createdAt actor { __typename login } label { name } }
      ... on UnlabeledEvent { createdAt actor { __typename login } label { name } }
      ... on RenamedTitleEvent { createdAt actor { __typename login } previousTitle currentTitle }
      ... on ReviewRequestedEvent { createdAt actor { __typename login } requestedReviewer { ...Reviewer } }
      ... on ReviewRequestRemovedEvent { createdAt actor { __typename login } requestedReviewer { ...Reviewer } }
      ... on PullRequestReview { submittedAt author { __typename login } }
      ... on AutoMergeEnabledEvent { createdAt actor { __typename login } }
      ... on AutoSquashEnabledEvent { createdAt actor { __typename login } }
      ... on AutoRebaseEnabledEvent { createdAt actor { __typename login } }
      ... on AutoMergeDisabledEvent { createdAt actor { __typename login } reasonCode }
    }
  }
}
fragment Reviewer on RequestedReviewer { __typename ... on User { login } ... on Bot { login } }`

const actsQuery = `query Acts($owner: String!, $name: String!, $number: Int!, $actsAfter: String) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) { ...ActFields } }
}` + actFields

// queueActsQuery is apart, as few bases have a merge queue.
const queueActsQuery = `query QueueActs($owner: String!, $name: String!, $number: Int!) {
  repository(owner: $owner, name: $name) { pullRequest(number: $number) {
    acts: timelineItems(last: 100, itemTypes: [ADDED_TO_MERGE_QUEUE_EVENT, REMOVED_FROM_MERGE_QUEUE_EVENT]) {
      nodes {
        __typename
        ... on AddedToMergeQueueEvent { createdAt actor { __typename login } }
        ... on RemovedFromMergeQueueEvent { createdAt actor { __typename login } reason }
      }
    }
  } }
}`

type actsData struct {
	Repository struct {
		PullRequest struct{ Acts connection[actNode] }
	}
}

type requestNode struct {
	AsCodeOwner       bool
	RequestedReviewer actor
}

type actNode struct {
	Type                             string `json:"__typename"`
	CreatedAt, SubmittedAt           time.Time
	Actor, Author, RequestedReviewer actor
	Label                            struct{ Name string }
	PreviousTitle, CurrentTitle      string
	Reason, ReasonCode               string
}

var deeds = map[string]pull.ActKind{
	"LabeledEvent": pull.Labelled, "UnlabeledEvent": pull.Unlabelled, "RenamedTitleEvent": pull.Retitled,
	"ReviewRequestedEvent": pull.AskedReview, "ReviewRequestRemovedEvent": pull.UnaskedReview,
	"PullRequestReview": pull.Reviewed, "AutoMergeDisabledEvent": pull.Disarmed,
	"AutoMergeEnabledEvent": pull.Armed, "AutoSquashEnabledEvent": pull.Armed, "AutoRebaseEnabledEvent": pull.Armed,
	"AddedToMergeQueueEvent": pull.Enqueued, "RemovedFromMergeQueueEvent": pull.Dequeued,
}

func (n actNode) act() (pull.Act, bool) {
	a := pull.Act{
		Deed: deeds[n.Type], By: n.Actor.name(), At: n.CreatedAt,
		What: cmp.Or(n.Label.Name, n.CurrentTitle, n.RequestedReviewer.name()), Was: n.PreviousTitle,
	}
	if a.Deed == pull.Reviewed {
		a.By, a.At = n.Author.name(), n.SubmittedAt // a draft has no such time
	}
	// When GitHub switches auto-merge off, it names whoever pushed or closed. With no code, it may have been them.
	byGitHub := a.Deed == pull.Disarmed && n.ReasonCode != "" && n.ReasonCode != "manually_disabled" ||
		a.Deed == pull.Dequeued && n.Reason != "" && !strings.EqualFold(n.Reason, "manual")
	return a, a.Deed != 0 && !a.At.IsZero() && !byGitHub
}

// acts lists, in order, what people did on a pull request. first is the page that came with its snapshot.
func (c *Client) acts(ctx context.Context, pr pull.Snapshot, first connection[actNode]) ([]pull.Act, error) {
	acts, err := c.actsFrom(ctx, pr.PR, first)
	if err != nil {
		return nil, err
	}
	if pr.MergeQueue && pr.State == pull.Open {
		var data actsData
		if err := c.query(ctx, queueActsQuery, refVars(pr.PR), &data); err != nil {
			return nil, err
		}
		for _, node := range data.Repository.PullRequest.Acts.Nodes {
			if a, ok := node.act(); ok {
				acts = append(acts, a)
			}
		}
		slices.SortStableFunc(acts, func(a, b pull.Act) int { return a.At.Compare(b.At) })
	}
	return c.withoutOwnDisarms(ctx, pr.Brief, acts)
}

// actsFrom reads on from the first page of a pull request's acts.
func (c *Client) actsFrom(ctx context.Context, ref hitl.Ref, page connection[actNode]) ([]pull.Act, error) {
	var acts []pull.Act
	for read := 0; ; {
		for _, node := range page.Nodes {
			if a, ok := node.act(); ok {
				acts = append(acts, a)
			}
		}
		read += len(page.Nodes)
		if page.next() == "" {
			return acts, nil
		}
		if read >= MaxThread {
			return nil, ErrTooLong
		}
		var data actsData
		v := refVars(ref)
		v["actsAfter"] = page.next()
		problems, err := splitPartial(c.query(ctx, actsQuery, v, &data))
		_, problems = problems.take("requestedReviewer") // a team that the token may not see
		if err := cmp.Or(err, problems.err()); err != nil {
			return nil, err
		}
		page = data.Repository.PullRequest.Acts
	}
}
