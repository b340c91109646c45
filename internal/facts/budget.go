package facts

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/git"
	"felipe/internal/text"
)

// Shown is as much of a diff as fits a budget.
type Shown struct {
	Text string
	Cuts []Cut
}

// A Cut is a file whose change a reader of the text does not see in full.
type Cut struct {
	Path string
	Why  string
}

// Unseen lists the paths of the cuts.
func (s Shown) Unseen() []string {
	var paths []string
	for _, c := range s.Cuts {
		paths = append(paths, c.Path)
	}
	return paths
}

var (
	// Blob ids cost tokens and tell a reader nothing.
	indexLine  = regexp.MustCompile(`(?m)^index [0-9a-f]+\.\.[0-9a-f]+.*\n`)
	lfsPointer = regexp.MustCompile(`(?m)^[ +-]version https://git-lfs\.github\.com/spec/`)
)

// Fit takes whole files while they fit in budget bytes, and of the rest whole hunks.
func Fit(files []git.File, budget int) Shown {
	// Whole files go first, so that one large file does not crowd out all that follow it.
	texts := make([]string, len(files))
	for i, f := range files {
		if patch := indexLine.ReplaceAllString(f.Patch, ""); len(patch) <= budget {
			texts[i], budget = patch, budget-len(patch)
		}
	}
	var shown Shown
	for i, f := range files {
		var why string
		switch {
		case f.Binary, lfsPointer.MatchString(f.Patch):
			why = "binary"
		case f.LinkOrSubmodule():
			why = "a link or submodule"
		case texts[i] == "":
			texts[i], why = someHunks(indexLine.ReplaceAllString(f.Patch, ""), budget)
			budget -= len(texts[i])
		}
		if why != "" {
			shown.Cuts = append(shown.Cuts, Cut{f.Path, why})
		}
	}
	shown.Text = strings.Join(texts, "")
	return shown
}

// fitWithout is Fit with the secrets removed. A reader then misses the worst thing about the file.
func fitWithout(secrets text.Secrets, files []git.File, budget int) Shown {
	files = slices.Clone(files)
	var leaks []Cut
	for i, f := range files {
		if secrets.In(f.Patch) {
			files[i].Patch, leaks = secrets.Redact(f.Patch), append(leaks, Cut{f.Path, "it holds a real token or key, shown as REDACTED"})
		}
	}
	shown := Fit(files, budget)
	shown.Cuts = append(leaks, shown.Cuts...)
	return shown
}

func someHunks(patch string, budget int) (kept, why string) {
	parts := strings.Split(strings.TrimSuffix(patch, "\n"), "\n@@ ")
	kept, left := parts[0]+"\n", len(parts)-1
	for _, hunk := range parts[1:] {
		if hunk = "@@ " + hunk + "\n"; len(kept)+len(hunk) <= budget {
			kept, left = kept+hunk, left-1
		}
	}
	if left == len(parts)-1 {
		return "", "too large to show"
	}
	return kept, fmt.Sprintf("%d of %d hunks left out", left, len(parts)-1)
}
