package decide

import (
	"fmt"
	"strings"

	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// A Row is one line of the facts table.
type Row struct{ Name, Value string }

// A wording puts facts into words for the prompt, the comment and the terminal. It shows a list of
// outside names, such as paths, in a way that is safe there.
type wording func(names []string, most int) string

func plainList(names []string, most int) string {
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = fmt.Sprintf("%q", text.Head(name, 200))
	}
	return text.List(quoted, most)
}

// Rows is the facts table in plain text.
func (c Case) Rows() []Row {
	return wording(plainList).rows(c)
}

func (w wording) rows(c Case) []Row {
	rows := []Row{{"Size", w.size(c)}, {"Checks", w.checks(c)}, {"Merge", w.merge(c)}}
	if len(c.Rivals) > 0 {
		rows = append(rows, Row{"Look-alikes", w.rivals(c)})
	}
	if c.Asked.Text != "" {
		rows = append(rows, Row{"Instruction", instruction(c)})
	}
	return append(rows, Row{"History", w.history(c)})
}

func (w wording) size(c Case) string {
	files := text.Count(c.Size.Files, "file")
	if leftOut := c.Size.LeftOut(); len(leftOut) > 0 {
		return fmt.Sprintf("%s counted, of %d in %s (not counted: %s)",
			text.Count(c.Facts.Lines, "line"), c.Size.Total(), files, strings.Join(leftOut, ", "))
	}
	return text.Count(c.Facts.Lines, "line") + " in " + files
}

func (w wording) checks(c Case) string {
	list := func(results ...pull.Result) string { return w(c.PR.Checks.Names(results...), 4) }
	switch c.Facts.Checks {
	case persona.ChecksPassed:
		return "passed: " + list(pull.Pass)
	case persona.ChecksRunning:
		if c.Facts.Unapproved {
			return "awaiting approval: " + w(c.PR.Checks.Unapproved(), 4)
		}
		return "running: " + list(pull.Running)
	case persona.ChecksCancelled:
		return "cancelled: " + list(pull.Cancelled)
	case persona.ChecksFailed:
		if c.Facts.MendedOnBase {
			return "failed, as on the old base; a rebase should mend it: " + list(pull.Fail)
		}
		if c.Facts.FailsOnBase {
			return "failed, as on the base: " + list(pull.Fail)
		}
		return "failed: " + list(pull.Fail)
	case persona.ChecksNone:
		if c.Facts.Mergeability == persona.Conflicting {
			return "none, as a conflict starts none"
		}
		return "none passed"
	case persona.ChecksUnreadable:
	}
	return "the token cannot read them"
}

func (w wording) merge(c Case) string {
	base := w([]string{c.PR.Base}, 1)
	switch f := c.Facts; {
	case f.InBase:
		return "already in " + base
	case len(c.Conflicts) > 0:
		var paths []string
		hunks, lines := 0, 0
		for _, conflict := range c.Conflicts {
			paths, hunks = append(paths, conflict.Path), hunks+len(conflict.Hunks)
			for _, h := range conflict.Hunks {
				lines += strings.Count(h.Base, "\n") + strings.Count(h.Head, "\n")
			}
		}
		return fmt.Sprintf("conflicts with %s in %s (%s, %s)",
			base, w(paths, 3), text.Count(hunks, "hunk"), text.Count(lines, "line"))
	case f.Mergeability == persona.Conflicting:
		return "conflicts with " + base
	case f.Mergeability == persona.MergeUnknown:
		return "unknown"
	case f.Behind:
		return "behind " + base + ", so it needs a rebase to merge"
	}
	return "clean into " + base
}

func (w wording) rivals(c Case) string {
	var all []string
	for _, r := range c.Rivals {
		likeness, rank := "similar", "ranks lower"
		if r.Identical {
			likeness = "identical"
		}
		if r.Better {
			rank = "ranks higher"
		}
		all = append(all, fmt.Sprintf("%s (%s, %s)", r.PR.PR, likeness, rank))
	}
	return strings.Join(all, ", ")
}

func (w wording) history(c Case) string {
	said := "waited " + text.Span(c.Facts.Waited)
	var earlier []string
	for _, r := range c.Earlier {
		earlier = append(earlier, fmt.Sprintf("%s at %.7s", r.Verb, r.Head))
	}
	if len(earlier) > 0 {
		said += "; decided before: " + text.List(earlier, 3)
	}
	return said
}

func instruction(c Case) string {
	given := "given " + text.Span(c.Now.Sub(c.Asked.At)) + " ago"
	switch {
	case c.Facts.Unanswered:
		return given + " and unanswered: its author has pushed nothing"
	case c.Asked.Head == c.PR.Head:
		return given + ", with no push yet"
	}
	return given + ", and there has been a push since"
}
