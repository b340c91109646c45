package decide

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/reader"
	"felipe/internal/text"
)

const (
	// leastShare is the bytes of a finding below which it says too little to act on.
	leastShare = 220
	// maxComment leaves room for a comment's table of facts, its closing words and the rest of its marker.
	maxComment = github.MaxBody - 10_000
)

// toAddress fits the findings, the gravest first, into one decision line.
func toAddress(findings []reader.Finding) string {
	const lastWords = 80
	var b strings.Builder
	b.WriteString(plan.AddressFindings)
	for i, f := range findings {
		room := hitl.MaxDetail - lastWords - b.Len()
		if room < leastShare {
			b.WriteString(" " + didNotFit(len(findings)-i))
			break
		}
		fmt.Fprintf(&b, " (%d) %s", i+1, describeFinding(f, max(room/(len(findings)-i), leastShare)))
	}
	return b.String()
}

func didNotFit(count int) string { return text.Count(count, "more finding") + " did not fit here." }

// fitFindings words the findings for the instruction m. They must fit in its marker, and later in a comment on
// the PR. If they do not, the longest are shortened, and only then are the last left out.
func fitFindings(m hitl.Marker, findings []reader.Finding) []string {
	var whole []string
	limit, taken := 0, len(findings)
	for _, f := range findings {
		described := describeFinding(f, maxComment)
		whole = append(whole, described)
		limit = max(limit, len(described))
	}
	for {
		var worded []string
		for _, finding := range whole[:taken] {
			worded = append(worded, text.Head(finding, limit))
		}
		if taken < len(whole) {
			worded = append(worded, didNotFit(len(whole)-taken))
		}
		recorded := m
		recorded.Findings = worded
		mayFit := utf8.RuneCountInString(strings.Join(worded, "")) <= maxComment // far cheaper than fits
		switch {
		case taken == 0, mayFit && fits(recorded, "") && fits(m, plan.ListFindings(worded)):
			return worded
		case limit > leastShare:
			limit = max(limit*3/4, leastShare)
		default:
			taken = taken * 9 / 10
		}
	}
}

// fits reports whether GitHub would take a comment that has the marker's reason and this Markdown.
func fits(m hitl.Marker, markdown string) bool {
	m.Kind = hitl.KindDecision // advice has the same words in place of the decision line
	return utf8.RuneCountInString(m.Comment(text.Inert(m.Reason)+markdown)) <= maxComment
}

// showFindings is the paragraph that tells an operator what the decision line leaves out, if it does.
func showFindings(m hitl.Marker) string {
	isCut := func(finding string) bool { return !strings.Contains(m.Detail, finding) }
	switch list := plan.ListFindings(m.Findings); {
	case !slices.ContainsFunc(m.Findings, isCut):
		return ""
	case fits(m, list):
		return "\n\n<details><summary>The findings</summary>\n\n" + list + "\n\n</details>"
	}
	return "\n\nThe findings are too long to show here. This comment's marker holds them for the instruction."
}

// decisionWord would make an instruction read as two decisions.
var decisionWord = regexp.MustCompile("(?i)(CEO)(?:[\\s*_`]*[:：])+")

func describeFinding(f reader.Finding, limit int) string {
	where := f.Severity
	if f.Path != "" {
		where += " in " + f.Place.String()
	}
	return text.Head(decisionWord.ReplaceAllString(text.Line(where+": "+f.Text), "$1"), limit)
}
