package github_test

import (
	"bytes"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

const rerunOp = "POST actions/runs/{id}/rerun-failed-jobs"

func (w *world) failedRun() pull.WorkflowRun {
	w.t.Helper()
	w.pr.SetChecks(sandbox.Red[0], sandbox.Check{Name: "lint", Result: sandbox.Cancelled})
	runs := w.snapshot().Checks.Rerunnable()
	if len(runs) != 1 {
		w.t.Fatalf("the runs to re-run are %v, want one", runs)
	}
	return runs[0]
}

func TestRerunHappensOnce(t *testing.T) {
	w := newWorld(t)
	run := w.failedRun()
	equal(t, run, pull.WorkflowRun{ID: run.ID, Attempt: 1, Event: "pull_request", Finished: true})
	w.hub.Inject(sandbox.Fault{Op: rerunOp, Drop: true, Perform: true})
	ok(t, w.RerunFailedJobs(w.ctx, name, run))
	ok(t, w.client(self).RerunFailedJobs(w.ctx, name, run))
	equal(t, w.count(rerunOp), 1)
	equal(t, w.repo.Reruns()[0].Jobs, []string{"ci", "lint"})
	equal(t, w.snapshot().Checks.Rerunnable()[0].Attempt, 2)
}

func TestRerunIsRefused(t *testing.T) {
	for title, c := range map[string]struct {
		then func(*world)
		want error
	}{
		"another job runs": {func(w *world) { w.pr.SetChecks(sandbox.Check{Name: "slow"}) }, github.ErrStillRunning},
		"a month later":    {func(w *world) { w.hub.Advance(31 * 24 * time.Hour) }, github.ErrCannotRerun},
		"no right to":      {func(w *world) { w.repo.SetRole(self, sandbox.Read) }, github.ErrCannotRerun},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			run := w.failedRun()
			c.then(w)
			is(t, w.RerunFailedJobs(w.ctx, name, run), c.want)
			equal(t, len(w.repo.Reruns()), 0)
		})
	}
}

func TestRerunNeverReleasesARun(t *testing.T) {
	w := newWorld(t)
	w.pr.SetChecks(sandbox.Check{Workflow: "Deploy", NoJob: true, Result: sandbox.ActionRequired})
	checks := w.snapshot().Checks
	equal(t, checks.Rerunnable(), nil)
	held := checks.With(pull.Running)[0].Run
	equal(t, held.AwaitsApproval, true)
	is(t, w.RerunFailedJobs(w.ctx, name, held), github.ErrCannotRerun)
	equal(t, w.count(rerunOp), 0)
}

func TestAttemptsOnAServerWhoseGraphQLLacksThem(t *testing.T) {
	const refusal = `{"errors":[{"message":"Field 'runAttempt' doesn't exist on type 'WorkflowRun'"}]}`
	refused := 0
	w := newWorld(t, func(o *github.Options) {
		wire := o.Transport
		o.Transport = transportFunc(func(r *http.Request) (*http.Response, error) {
			var body []byte
			if r.Body != nil {
				body, _ = io.ReadAll(r.Body)
				r.Body = io.NopCloser(bytes.NewReader(body))
			}
			if !bytes.Contains(body, []byte("runAttempt")) {
				return wire.RoundTrip(r)
			}
			refused++
			answer := io.NopCloser(strings.NewReader(refusal))
			return &http.Response{StatusCode: http.StatusOK, Body: answer, Request: r}, nil
		})
	})
	run := w.failedRun()
	ok(t, w.RerunFailedJobs(w.ctx, name, run))
	equal(t, []int{run.Attempt, w.snapshot().Checks.Rerunnable()[0].Attempt, refused}, []int{1, 2, 1})
}
