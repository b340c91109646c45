package inbox

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/text"
)

const (
	// maxBody is GitHub's limit on a comment, less room for what redacting a secret adds.
	maxBody = 64000
	// maxQuestions is how many an answer spells out.
	maxQuestions = 25
)

// A Subject is a queue issue that a reply names. The zero value is a number that is not in the queue.
type Subject struct {
	Entry
	Open     bool
	ClosedAt time.Time
	Settled  bool          // its PR is merged, closed or as good as merged
	Operator bool          // the reply's author is one for its PR
	Asked    []hitl.Ruling // Felipe's questions on the issue
	Recorded []hitl.Relay  // by Felipe's comments on the issue
	Outcome  loop.Outcome  // of this pass, if it has done anything about the issue
}

// An interpretation is what a reply comes to for one queue issue.
type interpretation struct {
	relay    hitl.Relay
	counts   bool   // the thread is to take in the relay
	question string // Markdown; empty if the line itself is at fault, or nothing is
	shows    bool   // the question shows the present head
}

// Relay is what the reply says to a queue issue, if anything.
func (r Reply) Relay(s Subject) (hitl.Relay, bool) {
	h := r.interpret(s)
	return h.relay, h.counts
}

// interpret follows a decision only for a head that its author was shown. Whatever may be a no stops the thread
// all the same, and a hold stands while Felipe asks.
func (r Reply) interpret(s Subject) interpretation {
	h := interpretation{relay: hitl.Relay{ID: r.ID, At: r.At, By: r.By, Target: s.Target}}
	lines := slices.DeleteFunc(slices.Clone(r.lines), func(l line) bool { return !slices.Contains(l.issues, s.Issue) })
	if len(lines) == 0 {
		return interpretation{}
	}
	l := lines[0]
	ask := func(why string) interpretation {
		h.question, h.shows, h.counts = why, s.Head != "", !l.Verb.Approves()
		if l.Verb == hitl.Hold {
			h.relay.Decision, h.relay.Remark = l.Decision, l.remark
		}
		return h
	}
	if i := slices.IndexFunc(s.Recorded, h.relay.Is); i >= 0 && s.Recorded[i].Verb != "" {
		return interpretation{relay: s.Recorded[i], counts: true}
	}
	switch seen := r.seen(s); {
	case s.URL == "":
		return interpretation{
			question: "is no open queue issue. I go by the numbers in my list, not by those of the PRs.",
		}
	case !s.Operator:
		return interpretation{question: "is in a repository of which you are no operator."}
	case !s.Open && !r.At.After(s.ClosedAt) && (l.Verb == hitl.Hold || l.Verb == hitl.Deny):
		h.relay.Verb, h.counts = hitl.Hold, true // or land would merge it
		if l.Verb == hitl.Deny {
			h.question = "was closed before I read this. I hold its PR, and leave closing it to you."
		}
		return h
	case !s.Open && l.Verb == hitl.Hold && !s.Settled:
		h.relay.Verb, h.counts = hitl.Hold, true
		return h
	case !s.Open:
		return interpretation{question: "is closed already. For seven days, " + say("undo") + " works on that issue."}
	case slices.ContainsFunc(lines, func(other line) bool { return other.unclear != nil }):
		h.counts = true
		return h
	case slices.ContainsFunc(lines, func(other line) bool { return other.Decision != l.Decision }):
		h.question, h.counts = "has two different decisions. Which one holds?", true
		return h
	case seen.Target == hitl.Target{} && seen.comment == 0:
		return ask("was not in my list. Is it the one that you mean?")
	case !seen.Is(s.Target):
		return ask(fmt.Sprintf("has changed since I listed it, and is now at `%.7s`, into %s. Do you still mean it?",
			s.Head, text.Code(s.Base)))
	}
	h.relay.Decision, h.relay.Remark, h.counts = l.Decision, l.remark, true
	return h
}

// seen is the head that the reply is about: that of the list, or of a later question here or on the issue.
func (r Reply) seen(s Subject) shownHead {
	seen := r.shown[s.Issue]
	for _, question := range s.Asked {
		if seen.comment != 0 && question.ID > seen.comment && question.ID < r.ID {
			seen = shownHead{question.Target, question.ID}
		}
	}
	return seen
}

// Answer is Felipe's one comment on a reply. subjects are in the order of [Reply.Issues], and foreign lists the
// repositories that it names in vain.
func (r Reply) Answer(subjects []Subject, foreign []string) string {
	rec := record{Freezes: r.Commands()}
	var done tally
	questions := r.unclearLines()
	for _, s := range subjects {
		h := r.interpret(s)
		if h.counts {
			rec.take(h.relay, s.Issue)
		}
		if h.relay.Verb != "" {
			done.add(outcomeWords(h.relay.Verb, s.Outcome), s.Issue)
		}
		if h.question == "" {
			continue
		}
		name := "**" + strconv.Itoa(s.Issue) + "**"
		if s.URL != "" && s.Operator {
			name = s.heading()
		}
		questions = append(questions, name+" "+h.question)
		if h.shows && len(questions) <= maxQuestions {
			rec.Shown = append(rec.Shown, Shown{Issue: s.Issue, Target: s.Target})
		}
	}
	for _, repo := range foreign {
		questions = append(questions,
			text.Code(repo)+" is no repository that I serve and you operate. Which do you mean?")
	}
	markdown := paragraphs(strings.Join(done.lines(), "\n"), r.freezeWords(foreign), questionWords(questions))
	m := hitl.Marker{Kind: kindAnswer, Re: r.ID}
	if body := comment(m, rec, markdown); len(body) <= maxBody {
		return body
	}
	rec.Taken = nil // the queue issues have a record of their own
	return comment(m, rec, text.Head(markdown, maxBody/2))
}

func (rec *record) take(r hitl.Relay, issue int) {
	i := slices.IndexFunc(rec.Taken, func(t countedLine) bool {
		return t.Decision == r.Decision && t.Remark == r.Remark
	})
	if i < 0 {
		i = len(rec.Taken)
		rec.Taken = append(rec.Taken, countedLine{At: r.At, By: r.By, Decision: r.Decision, Remark: r.Remark})
	}
	rec.Taken[i].For = append(rec.Taken[i].For, Shown{Issue: issue, Target: r.Target})
}

func (r Reply) unclearLines() []string {
	var questions []string
	for _, l := range r.lines {
		if l.unclear == nil {
			continue
		}
		what := "Your reply"
		if l.typed != "" {
			what = text.Code(text.Head(strings.Trim(l.typed, emphasis), 80))
		}
		question := what + " is unclear: " + text.Inert(l.unclear.Error()) + "."
		if line, ok := l.suggestion(); ok {
			question += " Send " + line + "."
		}
		questions = append(questions, question)
	}
	return questions
}

// suggestion is the line that its author probably meant, where only its start is missing.
func (l line) suggestion() (string, bool) {
	lines := parse("CEO: "+l.typed, time.Time{})
	if decisionLine.MatchString(l.typed) || len(lines) != 1 || lines[0].unclear != nil {
		return "", false
	}
	return "<code>CEO: " + text.InertLine(strings.ReplaceAll(l.typed, "#", ""), 200) + "</code>", true
}

func questionWords(questions []string) string {
	if len(questions) == 0 {
		return ""
	}
	if more := len(questions) - maxQuestions; more > 0 {
		questions = append(questions[:maxQuestions], fmt.Sprintf("And %d more.", more))
	}
	return paragraphs("**Please check**", bullets(questions),
		"Then reply again: a decision and its numbers, such as "+say("approve …")+" or "+say("deny …")+".")
}

func (r Reply) freezeWords(foreign []string) string {
	var said []string
	for _, c := range r.Commands() {
		isForeign := func(repo string) bool { return slices.Contains(foreign, repo) }
		repos := slices.DeleteFunc(slices.Clone(c.Repos), isForeign)
		where := cmp.Or(text.Codes(repos, 5), "all your repositories")
		switch {
		case len(repos) == 0 && len(c.Repos) > 0:
		case c.Lifts:
			said = append(said, "**Unfrozen:** "+where+".")
		default:
			said = append(said, fmt.Sprintf(
				"**Frozen:** %s, %s. I merge, close and split only what an operator asks for.",
				where, untilWords(c.Until)))
		}
	}
	return paragraphs(said...)
}

var outcomes = map[loop.Outcome]string{
	loop.Merged:     "Merged",
	loop.Closed:     "Closed",
	loop.Split:      "Split",
	loop.Labelled:   "Labelled as approved",
	loop.Instructed: "Instruction passed on",
	loop.Rebased:    "Rebased, with checks to come",
	loop.Held:       "Held",
	loop.Waiting:    "Waiting, see the issue",
	loop.Asked:      "A question for you on the issue",
	loop.Deferred:   "Could not be done, see the issue",
	loop.Failed:     "Met an error, and will be tried again",
}

func outcomeWords(verb hitl.Verb, outcome loop.Outcome) string {
	if verb == hitl.Undo && outcome == loop.Held {
		return "Nothing to undo"
	}
	if verb == hitl.Hold && outcome == loop.Instructed { // that was before the hold
		outcome = loop.Held
	}
	if verb == hitl.Custom {
		verb = "your instruction"
	}
	return cmp.Or(outcomes[outcome], "Noted, "+string(verb))
}

// A tally groups queue issues under words, in the order in which the words came.
type tally struct {
	words  []string
	issues map[string][]string
}

func (t *tally) add(words string, issue int) {
	if t.issues == nil {
		t.issues = map[string][]string{}
	}
	if t.issues[words] == nil {
		t.words = append(t.words, words)
	}
	t.issues[words] = append(t.issues[words], "#"+strconv.Itoa(issue))
}

func (t *tally) lines() []string {
	lines := make([]string, len(t.words))
	for i, words := range t.words {
		lines[i] = words + ": " + strings.Join(t.issues[words], ", ")
	}
	return lines
}
