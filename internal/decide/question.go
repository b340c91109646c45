package decide

import (
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/text"
	"felipe/persona"
)

// The prompt's budgets, in bytes. The diff's is a setting.
const (
	descriptionBytes = 1500
	issueBytes       = 2000
	remarksBytes     = 4000
	precedentBytes   = 300
	conflictBytes    = 2400
	hunkSideBytes    = 400
	maxCuts          = 60
	maxSignals       = 12
)

// A question is the data of the decision prompt.
type question struct {
	*facts.Evidence
	Persona                    string
	Policy                     persona.Policy
	Description                string
	Table                      string
	Allowed                    string
	Issue, Remarks, Precedents string
	Asked                      string
	Conflicts, Cuts            string
}

func newQuestion(c Case, v persona.Verdict, cfg *config.Settings) question {
	q := question{
		Evidence: c.Evidence, Persona: cfg.Persona, Policy: cfg.For(c.PR.PR.Repo).Policy,
		Description: strings.TrimSpace(text.Line(c.PR.Title) + "\n\n" + text.Head(text.Visible(text.Printable(c.PR.Body)), descriptionBytes)),
		Issue:       text.Head(strings.TrimSpace(text.Printable(c.Issue)), issueBytes),
		Remarks:     remarks(c.Remarks), Precedents: precedents(c.Precedents), Conflicts: conflicts(c.Conflicts), Cuts: cuts(c),
	}
	q.Asked = text.Head(text.Printable(c.Asked.Text), issueBytes)
	for _, row := range c.Rows() {
		q.Table += row.Name + ": " + row.Value + "\n"
	}
	if q.Policy.Stale(c.Facts) {
		q.Table += "It is stale.\n"
	}
	signals := c.View(cfg).Signals().Findings
	for _, f := range signals[:min(len(signals), maxSignals)] {
		q.Table += "Risk signal: " + f.String() + "\n"
	}
	var allowed []string
	for _, verb := range verbs {
		if v.Allows(verb) {
			allowed = append(allowed, string(verb))
		} else if verb.Approves() && len(v.Against(verb)) > 0 {
			// Why it cannot merge is often what a custom instruction should ask for.
			q.Table += fmt.Sprintf("No %s: %s\n", verb, text.Head(text.Line(v.Against(verb)[0]), 200))
		}
	}
	q.Allowed = strings.Join(allowed, ", ")
	return q
}

// remarks keeps the newest if there are too many.
func remarks(all []hitl.Remark) string {
	var b strings.Builder
	for _, r := range all {
		fmt.Fprintf(&b, "%s: %s\n", r.By, text.Head(r.Text, remarksBytes/2))
	}
	return text.Tail(b.String(), remarksBytes)
}

func precedents(rulings []hitl.Ruling) string {
	var b strings.Builder
	short := func(s string) string { return text.Head(text.Line(s), precedentBytes) }
	for _, r := range rulings {
		fmt.Fprintf(&b, "%s: you said %s (%s). An operator said %s.", r.PR, r.Verb, short(r.Reason), short(r.Answer.String()))
		fmt.Fprintln(&b, strings.TrimRight(" "+short(r.Remark), " "))
	}
	return b.String()
}

// conflicts shows both sides of each hunk while the budget lasts.
func conflicts(all []git.Conflict) string {
	var b strings.Builder
	side := func(lines string) string { return strings.TrimSuffix(text.Head(lines, hunkSideBytes), "\n") }
	left := 0
	for _, c := range all {
		if b.Len() > conflictBytes {
			left += max(len(c.Hunks), 1)
			continue
		}
		fmt.Fprintf(&b, "%s (%s)\n", text.Line(c.Path), c.Kind)
		for _, h := range c.Hunks {
			if b.Len() > conflictBytes {
				left++
				continue
			}
			fmt.Fprintf(&b, "<<<<<<< base\n%s\n=======\n%s\n>>>>>>> this PR\n", side(h.Base), side(h.Head))
		}
	}
	if left > 0 {
		fmt.Fprintf(&b, "(%s not shown)", text.Count(left, "more hunk"))
	}
	return b.String()
}

func cuts(c Case) string {
	var b strings.Builder
	for _, cut := range c.Diff.Cuts[:min(len(c.Diff.Cuts), maxCuts)] {
		f := c.Files[slices.IndexFunc(c.Files, func(f git.File) bool { return f.Path == cut.Path })]
		fmt.Fprintf(&b, "%s (+%d -%d): %s\n", text.Head(text.Line(f.Path), 200), f.Added, f.Deleted, cut.Why)
	}
	if more := len(c.Diff.Cuts) - maxCuts; more > 0 {
		fmt.Fprintf(&b, "and %s", text.Count(more, "more file"))
	}
	return b.String()
}
