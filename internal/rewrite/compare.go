package rewrite

import (
	"context"
	"slices"
	"strings"

	"felipe/internal/git"
)

// compare reports whether two diffs are the same patch, and whether they at least add and remove the same lines.
// It leaves out changelogs, whose entries get new neighbours with every merge. Git has merged those, so they gain
// and lose no line that the PR did not add or remove.
func compare(ctx context.Context, repo *git.Repo, before, after git.Pair) (samePatch, sameEdits bool, _ error) {
	old, err := repo.Diff(ctx, before, maxCompared)
	if err != nil {
		return false, false, err
	}
	now, err := repo.Diff(ctx, after, maxCompared)
	if err != nil {
		return false, false, err
	}
	same := func(essence func(patch string) string) bool {
		return slices.EqualFunc(old.Files, now.Files, func(a, b git.File) bool { return sameChange(a, b, essence) })
	}
	if same(withoutPositions) {
		return true, true, nil
	}
	var edited []string
	for _, f := range old.Files {
		if isEdit(f) {
			edited = append(edited, f.Path)
		}
	}
	changelogs, err := changelogsAmong(ctx, repo, after.Base, edited)
	if err != nil {
		return false, false, err
	}
	inChangelog := func(f git.File) bool { return isEdit(f) && changelogs[f.Path] }
	old.Files = slices.DeleteFunc(old.Files, inChangelog)
	now.Files = slices.DeleteFunc(now.Files, inChangelog)
	return same(withoutPositions), same(onlyEdits), nil
}

// isEdit reports whether a change is only about lines of text.
func isEdit(f git.File) bool {
	return (f.Status == git.Added || f.Status == git.Modified) && !f.Binary && !f.LinkOrSubmodule()
}

// sameChange compares names, modes, and what essence keeps of the patches.
func sameChange(a, b git.File, essence func(patch string) string) bool {
	switch {
	case a.Path != b.Path, a.OldPath != b.OldPath, a.OldMode != b.OldMode, a.NewMode != b.NewMode:
		return false
	case a.OldID == b.OldID && a.NewID == b.NewID:
		return true
	case a.Binary, b.Binary, a.Patch == "", b.Patch == "":
		return false
	}
	return essence(a.Patch) == essence(b.Patch)
}

// withoutPositions keeps a patch's hunks without their headers. What follows the numbers there is
// git's guess at a heading, which any new line above the hunk can change.
func withoutPositions(patch string) string {
	var kept strings.Builder
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "@@ ") {
			kept.WriteString("@@\n")
		} else if kept.Len() > 0 {
			kept.WriteString(line)
		}
	}
	return kept.String()
}

// onlyEdits keeps the lines that a patch adds and removes.
func onlyEdits(patch string) string {
	var kept strings.Builder
	for line := range strings.Lines(withoutPositions(patch)) {
		if line[0] == '+' || line[0] == '-' {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
