package decide

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/text"
	"felipe/persona"
)

// The prompt's budgets, in bytes. The diff's is a setting.
const (
	descriptionBytes = 4000
	issueBytes       = 2000
	remarksBytes     = 4000
	precedentBytes   = 300
	conflictBytes    = 2400
	hunkSideBytes    = 400
	maxLabels        = 20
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
	Reviewed                   bool // an approval would lead to a full review
	Conflicts, Cuts            string
}

func newQuestion(c Case, v persona.Verdict, cfg *config.Settings) question {
	q := question{
		Evidence: c.Evidence, Persona: cfg.Persona, Policy: cfg.For(c.PR.PR.Repo).Policy,
		Description: description(c),
		Issue:       queueIssue(c),
		Remarks:     remarks(c.Remarks), Precedents: precedents(c.Precedents),
		Conflicts: conflicts(c.Conflicts), Cuts: describeCuts(c),
	}
	q.Asked = text.Head(text.Printable(c.Asked.Text), issueBytes)
	q.Table = origin(c)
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
			q.Reviewed = q.Reviewed || q.Policy.NeedsReview(c.Facts, verb)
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
		fmt.Fprintf(&b, "%s: %s\n", r.By, text.Head(text.Spell(r.Text), remarksBytes/2))
	}
	return text.Tail(b.String(), remarksBytes)
}

func precedents(rulings []hitl.Ruling) string {
	var b strings.Builder
	short := func(s string) string { return text.Head(text.Line(s), precedentBytes) }
	for _, r := range rulings {
		fmt.Fprintf(&b, "%s: you said %s (%s). An operator said %s.",
			r.PR, r.Verb, short(r.Reason), short(r.Answer.String()))
		fmt.Fprintln(&b, strings.TrimRight(" "+short(r.Remark), " "))
	}
	return b.String()
}

// conflicts shows both sides of each hunk while the budget lasts.
func conflicts(all []git.Conflict) string {
	var b strings.Builder
	side := func(lines string) string {
		return strings.TrimSuffix(text.Head(text.Spell(lines), hunkSideBytes), "\n")
	}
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

// queueIssue leaves out the word joiners with which Felipe made its own text inert.
func queueIssue(c Case) string {
	words := text.Spell(strings.ReplaceAll(c.Issue, "\u2060", ""))
	return text.Head(strings.TrimSpace(text.Printable(words)), issueBytes)
}

func description(c Case) string {
	return text.Head(facts.Prose(c.PR.Title, c.PR.Body), descriptionBytes)
}

// origin says who opened the PR, and how it is labelled.
func origin(c Case) string {
	said := "Author: " + cmp.Or(c.PR.Author, "a deleted account") + "\n"
	if len(c.PR.Labels) > 0 {
		said += "Labels: " + plainList(c.PR.Labels, maxLabels) + "\n"
	}
	return said
}

func describeCuts(c Case) string {
	var b strings.Builder
	missing := c.Diff.Missing()
	for _, cut := range missing[:min(len(missing), maxCuts)] {
		f := c.Change.Files[slices.IndexFunc(c.Change.Files, func(f change.File) bool { return f.Path == cut.Path })]
		path := text.Head(text.Line(text.Spell(f.Path)), 200)
		fmt.Fprintf(&b, "%s (+%d -%d): %s\n", path, f.Added, f.Deleted, cut.Why)
	}
	if more := len(missing) - maxCuts; more > 0 {
		fmt.Fprintf(&b, "and %s", text.Count(more, "more file"))
	}
	return b.String()
}
