package land

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

const (
	// maxFailures in a row mean an agent that is out of credit or broken, not unlucky.
	maxFailures = 3
	// maxRebases ends a chase after a base that keeps moving.
	maxRebases = 10
	// lag is the least that GitHub gets to show a push or work out a merge.
	lag = 5 * time.Minute

	waitToSettle = "checks may still be registering"
)

type action string

const (
	rest     action = ""
	disarm   action = "disarm"
	arm      action = "arm"
	ask      action = "ask"
	mergePR  action = "merge"
	push     action = "push" // a commit that is recorded already
	reply    action = "reply"
	takeTurn action = "turn"
	rebasePR action = "rebase"
	handOver action = "hand over"
)

// needsLease reports whether two machines doing this at once would do it twice.
func (a action) needsLease() bool {
	return slices.Contains([]action{push, reply, takeTurn, rebasePR, handOver}, a)
}

// A step is one thing to do. Once it is done, an empty outcome means that the next one follows at once.
type step struct {
	action  action
	outcome loop.Outcome
	says    string   // plain text
	logins  []string // to ask
}

func waiting(why string) step { return step{outcome: loop.Waiting, says: why} }

func giveUp(why string) step { return step{action: handOver, outcome: loop.Failed, says: why} }

// describe completes "land would".
func (v view) describe(s step) string {
	return map[action]string{
		disarm:   "disarm auto-merge",
		arm:      "arm auto-merge",
		ask:      "ask " + text.List(s.logins, 5) + " for a review",
		mergePR:  "merge it",
		push:     "push the commit of its last report",
		reply:    "answer and resolve " + text.Count(len(v.owed()), "thread"),
		takeTurn: "give the agent a turn, because " + v.left(),
		rebasePR: "rebase it onto " + v.pr.Base,
		handOver: "give up, because " + s.says,
	}[s.action]
}

// next is the one step that a view calls for.
func next(v view) step {
	switch {
	case v.pr.State == pull.Merged:
		return step{outcome: loop.Merged, says: "merged by " + cmp.Or(v.pr.MergedBy, "a deleted account")}
	case v.pr.State != pull.Open:
		return step{outcome: loop.Closed, says: "it was closed without a merge"}
	case v.AutoMerge && strings.EqualFold(v.pr.AutoMergeBy, v.self) && !v.mayArm():
		return step{action: disarm}
	case v.enqueued && v.pr.Queued && (!v.mine() || len(v.objectors())+len(v.talk.findings(v.pr.Head)) > 0):
		return step{action: disarm} // the merge queue knows of none of these
	case v.inQueue:
		return step{outcome: loop.Skipped, says: "it has an open queue issue"}
	case !v.mine():
		return step{outcome: loop.Skipped, says: v.talk.reserved(v.pr)}
	}
	if v.pr.AutoMergeBy != "" && v.unmergeable() != "" && !v.told { // whoever armed it, GitHub would merge before land hands it over
		return step{action: disarm}
	}
	s := v.work()
	if s.action == handOver && v.told {
		s.action = rest
	}
	return s
}

func (v view) work() step {
	if why := v.hopeless(); why != "" {
		return giveUp(why)
	}
	switch last := v.talk.last(); {
	case v.pushed != "":
		return v.wait("GitHub does not show the push yet", v.since, lag)
	case last.To != "" && last.Target.Is(v.pr.Target) && last.To != v.lost && last.comment.ID > v.talk.instruction.ID:
		return step{action: push}
	case len(v.owed()) > 0:
		return step{action: reply}
	case v.AutoMerge && v.pr.AutoMergeBy == "" && v.pr.MergeState == pull.Blocked && !v.tried["arm"] && v.mayArm():
		return step{action: arm}
	case len(v.toAsk()) > 0:
		return step{action: ask, logins: v.toAsk()}
	case v.blockedBy(pull.HasConflict):
		return v.rebase()
	case v.settling():
		return waiting(waitToSettle)
	case v.pr.Checks.State() == persona.ChecksRunning:
		return v.waitForOthers("checks are running: " + text.List(v.pr.Checks.Names(pull.Running), 5))
	case len(v.openKeys()) > 0:
		return v.turn()
	case v.blockedBy(pull.IsBehind) && v.cfg.Merge && !v.pr.Draft && len(v.objectors()) == 0:
		return v.rebase() // any sooner, each merge into the base would cost another, and a request for review
	}
	return v.finish()
}

// hopeless says why no work on the PR can help, or nothing.
func (v view) hopeless() string {
	switch {
	case v.stuck != "":
		return v.stuck
	case v.pr.Fork && !pull.Has(v.talk.operators, v.pr.Author):
		return "it is from the fork of someone who is no operator"
	case v.pr.BaseTip == "":
		return "its base branch is gone"
	case pull.Has(v.pr.Labels, pull.NeedsHuman):
		return "it is labelled " + pull.NeedsHuman
	case v.pr.Checks.State() == persona.ChecksUnreadable:
		return "the token cannot read its checks"
	}
	// The agent asked for a person, or its work was refused. Only news can make another turn go otherwise.
	if last, open := v.talk.last(), v.openKeys(); last.ending() == blocked && last.Target.Is(v.pr.Target) && len(open) > 0 &&
		!slices.ContainsFunc(open, func(key string) bool { return !slices.Contains(last.Seen, key) }) {
		return last.Reason
	}
	return ""
}

// finish is the step for a head on which nothing is left for the agent.
func (v view) finish() step {
	pr, checks := v.pr, v.pr.Checks.State()
	switch {
	case checks == persona.ChecksFailed:
		return giveUp("the agent changed nothing, and these checks still fail: " + text.List(pr.Checks.Names(pull.Fail), 5))
	case checks == persona.ChecksCancelled && v.now.Sub(v.since) < v.cfg.ChecksSettle:
		return waiting("a cancelled check may start again")
	case checks == persona.ChecksCancelled:
		return giveUp("these checks were cancelled: " + text.List(pr.Checks.Names(pull.Cancelled), 5))
	case v.unmergeable() != "":
		return giveUp(v.unmergeable())
	case checks != persona.ChecksPassed && v.cfg.RequireChecks:
		return v.waitForOthers("no check has passed on this head (FELIPE_REQUIRE_CHECKS=false is for a repository with no CI)")
	case len(v.objectors()) > 0:
		return v.waitForOthers("changes are requested by " + text.List(v.objectors(), 5))
	case len(v.awaited()) > 0:
		return v.waitForOthers("there is no review of this head by " + text.List(v.awaited(), 5))
	case !pr.Settled(): // it may conflict
		return v.wait("GitHub has not said whether it can merge", v.since, lag)
	case !v.cfg.Merge:
		return step{outcome: Ready, says: "nothing is left to fix, and FELIPE_MERGE is false"}
	case pr.Queued:
		return v.wait("it is in the merge queue", v.since, lag)
	case v.enqueued:
		return giveUp("the merge queue dropped it, most likely because a check failed there")
	}
	switch blockers := pr.Blockers(); {
	case len(blockers) == 0:
		return step{action: mergePR}
	case blockers[0].Cause == pull.NotComputed:
		return v.wait(blockers[0].Says, v.since, lag)
	default:
		return v.waitForOthers(blockers[0].Says)
	}
}

// unmergeable says what about the PR only a person may merge, or nothing.
func (v view) unmergeable() string {
	if protected := v.cfg.Policy().Protected(v.paths); len(protected) > 0 {
		return "it touches the protected " + text.List(protected, 3)
	}
	if len(v.paths) == 0 {
		return "it changes nothing"
	}
	return v.pr.Stranded
}

func (v view) turn() step {
	failures := 0
	for _, r := range v.talk.recent() {
		if failures++; r.ending() != failed || r.Head != v.pr.Head {
			failures = 0
		}
	}
	switch last := v.talk.last(); {
	case failures > 0 && (failures >= maxFailures || v.talk.turns >= v.MaxTurns):
		return giveUp(fmt.Sprintf("the agent failed in its last %s: %s", text.Count(failures, "turn"), last.Reason))
	case v.talk.turns >= v.MaxTurns:
		return giveUp(fmt.Sprintf("after %s, %s", text.Count(v.talk.turns, "turn"), v.left()))
	case v.unpushable() != "":
		return giveUp(v.unpushable())
	}
	return step{action: takeTurn}
}

func (v view) left() string {
	if names := v.pr.Checks.Names(pull.Fail); len(names) > 0 {
		return "these checks still fail: " + text.List(names, 5)
	}
	return "it still has " + text.Count(len(v.talk.findings(v.pr.Head)), "open finding")
}

func (v view) rebase() step {
	switch {
	case v.unpushable() != "":
		return giveUp(v.unpushable())
	case v.talk.rebases >= maxRebases:
		return giveUp(fmt.Sprintf("it was rebased %d times, and still needs another", v.talk.rebases))
	case v.blockedBy(pull.HasConflict) && v.talk.turns >= v.MaxTurns:
		return giveUp(fmt.Sprintf("after %s, it conflicts with %s", text.Count(v.talk.turns, "turn"), v.pr.Base))
	}
	return step{action: rebasePR}
}

func (v view) unpushable() string {
	switch pr := v.pr; {
	case pr.Fork && (pr.HeadRepo == "" || !pr.Editable && !strings.EqualFold(pr.Author, v.self)):
		return "it needs a change, and its branch is in a fork that maintainers may not push to"
	case !pr.Fork && pr.Branch == pr.DefaultBranch:
		return "it needs a change, and its branch is the repository's default branch"
	}
	return ""
}

// wait is waiting, until FELIPE_STALE_DAYS and at least a while have passed.
func (v view) wait(why string, since time.Time, least time.Duration) step {
	if waited := v.now.Sub(since); waited > max(v.cfg.Policy().StaleAfter, least) {
		return giveUp(fmt.Sprintf("after %s of waiting, %s", text.Span(waited), why))
	}
	return waiting(why)
}

// waitForOthers counts from the last time that the PR moved or somebody was asked for something.
func (v view) waitForOthers(why string) step {
	return v.wait(why, latest(v.movedAt, v.askedAt, v.talk.last().comment.At, v.talk.instruction.At), 0)
}

func (v view) settling() bool {
	return v.cfg.ChecksSettle > 0 && v.now.Sub(v.movedAt) < v.cfg.ChecksSettle
}

func (v view) blockedBy(cause pull.Cause) bool {
	return slices.ContainsFunc(v.pr.Blockers(), func(b pull.Blocker) bool { return b.Cause == cause })
}

// checkKeys lists the failed checks that no turn has dealt with.
func (v view) checkKeys() []string {
	var keys []string
	for _, c := range v.pr.Checks.With(pull.Fail) {
		if _, done := v.talk.answerTo(checkKey(v.pr.Head, c)); !done {
			keys = append(keys, checkKey(v.pr.Head, c))
		}
	}
	return keys
}

// openKeys lists all that calls for a turn.
func (v view) openKeys() []string {
	keys := v.checkKeys()
	for _, f := range v.talk.findings(v.pr.Head) {
		keys = append(keys, f.keys...)
	}
	return keys
}

func (v view) owed() []debt {
	return slices.DeleteFunc(v.talk.debts(), func(d debt) bool { return v.tried[d.key()] })
}
