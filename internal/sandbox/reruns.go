package sandbox

import (
	"net/http"
	"slices"
	"strings"
	"time"
)

const rerunWindow = 30 * 24 * time.Hour

// A Rerun is one request that started a workflow run's failed jobs again.
type Rerun struct {
	SHA  string
	Jobs []string // empty if it released a run that awaited approval
	run  int64
}

// OnRerun is called for each re-run, and what it returns is reported on that commit. Jobs that it leaves out
// stay pending. With no callback, the jobs end as they did before.
func (r *Repo) OnRerun(ci func(Rerun) []Check) {
	defer r.s.lock()()
	r.rerunCI = ci
}

// Reruns lists the re-runs so far, oldest first.
func (r *Repo) Reruns() []Rerun {
	defer r.s.lock()()
	return slices.Clone(r.reruns)
}

// ApproveWorkflows releases the runs on a commit that await approval. That starts their second attempt.
func (r *Repo) ApproveWorkflows(sha string) {
	defer r.s.lock()()
	for _, job := range r.newest(sha) {
		if job.Result == ActionRequired {
			r.reruns = append(r.reruns, Rerun{SHA: sha, run: job.suite})
		}
	}
}

func (r *Repo) attempt(run int64) int {
	attempt := 1
	for _, again := range r.reruns {
		if again.run == run {
			attempt++
		}
	}
	return attempt
}

// workflowRun finds the newest jobs of a run. A run has the number of its check suite.
func (r *Repo) workflowRun(id int64) (sha string, jobs []*run) {
	other := func(c *run) bool { return c.suite != id || c.Status || c.App != actions }
	for sha := range r.checks {
		jobs = slices.DeleteFunc(r.newest(sha), other)
		if len(jobs) > 0 {
			return sha, jobs
		}
	}
	return "", nil
}

func outcome(jobs []*run) Result {
	result := Success
	for _, job := range jobs {
		if result != Pending && !job.passes() {
			result = job.Result
		}
	}
	return result
}

func (c *call) getWorkflowRun() reply {
	_, jobs := c.repo.workflowRun(c.id())
	if jobs == nil {
		return notFound()
	}
	out := fields{"id": c.id(), "run_attempt": c.repo.attempt(c.id()), "status": "in_progress", "conclusion": nil}
	if result := outcome(jobs); result != Pending {
		out["status"], out["conclusion"] = "completed", strings.ToLower(string(result))
	}
	return answer(http.StatusOK, out)
}

func (c *call) getFirstAttempt() reply {
	i := slices.IndexFunc(c.repo.reruns, func(again Rerun) bool { return again.run == c.id() })
	if i < 0 {
		return c.getWorkflowRun()
	}
	out := fields{"id": c.id(), "run_attempt": 1, "status": "completed", "conclusion": "failure"}
	if len(c.repo.reruns[i].Jobs) == 0 {
		out["conclusion"] = "action_required"
	}
	return answer(http.StatusOK, out)
}

func (c *call) rerunFailedJobs() reply {
	r := c.repo
	sha, jobs := r.workflowRun(c.id())
	switch {
	case jobs == nil:
		return notFound()
	case outcome(jobs) == Pending:
		return refuse(http.StatusForbidden, "This workflow is already running")
	case c.s.now().Sub(jobs[0].at) > rerunWindow:
		return refuse(http.StatusForbidden, "Unable to retry this workflow run because it was created over a month ago")
	case outcome(jobs) == Success, jobs[0].NoJob && jobs[0].Result != ActionRequired:
		return refuse(http.StatusForbidden, "This workflow run cannot be retried")
	}
	again := Rerun{SHA: sha, run: c.id()}
	var before []Check
	for _, job := range slices.DeleteFunc(jobs, (*run).passes) {
		queued := job.Check
		queued.Result = Pending
		r.setChecks(sha, []Check{queued}, c.s.now())
		if !job.NoJob {
			before, again.Jobs = append(before, job.Check), append(again.Jobs, job.Name)
		}
	}
	r.reruns = append(r.reruns, again)
	ci := r.rerunCI
	if ci == nil {
		ci = func(Rerun) []Check { return before }
	}
	c.s.callbacks = append(c.s.callbacks, func() { r.SetChecks(sha, ci(again)...) })
	return answer(http.StatusCreated, fields{})
}
