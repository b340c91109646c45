package facts

import (
	"context"
	"fmt"

	"felipe/internal/git"
	"felipe/internal/risk"
)

// scanBytes is how much of a PR's files is scanned. The rest is reported as unread.
const scanBytes = 32 << 20

// Scan looks for risk signals in all that a PR changes, whatever a reader is shown of it.
func Scan(ctx context.Context, repo *git.Repo, pair git.Pair) (risk.Report, error) {
	diff, err := repo.WholeDiff(ctx, pair, scanBytes)
	if err == nil && diff.Truncated { // the changes may fit where the whole files do not
		diff, err = repo.Diff(ctx, pair, scanBytes)
	}
	if err != nil {
		return risk.Report{}, fmt.Errorf("scan %s for risk signals: %w", pair, err)
	}
	return scanFiles(diff.Files), nil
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
