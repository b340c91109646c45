package rewrite

import (
	"context"
	"slices"
	"strings"

	"felipe/internal/filekind"
	"felipe/internal/git"
)

// Conflicts are the paths that conflict in a merge, by what can settle them.
type Conflicts struct {
	Changelogs []string // both sides only added lines, and Rebase keeps them all
	Locks      []string // only a package manager can
	Others     []string // the model may
}

// Joinable reports whether Rebase needs no model and nobody else. That holds with no conflict too.
func (c Conflicts) Joinable() bool { return len(c.Locks) == 0 && len(c.Others) == 0 }

// Classify sorts the conflicts of a trial merge with base. It runs git only to read base's .gitattributes,
// and only if both sides added lines to a file that is not named as a changelog.
func Classify(ctx context.Context, repo *git.Repo, base string, conflicts []git.Conflict) (Conflicts, error) {
	var addedTo []string
	for _, c := range conflicts {
		if c.Textual && !slices.ContainsFunc(c.Hunks, changesOldLines) {
			addedTo = append(addedTo, c.Path)
		}
	}
	changelogs, err := changelogsAmong(ctx, repo, base, addedTo)
	if err != nil {
		return Conflicts{}, err
	}
	var kinds Conflicts
	for _, c := range conflicts {
		switch {
		case changelogs[c.Path]:
			kinds.Changelogs = append(kinds.Changelogs, c.Path)
		case filekind.IsLock(c.Path):
			kinds.Locks = append(kinds.Locks, c.Path)
		default:
			kinds.Others = append(kinds.Others, c.Path)
		}
	}
	return kinds, nil
}

// changelogsAmong returns those of paths that are named as changelogs, or that base marks merge=union.
func changelogsAmong(ctx context.Context, repo *git.Repo, base string, paths []string) (map[string]bool, error) {
	attributes, err := repo.Attributes(ctx, base, slices.DeleteFunc(slices.Clone(paths), filekind.IsChangelog))
	if err != nil {
		return nil, err
	}
	changelogs := map[string]bool{}
	for _, path := range paths {
		changelogs[path] = filekind.IsChangelog(path) || attributes[path]["merge"] == "union"
	}
	return changelogs, nil
}

func changesOldLines(h git.Hunk) bool {
	_, _, ok := sharedAdditions(h)
	return !ok
}

// sharedAdditions returns the new lines that both sides put before and after their own. It fails if a side
// did more than add lines. To git, a line has changed when it gains a line end or loses a byte order mark.
func sharedAdditions(h git.Hunk) (lead, trail string, ok bool) {
	if lead, ok := strings.CutPrefix(h.Lead, h.Ancestor); ok {
		return lead, h.Trail, true
	}
	trail, ok = strings.CutSuffix(h.Trail, strings.TrimPrefix(h.Ancestor, byteOrderMark))
	return h.Lead, trail, ok && (trail == "" || strings.HasSuffix(trail, "\n"))
}

// joinAll resolves each hunk of a changelog with the base's new lines, and then the PR's.
func joinAll(c git.Conflict) resolutions {
	known := resolutions{}
	for _, h := range c.Hunks {
		key := conflictKeyOf(c.Path, h)
		known[key] = append(known[key], join(h))
	}
	return known
}

// join keeps each entry whole, with the blank lines around it. A heading that both sides added stands once.
func join(h git.Hunk) string {
	if h.Base == "" || h.Head == "" { // one side has all of the other's lines
		return h.Base + h.Head
	}
	lead, trail, _ := sharedAdditions(h)
	between := trail
	switch {
	case strings.TrimSpace(lead) == "":
		between = trail + lead
	case strings.TrimSpace(trail) == "":
		between = ""
	}
	return h.Base + between + strings.TrimPrefix(h.Head, byteOrderMark)
}
