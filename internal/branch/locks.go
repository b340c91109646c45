package branch

import (
	"context"
	"time"

	"felipe/internal/git"
	"felipe/internal/pull"
	"felipe/internal/rewrite"
)

// MergeWithBaseLocks makes a commit that merges the base into a PR, and has the base's version of each lock file that
// conflicts. It is fit to push only once those have been regenerated on top of it. Its errors are those of
// [rewrite.Rebase].
func (p Pusher) MergeWithBaseLocks(ctx context.Context, pr pull.Snapshot, at time.Time) (string, error) {
	repo, err := p.Repo(ctx, pr.Brief)
	if err != nil {
		return "", err
	}
	switch signed, err := p.mustSign(ctx, pr); {
	case err != nil:
		return "", err
	case signed:
		return "", &rewrite.Impossible{Reason: "The base branch requires signed commits, and GitHub signs no conflict."}
	}
	made, err := rewrite.Rebase(ctx, repo, p.Model, rewrite.RebaseJob{
		Pair: git.Pair{Base: pr.BaseTip, Head: pr.Head}, Title: pr.Title, At: at, Parents: pr.Inherited,
		KeepCommits: true, BaseLocks: true,
	})
	return made.Head, err
}
