package plan

import (
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// Authority is on whose word the thread's PR would merge.
func (v View) Authority() Authority {
	switch {
	case v.Phase == hitl.Ordered && !v.Order.Own:
		return Operator
	case v.revertsBreak():
		return OwnRevert
	}
	return OwnDecision
}

// approve is the next step of an approval: what the gate's first blocker calls for, or the merge.
func (v View) approve() Step {
	blockers := MergeBlockers(v, v.Authority())
	b := blockers.First()
	if v.PR.Draft && Judgeable(v.PR) && !blockers.Has(Yield, AskFirst, Ask, Fix, Hold, Wait) {
		return Step{Action: MarkReady, TakeBack: v.Lapsed, Outcome: loop.Readied, Says: "marked it ready for review"}
	}
	switch b.Remedy {
	case Yield, AskFirst, Ask, Fix:
		return v.refuse(blockers.With(Yield, AskFirst, Ask, Fix))
	case Hold:
		return v.stopped(blockers.With(Hold))
	case Wait:
		return v.waitForNewHead(b)
	case LeaveMerge:
		if v.needsRebase() {
			return v.rebase()
		}
		label := v.Policy.ApprovedLabel
		return v.withLabel(v.done(loop.Labelled, "labelled "+label,
			fmt.Sprintf("Labelled %s %s, %s. Merging it is left to you.", v.subject(), text.Code(label), v.whose())))
	case NewBase: // which voids the approval, as any change of base does
		s := Step{Action: Retarget, Outcome: loop.Rebased, Says: "moved to " + v.PR.NewBase}
		return s.withForecast(byResume("moves it to " + v.PR.NewBase + ", as " + b.Says))
	case Rebase, WaitForGitHub:
	}
	switch {
	case v.Order.Queued && v.PR.Queued:
		s := v.waitSilently("queue", "it is in the merge queue")
		s.HoldsTurn = v.holdsTurn()
		return s
	case v.Order.Queued && !v.conflicts():
		return v.Fail("the merge queue dropped it, most likely because a check failed there")
	case v.needsRebase():
		return v.rebase()
	case b.Remedy == Rebase && v.Order.Own:
		return v.void(b.Says)
	case b.Remedy == Rebase:
		return v.FailWith(b.Says+", so it needs a rebase first",
			fmt.Sprintf("%s, so it needs %s.", text.InertLine(b.Says, 1000), Say(string(hitl.ApproveRebase))))
	case b.Remedy == WaitForGitHub:
		return v.withLabel(v.wait(b.Rule, b.Says))
	}
	s := v.merged()
	s.Action = MergePR
	s.HoldsTurn = v.PR.MergeQueue && v.holdsTurn()
	return v.withLabel(s)
}

// refuse ends an approval that waiting will not get through the gate.
func (v View) refuse(blockers Blockers) Step {
	why := strings.Join(blockers.Reasons(), "; ")
	switch {
	case v.Order.Own && blockers.First().Rule == workflowsRule:
		return v.deferFor(blockers.First())
	case v.Order.Own && (v.Order.Carried || v.conflicts() || v.Facts.InBase):
		return v.voidAsOvertaken(why)
	case v.Order.Own:
		return v.void(why)
	case blockers.First().Remedy == Fix:
		return v.Fail(why)
	}
	return v.askAgain(hitl.KindQuestion, why)
}

// deferFor hands an approval to a person at once. Unlike a failure, it is decided again when the blocker has gone.
func (v View) deferFor(b Blocker) Step {
	s := v.ending(hitl.KindDefer, loop.Deferred, b.Says, fmt.Sprintf(
		"**This needs a person.** I approved %s, but %s. I will decide again once its checks have finished.\n\n%s",
		v.subject(), text.Inert(b.Says), Replies))
	s.Marker.Decision = hitl.Decision{Verb: hitl.Defer}
	s.Marker.InTheWay = []hitl.Obstacle{{Name: b.Rule, Says: b.Says}}
	return s
}

// waitForNewHead is wait, with no notice for the checks after a rebase: its record has said so already.
func (v View) waitForNewHead(b Blocker) Step {
	s := v.wait(b.Rule, b.Says)
	if b.Rule == settlingRule || v.Order.Carried && b.Rule == string(pull.ChecksPending) && !v.failsWithBase() {
		s = v.waitSilently(b.Rule, b.Says)
	}
	s.HoldsTurn = s.Outcome == loop.Waiting && v.holdsTurn() && !v.failsWithBase()
	return s
}

// withLabel has the label and the review given before a step. What an earlier approval of the same target
// was given serves again; what one of another target was given is taken back first.
func (v View) withLabel(s Step) Step {
	if s.Marker.Kind == hitl.KindFailed {
		return s
	}
	p := v.Progress
	if v.Lapsed == nil || v.Lapsed.Target.Is(v.PR.Target) || p.JustGiven {
		s.TakeBack = nil
	}
	// A label that somebody takes off while the PR waits is not put back at every pass.
	stillWaiting := s.Outcome == loop.Waiting && v.Order.WaitsFor != "" && !v.Order.Stopped()
	s.Give = !p.Reviewed || !p.Labelled && !stillWaiting || s.TakeBack != nil
	return s
}

// Judgeable reports whether a PR is no draft, or one only because Copilot cannot mark it ready.
func Judgeable(pr pull.Snapshot) bool { return !pr.Draft || pr.Finished && !Unfinished(pr.Title) }
