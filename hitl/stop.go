package hitl

import (
	"slices"
	"strings"
	"time"

	"felipe/internal/text"
	"felipe/internal/veto"
)

// StopKey starts the key of a [KindWaiting] marker whose cause is a stop. Felipe has then taken the PR out of any
// merge queue.
const StopKey = "stop:"

// Stopped reports whether Felipe's last word on the order is that it waits for a stop to end.
func (o Order) Stopped() bool { return strings.HasPrefix(o.WaitsFor, StopKey) }

// A Word is an operator's comment as it bears on the PR beyond one issue. [Hold] starts a hold, any other verb ends
// it, and no verb is a mere remark.
type Word struct {
	Verb Verb
	By   string // empty if only Felipe's answer is left of it
	At   time.Time
	ID   int64
}

func (f *folder) recordWord(e Entry, verb Verb) {
	f.Words = append(f.Words, Word{Verb: verb, By: e.Author, At: e.At, ID: e.ID})
}

// Word reads a comment on a PR by itself, as when the PR has no open issue. Nothing then carries a decision out, so
// one that is unclear, or against the PR as it is, amounts to a hold. It reports false for all but an operator's words.
func (e Entry) Word() (Word, bool) {
	if !e.Operator || e.Event == Disliked {
		return Word{}, false
	}
	w := readWords(e.Body)
	if _, marked, _ := w.marker(); e.Self && marked && !e.ViaEmail ||
		w.ignored() || w.signed() && !e.ViaEmail || saysNothing(e.Body) {
		return Word{}, false
	}
	word := Word{By: e.Author, At: e.At, ID: e.ID}
	switch r := w.orHold(w.operatorsReply(true)); {
	case r.Unclear != nil, slices.Contains([]Verb{Hold, Deny, Split}, r.Verb):
		word.Verb = Hold
		if e.EditedAt.After(e.At) {
			word.At = e.EditedAt
		}
	case !e.EditedAt.IsZero() && e.Editor != e.Author:
		return Word{}, false
	case e.EditedAt.IsZero() && r.Verb != Undo && !w.namesFelipe():
		word.Verb = r.Verb
	}
	return word, true
}

// orHold makes a hold of a reply that says not to merge, unless it decides what becomes of the PR.
func (w words) orHold(r Reply) Reply {
	if !slices.Contains([]Verb{"", Custom, Retry, Rerun}, r.Verb) {
		return r
	}
	var said []string
	for line := range strings.SplitSeq(w.visible()+"\n\n"+text.Visible(w.aside), "\n") {
		if m := decisionLine.FindStringSubmatch(line); m != nil {
			if r.Unclear != nil && verbFirst.MatchString(plainWords(InFixedWords(unwrap(m[1])))) {
				return r // "approve, but don't merge yet" gets its question
			}
			line = unwrap(m[1])
		}
		said = append(said, line)
	}
	if own := strings.TrimSpace(strings.Join(said, "\n")); veto.In(own) {
		return Reply{Decision: Decision{Verb: Hold}, Remark: own}
	}
	return r
}
