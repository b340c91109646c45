package facts

import (
	"context"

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
	failed := pr.Checks.Names(pull.Fail)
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
	fork, err := repo.MergeBase(ctx, pairOf(pr.Brief))
	if err != nil || fork == pr.BaseTip {
		return pr.Checks.Blame(tip, tip), true, err
	}
	start, err := read(fork)
	return pr.Checks.Blame(tip, start), true, err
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
