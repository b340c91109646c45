package resume

import (
	"context"
	"errors"

	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
)

// rerun records the attempts before it starts the next ones, so that no later pass starts a third.
func (j *job) rerun(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	if s.Marker.Kind != "" {
		return s, true, j.queue.Post(ctx, j.thread, s.Marker, s.Markdown)
	}
	for _, run := range v.RunsToRerun(v.Order.Attempts) {
		switch err := j.GitHub.RerunFailedJobs(ctx, v.PR.PR.Repo, run); {
		case errors.Is(err, github.ErrStillRunning):
			return plan.Step{Outcome: loop.Waiting, Says: "for the run to finish"}, false, nil
		case errors.Is(err, github.ErrCannotRerun):
			return j.Do(ctx, v, v.Fail("GitHub refuses the re-run: "+github.Message(err)))
		case err != nil:
			return s, false, err
		}
	}
	return s, false, nil
}

// askBot says so on the issue first, so that the bot's new head is traced to the order.
func (j *job) askBot(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	if v.Order.AskedAt.IsZero() {
		return s, true, j.queue.Post(ctx, j.thread, s.Marker, s.Markdown)
	}
	if err := j.pusher.AskBot(ctx, v.PR, v.Progress.Bot); err != nil {
		return j.handleWriteError(ctx, v, s, err)
	}
	return s, false, nil
}

// markReady ends the pass for this PR: the workflows that it starts take a moment to show.
func (j *job) markReady(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	if err := j.GitHub.MarkReady(ctx, v.PR.Brief); err != nil {
		return j.handleWriteError(ctx, v, s, err)
	}
	return s, false, nil
}
