package plan

import (
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// ordered is the step for a thread with a standing order.
func (v View) ordered() Step {
	switch {
	case v.SurvivorClosed():
		return v.void(fmt.Sprintf("PR %d, which it duplicated, closed unmerged", v.Order.Survivor))
	case !v.InForce():
		holdsBots := v.Order.AfterBot && v.Order.Verb.Approves() && !v.Policy.Advise
		return Step{HoldsBots: holdsBots}.withForecast(v.intention())
	case !v.HasPR():
		return v.Fail(v.Problem.Says)
	case !v.Gathered && v.restsInFreeze():
		return Step{}.withForecast(untilItEnds(ResumeLoop, "the repository is frozen"))
	case !v.Gathered:
		return Step{Action: Gather}.withForecast(v.intention())
	case v.Progress.Outdated:
		return v.moved()
	}
	if stops := v.stopsClosing(); len(stops) > 0 {
		return v.stopped(stops)
	}
	if s, stopped := v.recheck(); stopped {
		return s
	}
	return v.carryOut()
}

// recheck stops an order of Felipe's own if the policy no longer allows it, or cannot tell yet. For approvals,
// the gate does that.
func (v View) recheck() (s Step, stopped bool) {
	o := v.Order
	better := func(r persona.Rival) bool { return r.Number == o.Survivor && r.Better }
	verdict := v.Policy.Judge(v.Facts)
	bestCase := v.Policy.Judge(bestCaseFacts(v.Facts, o.Verb))
	switch {
	case !o.Own, o.Verb.Approves(), o.Verb == hitl.Rerun, v.Survivor == pull.Merged:
	case o.Survivor != 0 && !slices.ContainsFunc(v.Facts.Rivals, better):
		return v.void(fmt.Sprintf("PR %d is no longer the better duplicate", o.Survivor)), true
	case !bestCase.Allows(o.Verb) && !verdict.Allows(o.Verb):
		return v.void(strings.Join(bestCase.Against(o.Verb), "; ")), true
	case !v.PR.Settled():
		return v.wait(string(pull.NotComputed), pull.SaysNotComputed), true
	case !verdict.Allows(o.Verb):
		return v.wait(string(pull.ChecksPending), verdict.Against(o.Verb)[0]), true
	}
	return Step{}, false
}

// carryOut is the next step of an order that is in force, on an open PR that has not moved.
func (v View) carryOut() Step {
	switch v.Order.Verb {
	case hitl.Approve, hitl.ApproveRebase:
		return v.approve()
	case hitl.Deny:
		return v.deny()
	case hitl.Split:
		return v.split()
	case hitl.Custom:
		return v.instruct()
	case hitl.Rerun:
		return v.rerun()
	case hitl.Defer, hitl.Hold, hitl.Retry, hitl.Undo: // Fold makes no order of these
	}
	return v.Fail("this version of Felipe does not know that decision")
}

func (v View) deny() Step {
	why := "."
	if v.Order.Reason != "" {
		why = ": " + text.InertLine(v.Order.Reason, 1000)
	}
	return v.close(fmt.Sprintf("Closing this PR, %s%s\n\nIts branch is kept.", v.Attribution(), why))
}

func (v View) split() Step {
	o := v.Order
	switch {
	case o.Own && !v.Facts.Trusted:
		// Branches of the repository itself run CI with its secrets, and their PRs count as sound.
		return v.Fail("its parts would copy a stranger's fork into the repository's own branches, " +
			"which takes an operator's word")
	case o.Parts == nil && len(v.PR.Inherited) > 0: // the parts would hold them too, and nothing would tell
		return v.Fail(pull.SaysInherited + ", so it needs a rebase first")
	case o.Parts == nil:
		return Step{Action: PlanSplit, TakeBack: v.Lapsed, Outcome: loop.Split, Says: "split into " + o.Detail}
	case len(v.Progress.Parts) < len(o.Parts):
		return Step{Action: OpenParts, Outcome: loop.Split, Says: "split into " + text.Count(len(o.Parts), "part")}
	}
	return v.close(fmt.Sprintf(
		"This PR is replaced by %s, %s. Together they make exactly the same change. Its branch is kept.",
		list(v.Progress.Parts), v.Attribution()))
}

// close says on the PR why it is closed, and closes it.
func (v View) close(markdown string) Step {
	s := v.closed()
	s.Action = ClosePR
	return v.postOnPR(hitl.KindDenial, markdown, s)
}

// postOnPR comments on the PR if that is still to do, and otherwise takes the step that follows.
func (v View) postOnPR(kind hitl.Kind, markdown string, then Step) Step {
	if v.Progress.Commented {
		return then
	}
	s := v.notice(kind, then.Outcome, then.Says, markdown)
	s.Action = PostOnPR
	s.Marker.Detail = text.Head(s.Marker.Detail, hitl.MaxDetail)
	return s
}
