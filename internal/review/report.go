package review

import (
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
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
	answer
	inDiff  map[place]bool
	reserve []string // why a person must approve, in plain text
	model   string
	tokens  int
}

func (r report) blocking() (n int) {
	for _, f := range r.findings {
		if f.blocks() {
			n++
		}
	}
	return n
}

func (r report) verdict() verdict {
	switch {
	case r.blocking() > 0:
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
		return "Changes requested: " + text.Count(r.blocking(), "blocking finding")
	case v == withhold:
		return "A person must approve: " + text.Head(text.Line(strings.Join(r.reserve, "; ")), 400)
	case len(r.findings) > 0:
		return "Approved, with " + text.Count(len(r.findings), "minor finding")
	}
	return "Approved"
}

// review writes the report for GitHub. Without inline, all the findings go in the body.
func (r report) review(id identity, v view, inline bool) github.NewReview {
	out := github.NewReview{Head: v.Head, Event: r.verdict().event()}
	var b strings.Builder
	fmt.Fprintf(&b, "**%s**\n\n", text.Inert(r.headline()))
	if r.summary != "" {
		b.WriteString(text.InertLine(r.summary, maxText) + "\n\n")
	}
	if r.verdict() == requestChanges && len(r.reserve) > 0 {
		fmt.Fprintf(&b, "Even without these, a person must approve: %s.\n\n", text.InertLine(strings.Join(r.reserve, "; "), 400))
	}
	leftOut := 0
	for _, f := range r.findings {
		body := fmt.Sprintf("**%s**: %s", f.severity, text.Inert(text.Head(f.text, maxText)))
		if inline && r.inDiff[f.place] && !id.hasOpenThread(v, f.place, body) && len(out.Comments) < maxInline {
			out.Comments = append(out.Comments, github.LineComment{Path: f.path, Line: f.line, Body: body})
		} else if item := f.item(); b.Len()+len(item) <= maxBody {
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
	marker := hitl.Marker{Kind: kindReview, Target: v.Target, By: id.name, Key: string(r.verdict()), Reason: text.Head(r.headline(), 135), Tokens: r.tokens}
	out.Body = marker.Comment(b.String())
	return out
}

// hasOpenThread reports whether the reviewer has raised a finding before, in a thread that is still open. A model
// rewords its findings, so the line counts as well as the words.
func (id identity) hasOpenThread(v view, at place, body string) bool {
	return slices.ContainsFunc(v.said.Threads, func(t pull.Thread) bool {
		first := t.Comments[0]
		same := t.Line == at.line && !t.Outdated || first.Body == body
		return !t.Resolved && strings.EqualFold(first.Author, id.login) && t.Path == at.path && same
	})
}

func (f finding) item() string {
	where := ""
	if f.path != "" {
		where = " in " + text.Code(f.String())
	}
	return fmt.Sprintf("- **%s**%s: %s\n", f.severity, where, text.InertLine(f.text, maxText))
}

func (p place) String() string {
	if p.line <= 0 {
		return p.path
	}
	return fmt.Sprintf("%s:%d", p.path, p.line)
}

// plain lists the findings for a terminal, one a line.
func (r report) plain() string {
	lines := make([]string, len(r.findings))
	for i, f := range r.findings {
		lines[i] = text.Line(fmt.Sprintf("%s %s: %s", f.severity, f.place, text.Head(f.text, maxText)))
	}
	return strings.Join(lines, "\n")
}
