package plan

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/text"
)

// Patience is how long an author gets to answer an instruction, unless escalate is told otherwise.
const Patience = 24 * time.Hour

func (v View) instruct() Step {
	return v.sendBack(v.instruction(), fmt.Sprintf("I passed the instruction on to %s, for its author.", v.PR.PR))
}

// instruction is the order's words for the PR: an operator's as they are, and the model's inert.
func (v View) instruction() string {
	o := v.Order
	if findings := v.reviewFindings(); len(findings) > 0 {
		return v.addressed(AddressFindings + "\n\n" + ListFindings(findings))
	}
	line := text.Head(o.Detail, 10000)
	if o.Own {
		return v.addressed(text.Inert(line))
	}
	rest := "\n\n" + text.Inert(text.Head(o.Reason, 2000))
	for _, words := range []string{text.Head(o.Written, 40000), line + rest} {
		if keepsMarker(words) {
			return strings.TrimSpace(words)
		}
	}
	return strings.TrimSpace(text.Inert(line) + rest)
}

// AddressFindings opens the instruction that a full review leads to.
const AddressFindings = "Address what a full review found."

// reviewFindings returns what a full review found, if the order is Felipe's instruction to address that.
func (v View) reviewFindings() []string {
	for _, r := range v.Rulings {
		if v.Order.Own && r.ID == v.Order.ID {
			return r.Findings
		}
	}
	return nil
}

// ListFindings writes a review's findings as an inert, numbered list.
func ListFindings(findings []string) string {
	items := make([]string, len(findings))
	for i, finding := range findings {
		items[i] = fmt.Sprintf("%d. %s", i+1, text.Inert(text.Line(finding)))
	}
	return strings.Join(items, "\n")
}

// keepsMarker reports whether a comment that starts with these words is still known as Felipe's. An open code
// fence would swallow its marker, and it would be posted again.
func keepsMarker(words string) bool {
	_, ok := hitl.ParseMarker(hitl.Marker{Kind: hitl.KindInstruction}.Comment(words))
	return ok && words != ""
}

// addressed calls the PR's agent to words that are inert. On a fork's PR it would run a stranger's code.
func (v View) addressed(words string) string {
	mention := cmp.Or(v.Policy.Mention, v.PR.AgentMention())
	if mention == "" || v.PR.Fork {
		return words
	}
	return mention + " please do this: " + words // "@codex review" would be a command of its own
}

// sendBack posts an instruction on the PR, and then ends the thread with the report.
func (v View) sendBack(instruction, report string) Step {
	return v.postOnPR(hitl.KindInstruction,
		fmt.Sprintf("%s\n\nThis is an instruction for the author, %s.", instruction, v.Attribution()),
		v.done(loop.Instructed, "passed the instruction on",
			report+" It comes back to the queue after a push, or if none comes."))
}

// Instructed reports whether the thread ended with an instruction for the PR's author. Its Notice has the words and
// the head.
func (t Thread) Instructed() bool {
	return !t.Issue.Open && !t.Undone && t.Notice.Kind == hitl.KindDone && t.Notice.Key == string(loop.Instructed)
}
