package plan

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
)

const (
	// MaxRebases ends a chase after a base that keeps moving.
	MaxRebases = 10
	// turnLength is how long other PRs wait for one that was rebased.
	turnLength = time.Hour
)

// Authority is on whose word the thread's PR would merge.
func (v View) Authority() Authority {
	if v.Phase == hitl.Ordered && !v.Order.Own {
		return Operator
	}
	return OwnDecision
}

// needsRebase reports whether an approved rebase is still to do, or has to be done again.
func (v View) needsRebase() bool {
	if v.Order.Verb != hitl.ApproveRebase || !v.Policy.Merge || v.PR.Queued {
		return false
	}
	if v.Order.Carried {
		return slices.ContainsFunc(v.PR.Blockers(), pull.Blocker.NeedsRebase)
	}
	return !v.Progress.UpToDate
}

// approve is the next step of an approval: what the gate's first blocker calls for, or the merge.
func (v View) approve() Step {
	blockers := MergeBlockers(v, v.Authority())
	b := blockers.First()
	switch b.Remedy {
	case Yield, AskFirst, Ask, Fix:
		return v.refuse(blockers.With(Yield, AskFirst, Ask, Fix))
	case Hold:
		return v.stopped(blockers.With(Hold))
	case Wait:
		return v.waitForNewHead(b)
	case LeaveMerge:
		label := v.Policy.ApprovedLabel
		return v.withLabel(v.done(loop.Labelled, "labelled "+label,
			fmt.Sprintf("Labelled %s %s, %s. Merging it is left to you.", v.subject(), text.Code(label), v.whose())))
	case NewBase: // which voids the approval, as any change of base does
		s := Step{Action: Retarget, Outcome: loop.Rebased, Says: "moved to " + v.PR.NewBase}
		return s.foretold(byResume("moves it to " + v.PR.NewBase + ", as " + b.Says))
	case Rebase, WaitForGitHub:
	}
	switch {
	case v.Order.Queued && v.PR.Queued:
		return v.waitSilently("queue", "it is in the merge queue")
	case v.Order.Queued:
		return v.Fail("the merge queue dropped it, most likely because a check failed there")
	case v.needsRebase():
		return v.rebase()
	case b.Remedy == Rebase && v.Order.Own && v.Policy.Judge(v.Facts).Allows(hitl.ApproveRebase):
		return v.void(b.Says)
	case b.Remedy == Rebase:
		return v.Fail(b.Says + ", so it needs a rebase first")
	case b.Remedy == WaitForGitHub:
		return v.withLabel(v.wait(b.Rule, b.Says))
	}
	s := v.merged()
	s.Action = MergePR
	return v.withLabel(s)
}

// refuse ends an approval that waiting will not get through the gate.
func (v View) refuse(blockers Blockers) Step {
	why := strings.Join(blockers.Reasons(), "; ")
	switch {
	case v.Order.Own:
		return v.void(why)
	case blockers.First().Remedy == Fix:
		return v.Fail(why)
	}
	return v.askAgain(hitl.KindQuestion, why)
}

// waitForNewHead is wait, with no notice for the checks after a rebase: its record has said so already.
func (v View) waitForNewHead(b Blocker) Step {
	if b.Rule != settlingRule && !(v.Order.Carried && b.Rule == string(pull.ChecksPending)) {
		return v.wait(b.Rule, b.Says)
	}
	s := v.waitSilently(b.Rule, b.Says)
	s.HoldsTurn = v.Now.Sub(v.Order.RebasedAt) < turnLength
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
	stillWaiting := s.Outcome == loop.Waiting && v.Order.WaitsFor != ""
	s.Give = !p.Reviewed || !p.Labelled && !stillWaiting || s.TakeBack != nil
	return s
}

func (v View) rebase() Step {
	ahead := v.Progress.Ahead
	switch unpushable := v.PR.Unpushable(v.Self); {
	case unpushable != "":
		return v.Fail(unpushable)
	case len(v.Order.Rebases) >= MaxRebases:
		return v.Fail(fmt.Sprintf("I have rebased it %d times, and it still needs another", MaxRebases))
	case v.PR.MergeState == pull.Behind && ahead.Number != 0 && !ahead.Is(v.PR.PR):
		return Step{TakeBack: v.Lapsed, Outcome: loop.Waiting, Says: fmt.Sprintf("for its turn, after %s", ahead)}
	}
	s := Step{Action: RebasePR, TakeBack: v.Lapsed, Outcome: loop.Rebased, Says: "rebased onto " + v.PR.Base}
	if v.Order.Carried { // the new head has to earn the label: its patch may turn out to be another
		s.TakeBack = &v.Order
	}
	return s
}
