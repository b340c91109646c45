package plan

import (
	"cmp"
	"fmt"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
)

func byOperator(says string) Forecast { return Forecast{WaitsOn: OnOperator, Says: says} }

func byResume(says string) Forecast { return Forecast{WaitsOn: OnFelipe, By: ResumeLoop, Says: says} }

// idle is the step for a thread that no loop can help on.
func idle(on Party, says string) Step { return Step{Forecast: Forecast{WaitsOn: on, Says: says}} }

// withForecast is the step with its forecast.
func (s Step) withForecast(f Forecast) Step {
	s.Forecast = f
	return s
}

// effects and reactions word the steps that have no forecast of their own. A reaction takes the step's reason.
var effects = map[loop.Outcome]string{
	loop.Merged:     "merges it",
	loop.Labelled:   "labels it, and leaves the merge to others",
	loop.Rebased:    "rebases it",
	loop.Reran:      "re-runs the failed jobs",
	loop.Readied:    "marks it ready for review, and looks again",
	loop.Closed:     "closes the PR",
	loop.Split:      "splits it",
	loop.Instructed: "passes the instruction on",
}

var reactions = map[loop.Outcome]string{
	loop.Voided:   "voids the decision, and decide takes it afresh: ",
	loop.Asked:    "asks an operator: ",
	loop.Held:     "answers: ",
	loop.Deferred: "hands it to an operator: ",
	loop.Waiting:  "waits: ",
}

func (v View) withForecast(s Step) Step {
	f := &s.Forecast
	if f.Says == "" {
		*f = byResume(cmp.Or(effects[s.Outcome], reactions[s.Outcome]+s.Says))
		if s.Outcome == loop.Waiting {
			f.WaitsOn = OnGitHub
		}
	}
	if f.By != "" {
		f.Says = string(f.By) + " " + f.Says
	}
	f.State = v.state(s)
	return s
}

// state is where the thread stands, in the word that --json has for it.
func (v View) state(next Step) loop.Outcome {
	switch {
	case v.Err != nil:
		return loop.Failed
	case v.Stranger:
		return "ignored"
	case next.Action == Undo, v.Undo != nil && v.Issue.Open:
		return "undoing"
	case next.Action == Revive:
		return "void"
	case !v.Issue.Open && v.Undone:
		return loop.Undone
	case !v.Issue.Open && v.Notice.Kind == hitl.KindDone: // a later reply changes the phase, but not what was done
		return loop.Outcome(v.Notice.Key)
	case !v.Issue.Open:
		return loop.Closed
	case v.Phase == hitl.Done, v.prEnded():
		return "done"
	case v.Phase == hitl.Moved, v.SurvivorClosed():
		return "void"
	case v.Phase == hitl.Deferred && v.Notice.Kind == hitl.KindAdvice:
		return loop.Advised
	case v.Phase == hitl.Ordered && next.Forecast.WaitsOn == OnGitHub:
		return loop.Waiting
	}
	return cmp.Or(loop.Outcome(v.Phase), "undecided")
}

func (v View) deferred() Forecast {
	switch {
	case v.Notice.Kind == hitl.KindAdvice:
		return byOperator("an operator decides; Felipe only advises")
	case v.Notice.Verb.Approves():
		return byOperator("an operator decides; Felipe only recommended it, as the brake was on")
	}
	return byOperator("an operator decides; Felipe looks again if the facts change")
}

// intention is what an order says, before the PR has been looked at.
func (v View) intention() Forecast {
	o := v.Order
	f := byResume(v.intendedEffect())
	switch graceEnds := v.Now.Add(v.graceLeft()); {
	case o.Own && v.Policy.Advise:
		return byOperator("an operator decides; with FELIPE_ADVISE on, Felipe's decisions are not applied")
	case !v.InForce():
		f.Says += ", unless an operator replies in the grace period, which ends " + When(graceEnds, v.Now)
		f.NotBefore = graceEnds
	case !o.AskedAt.IsZero():
		f.WaitsOn = OnAuthor
		f.Says = fmt.Sprintf("has %s's new head decided afresh, or defers if none comes by %s",
			v.PR.Bot(), Clock(o.AskedAt.Add(botPatience)))
	case o.Queued:
		return Forecast{WaitsOn: OnGitHub, Says: "the merge queue merges it"}
	case o.Stopped():
		f.WaitsOn = OnOperator
		f.Says += " once the stop that it waits for has ended"
	case o.WaitsFor != "" || o.Carried:
		f.WaitsOn = OnGitHub
		cause := cmp.Or(pull.Cause(o.WaitsFor), pull.ChecksPending)
		f.Says += " once " + cmp.Or(awaited[cause], "nothing is in the way")
	}
	return f
}

func (v View) intendedEffect() string {
	switch v.Order.Verb {
	case hitl.Deny:
		return effects[loop.Closed]
	case hitl.Split:
		return effects[loop.Split]
	case hitl.Custom:
		return effects[loop.Instructed]
	case hitl.Rerun:
		return effects[loop.Reran]
	case hitl.Approve, hitl.ApproveRebase, hitl.Defer, hitl.Hold, hitl.Retry, hitl.Undo:
	}
	if !v.Policy.Merge {
		return "labels it " + v.Policy.ApprovedLabel
	}
	return when(v.Order.Verb == hitl.ApproveRebase && !v.Order.Carried, "rebases and ") + effects[loop.Merged]
}

var awaited = map[pull.Cause]string{
	pull.ChecksPending: "its checks have passed",
	pull.IsDraft:       "it is no draft",
	pull.IsStacked:     "the PR underneath is merged",
	pull.RuleUnmet:     "the branch's rules, such as a required review, are met",
}

// When words a time to come: "in 40 minutes (10:05 UTC on 3 Mar)".
func When(at, now time.Time) string {
	return fmt.Sprintf("in %s (%s)", text.Span(at.Sub(now)), Clock(at))
}

// Clock words a time: "10:05 UTC on 3 Mar".
func Clock(at time.Time) string {
	return at.UTC().Format("15:04 UTC on 2 Jan")
}
