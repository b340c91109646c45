package plan

import (
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

func undo() Step {
	return Step{Action: Undo, Outcome: loop.Undone, Says: "undone"}.withForecast(byResume("answers the undo"))
}

// afterClose is the step for a closed issue.
func (v View) afterClose() Step {
	until := v.Issue.ClosedAt.Add(UndoWindow)
	expired := v.Now.After(until)
	switch {
	case expired && v.Undo != nil:
		return idle(OnNobody, "nothing; the time for an undo ended at "+Clock(until))
	case expired:
	case v.Undo != nil && v.HasPR():
		return undo()
	case v.Unheard != 0:
		s := v.notice(hitl.KindQuestion, loop.Asked, "the issue is closed", fmt.Sprintf(
			"I did nothing: on a closed issue I only take %s. For anything else, reopen it and reply again.",
			Say("undo")))
		s.Marker.Re = v.Unheard
		s.TakeBack = nil
		return s
	case v.Phase == hitl.Held && len(v.Unrecorded) > 0: // the inbox is replaced in time, and the hold has to last
		s := v.notice(hitl.KindHeld, loop.Held, "an operator holds it",
			"This issue is closed, but the reply in the inbox stands: I hold "+v.subject()+
				" until an operator decides.")
		s.Marker = hitl.Marker{Kind: hitl.KindHeld, Target: v.PR.Target, Re: v.Cause}
		return s
	case !v.HasPR() || v.PR.State == pull.Merged:
	case v.Reviving || v.Phase == hitl.Done && v.SurvivorClosed() && !v.Undone && !v.Policy.Advise:
		const why = "the PR that it duplicated closed unmerged"
		forecast := byResume("reopens the PR and the issue, as " + why)
		return Step{Action: Revive, Outcome: loop.Voided, Says: why}.withForecast(forecast)
	case v.Phase == hitl.Ordered && v.Order.Verb.Approves() && (v.Order.WaitsFor != "" || v.Order.Queued):
		return v.ending(hitl.KindVoid, loop.Voided, "the issue was closed",
			"This issue is closed, so I have taken back the approval.")
	}
	switch {
	case v.Undone:
		return idle(OnNobody, "nothing; from now on only an operator decides on the PR")
	case !expired && (v.Notice.Kind == hitl.KindDone || v.Order.ID != 0):
		return idle(OnNobody, "nothing, unless an operator replies 'CEO: undo'; "+
			"the time for that ends "+When(until, v.Now))
	}
	return idle(OnNobody, "nothing; the issue is closed")
}

// stepForClosedPR ends a thread whose PR is no longer open: by Felipe's hand before a crash, or by somebody else's.
func (v View) stepForClosedPR() Step {
	how := strings.ToLower(string(v.PR.State))
	return v.closeIssues(how).withForecast(byResume("closes the issue, as the PR is " + how))
}

func (v View) closeIssues(how string) Step {
	o := v.Order
	merged := v.PR.State == pull.Merged
	wholeSplit := o.Verb == hitl.Split && len(o.Parts) > 0 && len(v.Progress.Parts) == len(o.Parts)
	switch {
	case !v.InForce():
	case !v.Gathered:
		return Step{Action: Gather}
	case merged && o.Verb.Approves() && (o.Queued || strings.EqualFold(v.PR.MergedBy, v.Self)):
		s := v.merged()
		s.TakeBack = nil
		return s
	case !merged && (o.Verb == hitl.Deny || wholeSplit):
		return v.closed()
	}
	s := v.done(loop.Outcome(how), "the PR was "+how+" outside the queue",
		fmt.Sprintf("%s is %s, so there is nothing left to decide.", v.PR.PR, how)+
			when(!merged, " "+undoHint("reopens it")))
	s.Marker = hitl.Marker{Kind: hitl.KindDone, Target: v.PR.Target, Key: how}
	if merged {
		s.TakeBack = nil
	} else if (v.Phase == hitl.Ordered || v.Phase == hitl.Moved) && o.Verb.Approves() {
		s.TakeBack = &v.Order // or it would still look approved if it were reopened
	}
	return s
}
