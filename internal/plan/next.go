package plan

import (
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/persona"
)

// Next is the one step that a thread calls for.
func Next(v View) Step {
	return v.withForecast(v.WithoutStoppedTime().next())
}

// NextDecision is Next for decide, which need not wait for resume to void a decision or to hand a thread over.
func NextDecision(v View) Step {
	s := Next(v)
	lapsed := v.Phase == hitl.Moved || v.Phase == hitl.Ordered && v.SurvivorClosed()
	handedOver := v.Phase == hitl.Afresh && (s.Action == Gather || s.Action == DecideAfresh)
	if s.Marker.Kind == hitl.KindHint {
		v.Hint = hitl.Hint{}
		return Next(v)
	}
	if v.Err == nil && !v.prEnded() && (lapsed && v.Order.Own || handedOver) {
		return v.withForecast(v.WithoutStoppedTime().undecided())
	}
	return s
}

func (v View) next() Step {
	switch {
	case v.Err != nil:
		return idle(OnOperator, "Felipe cannot read it: "+v.Err.Error())
	case v.Stranger:
		return idle(OnOperator, "nothing, until an operator takes the label off and puts it on again")
	case !v.Issue.Open:
		return v.afterClose()
	case v.Undo != nil && v.HasPR() && (v.Notice.Kind == hitl.KindDone || v.prEnded()):
		return undo()
	case v.Phase == hitl.Done:
		s := Step{Action: Finish, Outcome: loop.Outcome(v.Notice.Key), Says: "closed the issue"}
		return s.withForecast(byResume("closes the issue"))
	case v.prEnded():
		return v.stepForClosedPR()
	case v.Undo != nil:
		return v.answer(hitl.KindHeld, v.Undo.ID, loop.Held, "nothing to undo",
			"Nothing has been carried out here, so there is nothing to undo.")
	}
	s := v.stepForPhase()
	if v.Hint.ID != 0 && (s.Action == Rest || s.Action == Decide) {
		s = v.hint()
	}
	if !v.InForce() && (s.Action == Rest || s.Action == Decide) {
		s.TakeBack = v.Lapsed
	}
	return s
}

// stepForPhase is the step for an open issue whose PR is open, or is not known.
func (v View) stepForPhase() Step {
	switch v.Phase {
	case hitl.Undecided, hitl.Deferred:
		return v.undecided()
	case hitl.Ordered:
		return v.ordered()
	case hitl.Moved:
		return v.moved()
	case hitl.Afresh:
		if v.Alarm != nil {
			return v.stepForAlarm()
		}
		return v.afresh()
	case hitl.Held:
		return v.answerOnce(hitl.KindHeld, loop.Held, "an operator holds it",
			"Holding "+v.subject()+". I will do nothing here until you decide.",
		).withForecast(byOperator("nothing, until an operator decides"))
	case hitl.Questioned:
		return v.answerOnce(hitl.KindQuestion, loop.Asked, v.Doubt,
			fmt.Sprintf("What would you like for %s? I am doing nothing for now, because %s.", v.subject(), v.Doubt),
		).withForecast(byOperator("nothing, until an operator decides clearly: " + v.Doubt))
	case hitl.Failed:
		return idle(OnOperator, "an operator decides, as it could not be carried out: "+v.Notice.Reason)
	case hitl.Reserved, hitl.Done:
	}
	return idle(OnOperator, "nothing, until an operator decides")
}

func (v View) prEnded() bool { return v.HasPR() && v.PR.State != pull.Open }

// InForce reports whether the thread has an order that is to be carried out now.
func (v View) InForce() bool {
	return v.Phase == hitl.Ordered && (!v.Order.Own || !v.Policy.Advise && v.graceLeft() <= 0)
}

// graceLeft is how long operators may still override Felipe's own order.
func (v View) graceLeft() time.Duration {
	// GitHub's clock may seem to be before the comment's time. A re-run leaves nothing to override, and the
	// revert of a break cannot wait.
	if v.Policy.Grace == 0 || v.Order.Verb == hitl.Rerun || v.Alarm != nil {
		return 0
	}
	return v.Order.At.Add(v.Policy.Grace).Sub(v.Now)
}

// undecided is the step for a thread on which Felipe may decide, or decide again.
func (v View) undecided() Step {
	if v.Alarm != nil {
		return v.stepForAlarm()
	}
	decide := Step{Action: Decide}
	// Advice lapses when the owner turns ADVISE off: they now want decisions.
	standing := v.Phase == hitl.Deferred && (v.Policy.Advise || v.Notice.Kind != hitl.KindAdvice)
	switch why := v.waitReason(); {
	case !v.HasPR() && standing && v.Problem.Key == v.Notice.Key:
		return idle(OnOperator, v.Problem.Says)
	case !v.HasPR():
		return decide.withForecast(byOperator(v.Problem.Says))
	case standing && !v.Gathered:
		return decide.withForecast(v.deferred())
	case standing && (why != "" || sameChoices(v.Notice.Allowed, Verdict(v).Allowed)):
		return Step{}.withForecast(v.deferred())
	case len(v.pausedBy()) > 0:
		return paused(v.pausedBy())
	case why != "" && !v.Policy.Stale(v.Facts):
		forecast := Forecast{WaitsOn: OnGitHub, By: DecideLoop, Says: "waits, as " + why}
		return Step{Outcome: loop.Waiting, Says: why}.withForecast(forecast)
	}
	does := "takes it up" + when(!v.Gathered, ", unless its checks are running or a stop stands")
	return decide.withForecast(Forecast{WaitsOn: OnFelipe, By: DecideLoop, Says: does})
}

// sameChoices reports whether a defer still stands. A re-run alone is no reason to take a PR back from a person,
// and a defer by an earlier release never lists one.
func sameChoices(then, now []hitl.Verb) bool {
	withoutRerun := func(verbs []hitl.Verb) []hitl.Verb {
		return slices.DeleteFunc(slices.Clone(verbs), func(verb hitl.Verb) bool { return verb == hitl.Rerun })
	}
	return slices.Equal(withoutRerun(then), withoutRerun(now))
}

// waitReason says why the facts call for no decision yet, or nothing.
func (v View) waitReason() string {
	f := v.Facts
	rival := slices.IndexFunc(f.Rivals, func(r persona.Rival) bool { return r.Identical && r.Unsettled })
	switch {
	case !v.Gathered, f.Unapproved:
		return ""
	case f.Checks == persona.ChecksRunning:
		return "its checks are still running"
	case f.Mergeability == persona.MergeUnknown:
		return "GitHub has not said yet whether it conflicts"
	case v.failsWithBase() && !f.InBase:
		return v.redBase()
	case rival >= 0:
		return fmt.Sprintf("PR %d has the same patch, and its checks are still running", f.Rivals[rival].Number)
	}
	return ""
}

// moved deals with an order whose target is gone.
func (v View) moved() Step {
	was := v.Order.Target
	why := fmt.Sprintf("the PR has moved on from %.7s", was.Head)
	switch {
	case v.Progress.Outdated:
		why = "I cannot be sure that the PR is as it was at the time"
	case !was.SamePR(v.PR.Target) || !v.HasPR():
		why = "the issue no longer leads to the PR that it was about"
	case was.Base != v.PR.Base:
		why = "the PR's base branch changed"
	}
	switch {
	case v.Order.Own && was.Head == v.PR.Head && was.Base != v.PR.Base: // as when the PR underneath is merged
		return v.voidAsOvertaken(why)
	case v.Order.Own:
		return v.void(why)
	case !v.HasPR():
		return v.Fail(v.Problem.Says)
	case v.Order.Verb.Approves(), v.Order.Verb == hitl.Rerun:
		return v.askAgain(hitl.KindVoid, why) // Felipe may decide on the new target, within its own limits
	}
	return v.askAgain(hitl.KindQuestion, why)
}
