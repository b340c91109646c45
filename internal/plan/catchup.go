package plan

import (
	"fmt"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// MaxRebases ends a chase after a base that keeps moving.
const MaxRebases = 10

// A Conflict is what resume knows about the conflict of an approved PR.
type Conflict struct {
	Joinable bool     // it is only in changelogs, to which both sides added lines
	Locks    []string // the lock files that it is in
	Old      bool     // it was there when an operator approved, with no word of a rebase
}

func (v View) conflicts() bool {
	return v.PR.BlockedBy(pull.HasConflict) != "" || v.Facts.Conflicts > 0 // GitHub's answer can trail the base
}

// outOfDate reports whether the head has to take in the base before it can merge.
func (v View) outOfDate() bool {
	return v.conflicts() || v.PR.BlockedBy(pull.IsBehind) != "" || v.failsOnOldBase() || v.NeedsRetest()
}

// failsOnOldBase reports whether the checks failed only for want of a repair that the base has now.
func (v View) failsOnOldBase() bool {
	return v.Facts.Checks == persona.ChecksFailed && v.Facts.MendedOnBase
}

// failsWithBase reports whether the checks failed only where the base's do.
func (v View) failsWithBase() bool {
	return v.Facts.Checks == persona.ChecksFailed && v.Facts.FailsOnBase
}

func (v View) redBase() string {
	return "these checks fail on " + v.PR.Base + " too: " + text.List(v.PR.Checks.Names(pull.Fail), 5)
}

// rebaseOrdered reports whether the standing order asks for a rebase of this very head.
func (v View) rebaseOrdered() bool { return v.Order.Verb == hitl.ApproveRebase && !v.Order.Carried }

// needsRebase reports whether the standing approval calls for a rebase: the one that it ordered, or one that
// merges into the base have made necessary since.
func (v View) needsRebase() bool {
	switch {
	case v.Phase != hitl.Ordered, !v.Order.Verb.Approves(), v.PR.Queued:
		return false
	case !v.Policy.Merge: // the label stands for the merge
		return v.NeedsRetest()
	case v.rebaseOrdered():
		return !v.Progress.UpToDate
	}
	return v.outOfDate() && !v.Progress.Conflict.Old && !v.Progress.WasBehind
}

// factsForRebase are what the policy judges a needed rebase by. Its limit for conflicts bounds what a model may
// rewrite, so a conflict that no model will touch counts as none.
func (v View) factsForRebase() persona.Facts {
	f := v.Facts
	f.Behind = f.Behind || v.outOfDate()
	if c := v.Progress.Conflict; c.Joinable || len(c.Locks) > 0 || v.PR.Bot() != "" && v.conflicts() {
		f.Mergeability = persona.Mergeable
	}
	return f
}

// KeepsApproval reports whether the standing approval holds for a rebased head. One that did not ask for the rebase
// needs only the same edits: where no rule wants a PR up to date, they merge as they are, whatever lies around them.
func (v View) KeepsApproval(samePatch, sameEdits bool) bool {
	return samePatch || sameEdits && !v.rebaseOrdered()
}

// voidAsOvertaken is a void that is no doing of the PR's author, and so uses up none of its decisions.
func (v View) voidAsOvertaken(why string) Step {
	s := v.void(why)
	s.Marker.Key = hitl.OvertakenKey
	return s
}

// rebase is the next step towards a head that contains the base.
func (v View) rebase() Step {
	switch unpushable := v.PR.Unpushable(v.Self); {
	case v.PR.Bot() != "":
		return v.askBot()
	case len(v.Progress.Conflict.Locks) > 0:
		return v.regenerate()
	case unpushable != "":
		return v.Fail(unpushable)
	case len(v.Order.Rebases) >= MaxRebases:
		return v.Fail(fmt.Sprintf("I have rebased it %d times, and it still needs another", MaxRebases))
	case v.mustQueueUp():
		return v.waitForTurn()
	}
	return v.leaveHead(Step{Action: RebasePR, Outcome: loop.Rebased, Says: "rebased onto " + v.PR.Base})
}

// leaveHead takes the label back before a step that ends this head. The next has to earn it: its patch may differ.
func (v View) leaveHead(s Step) Step {
	s.TakeBack = v.Lapsed
	if !v.rebaseOrdered() {
		s.TakeBack = &v.Order
	}
	return s
}

// askBot has a dependency bot rebase its own PR.
func (v View) askBot() Step {
	bot, request := v.PR.Bot(), v.Progress.Bot
	if why := request.Obstacle(v.PR, v.Self, v.Now); why != "" {
		return v.Fail(why)
	}
	switch {
	case !request.Due() && v.askedBot():
		patient := v.Now.Sub(request.AskedAt) < shortTurn
		return Step{Outcome: loop.Waiting, Says: fmt.Sprintf("for %s to rebase it", bot), HoldsBots: patient}
	case request.AskedAt.IsZero() && !v.askedBot() && v.mustQueueUp():
		return v.waitForTurn()
	}
	s := v.notice(hitl.KindBotRebase, loop.Asked, fmt.Sprintf("asked %s to rebase it", bot), fmt.Sprintf(
		"Asking %s to rebase %s. I will decide afresh on its new head, or tell you if none comes within a day.",
		bot, At(v.PR.Target)))
	s.Action, s.HoldsBots = AskBot, true
	return v.leaveHead(s).withForecast(byResume(fmt.Sprintf("asks %s to rebase it", bot)))
}

// regenerate sends a PR back whose lock files conflict.
func (v View) regenerate() Step {
	locks := v.Progress.Conflict.Locks
	if v.Progress.InstructedBefore {
		return v.Fail(fmt.Sprintf("it conflicts in %s, which only its author can regenerate, and they have not "+
			"answered my last instruction", text.List(locks, 5)))
	}
	const words = "Rebase this PR onto %s, and regenerate %s with the package manager. Do not edit a lock file by hand."
	order := hitl.Decision{Verb: hitl.Custom, Detail: fmt.Sprintf(words, v.PR.Base, text.List(locks, 10))}
	s := v.sendBack(v.addressed(fmt.Sprintf(words, text.Code(v.PR.Base), text.Codes(locks, 10))), fmt.Sprintf(
		"%s conflicts in %s, so I have asked its author to rebase and regenerate.", v.PR.PR, text.Codes(locks, 5)))
	s.Marker.Decision = order
	s.Marker.Overtaken = s.Action == Finish && !v.rebaseOrdered()
	return v.leaveHead(s)
}

func needsMendedBase(s subject) string {
	return when(s.failsOnOldBase(), "its checks failed on an old base, and "+s.PR.Base+" passes them now")
}
