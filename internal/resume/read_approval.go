package resume

import (
	"context"
	"errors"
	"fmt"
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
	if !v.Order.Own && v.Order.Carried {
		blame, err := facts.Blame(ctx, j.GitHub, j.Git.Repo(pr.CloneURL), pr)
		if err != nil {
			return err
		}
		v.Facts.FailsOnBase, v.Facts.MendedOnBase = blame.Waits(), blame.Rebases()
	}
	if pr.Bot() != "" {
		v.Progress.Bot, err = j.pusher.BotRebase(ctx, pr, v.Self)
	}
	if err == nil && (pr.BlockedBy(pull.HasConflict) != "" || v.Facts.Conflicts > 0) {
		v.Progress.Conflict, err = j.conflict(ctx, *v)
	}
	return err
}

// conflict finds out what could settle an approved PR's conflict, and whether the approval came first.
func (j *job) conflict(ctx context.Context, v plan.View) (plan.Conflict, error) {
	pr, o := v.PR, v.Order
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
	if err != nil || o.Own || o.Carried || o.Verb != hitl.Approve || onlyInherited {
		return c, err
	}
	// Times are whole seconds, so a merge in the same second counts as later.
	then, err := repo.CommitAt(ctx, pr.BaseTip, o.At.Add(-time.Second))
	if err == nil {
		trial, err = repo.TrialMerge(ctx, git.Pair{Base: then, Head: pr.Head})
	}
	c.Old = !trial.Clean || then == pr.BaseTip
	if errors.Is(err, git.ErrUnknownCommit) {
		return c, nil
	}
	return c, err
}
