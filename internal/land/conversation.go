package land

import (
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/internal/trust"
)

// The kinds of marker that land writes, and the one that `felipe review` does.
const (
	kindRecord           = pull.KindTurn // a turn or a rebase; Key is its ending
	kindReply  hitl.Kind = "land-reply"  // in a thread; Re is the record's comment
	kindIssue  hitl.Kind = "land-issue"  // in the body of an issue; Key is the digest of its title
	kindReview hitl.Kind = "review"
)

// An ending is how a turn or a rebase ended. Records store it, so the words never change.
type ending string

const (
	changed   ending = "changed"   // To is the agent's work
	answered  ending = "answered"  // the agent changed nothing
	failed    ending = "failed"    // the agent failed, or left nothing usable
	overtaken ending = "overtaken" // somebody else pushed during the turn
	blocked   ending = "blocked"   // it needs a person; Seen is what was open then, and is not answered
	rebased   ending = "rebased"   // the only one that is no turn
	resolved  ending = "resolved"  // a rebase in which the model wrote lines
)

// A record is one of land's comments about a turn or a rebase.
type record struct {
	hitl.Marker
	comment pull.Comment
	landed  bool // To reached the branch
}

func (r record) ending() ending { return ending(r.Key) }

// answers reports whether the findings in Seen are dealt with.
func (r record) answers() bool {
	return r.ending() == answered || r.ending() == changed && r.landed
}

// A conversation is all that was said on a PR, with what land knows about who speaks.
type conversation struct {
	pull.Conversation
	trust.Speakers
	strangers []pull.Comment // with only their printable text

	records     []record     // oldest first
	instruction pull.Comment // resume's newest, with which the counts start again
	turns       int
	rebases     int
}

func newConversation(said pull.Conversation, speakers trust.Speakers) conversation {
	t := conversation{Conversation: said, Speakers: speakers}
	for _, c := range said.All() {
		if !t.Vouches(c) {
			c.Body = text.Printable(c.Body)
			t.strangers = append(t.strangers, c)
		}
	}
	for _, c := range said.Comments {
		switch m, _ := hitl.ParseMarker(c.Body); {
		case m.Kind == hitl.KindInstruction && t.Vouches(c) && c.EditedAt.IsZero():
			t.instruction, t.turns, t.rebases = c, 0, 0
		case m.Kind != kindRecord || !strings.EqualFold(c.Author, t.Self):
		case !c.EditedAt.IsZero():
			t.turns++ // it answers nothing, and buys no further turn
		default:
			t.records = append(t.records, record{Marker: m, comment: c})
			if ending(m.Key) == rebased {
				t.rebases++
			} else {
				t.turns++
			}
		}
	}
	return t
}

// undone reports whether an operator has undone a decision on the PR.
func (t conversation) undone() bool {
	return slices.ContainsFunc(t.Comments, func(c pull.Comment) bool {
		c.Editor = "" // no edit lifts this
		m, _ := hitl.ParseMarker(c.Body)
		return m.Kind == hitl.KindUndone && t.Vouches(c)
	})
}

// recent lists the records since the newest instruction.
func (t conversation) recent() []record {
	i := slices.IndexFunc(t.records, func(r record) bool { return r.comment.ID > t.instruction.ID })
	if i < 0 {
		return nil
	}
	return t.records[i:]
}

// last is the newest record, or the zero one.
func (t conversation) last() record {
	if len(t.records) == 0 {
		return record{}
	}
	return t.records[len(t.records)-1]
}

// answerTo finds the newest record that deals with a key.
func (t conversation) answerTo(key string) (record, bool) {
	for _, r := range slices.Backward(t.records) {
		if r.answers() && slices.Contains(r.Seen, key) {
			return r, true
		}
	}
	return record{}, false
}

// reviews counts a login's reviews of other heads, and reports whether one that stands is of this head. A
// reply in a thread makes a review too, with no body, and is no answer to a request.
func (t conversation) reviews(login, head string) (ofOthers int, ofHead bool) {
	for _, r := range t.Reviews {
		switch {
		case !strings.EqualFold(r.Author, login):
		case r.Head != head:
			ofOthers++
		case r.State != "DISMISSED" && (r.State != "COMMENTED" || r.Body != "" || !t.onlyReply(r)):
			ofHead = true
		}
	}
	return ofOthers, ofHead
}

// onlyReply goes by author and time, as a conversation does not tie threads to reviews.
func (t conversation) onlyReply(r pull.Review) bool {
	return slices.ContainsFunc(t.Threads, func(thread pull.Thread) bool {
		return slices.ContainsFunc(thread.Comments[1:], func(c pull.Comment) bool {
			return c.Author == r.Author && c.At.Equal(r.At)
		})
	})
}
