package resume

import (
	"context"
	"errors"

	"felipe/hitl"
	"felipe/internal/branch"
	"felipe/internal/git"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/reconcile"
	"felipe/internal/rewrite"
)

var errChanged = errors.New("the order or the PR has changed")

// record posts what Felipe is about to do, unless the order or the PR is no longer as in v: making commits or a plan
// can take minutes. It returns the PR as it is now.
func (j *job) record(ctx context.Context, v plan.View, m hitl.Marker, markdown string) (pr pull.Snapshot, err error) {
	err = reconcile.Write(ctx, j.GitHub, j.readThread, func(ctx context.Context, now plan.View) error {
		pr = now.PR
		sameWork := len(now.Order.Rebases) == len(v.Order.Rebases) && len(now.Order.Parts) == len(v.Order.Parts)
		switch {
		case !sameOrder(v, now) || !sameWork || pr.State != pull.Open:
			return errChanged
		case m.To != "" && m.To == recordedHead(now):
			return nil
		}
		return j.queue.Post(ctx, j.thread, m, markdown)
	})
	return pr, err
}

// recordedHead is a head whose push failed, or that the PR does not show yet.
func recordedHead(v plan.View) string {
	if n := len(v.Order.Rebases); n > 0 && v.Order.Rebases[n-1].Head == v.PR.Head {
		return v.Order.Rebases[n-1].To
	}
	return ""
}

// rebase records the new head before it pushes it, so that after a crash the approval can still be
// traced from the old one.
func (j *job) rebase(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	err := git.ErrUnknownCommit
	if head := recordedHead(v); head != "" {
		err = j.pusher.Push(ctx, v.PR, head)
	}
	if errors.Is(err, git.ErrUnknownCommit) {
		_, err = j.pusher.Rebase(ctx, v.PR, v.Order.At, func(made rewrite.Rebased) (pull.Snapshot, error) {
			m := v.Record(hitl.KindRebase)
			m.To, m.Kept = made.Head, v.KeepsApproval(made.Unchanged, made.SameEdits)
			return j.record(ctx, v, m, branch.Describe(v.PR.Brief, made)+" "+afterRebase[m.Kept])
		})
	}
	switch {
	case errors.Is(err, branch.ErrUpToDate):
		return plan.Step{Outcome: loop.Waiting, Says: err.Error()}, false, nil
	case errors.Is(err, git.ErrLease):
		now, err := j.readThread(ctx)
		return plan.Step{Outcome: loop.Waiting, Says: "somebody else pushed first"}, !sameOrder(v, now), err
	case err != nil:
		return j.handleWriteError(ctx, v, s, err)
	}
	j.turns.note(v.PR.Brief, plan.Step{HoldsTurn: true})
	return s, false, nil
}

// afterRebase says what follows, by whether the patch is unchanged.
var afterRebase = map[bool]string{
	true: "The patch is unchanged, so it merges once the new head's checks pass.",
	false: "The patch is no longer the one that was approved, " +
		"so I will decide afresh once the new head's checks finish.",
}
