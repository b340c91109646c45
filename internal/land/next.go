package land

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

const (
	// maxFailures in a row mean an agent that is out of credit or broken, not unlucky.
	maxFailures = 3
	// lag is the least that GitHub gets to show a push or work out a merge.
	lag = 5 * time.Minute

	waitToSettle = "checks may still be registering"
)

type action string

const (
	rest      action = ""
	disarm    action = "disarm"
	arm       action = "arm"
	ask       action = "ask"
	mergePR   action = "merge"
	push      action = "push" // a commit that is recorded already
	reply     action = "reply"
	takeTurn  action = "turn"
	rebasePR  action = "rebase"
	retarget  action = "retarget"
	rerun     action = "rerun"
	askBot    action = "ask the bot" // to rebase
	markReady action = "mark ready"
	openOwed  action = "open issues" // that an outage put off
	handOver  action = "hand over"
)

// needsLease reports whether two machines doing this at once would do it twice.
func (a action) needsLease() bool {
	return slices.Contains([]action{push, reply, takeTurn, rebasePR, askBot, openOwed, handOver}, a)
}

// A step is one thing to do. Once it is done, an empty outcome means that the next one follows at once.
type step struct {
	action  action
	outcome loop.Outcome
	says    string   // plain text
	logins  []string // to ask
	inLine  bool     // of the PRs on a base, one at a time takes this step and then merges
	waitsOn waitKind
}

// Writes is true of every action.
func (s step) Writes() bool { return s.action != rest }

// A waitKind tells a watcher when a PR is worth another look.
type waitKind int

const (
	onOthers waitKind = iota // once the PR shows a change
	onChecks                 // the same, and meanwhile it keeps its place in the lane
	onBase                   // or its base does
	onClock                  // at the next poll
	onSlot                   // once an agent is free
	onLane                   // once the PR ahead of it is out of the way
)

// waiting is for what takes a poll or two. A longer wait names its kind.
func waiting(why string) step { return step{outcome: loop.Waiting, says: why, waitsOn: onClock} }

func (s step) on(kind waitKind) step {
	if s.outcome == loop.Waiting {
		s.waitsOn = kind
	}
	return s
}

func giveUp(why string) step { return step{action: handOver, outcome: loop.Failed, says: why} }

// describe completes "land would".
func (v view) describe(s step) string {
	return map[action]string{
		disarm:    "disarm auto-merge",
		arm:       "arm auto-merge",
		ask:       "ask " + text.List(s.logins, 5) + " for a review",
		mergePR:   "merge it",
		push:      "push the commit of its last report",
		reply:     "answer and resolve " + text.Count(len(v.repliesDue()), "thread"),
		takeTurn:  "give the agent a turn, because " + v.whatIsLeft(),
		rebasePR:  "rebase it onto " + v.pr.Base,
		retarget:  "move it to the base " + v.pr.NewBase,
		rerun:     "re-run its failed jobs",
		askBot:    "ask " + string(v.pr.Bot()) + " to rebase it",
		markReady: "mark it ready for review",
		openOwed:  "open " + text.Count(len(v.unopened()), "issue"),
		handOver:  "give up, because " + s.says,
	}[s.action]
}

// next is the one step that a view calls for.
func next(v view) step {
	blockers := v.blockers(plan.Land)
	forPerson := blockers.Has(plan.AskFirst, plan.Ask)
	switch {
	case v.pr.State == pull.Merged:
		return step{outcome: loop.Merged, says: "merged by " + cmp.Or(v.pr.MergedBy, "a deleted account")}
	case v.pr.State != pull.Open:
		return step{outcome: loop.Closed, says: "it was closed without a merge"}
	case v.AutoMerge && strings.EqualFold(v.pr.AutoMergeBy, v.said.Self) && (!v.mayArm() || v.retitled()):
		return step{action: disarm}
	case v.pr.Queued && (v.enqueued || v.forGate().LeftToGitHub()) && (forPerson || blockers.Has(plan.Fix)),
		v.pr.Queued && v.enqueued && blockers.Has(plan.Yield):
		return step{action: disarm} // the merge queue knows of none of these
	case v.enqueued && blockers.Has(plan.Hold):
		return step{action: disarm} // also if it is out already: the queue did not drop it, so it may join again
	case v.forGate().BypassedStop().Rule != "":
		return step{action: disarm}
	case blockers.Has(plan.Yield):
		return step{outcome: loop.Skipped, says: blockers.First().Says}
	case v.FixOnly && !v.needsRepair():
		return v.leaveToQueue()
	case v.FixOnly && v.instructed() && (v.unpushable() != "" || !v.forGate().Facts.Trusted):
		return waiting("only its author can carry out the instruction").on(onOthers) // escalate sees to the rest
	case v.pr.AutoMergeBy != "" && forPerson && !v.handedOver:
		return step{action: disarm} // whoever armed it, GitHub would merge before land hands it over
	}
	s := v.work(blockers)
	if s.action == handOver && v.handedOver {
		s.action = rest
	}
	return s
}

// retitled reports whether the title has changed since auto-merge was armed. GitHub would commit the old one.
func (v view) retitled() bool {
	return v.armedTitle != "" && v.armedTitle != v.pr.Title && !v.pr.Queued
}

// work is the step for a PR that is land's.
func (v view) work(blockers plan.Blockers) step {
	switch {
	case len(v.unopened()) > 0:
		return step{action: openOwed}
	case blockers.Has(plan.AskFirst):
		return giveUp(blockers.First().Says)
	case v.pushed != "":
		return v.wait("GitHub does not show the push yet", v.since, lag)
	case v.pushDue():
		return step{action: push}
	case len(v.repliesDue()) > 0:
		return step{action: reply}
	case blockers.Has(plan.NewBase) && !blockers.Has(plan.LeaveMerge, plan.Hold):
		return step{action: retarget}
	case v.AutoMerge && v.pr.AutoMergeBy == "" && v.pr.MergeState == pull.Blocked && !v.tried["arm"] && v.mayArm():
		return step{action: arm}
	case len(v.toAsk()) > 0:
		return step{action: ask, logins: v.toAsk()}
	case v.pr.BlockedBy(pull.HasConflict) != "":
		return v.rebase()
	case v.forGate().Settling():
		return waiting(waitToSettle)
	case v.pr.BlockedBy(pull.ChecksPending) != "":
		return v.waitForOthers(v.pr.BlockedBy(pull.ChecksPending)).on(onChecks)
	case len(v.openKeys()) > 0:
		return v.turn()
	case v.blame.Rebases() && !blockers.Has(plan.Ask):
		return v.rebase() // a re-run would test the old base again
	case v.isBehind(blockers) && !blockers.Has(plan.LeaveMerge, plan.Hold) && !v.pr.Unfinished() &&
		len(v.pr.Objectors(v.objectionsCountFrom())) == 0:
		return v.rebase() // any sooner, each merge into the base would cost another, and a request for review
	}
	return v.finish(blockers.First())
}

// finish is the step for a head on which nothing is left for the agent: what the gate's first blocker calls for.
func (v view) finish(b plan.Blocker) step {
	switch checks := v.pr.Checks.State(); {
	case b.Remedy == plan.Ask:
		return giveUp(b.Says)
	case v.blame.Waits():
		return v.waitForBase()
	case checks == persona.ChecksFailed:
		return v.rerunOrGiveUp("the agent changed nothing, and " + v.whatIsLeft())
	case checks == persona.ChecksCancelled && v.now.Sub(v.since) < v.policy.ChecksSettle:
		return waiting("a cancelled check may start again")
	case checks == persona.ChecksCancelled:
		return v.rerunOrGiveUp("these checks were cancelled: " + text.List(v.pr.Checks.Names(pull.Cancelled), 5))
	case b.Remedy == plan.Hold:
		return stopped(b)
	case b.Remedy == plan.LeaveMerge:
		return step{outcome: Ready, says: "nothing is left to fix, and " + b.Says}
	case v.pr.Queued:
		return v.wait("it is in the merge queue", v.since, lag).on(onOthers)
	case v.enqueued:
		return giveUp("the merge queue dropped it, most likely because a check failed there")
	case b.Rule == string(pull.IsDraft) && v.pr.Finished:
		return step{action: markReady}
	case b.Rule == string(pull.NotComputed):
		return v.wait(b.Says, v.since, lag)
	case b.Rule == string(pull.ChecksPending):
		return v.waitForOthers(b.Says).on(onChecks)
	case b.Rule != "":
		return v.waitForOthers(b.Says)
	}
	return step{action: mergePR}
}

func (v view) turn() step {
	switch why := v.noTurnLeft(); {
	case why == "":
		return step{action: takeTurn}
	case len(v.findings()) == 0:
		return v.rerunOrGiveUp(why)
	default:
		return giveUp(why)
	}
}

// wait is waiting, until FELIPE_STALE_DAYS and at least a while have passed.
func (v view) wait(why string, since time.Time, least time.Duration) step {
	if waited := v.forGate().TimeWithoutStops(since); waited > max(v.policy.StaleAfter, least) {
		return giveUp(fmt.Sprintf("after %s of waiting, %s", text.Span(waited), why))
	}
	return waiting(why)
}

// waitForOthers counts from the last time that the PR moved or somebody was asked for something.
func (v view) waitForOthers(why string) step {
	since := latest(v.movedAt, v.askedAt, v.rerunAt, v.said.last().comment.At, v.said.instruction.At)
	return v.wait(why, since, 0).on(onOthers)
}

// isBehind reports whether the head has to take in its base, by GitHub's rules or for RETEST. A PR that a person has
// to merge, or whose checks did not pass, gains nothing from a second test.
func (v view) isBehind(blockers plan.Blockers) bool {
	return v.pr.BlockedBy(pull.IsBehind) != "" || v.forGate().NeedsRetest() && !blockers.Has(plan.Ask, plan.Fix)
}
