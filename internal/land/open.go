package land

import (
	"fmt"
	"slices"

	"felipe/internal/pull"
	"felipe/internal/text"
)

// findings lists what is open on the head. An App's plain comment is worth a turn, but not a person's time, so it
// counts only while there can be one.
func (v view) findings() []finding {
	open := v.said.findings(v.pr.Head)
	if v.whatBlocksTurn() == noBar {
		return open
	}
	return slices.DeleteFunc(open, func(f finding) bool { return f.Kind == plainComment && f.Remarks[0].casual })
}

// instructed reports whether an instruction is among the open findings.
func (v view) instructed() bool {
	return slices.ContainsFunc(v.findings(), func(f finding) bool { return f.Kind == instruction })
}

// A turnBlocker is what keeps the agent from another turn.
type turnBlocker int

const (
	noBar turnBlocker = iota
	agentFails
	turnsUsed
	noPush
)

func (v view) whatBlocksTurn() turnBlocker {
	switch failures := v.failures(); {
	case failures > 0 && (failures >= maxFailures || v.said.turns >= v.MaxTurns):
		return agentFails
	case v.said.turns >= v.MaxTurns:
		return turnsUsed
	case v.unpushable() != "":
		return noPush
	}
	return noBar
}

func (v view) unpushable() string { return v.pr.Unpushable(v.said.Self) }

// failures counts the agent's last turns on this head that failed in a row.
func (v view) failures() (n int) {
	for _, r := range v.said.recent() {
		n++
		if r.ending() != failed || r.Head != v.pr.Head {
			n = 0
		}
	}
	return n
}

// noTurnLeft says why the agent cannot have a turn, or nothing.
func (v view) noTurnLeft() string {
	switch v.whatBlocksTurn() {
	case agentFails:
		turns := text.Count(v.failures(), "turn")
		return fmt.Sprintf("the agent failed in its last %s: %s", turns, v.said.last().Reason)
	case turnsUsed:
		return fmt.Sprintf("after %s, %s", text.Count(v.said.turns, "turn"), v.whatIsLeft())
	case noPush:
		return "it needs a change, and " + v.unpushable()
	case noBar:
	}
	return ""
}

func (v view) whatIsLeft() string {
	if names := v.pr.Checks.FailedBuilds().Names(pull.Fail); len(names) > 0 {
		return "these checks still fail: " + text.List(names, 5)
	}
	return "it still has " + text.Count(len(v.findings()), "open finding")
}

// openKeys lists all that calls for a turn.
func (v view) openKeys() []string {
	keys := v.checkKeys(checkKey)
	for _, f := range v.findings() {
		keys = append(keys, f.keys...)
	}
	return keys
}

func (v view) repliesDue() []pendingReply {
	return slices.DeleteFunc(v.said.pendingReplies(), func(d pendingReply) bool { return v.tried[d.key()] })
}

// pushDue reports whether a run ended between its record and its push.
func (v view) pushDue() bool {
	last := v.said.last()
	return last.To != "" && last.Target.Is(v.pr.Target) && last.To != v.lost && last.comment.ID > v.said.instruction.ID
}

// needsRepair reports whether there is anything to do for a land that only fixes.
func (v view) needsRepair() bool {
	begun := v.pushed != "" || v.pushDue() || len(v.repliesDue()) > 0 || len(v.toAsk()) > 0 || len(v.unopened()) > 0
	broken := len(v.findings()) > 0 || len(v.pr.Checks.With(pull.Fail, pull.Cancelled)) > 0
	return begun || broken || v.giveUpReason() != ""
}

// leaveToQueue is the step of a land that only fixes, for a PR that needs no repair so far.
func (v view) leaveToQueue() step {
	switch running := v.pr.BlockedBy(pull.ChecksPending); {
	case v.forGate().Settling():
		return waiting(waitToSettle)
	case running != "":
		return waiting(running).on(onOthers)
	}
	return step{outcome: Ready, says: "nothing is left to fix, and the rest is for the queue to decide"}
}
