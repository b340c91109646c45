package risk

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"felipe/internal/text"
)

// A Report is what a scan found.
type Report struct {
	Findings []Finding
	Unread   []string // the files that could not be scanned, and so are not known to be clean

	secrets *secretSet // a pointer, so that printing a report shows none
}

// A Finding is one signal in one file. It quotes nothing from the change, so it holds no secret.
type Finding struct {
	Signal Signal
	Path   string // empty for the title and the description
	Line   int    // the first one, counted in the old file for what is removed; 0 if there is none
	What   string // such as "turns off a check of certificates"
}

func (f Finding) String() string {
	where := cmp.Or(text.Head(text.Line(f.Path), 200), "the description")
	if f.Line > 0 {
		where += fmt.Sprintf(":%d", f.Line)
	}
	return fmt.Sprintf("%s in %s (%s)", f.Signal, where, f.What)
}

// WithDescription returns the report with what a PR's title and description raise. They can be edited while the
// files stay the same.
func (r Report) WithDescription(title, description string) Report {
	if hits := findSteering(newProse(revealed(title + "\n\n" + description))); len(hits) > 0 {
		r.Findings = firstInEachFile(append(slices.Clone(r.Findings), Finding{Signal: Steering, What: hits[0].what}))
	}
	return r
}

// Without returns the report less the findings of the signals with these names. It still hides every secret.
func (r Report) Without(allowed []string) Report {
	isAllowed := func(signal Signal) bool { return slices.Contains(allowed, string(signal)) }
	r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return isAllowed(f.Signal) })
	if len(slices.DeleteFunc(Signals(), isAllowed)) == 0 {
		r.Unread = nil // nothing in them would count
	}
	return r
}

// Says names each signal with its first file, and what was not scanned. It is empty for a clean report.
func (r Report) Says() string {
	var found, says []string
	for _, signal := range Signals() {
		of := slices.DeleteFunc(slices.Clone(r.Findings), func(f Finding) bool { return f.Signal != signal })
		switch len(of) {
		case 0:
		case 1:
			found = append(found, of[0].String())
		default:
			found = append(found, fmt.Sprintf("%s and in %s", of[0], text.Count(len(of)-1, "more file")))
		}
	}
	if len(found) > 0 {
		says = append(says, "it raises the risk signal "+strings.Join(found, ", and "))
	}
	if len(r.Unread) > 0 {
		says = append(says, text.List(r.Unread, 3)+" cannot be scanned for risk signals")
	}
	return strings.Join(says, "; ")
}

func firstInEachFile(findings []Finding) []Finding {
	order := Signals()
	slices.SortStableFunc(findings, func(a, b Finding) int {
		return cmp.Or(
			cmp.Compare(slices.Index(order, a.Signal), slices.Index(order, b.Signal)),
			cmp.Compare(a.Path, b.Path),
			cmp.Compare(a.Line, b.Line),
		)
	})
	return slices.Clone(slices.CompactFunc(findings, func(a, b Finding) bool {
		return a.Signal == b.Signal && a.Path == b.Path
	}))
}
