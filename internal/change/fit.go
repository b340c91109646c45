package change

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"felipe/internal/filekind"
)

// Shown is as much of a change as fits one prompt.
type Shown struct {
	Text      string
	Summaries string // of the files that are not in Text, and count as read
	Unread    []Cut  // that no reader can read
	Cuts      []Cut  // that only lacked room
}

// Fit takes whole files while they fit the budget, the smallest first and generated ones last, and of the rest
// whole hunks. What is then left of the budget goes to the code around the hunks, if LoadContext has read it.
func (c *Change) Fit() Shown {
	texts, room := make([]string, len(c.Files)), c.Budget
	order := c.smallestFirst()
	for _, i := range order {
		if f := c.Files[i]; !f.Generated && f.hasLines() && len(f.Patch) <= room {
			texts[i], room = f.Patch, room-len(f.Patch)
		}
	}
	whys := make([]string, len(c.Files))
	for _, i := range order {
		if f := c.Files[i]; !f.Generated && f.hasLines() && texts[i] == "" {
			texts[i], whys[i] = someHunks(f.Patch, room)
			room -= len(texts[i])
		}
	}
	spare := c.summaryBudget()
	for _, i := range order {
		f := c.Files[i]
		// An owner who has these lines counted has not agreed to an approval that rests on a summary.
		optional := f.summary != "" && c.Uncounted.Generated
		switch {
		case !f.Generated || !f.hasLines():
		case f.Patch != "" && len(f.Patch) <= room && (!optional || len(f.Patch) <= spare):
			texts[i], room, spare = f.Patch, room-len(f.Patch), spare-len(f.Patch)
		case !optional:
			whys[i] = tooLarge
		}
	}
	c.widen(texts, room)
	return c.shown(texts, whys)
}

const tooLarge = "too large to show"

func (c *Change) shown(texts, whys []string) Shown {
	var s Shown
	var summarised []File
	for i, f := range c.Files {
		switch {
		case f.unread != "":
			s.Unread = append(s.Unread, Cut{f.Path, f.unread})
		case whys[i] != "":
			s.Cuts = append(s.Cuts, Cut{f.Path, whys[i]})
		case texts[i] == "":
			summarised = append(summarised, f)
		}
	}
	s.Summaries = summaries(summarised)
	// A reader's attention is best at the start, and a verdict rests on the code.
	var b strings.Builder
	for rank := range 4 {
		for i, f := range c.Files {
			if f.rank() == rank {
				b.WriteString(texts[i])
			}
		}
	}
	s.Text = b.String()
	return s
}

func (f File) rank() int {
	switch {
	case f.Generated:
		return 3
	case f.Kind == filekind.Documentation:
		return 2
	case f.Kind == filekind.Test:
		return 1
	}
	return 0
}

// smallestFirst orders the indexes of the files by the length of their patches.
func (c *Change) smallestFirst() []int {
	order := make([]int, len(c.Files))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int {
		return cmp.Compare(len(c.Files[a].Patch), len(c.Files[b].Patch))
	})
	return order
}

// Missing lists every file that the reader does not see in full.
func (s Shown) Missing() []Cut { return slices.Concat(s.Unread, s.Cuts) }

// Paths lists the paths of cuts.
func Paths(cuts []Cut) []string {
	var paths []string
	for _, c := range cuts {
		paths = append(paths, c.Path)
	}
	return paths
}

func someHunks(patch string, budget int) (kept, why string) {
	parts := strings.Split(strings.TrimSuffix(patch, "\n"), "\n@@ ")
	kept, left := parts[0]+"\n", len(parts)-1
	for _, hunk := range parts[1:] {
		hunk = "@@ " + hunk + "\n"
		if len(kept)+len(hunk) <= budget {
			kept, left = kept+hunk, left-1
		}
	}
	if left == len(parts)-1 {
		return "", tooLarge
	}
	return kept, fmt.Sprintf("%d of %d hunks left out", left, len(parts)-1)
}
