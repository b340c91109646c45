package pull

import "slices"

// A WorkflowRun is the GitHub Actions run that a check belongs to. It is zero for any other check.
type WorkflowRun struct {
	ID             int64
	Attempt        int    // 1 until somebody re-runs or approves it
	Event          string // what started it, such as push or pull_request
	Finished       bool
	AwaitsApproval bool
	Released       bool // its first attempt only awaited approval; known for a PR's run that did not pass
}

// Reruns is how often anybody has run its jobs again. GitHub counts the attempts, so that holds for every loop and
// machine.
func (r WorkflowRun) Reruns() int {
	if r.Released {
		return r.Attempt - 2
	}
	return max(r.Attempt-1, 0)
}

// WasRerun reports whether its jobs have had a second try.
func (r WorkflowRun) WasRerun() bool { return r.Reruns() > 0 }

// CanRerun reports whether the check is a failed or cancelled part of a run that may be re-run, once it has finished.
// A run that awaits approval may not: that would release it. One that could not start has no job to re-run.
func (c Check) CanRerun() bool {
	return c.Run.ID != 0 && !c.Run.AwaitsApproval && (c.Result == Fail && c.Actions || c.Result == Cancelled)
}

// Rerunnable lists, once each, the runs of the checks that CanRerun. Felipe's own reviewers are left out.
func (c Checks) Rerunnable() []WorkflowRun {
	var runs []WorkflowRun
	for _, check := range c.List {
		if check.CanRerun() && !check.IsReview() && !slices.Contains(runs, check.Run) {
			runs = append(runs, check.Run)
		}
	}
	return runs
}
