package facts

import (
	"context"
	"slices"

	"felipe/internal/git"
)

// WithMergePaths adds to a diff's paths those that only the merge would change. Git follows a rename on the base, so
// a PR that edits notes.md can come to edit AGENTS.md.
func WithMergePaths(ctx context.Context, repo *git.Repo, pair git.Pair, paths []string) ([]string, error) {
	merged, err := repo.MergePaths(ctx, pair)
	inDiff := map[string]bool{}
	for _, path := range paths {
		inDiff[path] = true
	}
	return slices.Concat(paths, slices.DeleteFunc(merged, func(path string) bool { return inDiff[path] })), err
}
