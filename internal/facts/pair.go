package facts

import (
	"context"
	"fmt"

	"felipe/internal/git"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// shownPair is a PR as GitHub shows it, and as GitHub would merge it.
func shownPair(pr pull.Brief) git.Pair {
	return git.Pair{Base: pr.BaseTip, Head: pr.Head}
}

// OwnPair is a PR without the commits that it inherited from a stack, which is what a rebase leaves of it.
// Its Base may be a stand-in that only the cache has.
func OwnPair(ctx context.Context, repo *git.Repo, pr pull.Snapshot) (git.Pair, error) {
	base, err := repo.Absorb(ctx, pr.BaseTip, pr.Inherited...)
	if err != nil {
		return git.Pair{}, fmt.Errorf("find the own commits of %s: %w", pr.PR, err)
	}
	return git.Pair{Base: base, Head: pr.Head}, nil
}

// JudgedPair is the change that an approval would let into the base. Felipe rebases inherited commits away before it
// merges. A merger of the owner's does not, so there they are part of the change.
func JudgedPair(ctx context.Context, repo *git.Repo, pr pull.Snapshot, policy plan.Policy) (git.Pair, error) {
	if !policy.Merge {
		return shownPair(pr.Brief), nil
	}
	return OwnPair(ctx, repo, pr)
}

// ReviewedPair is the change that a review has to read. Anybody may merge on its word, with no rebase. So it leaves
// inherited commits out only if such a merge would come to the same, or cannot be made.
func ReviewedPair(ctx context.Context, repo *git.Repo, pr pull.Snapshot) (git.Pair, error) {
	shown := shownPair(pr.Brief)
	own, err := OwnPair(ctx, repo, pr)
	if err != nil || own == shown {
		return own, err
	}
	asItIs, err := repo.TrialMerge(ctx, shown)
	if err != nil || !asItIs.Clean {
		return own, err
	}
	rebased, err := repo.TrialMerge(ctx, own)
	if rebased.Tree != asItIs.Tree {
		return shown, err
	}
	return own, err
}
