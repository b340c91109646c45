package plan

import (
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// attemptKey names one attempt of a run, in the record of a re-run.
func attemptKey(run pull.WorkflowRun) string { return fmt.Sprintf("%d/%d", run.ID, run.Attempt) }

// rerun records which attempts are to be followed by another. From then on the thread is [hitl.Afresh].
func (v View) rerun() Step {
	checks := v.PR.Checks
	runs := checks.Rerunnable()
	switch {
	case slices.ContainsFunc(runs, func(run pull.WorkflowRun) bool { return !run.Finished }),
		len(runs) == 0 && v.checksRunning():
		return v.wait(string(pull.ChecksPending), v.PR.BlockedBy(pull.ChecksPending))
	case len(runs) == 0 && len(checks.Unapproved()) > 0:
		return v.Fail(v.PR.BlockedBy(pull.ChecksPending) + ", and a re-run would release them")
	case len(runs) == 0 && checks.State() != persona.ChecksPassed:
		return v.Fail("no job of GitHub Actions failed or was cancelled, and I can re-run nothing else")
	}
	var names []string
	for _, c := range checks.List {
		if c.CanRerun() {
			names = append(names, c.Name)
		}
	}
	markdown := fmt.Sprintf("Re-running %s on %s, %s. I will decide afresh once the checks finish.",
		text.Codes(names, 5), At(v.PR.Target), v.whose())
	s := v.notice(hitl.KindRerun, loop.Reran, "re-ran the failed jobs", markdown)
	if len(runs) == 0 {
		s = v.notice(hitl.KindRerun, loop.Waiting, "its checks have passed, so it is decided afresh",
			fmt.Sprintf("The checks of %s have passed meanwhile, so I will decide afresh.", At(v.PR.Target)))
	}
	s.Action = RerunJobs
	for _, run := range runs {
		s.Marker.Seen = append(s.Marker.Seen, attemptKey(run))
	}
	return s
}

// RunsToRerun lists the runs that are still at an attempt which the record names.
func (v View) RunsToRerun(recorded []string) []pull.WorkflowRun {
	return slices.DeleteFunc(v.PR.Checks.Rerunnable(), func(run pull.WorkflowRun) bool {
		return !slices.Contains(recorded, attemptKey(run))
	})
}

// checksRunning reports whether waiting will bring the checks to an end, which takes no person.
func (v View) checksRunning() bool {
	return v.PR.Checks.State() == persona.ChecksRunning && len(v.PR.Checks.Unapproved()) == 0
}

// afresh has the PR decided again once its checks have finished: after a re-run, or on a head that an order led to
// and no approval covers.
func (v View) afresh() Step {
	forecast := Forecast{WaitsOn: OnGitHub, By: ResumeLoop, Says: "has it decided afresh once its checks finish"}
	toCome := v.PR.Checks.State() == persona.ChecksNone && v.Policy.RequireChecks && !v.conflicts()
	switch {
	case !v.Gathered:
		return Step{Action: Gather}.withForecast(forecast)
	case len(v.RunsToRerun(v.Order.Attempts)) > 0: // the pass that recorded them was cut short
		return Step{Action: RerunJobs, Outcome: loop.Reran, Says: "re-ran the failed jobs"}
	case v.Settling(), (v.checksRunning() || toCome) && v.Now.Sub(v.checksStarted()) <= v.Policy.StaleAfter:
		return Step{Outcome: loop.Waiting, Says: "for its new checks", HoldsTurn: v.holdsTurn()}.withForecast(forecast)
	}
	return Step{Action: DecideAfresh, HoldsBots: v.askedBot()}.withForecast(byResume("has it decided afresh"))
}

// checksStarted is when Felipe last did something that starts checks.
func (v View) checksStarted() time.Time {
	times := []time.Time{v.Landing.PushedAt, v.Order.RebasedAt, v.Order.AskedAt, v.Progress.ReadyAt}
	return slices.MaxFunc(times, time.Time.Compare)
}

// Settling reports whether checks may still be registering.
func (v View) Settling() bool {
	return v.Policy.ChecksSettle > 0 && v.Now.Sub(v.checksStarted()) < v.Policy.ChecksSettle
}
