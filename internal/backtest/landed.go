package backtest

import (
	"context"
	"fmt"
	"regexp"
	"slices"

	"felipe/internal/facts"
	"felipe/internal/git"
)

// lookBack is how many of the base's last commits are searched for a PR's landing.
const lookBack = 100

// landedByHand reports whether a closed PR's base already tells its outcome. Some people and bots push a
// PR's change themselves, often amended, and only then close it.
func landedByHand(ctx context.Context, repo *git.Repo, e *facts.Evidence) (bool, error) {
	if len(e.Conflicts) == 0 {
		return e.Facts.InBase, nil
	}
	own, err := repo.Commits(ctx, git.Pair{Base: e.PR.BaseTip, Head: e.PR.Head})
	if err != nil {
		return false, err
	}
	base, err := repo.FirstParents(ctx, e.PR.BaseTip, lookBack)
	namesIt := regexp.MustCompile(fmt.Sprintf(`(#|/pull/)%d\b`, e.PR.PR.Number))
	return slices.ContainsFunc(base, func(c git.Commit) bool {
		// A cherry-pick, a rebase and an amendment all keep the author and the author's date.
		return namesIt.MatchString(c.Message) || slices.ContainsFunc(own, func(o git.Commit) bool {
			return o.Author == c.Author
		})
	}), err
}
