package github

import (
	"context"
	"time"

	"felipe/internal/pull"
)

const readyMutation = `mutation Ready($id: ID!) {
  markPullRequestReadyForReview(input: {pullRequestId: $id}) { clientMutationId } }`

// MarkReady makes a draft ready for review. That can start workflows, which take a moment to show.
func (c *Client) MarkReady(ctx context.Context, pr pull.Brief) error {
	landed := c.shows(ctx, pr.PR, func(s pull.Snapshot) bool { return !s.Draft })
	return wrap(c.mutate(ctx, pr.PR.Repo, readyMutation, vars{"id": pr.ID}, landed), "mark %s ready", pr.PR)
}

// LastReady is when a draft was last made ready for review. It is zero if never.
func LastReady(events []Event) time.Time {
	var last time.Time
	for _, e := range events {
		if e.Name == "ready_for_review" {
			last = e.At
		}
	}
	return last
}

// isFinished reports whether a PR is a draft only because Copilot cannot mark it ready. Other PRs cost no request.
func (c *Client) isFinished(ctx context.Context, pr pull.Brief) (bool, error) {
	if !pr.Draft || !pr.ByCopilot() || pr.State != pull.Open {
		return false, nil
	}
	events, err := c.Events(ctx, pr.PR)
	var asked, atWork bool
	for _, e := range events {
		switch {
		case e.Name == "convert_to_draft" && !pull.IsCopilot(e.By):
			return false, err
		case e.Name == "review_requested" && pull.IsCopilot(e.By):
			asked, atWork = true, false
		case e.Name == "copilot_work_started", e.Name == "copilot_work_finished_failure":
			atWork = true
		case e.Name == "copilot_work_finished":
			atWork = false
		}
	}
	return asked && !atWork, err
}
