package resume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/rewrite"
)

// loadApproval reads what stands between an approval and its merge, other than the snapshot and the facts.
func (j *job) loadApproval(ctx context.Context, v *plan.View) (err error) {
	pr := v.PR
	if !v.Order.Verb.Approves() || pr.BaseTip == "" {
		return nil
	}
	if pr.ByCopilot() && !pr.Draft {
		events, err := j.GitHub.Events(ctx, pr.PR)
		if err != nil {
			return err
		}
		v.Progress.ReadyAt = github.LastReady(events)
	}
	if !v.Policy.Merge {
		return nil
	}
	if err := j.loadBlame(ctx, v); err != nil {
		return err
	}
	if pr.Bot() != "" {
		v.Progress.Bot, err = j.pusher.BotRebase(ctx, pr, v.Self)
	}
	if err == nil && (pr.BlockedBy(pull.HasConflict) != "" || v.Facts.Conflicts > 0) {
		v.Progress.Conflict, err = j.conflict(ctx, *v)
	}
	if err == nil && pr.MergeState == pull.Behind {
		v.Progress.WasBehind, err = j.wasBehind(ctx, *v)
	} else if err == nil && v.Facts.MendedOnBase {
		v.Progress.WasBehind, err = j.wasMended(ctx, *v)
	}
	return err
}

// loadBlame finds out, for an operator's approval, whether the checks that stand in its way failed with the base.
// The facts of Felipe's own approval say so already.
func (j *job) loadBlame(ctx context.Context, v *plan.View) error {
	if v.Order.Own {
		return nil
	}
	if approvedAsItIs(v.Order) { // which passes over every failure that GitHub would
		if blocked, err := j.failsRequiredCheck(ctx, v.PR); err != nil || !blocked {
			return err
		}
	}
	blame, err := facts.Blame(ctx, j.GitHub, j.Git.Repo(v.PR.CloneURL), v.PR)
	v.Facts.FailsOnBase, v.Facts.MendedOnBase = blame.Waits(), blame.Rebases()
	return err
}

func (j *job) failsRequiredCheck(ctx context.Context, pr pull.Snapshot) (bool, error) {
	failed := pr.Checks.FailedBuilds().Names(pull.Fail)
	if len(failed) == 0 || pr.MergeState != pull.Blocked {
		return false, nil
	}
	rules, err := j.GitHub.KnownRules(ctx, pr)
	return slices.ContainsFunc(rules.Checks, func(name string) bool { return pull.Has(failed, name) }), err
}

// approvedAsItIs reports whether an operator approved this very head, with no word of a rebase.
func approvedAsItIs(o hitl.Order) bool { return !o.Own && !o.Carried && o.Verb == hitl.Approve }

// baseWhenOrdered is the base's tip before the order. Times are whole seconds, so a merge in the same second counts
// as later.
func baseWhenOrdered(ctx context.Context, repo *git.Repo, v plan.View) (string, error) {
	return repo.CommitAt(ctx, v.PR.BaseTip, v.Order.At.Add(-time.Second))
}

// wasBehind reports whether an operator approved a PR that was behind already. If it was not when Felipe handed it
// to them, they cannot have known.
func (j *job) wasBehind(ctx context.Context, v plan.View) (bool, error) {
	pr, handOver := v.PR, v.Notice
	shownAsMergeable := handOver.Is(pr.Target) && handOver.Kind != hitl.KindFailed && !handOver.NeedsRebase
	if !approvedAsItIs(v.Order) || shownAsMergeable || v.Policy.Retest || len(pr.Inherited) > 0 {
		return false, nil
	}
	repo := j.Git.Repo(pr.CloneURL)
	then, err := baseWhenOrdered(ctx, repo, v)
	if errors.Is(err, git.ErrUnknownCommit) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	common, err := repo.MergeBase(ctx, git.Pair{Base: then, Head: pr.Head})
	return common != then, err
}

// wasMended reports whether an operator approved a PR whose base had been mended already. If Felipe has waited on
// their word since, that did not show at the time.
func (j *job) wasMended(ctx context.Context, v plan.View) (bool, error) {
	if !approvedAsItIs(v.Order) || v.Order.WaitsFor != "" {
		return false, nil
	}
	repo := j.Git.Repo(v.PR.CloneURL)
	then, err := baseWhenOrdered(ctx, repo, v)
	if errors.Is(err, git.ErrUnknownCommit) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	v.PR.BaseTip = then
	blame, err := facts.Blame(ctx, j.GitHub, repo, v.PR)
	return blame.Rebases(), err
}

// conflict finds out what could settle an approved PR's conflict, and whether the approval came first.
func (j *job) conflict(ctx context.Context, v plan.View) (plan.Conflict, error) {
	pr := v.PR
	repo := j.Git.Repo(pr.CloneURL)
	own, err := facts.OwnPair(ctx, repo, pr)
	if err != nil {
		return plan.Conflict{}, err
	}
	trial, err := repo.TrialMerge(ctx, own)
	if errors.Is(err, git.ErrUnrelated) {
		return plan.Conflict{Old: true}, nil
	} else if err != nil {
		return plan.Conflict{}, fmt.Errorf("trial merge of %s: %w", pr.PR, err)
	}
	kinds, err := rewrite.Classify(ctx, repo, pr.BaseTip, trial.Conflicts)
	c := plan.Conflict{Joinable: len(kinds.Changelogs) > 0 && kinds.Joinable(), Locks: kinds.Locks}
	onlyInherited := trial.Clean && len(pr.Inherited) > 0
	if err != nil || !approvedAsItIs(v.Order) || onlyInherited {
		return c, err
	}
	then, err := baseWhenOrdered(ctx, repo, v)
	if err == nil {
		trial, err = repo.TrialMerge(ctx, git.Pair{Base: then, Head: pr.Head})
	}
	c.Old = !trial.Clean || then == pr.BaseTip
	if errors.Is(err, git.ErrUnknownCommit) {
		return c, nil
	}
	return c, err
}
