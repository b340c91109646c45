package status

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

// findFor finds the thread of a queue issue or of a PR. Where the queue shares a repository with the code, one
// form names either.
func (r *Reader) findFor(
	ctx context.Context, q *queue.Queue, ref hitl.Ref, open, recent []*queue.Thread,
) (*queue.Thread, error) {
	if ref.Repo == "" {
		return r.find(ctx, q, ref.Number, open, recent)
	}
	inQueueRepo := strings.EqualFold(ref.Repo, r.Settings.QueueRepo)
	found := r.GitHub.Briefs(ctx, []hitl.Ref{ref})[0]
	pr := found.Value
	switch {
	case inQueueRepo && errors.Is(found.Err, github.ErrNotFound):
		return r.find(ctx, q, ref.Number, open, recent)
	case errors.Is(found.Err, github.ErrNotFound):
		return nil, fmt.Errorf("%s is neither a pull request that the token can see, nor an issue of the queue, %s",
			ref, r.Settings.QueueRepo)
	case found.Err != nil:
		return nil, found.Err
	case !r.Settings.InRepos(pr.PR.Repo):
		return nil, fmt.Errorf("%s is not in FELIPE_REPOS", pr.PR)
	}
	about := func(t *queue.Thread) bool { return !t.Stranger && t.PR.SamePR(pr.Target) }
	if i := slices.IndexFunc(open, about); i >= 0 {
		return open[i], open[i].Err
	}
	closed, err := q.Closed(ctx, pr.CreatedAt)
	if err != nil {
		return nil, err
	}
	// The last issue tells the story, unless the PR has gone on since.
	for _, t := range slices.Backward(closed) {
		if about(t) && (pr.State != pull.Open || t.PR.Is(pr.Target)) {
			return r.find(ctx, q, t.Issue.Ref.Number, open, recent)
		}
	}
	return q.Unqueued(ctx, pr)
}

// unqueued is the forecast for a PR that has no issue.
func unqueued(pr pull.Brief) plan.Forecast {
	if pr.State != pull.Open {
		how := strings.ToLower(string(pr.State))
		return plan.Forecast{State: "unqueued", WaitsOn: plan.OnNobody, Says: "nothing; the PR is " + how}
	}
	return plan.Forecast{
		State: "unqueued", WaitsOn: plan.OnNobody,
		Says: "nothing, until escalate or your fleet opens a queue issue for it, or land takes it",
	}
}
