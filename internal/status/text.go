package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/journal"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// Age is how long the thread has been in the queue, or was.
func (s Standing) Age() string {
	return text.Span(time.Duration(s.Waited) * time.Second)
}

// A page is text for a terminal. Each line is folded, so that outside text cannot pass for another.
type page struct{ strings.Builder }

func (p *page) line(indent int, format string, args ...any) {
	for i, arg := range args {
		if s, ok := arg.(string); ok {
			args[i] = text.Line(s)
		}
	}
	p.WriteString(strings.TrimRight(strings.Repeat("  ", indent)+fmt.Sprintf(format, args...), " ") + "\n")
}

func (p *page) facts(facts []journal.Fact) {
	for _, f := range facts {
		p.line(1, "%-12s %s", f.Name, f.Value)
	}
}

func (p *page) rules(rules []journal.Rule) {
	var group []hitl.Verb
	for _, r := range rules {
		if !slices.Equal(group, r.For) {
			group = r.For
			p.line(1, "for %s", verbs(group))
		}
		p.line(2, "%s  %s", map[bool]string{true: "pass", false: "FAIL"}[r.Passed], r.Says)
	}
}

func verbs(all []hitl.Verb) string {
	names := make([]string, len(all))
	for i, verb := range all {
		names[i] = string(verb)
	}
	return strings.Join(names, ", ")
}

// Text is the explanation for a terminal.
func (e Explanation) Text() string {
	var p page
	if e.Issue == 0 {
		p.line(0, "%s %s\n%s\nState: in no queue issue", e.PR, e.Title, e.URL)
	} else {
		p.line(0, "Issue #%d: %s %s\n%s", e.Issue, cmp.Or(e.PR, "no pull request"), e.Title, e.URL)
		p.line(0, "State: %s, after %s in the queue", string(e.Outcome), e.Age())
	}
	if len(e.Facts) > 0 {
		if e.PRState == pull.Open {
			p.line(0, "\nFacts now, at %.7s", e.Head)
		} else {
			p.line(0, "\nFacts just before the PR was %s, at %.7s (without look-alikes)",
				strings.ToLower(string(e.PRState)), e.Head)
		}
		p.facts(e.Facts)
		p.line(0, "\nRules")
		p.rules(e.Rules)
		p.line(1, "Allowed: %s", verbs(e.Allowed))
	}
	if len(e.Blockers) > 0 {
		p.line(0, "\nIn the way of a merge")
	}
	for _, b := range e.Blockers {
		p.line(1, "%s: %s (remedy: %s)", b.Rule, b.Says, string(b.Remedy))
	}
	if len(e.Steps) > 0 {
		p.line(0, "\nDecisions")
	}
	for _, s := range e.Steps {
		p.step(s)
	}
	if e.Then != nil {
		p.then(*e.Then, e.Rules)
	}
	p.line(0, "\nNext")
	p.line(1, "%s", e.Next)
	p.line(1, "Waits on: %s", string(e.WaitsOn))
	if !e.NextAt.IsZero() {
		p.line(1, "That pass is due %s", plan.When(e.NextAt, e.now))
	}
	return p.String()
}

func (p *page) step(s Step) {
	said := s.String()
	if s.Advice {
		said = "recommends " + said
	}
	if s.Head != "" {
		said += fmt.Sprintf(" (at %.7s)", s.Head)
	}
	p.line(1, "%s, %s: %s", plan.Clock(s.At), s.By, said)
	details := [][2]string{
		{"Reason", s.Reason},
		{"Chosen among", verbs(s.Allowed)},
		{"An operator decided", s.Answer},
		{"Operators said", s.Remark},
	}
	for _, detail := range details {
		if detail[1] != "" {
			p.line(2, "%s: %s", detail[0], detail[1])
		}
	}
}

// then shows a journal entry, and of its rules those that come out otherwise now.
func (p *page) then(e journal.Entry, now []journal.Rule) {
	p.line(0, "\nAt the time of Felipe's last decision (from this machine's journal)")
	p.facts(e.Facts)
	p.rules(slices.DeleteFunc(slices.Clone(e.Rules), func(was journal.Rule) bool {
		return slices.ContainsFunc(now, func(is journal.Rule) bool {
			return is.Says == was.Says && slices.Equal(is.For, was.For)
		})
	}))
	if e.Model == "" {
		p.facts([]journal.Fact{{Name: "Chosen by", Value: "the " + e.Source + ", with no model"}})
		return
	}
	p.facts([]journal.Fact{
		{Name: "Model", Value: e.Model + ", " + text.Count(e.Tokens.Prompt+e.Tokens.Completion, "token")},
		{Name: "Reply", Value: text.Head(e.Reply, 2000)},
	})
}
