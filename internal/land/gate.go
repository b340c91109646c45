package land

import (
	"cmp"
	"slices"

	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/persona"
)

// forGate is the view as the gate takes it.
func (v view) forGate() plan.View {
	facts := persona.Facts{
		Trusted:   !v.pr.Fork || pull.Has(v.said.Operators, v.pr.Author),
		Paths:     v.paths,
		Reserved:  v.said.undone(),
		Overruled: v.overruled,
	}
	v.pr.Update(&facts, v.objectionsCountFrom())
	landing := plan.Landing{
		InQueue:  v.inQueue,
		Stuck:    v.giveUpReason(),
		PushedAt: v.movedAt,
		Trailing: v.pushed != "",
		Findings: len(v.findings()),
		Awaited:  v.awaited(),
		Rules:    v.rules,
		MayAbort: v.setup.mayAbort(),
	}
	return plan.View{
		Thread: plan.Thread{Freezes: v.freezes, StopFacts: v.heard},
		Policy: v.policy, Self: v.said.Self, Now: v.now, PR: v.pr,
		Gathered: true, Facts: facts, Risks: v.risks, Landing: landing,
		Progress: plan.Progress{MergeBase: v.mergeBase},
	}
}

func (v view) blockers(by plan.Authority) plan.Blockers { return plan.MergeBlockers(v.forGate(), by) }

// mayWorkOn reports whether the PR is land's, and nobody else's to decide.
func (v view) mayWorkOn() bool { return !v.blockers(plan.Land).Has(plan.Yield) }

func (v view) mayArm() bool { return len(v.blockers(plan.AutoMerge)) == 0 }

// giveUpReason is what only trying has shown to be in the way, or nothing.
func (v view) giveUpReason() string {
	// The agent asked for a person, or its work was refused. Only news can make another turn go otherwise.
	last, open := v.said.last(), v.openKeys()
	news := slices.ContainsFunc(open, func(key string) bool { return !slices.Contains(last.Seen, key) })
	if last.ending() == blocked && last.Target.Is(v.pr.Target) && len(open) > 0 && !news {
		return cmp.Or(v.stuck, last.Reason)
	}
	return v.stuck
}
