package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"felipe/internal/pull"
)

var (
	// ErrCannotRerun means that a run will not be re-run, now or later: it is too old, it awaits
	// approval, or the token lacks the right.
	ErrCannotRerun = errors.New("the run cannot be re-run")
	// ErrStillRunning means that some of a run's jobs have not finished, so it is too early to re-run it.
	ErrStillRunning = errors.New("the run has not finished")
)

type workflowRunState struct {
	Status, Conclusion string
	Attempt            int `json:"run_attempt"`
}

func workflowRunPath(repo string, id int64) string {
	return fmt.Sprintf("repos/%s/actions/runs/%d", repo, id)
}

// markReleased tells a re-run from an approval, which also starts a run's second attempt.
func (c *Client) markReleased(ctx context.Context, repo string, checks pull.Checks) error {
	for i, check := range checks.List {
		if !check.CanRerun() || check.Run.Attempt < 2 {
			continue
		}
		released, known := c.released.Load(check.Run.ID)
		if !known {
			var first workflowRunState
			err := c.get(ctx, workflowRunPath(repo, check.Run.ID)+"/attempts/1", &first)
			if err != nil && !Refused(err) {
				return wrap(err, "read the first attempt of workflow run %d", check.Run.ID)
			}
			released = first.Conclusion == "action_required"
			c.released.Store(check.Run.ID, released)
		}
		checks.List[i].Run.Released = released == true
	}
	return nil
}

// RerunFailedJobs starts the attempt that follows run.Attempt. If there is one already it does nothing,
// so it is safe to call again after a crash, or from another machine.
func (c *Client) RerunFailedJobs(ctx context.Context, repo string, run pull.WorkflowRun) error {
	return wrap(c.rerun(ctx, workflowRunPath(repo, run.ID), run.Attempt), "re-run workflow run %d in %s", run.ID, repo)
}

func (c *Client) rerun(ctx context.Context, path string, attempt int) error {
	var now workflowRunState
	started := func() (bool, error) {
		err := c.get(ctx, path, &now)
		return now.Attempt > attempt, err
	}
	switch done, err := started(); {
	case Refused(err):
		return fmt.Errorf("%w: %w", ErrCannotRerun, err)
	case done, err != nil:
		return err
	case now.Conclusion == "action_required", now.Status == "action_required":
		return fmt.Errorf("%w: it awaits approval, and a re-run would release it", ErrCannotRerun)
	case now.Status != "completed":
		return ErrStillRunning
	}
	refusal := c.write(ctx, func(ctx context.Context) error {
		return c.call(ctx, http.MethodPost, path+"/rerun-failed-jobs", struct{}{}, nil)
	}, started)
	if !Refused(refusal) {
		return refusal
	}
	switch done, err := started(); {
	case done, err != nil:
		return err // somebody else was quicker
	case mentions(refusal, "already running"):
		return ErrStillRunning
	}
	return fmt.Errorf("%w: %w", ErrCannotRerun, refusal)
}
