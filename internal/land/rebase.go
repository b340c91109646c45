package land

import (
	"context"
	"errors"
	"fmt"
	"html"

	"felipe/hitl"
	"felipe/internal/branch"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/rewrite"
	"felipe/internal/text"
)

// outOfDate reports whether the head may have to be brought up to date with its base, now or later.
func (v view) outOfDate() bool { return v.blockers(plan.Land).Has(plan.Rebase) || v.blame.Rebases() }

// rebase is the step for a head that needs its base's new commits.
func (v view) rebase() step {
	// Only what is rebased in order to merge takes turns. A repair does not hold up another.
	inLine := v.policy.Merge && len(v.openKeys()) == 0 && v.blockers(plan.Land).Has(plan.Rebase)
	switch {
	case v.pr.Bot() != "":
		return v.rebaseByBot(inLine)
	case v.unpushable() != "":
		return giveUp("it needs a change, and " + v.unpushable())
	case len(v.locks) > 0:
		return v.regenerate()
	case v.said.rebases >= plan.MaxRebases:
		return giveUp(fmt.Sprintf("it was rebased %d times, and still needs another", v.said.rebases))
	}
	return step{action: rebasePR, inLine: inLine}
}

func (v view) rebaseByBot(inLine bool) step {
	switch obstacle := v.bot.Obstacle(v.pr, v.said.Self, v.now); {
	case obstacle != "":
		return giveUp(obstacle)
	case v.bot.Due():
		return step{action: askBot, inLine: inLine}
	}
	return waiting(fmt.Sprintf("%s has been asked to rebase it", v.pr.Bot())).on(onChecks)
}

// regenerate is the step for a conflict in lock files. The queue makes an instruction of it, which an agent can
// carry out if it can run the package manager.
func (v view) regenerate() step {
	conflict := "it conflicts with " + v.pr.Base + " in " + text.List(v.locks, 3) + ", which must be regenerated"
	switch {
	case !v.instructed():
		return giveUp(conflict)
	case !v.runsTools:
		return v.waitForOthers(conflict + ", and the agent cannot run a package manager")
	}
	return v.turn()
}

func (j *job) rebase(ctx context.Context, v view) (step, error) {
	pusher := j.pusher()
	noTurnLeft := v.said.turns >= j.MaxTurns
	if noTurnLeft { // the model's resolution would be one
		pusher.Model = nil
	}
	head, err := pusher.Rebase(ctx, v.pr, v.now, func(made rewrite.Rebased) (pull.Snapshot, error) {
		return j.recordRebase(ctx, v.pr, made)
	})
	locks, inLocks := errors.AsType[*rewrite.LockConflict](err)
	impossible, isImpossible := errors.AsType[*rewrite.Impossible](err)
	switch {
	case inLocks:
		j.locks, j.locksOn = locks.Files, v.pr.BaseTip
	case isImpossible && noTurnLeft && v.pr.BlockedBy(pull.HasConflict) != "":
		j.stuck = fmt.Sprintf("after %s, it conflicts with %s", text.Count(v.said.turns, "turn"), v.pr.Base)
	case isImpossible:
		j.stuck = "it cannot be rebased: " + html.UnescapeString(impossible.Reason)
	case errors.Is(err, branch.ErrUpToDate):
		return j.perform(ctx, v, v.wait(err.Error(), v.since, lag).on(onBase))
	case !errors.Is(err, errOvertaken):
		return step{}, j.notePush(v.pr, head, err)
	}
	return step{}, nil
}

func (j *job) recordRebase(ctx context.Context, pr pull.Snapshot, made rewrite.Rebased) (pull.Snapshot, error) {
	m := hitl.Marker{Target: pr.Target, To: made.Head, Kept: made.Unchanged, Key: string(rebased)}
	note := branch.Describe(pr.Brief, made)
	if made.Hunks > 0 {
		m.Key = string(resolved)
		note += " That counts as a turn."
	}
	return j.record(ctx, func(now view) (hitl.Marker, string, error) {
		if !now.pr.Is(pr.Target) {
			return m, "", errOvertaken
		}
		return m, note + " The new head needs its own checks.", nil
	})
}
