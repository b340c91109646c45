package pull

import "slices"

// A WorkflowRun is the GitHub Actions run that a check belongs to. It is zero for any other check.
type WorkflowRun struct {
	ID             int64
	Attempt        int    // 1 until somebody re-runs it
	Event          string // what started it, such as push or pull_request
	Finished       bool
	AwaitsApproval bool
}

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
