package facts

import (
	"context"
	"fmt"
	"slices"

	"felipe/internal/git"
	"felipe/internal/risk"
)

// scanBytes is how much of a PR's files is scanned. The rest is reported as unread.
const scanBytes = 32 << 20

// A Footprint is what the gate needs to know of all that a PR changes, whatever a reader is shown of it.
type Footprint struct {
	Paths []string // with the old names of renamed files
	Risks risk.Report
}

// Scan reads a PR's footprint.
func Scan(ctx context.Context, repo *git.Repo, pair git.Pair) (Footprint, error) {
	diff, err := repo.WholeDiff(ctx, pair, scanBytes)
	if err == nil && diff.Truncated { // the changes may fit where the whole files do not
		diff, err = repo.Diff(ctx, pair, scanBytes)
	}
	if err != nil {
		return Footprint{}, fmt.Errorf("scan %s for risk signals: %w", pair, err)
	}
	var paths []string
	for _, file := range diff.Files {
		paths = append(paths, file.Paths()...)
	}
	if diff.MergeBase != pair.Base { // otherwise the merge is the diff
		paths, err = withMergePaths(ctx, repo, pair, paths)
	}
	return Footprint{Paths: paths, Risks: scanFiles(diff.Files)}, err
}

// withMergePaths adds to a diff's paths those that only the merge would change. Git follows a rename on the base, so
// a PR that edits notes.md can come to edit AGENTS.md.
func withMergePaths(ctx context.Context, repo *git.Repo, pair git.Pair, paths []string) ([]string, error) {
	merged, err := repo.MergePaths(ctx, pair)
	inDiff := map[string]bool{}
	for _, path := range paths {
		inDiff[path] = true
	}
	return slices.Concat(paths, slices.DeleteFunc(merged, func(path string) bool { return inDiff[path] })), err
}

func scanFiles(changed []git.File) risk.Report {
	files := make([]risk.File, len(changed))
	for i, f := range changed {
		files[i] = risk.File{
			Path:    f.Path,
			OldPath: f.OldPath,
			Added:   f.Status == git.Added,
			Deleted: f.Status == git.Deleted,
			Binary:  f.Binary,
			Patch:   f.Patch,
		}
	}
	return risk.Scan(files)
}
