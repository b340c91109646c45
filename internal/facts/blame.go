package facts

import (
	"context"
	"errors"
	"slices"
	"time"

	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// checksOn reads the checks on one commit of a PR's repository.
type checksOn func(sha string) (pull.Checks, error)

// Blame says whose fault a PR's failed checks are. If none failed, it reads nothing.
func Blame(ctx context.Context, gh *github.Client, repo *git.Repo, pr pull.Snapshot) (pull.Blame, error) {
	b, _, err := blame(ctx, repo, pr, func(sha string) (pull.Checks, error) { return gh.Checks(ctx, pr.PR.Repo, sha) })
	return b, err
}

// blame also reports whether the checks of the base could be read.
func blame(ctx context.Context, repo *git.Repo, pr pull.Snapshot, read checksOn) (_ pull.Blame, known bool, _ error) {
	failed := pr.Checks.FailedBuilds().Names(pull.Fail)
	if len(failed) == 0 || pr.BaseTip == "" {
		return pull.Blame{Own: failed}, false, nil
	}
	tip, err := read(pr.BaseTip)
	if err != nil {
		return pull.Blame{}, false, err
	}
	if b := pr.Checks.Blame(tip, tip); len(b.Own) == 0 || !tip.Read {
		return b, tip.Read, nil
	}
	starts, err := testedWith(ctx, repo, pr)
	if err != nil {
		return pull.Blame{}, true, err
	}
	var start pull.Checks
	for _, sha := range slices.DeleteFunc(starts, func(sha string) bool { return sha == pr.BaseTip }) {
		then, err := read(sha)
		if err != nil {
			return pull.Blame{}, true, err
		}
		start.List = append(start.List, then.List...)
	}
	return pr.Checks.Blame(tip, start), true, nil
}

// testedWith lists the commits of the base that a PR's checks may have run on: the one that it branched from, and the
// tip when its first check failed. Actions tests a PR's merge into the base, not its head.
func testedWith(ctx context.Context, repo *git.Repo, pr pull.Snapshot) ([]string, error) {
	fork, err := repo.MergeBase(ctx, shownPair(pr.Brief))
	if err != nil {
		return nil, err
	}
	byTime := func(a, b pull.Check) int { return a.Finished.Compare(b.Finished) }
	first := slices.MinFunc(pr.Checks.With(pull.Fail), byTime)
	if fork == pr.BaseTip || first.Finished.IsZero() {
		return []string{fork}, nil
	}
	then, err := repo.CommitAt(ctx, pr.BaseTip, first.Finished.Add(-time.Second))
	if errors.Is(err, git.ErrUnknownCommit) {
		return []string{fork}, nil
	}
	return slices.Compact([]string{fork, then}), err
}

// weighFailures puts the blame for the failed checks among the facts.
func (s *Survey) weighFailures(ctx context.Context, e *Evidence) error {
	b, known, err := blame(ctx, s.repo, e.PR, func(sha string) (pull.Checks, error) {
		return s.checks.Get(sha, func() (pull.Checks, error) {
			if !s.asOf.IsZero() {
				return s.g.gh.ChecksAt(ctx, e.PR.PR.Repo, sha, s.asOf)
			}
			return s.g.gh.Checks(ctx, e.PR.PR.Repo, sha)
		})
	})
	e.Blame = b
	e.Facts.FailsAlone = known && len(b.Own) > 0
	e.Facts.FailsOnBase = b.Waits()
	e.Facts.MendedOnBase = b.Rebases()
	return err
}
