package report

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"felipe/internal/text"
)

// A figure is one headline, worded once for the terminal and the page.
type figure struct{ Name, Value, Note string }

func (r Report) figures() []figure {
	alone := figure{"Handled without a person", "-", "nothing was decided"}
	if r.Issues > 0 {
		alone.Value = fmt.Sprintf("%.0f%%", 100*float64(r.Alone)/float64(r.Issues))
		alone.Note = fmt.Sprintf("%d of %s", r.Alone, text.Count(r.Issues, "issue"))
	}
	if r.UnderWay > 0 {
		alone.Note += fmt.Sprintf(", %d still under way", r.UnderWay)
	}
	wait := figure{"Time in the queue", "-", fmt.Sprintf("none closed; %d open", r.Open)}
	if n := len(r.Waits); n > 0 {
		wait.Value = span((r.Waits[(n-1)/2] + r.Waits[n/2]) / 2)
		wait.Note = fmt.Sprintf("median of %d closed, longest %s; %d open", n, span(r.Waits[n-1]), r.Open)
	}
	decided := len(r.Decisions) - r.Kinds["defer"]
	return []figure{
		alone,
		{"Overridden", strconv.Itoa(r.Overridden),
			fmt.Sprintf("of %s other than defers; %d by an undo", text.Count(decided, "decision"), r.Undone)},
		wait,
		{"Tokens", thousands(r.Tokens), "for " + text.Count(len(r.Decisions), "decision")},
	}
}

func span(seconds int) string {
	return text.Span(time.Duration(seconds) * time.Second)
}

func thousands(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", thousands(n/1000), n%1000)
}

func (r Report) period() string {
	const layout = "2 Jan 2006 15:04"
	return r.Since.Format(layout) + " to " + r.Until.Format(layout) + " UTC"
}

// Text is the report for a terminal. Of the decisions it lists only the overridden ones.
func (r Report) Text() string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s, %s\n\n", cmp.Or(r.Repo, r.Queue), r.period())
	for _, f := range r.figures() {
		fmt.Fprintf(&b, "%-26s%s (%s)\n", f.Name, f.Value, f.Note)
	}
	fmt.Fprintf(&b, "\nDecisions by kind: %d\n", len(r.Decisions))
	for _, kind := range r.byKind() {
		fmt.Fprintf(&b, "  %-16s%4d\n", kind.Label, kind.Count)
	}
	if len(r.Breaks) > 0 {
		b.WriteString("\nBroken bases\n")
	}
	for _, broken := range r.Breaks {
		fmt.Fprintf(&b, "  issue #%d: %s\n", broken.Issue, broken.Line())
	}
	if r.Overridden > 0 {
		b.WriteString("\nOverrides\n")
	}
	for _, d := range r.Decisions {
		if !d.Overridden {
			continue
		}
		line := fmt.Sprintf("%s (issue #%d): %s, then %s", d.PR, d.Issue, d.Decision, d.Outcome)
		fmt.Fprintf(&b, "  %s\n", text.Line(line))
		if d.Remark != "" {
			fmt.Fprintf(&b, "    %s\n", text.Line(d.Remark))
		}
	}
	return b.String()
}
