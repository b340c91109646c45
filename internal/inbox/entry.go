package inbox

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// A cause is the heading under which a list groups what needs a person.
type cause string

const (
	brokenBase  cause = "A broken base"
	heldByYou   cause = "On hold"
	unanswered  cause = "I asked you"
	notDone     cause = "I could not finish"
	recommended cause = "I only recommend"
	risky       cause = "Risk signals"
	onGitHub    cause = "Review these on GitHub"
	noPR        cause = "No pull request"
	noRule      cause = "Your judgement"
	otherRule   cause = "A rule is in the way"
)

// ruleCauses has the rules that are common enough for a heading. Of several, a PR is listed under the earliest.
var ruleCauses = []struct {
	rule  string
	cause cause
}{
	{"risk", risky},
	{plan.PleaRule, "An agent asks for you"},
	{"release", "Releases"},
	{"long-lived", "Releases"},
	{"protected", "Protected files"},
	{"fork", "From a fork"},
	{"objections", "Changes requested"},
	{"overruled", "You said no before"},
	{"undone", "You said no before"},
	{"decisions", "Going in circles"},
	{"size", "Too large for me"},
	{"unread", "I cannot read all of it"},
	{"green", "Checks did not pass"},
	{"draft", "Drafts"},
}

// rank puts first what is gravest, and last what operators have stopped themselves.
func (c cause) rank() int {
	if c == heldByYou {
		return math.MaxInt16
	}
	order := []cause{brokenBase, unanswered, notDone}
	for _, known := range ruleCauses {
		order = append(order, known.cause)
	}
	return slices.Index(append(order, otherRule, noRule, recommended, onGitHub, noPR), c)
}

// An Entry is one queue issue in a list.
type Entry struct {
	Issue int
	URL   string // of the issue
	hitl.Target
	Title string // of the PR, or else of the issue
	PRURL string

	cause    cause
	need     string    // changes when a person should look again
	approval hitl.Verb // the one that would merge it
	facts    string    // plain text, as is view
	view     string    // the model's
	due      time.Time // of a decision in its grace period
}

// Name is the entry of a thread, without what it needs.
func Name(v plan.View, issueTitle string) Entry {
	e := Entry{Issue: v.Issue.Ref.Number, URL: v.Issue.URL, Title: issueTitle}
	if v.HasPR() && v.PR.Head != "" {
		e.Target, e.Title, e.PRURL = v.PR.Target, cmp.Or(v.PR.Title, issueTitle), v.PR.URL
	}
	return e
}

// Add puts an open thread where it belongs in the list.
func (l *List) Add(v plan.View, issueTitle string) {
	v.Hint = hitl.Hint{} // it is about to be answered, and changes nothing
	e := Name(v, issueTitle)
	switch forecast := plan.Next(v).Forecast; {
	case v.Stranger, forecast.State == "done":
	case forecast.WaitsOn == plan.OnOperator && forecast.By == "":
		e.explain(v, forecast)
		e.need = string(forecast.State)
		l.Needs = append(l.Needs, e)
	case v.Phase == hitl.Ordered && v.Order.WaitsFor == string(pull.RuleUnmet):
		e.cause, e.need, e.facts = onGitHub, v.Order.WaitsFor, "it is approved, but the branch's rules are not met"
		l.Needs = append(l.Needs, e)
	case v.Phase == hitl.Ordered:
		e.facts, e.due = v.Intent()
		l.Coming = append(l.Coming, e)
	default:
		l.Waiting++
	}
}

// AddBroken adds a closed issue whose base is still broken.
func (l *List) AddBroken(t plan.Thread, issueTitle string) {
	forecast := t.Alarm.Unmended()
	l.Needs = append(l.Needs, Entry{
		Issue: t.Issue.Ref.Number, URL: t.Issue.URL, Title: issueTitle,
		cause: brokenBase, need: string(forecast.State), facts: forecast.Says,
	})
}

// explain says why a thread needs a person.
func (e *Entry) explain(v plan.View, forecast plan.Forecast) {
	e.cause, e.facts = otherRule, forecast.Says
	ruling := v.Notice
	if ruling.Is(e.Target) && ruling.Kind == hitl.KindDefer {
		e.view = cmp.Or(ruling.View, ruling.Reason)
	}
	switch v.Phase {
	case hitl.Held, hitl.Reserved:
		e.cause, e.facts = heldByYou, ""
	case hitl.Questioned:
		e.cause, e.facts = unanswered, v.Doubt
	case hitl.Failed:
		e.cause, e.facts = notDone, ruling.Reason
	case hitl.Ordered:
		e.view = v.Order.Reason
	case hitl.Deferred:
		e.explainRuling(ruling)
	case hitl.Undecided, hitl.Moved, hitl.Afresh, hitl.Done:
	}
	switch {
	case v.Err != nil:
		e.cause, e.Target = notDone, hitl.Target{}
	case v.Alarm != nil && (v.Phase == hitl.Undecided || v.Phase == hitl.Deferred):
		e.cause, e.facts = brokenBase, v.Alarm.Says
	case !v.HasPR():
		e.cause, e.facts, e.view = noPR, v.Problem.Says, ""
	case ruling.Is(e.Target) && ruling.Verb == hitl.ApproveRebase, ruling.Is(e.Target) && ruling.NeedsRebase:
		e.approval = hitl.ApproveRebase
	}
}

func (e *Entry) explainRuling(m hitl.Marker) {
	var says []string
	for _, rule := range m.InTheWay {
		says = append(says, rule.Says)
	}
	e.cause, e.facts, e.view = noRule, strings.Join(says, "; "), cmp.Or(m.View, m.Reason)
	if len(says) > 0 {
		e.cause = otherRule
		if strings.Contains(e.view, says[0]) { // no model was asked
			e.view = ""
		}
	}
	for _, known := range slices.Backward(ruleCauses) {
		matches := func(rule hitl.Obstacle) bool { return strings.HasPrefix(rule.Name, known.rule) }
		if slices.ContainsFunc(m.InTheWay, matches) {
			e.cause = known.cause
		}
	}
	if plan.DefersHeld(m) {
		e.cause = heldByYou
	}
	if m.Verb != hitl.Defer {
		e.cause, e.facts = recommended, "I would choose "+text.Head(m.Decision.String(), 100)
	}
}

// heading is the number to reply with, and the title. The number is a link of its own, because GitHub would
// unfold a bare one into the issue's title.
func (e Entry) heading() string {
	title := strings.NewReplacer("]", "&#93;", "*", "&#42;").Replace(text.InertLine(e.Title, 100))
	return fmt.Sprintf("[**%d**](%s) [%s](%s)", e.Issue, e.URL, title, cmp.Or(e.PRURL, e.URL))
}

// paragraph relies on GitHub, which keeps a comment's line breaks.
func (e Entry) paragraph() string {
	lines := []string{e.heading()}
	about := []string{e.PR.Repo, sentence(text.InertLine(e.facts, 300))}
	about = slices.DeleteFunc(about, func(s string) bool { return s == "" })
	if len(about) > 0 {
		lines = append(lines, strings.Join(about, " · "))
	}
	if e.view != "" {
		lines = append(lines, "<i>"+text.InertLine(e.view, 240)+"</i>")
	}
	return strings.Join(lines, "\n")
}
