package rewrite

import (
	"context"
	"strings"

	"felipe/internal/git"
	"felipe/internal/text"
)

// checkLFS refuses a conflict in a file that is in Git LFS, or that either side's .gitattributes puts there.
// A pointer's lines only name the content, and Felipe can upload none.
func checkLFS(ctx context.Context, repo *git.Repo, pair git.Pair, conflicts []git.Conflict) error {
	var paths []string
	for _, c := range conflicts {
		paths = append(paths, c.Path)
	}
	for _, side := range []string{pair.Base, pair.Head} {
		attributes, err := repo.Attributes(ctx, side, paths)
		if err != nil {
			return err
		}
		for _, c := range conflicts {
			if attributes.InLFS(c.Path) || isPointer(c) {
				return impossible("The conflict in %s needs Git LFS, which Felipe cannot use.", text.Code(c.Path))
			}
		}
	}
	return nil
}

// isPointer reports whether either side of a conflict is a Git LFS pointer.
func isPointer(c git.Conflict) bool {
	if len(c.Hunks) == 0 {
		return false
	}
	first := c.Hunks[0]
	return strings.HasPrefix(first.Before+first.Base, git.LFSPointerStart) ||
		strings.HasPrefix(first.Before+first.Head, git.LFSPointerStart)
}
