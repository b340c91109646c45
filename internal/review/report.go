package review

import (
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/reader"
	"felipe/internal/text"
)

// Making text inert can make it eight times as long. GitHub takes 65,536 characters in a body.
const (
	maxText   = 4000
	maxBody   = 60000
	maxInline = 30
)

// A report is a review before it is posted.
type report struct {
	reader.Reading
	reserve []string // why a person must approve, in plain text
	model   string
	tokens  int
}

func (r report) verdict() verdict {
	switch {
	case len(r.Blocking()) > 0:
		return requestChanges
	case len(r.reserve) > 0:
		return withhold
	}
	return approve
}

// headline is the verdict in one line of plain text.
func (r report) headline() string {
	switch v := r.verdict(); {
	case v == requestChanges:
		return "Changes requested: " + text.Count(len(r.Blocking()), "blocking finding")
	case v == withhold:
		return "A person must approve: " + text.Head(text.Line(strings.Join(r.reserve, "; ")), 400)
	case len(r.Findings) > 0:
		return "Approved, with " + text.Count(len(r.Findings), "minor finding")
	}
	return "Approved"
}

// review writes the report for GitHub. Without inline, all the findings go in the body.
func (r report) review(id identity, v view, inline bool) github.NewReview {
	out := github.NewReview{Head: v.Head, Event: r.verdict().event()}
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n\n", text.Inert(r.headline()))
	if r.Summary != "" {
		b.WriteString(text.InertLine(r.Summary, maxText) + "\n\n")
	}
	if r.verdict() == requestChanges && len(r.reserve) > 0 {
		reasons := text.InertLine(strings.Join(r.reserve, "; "), 400)
		fmt.Fprintf(&b, "Even without these, a person must approve: %s.\n\n", reasons)
	}
	leftOut := 0
	for _, f := range r.Findings {
		body := fmt.Sprintf("**%s**: %s", f.Severity, text.Inert(text.Head(f.Text, maxText)))
		if inline && r.InDiff[f.Place] && !id.hasOpenThread(v, f.Place, body) && len(out.Comments) < maxInline {
			out.Comments = append(out.Comments, github.LineComment{Path: f.Path, Line: f.Line, Body: body})
		} else if item := listItem(f); b.Len()+len(item) <= maxBody {
			b.WriteString(item)
		} else {
			leftOut++
		}
	}
	if leftOut > 0 {
		fmt.Fprintf(&b, "- %s did not fit here.\n", text.Count(leftOut, "more finding"))
	}
	fmt.Fprintf(&b, "\n%s on %.7s", text.Code(id.context()), v.Head)
	if r.model != "" {
		b.WriteString(", read by " + text.Code(r.model))
	}
	marker := hitl.Marker{
		Kind:   kindReview,
		Target: v.Target,
		By:     id.name,
		Key:    string(r.verdict()),
		Reason: text.Head(r.headline(), 135),
		Tokens: r.tokens,
	}
	out.Body = marker.Comment(b.String())
	return out
}

// hasOpenThread reports whether the reviewer has raised a finding before, in a thread that is still open. A model
// rewords its findings, so the line counts as well as the words.
func (id identity) hasOpenThread(v view, at change.Place, body string) bool {
	return slices.ContainsFunc(v.said.Threads, func(t pull.Thread) bool {
		first := t.Comments[0]
		same := t.Line == at.Line && !t.Outdated || first.Body == body
		return !t.Resolved && strings.EqualFold(first.Author, id.login) && t.Path == at.Path && same
	})
}

func listItem(f reader.Finding) string {
	where := ""
	if f.Path != "" {
		where = " in " + text.Code(f.String())
	}
	return fmt.Sprintf("- **%s**%s: %s\n", f.Severity, where, text.InertLine(f.Text, maxText))
}

// plain lists the findings for a terminal, one a line.
func (r report) plain() string {
	lines := make([]string, len(r.Findings))
	for i, f := range r.Findings {
		lines[i] = text.Line(fmt.Sprintf("%s %s: %s", f.Severity, f.Place, text.Head(f.Text, maxText)))
	}
	return strings.Join(lines, "\n")
}
