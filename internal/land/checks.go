package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// checkKey tells each run of a check from every other.
func checkKey(head string, c pull.Check) string {
	return "k-" + digest(head, c.Source, c.Name, fmt.Sprint(c.RunID, c.Finished.Unix()))
}

// jobKey is the same for a job and for its re-runs.
func jobKey(head string, c pull.Check) string {
	return "j-" + digest(head, c.Source, c.Name, fmt.Sprint(c.Run.ID))
}

// openChecks lists the failed checks that call for a turn.
func (v view) openChecks() []pull.Check {
	if v.blame.Waits() || v.blame.Rebases() {
		return nil
	}
	return slices.DeleteFunc(v.pr.Checks.FailedBuilds().List, func(c pull.Check) bool {
		_, answered := v.said.answerTo(checkKey(v.pr.Head, c))
		_, answeredBefore := v.said.answerTo(jobKey(v.pr.Head, c))
		return answered || answeredBefore && c.Run.Reruns() == 1 // land's own re-run tells the agent nothing new
	})
}

func (v view) checkKeys(key func(head string, c pull.Check) string) []string {
	var keys []string
	for _, c := range v.openChecks() {
		keys = append(keys, key(v.pr.Head, c))
	}
	return keys
}

// waitForBase is the step for a head that fails only where its base does.
func (v view) waitForBase() step {
	names := text.List(v.blame.Shared.Names(pull.Fail), 5)
	return v.waitForOthers("these checks fail on " + v.pr.Base + " too: " + names).on(onBase)
}

// firstAttempts lists the runs that did not pass, and that nobody has re-run.
func (v view) firstAttempts() []pull.WorkflowRun {
	return slices.DeleteFunc(v.pr.Checks.Rerunnable(), pull.WorkflowRun.WasRerun)
}

// rerunOrGiveUp rules out a chance failure before a person is called for a head's checks.
func (v view) rerunOrGiveUp(why string) step {
	switch {
	case v.rerunRefused != "":
		return giveUp(why + "; GitHub refuses a re-run: " + v.rerunRefused)
	case len(v.firstAttempts()) == 0, v.blame.Waits(), v.handedOver:
		return giveUp(why)
	case v.rerunAt.IsZero():
		return step{action: rerun}
	case v.now.Sub(v.rerunAt) < lag:
		return waiting("GitHub does not show the re-run yet")
	}
	return giveUp(why)
}

func (j *job) rerun(ctx context.Context, v view) (step, error) {
	var refusal error
	started := false
	for _, run := range v.firstAttempts() {
		switch err := j.GitHub.RerunFailedJobs(ctx, v.pr.PR.Repo, run); {
		case err == nil:
			started = true
			j.log.Info().Msgf("re-running the failed jobs of workflow run %d", run.ID)
		case errors.Is(err, github.ErrStillRunning):
			return v.waitForOthers("a workflow run has to finish before it is re-run").on(onClock), nil
		case errors.Is(err, github.ErrCannotRerun):
			refusal = err
		default:
			return step{}, err
		}
	}
	j.rerunAt = j.GitHub.Now()
	if !started {
		j.rerunRefused = github.Message(refusal)
	}
	return step{}, nil
}
