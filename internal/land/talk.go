package land

import (
	"cmp"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// The kinds of marker that land writes, and the one that `felipe review` does.
const (
	kindRecord hitl.Kind = "land"       // a turn or a rebase; Key is its ending
	kindReply  hitl.Kind = "land-reply" // in a thread; Re is the record's comment
	kindIssue  hitl.Kind = "land-issue" // in the body of an issue; Key is the digest of its title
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

// A talk is a PR's conversation, with what land knows about who speaks.
type talk struct {
	pull.Conversation
	self      string
	operators []string
	strangers []pull.Comment // with only their printable text

	records     []record     // oldest first
	instruction pull.Comment // resume's newest, with which the counts start again
	turns       int
	rebases     int
}

func newTalk(said pull.Conversation, self string, operators []string) talk {
	t := talk{Conversation: said, self: self, operators: operators}
	for _, c := range allComments(said) {
		if !t.vouched(c) {
			c.Body = text.Printable(c.Body)
			t.strangers = append(t.strangers, c)
		}
	}
	for _, c := range said.Comments {
		switch m, _ := hitl.ParseMarker(c.Body); {
		case m.Kind == hitl.KindInstruction && t.vouched(c) && c.EditedAt.IsZero():
			t.instruction, t.turns, t.rebases = c, 0, 0
		case m.Kind != kindRecord || !strings.EqualFold(c.Author, self):
		case !c.EditedAt.IsZero():
			t.turns++ // it answers nothing, and buys no further turn
		default:
			if t.records = append(t.records, record{Marker: m, comment: c}); ending(m.Key) == rebased {
				t.rebases++
			} else {
				t.turns++
			}
		}
	}
	return t
}

// allComments lists what was said, wherever it stands.
func allComments(said pull.Conversation) []pull.Comment {
	all := slices.Clone(said.Comments)
	for _, r := range said.Reviews {
		all = append(all, r.Comment)
	}
	for _, thread := range said.Threads {
		all = append(all, thread.Comments...)
	}
	return all
}

// speakers lists the people whose roles matter.
func speakers(pr pull.Snapshot, said pull.Conversation) []string {
	logins := []string{pr.Author}
	for _, c := range allComments(said) {
		logins = append(logins, c.Author, c.Editor)
	}
	slices.Sort(logins)
	return slices.Compact(logins)
}

// counts reports whether a login's words may reach the agent.
func (t talk) counts(login string) bool {
	return pull.IsApp(login) || pull.Has(t.operators, login)
}

// vouched is counts for a comment with one of Felipe's markers, which land's own login may write even if
// it is no operator.
func (t talk) vouched(c pull.Comment) bool {
	ok := func(login string) bool { return t.counts(login) || strings.EqualFold(login, t.self) }
	return ok(c.Author) && ok(cmp.Or(c.Editor, c.Author))
}

// reserved says why only an operator may decide on the PR, or nothing.
func (t talk) reserved(pr pull.Snapshot) string {
	if m, _ := hitl.ParseMarker(pr.Body); m.Kind == hitl.KindRevert {
		return "it is a revert, which is left to the operator who asked for it"
	}
	for _, c := range t.Comments {
		c.Editor = "" // no edit lifts this
		if m, _ := hitl.ParseMarker(c.Body); m.Kind == hitl.KindUndone && t.vouched(c) {
			return "after an undo, only an operator decides on it"
		}
	}
	return ""
}

// recent lists the records since the newest instruction.
func (t talk) recent() []record {
	i := slices.IndexFunc(t.records, func(r record) bool { return r.comment.ID > t.instruction.ID })
	if i < 0 {
		return nil
	}
	return t.records[i:]
}

// last is the newest record, or the zero one.
func (t talk) last() record {
	if len(t.records) == 0 {
		return record{}
	}
	return t.records[len(t.records)-1]
}

// answerTo finds the newest record that deals with a key.
func (t talk) answerTo(key string) (record, bool) {
	for _, r := range slices.Backward(t.records) {
		if r.answers() && slices.Contains(r.Seen, key) {
			return r, true
		}
	}
	return record{}, false
}

// reviews counts a login's reviews of other heads, and reports whether one that stands is of this head. A
// reply in a thread makes a review too, with no body, and is no answer to a request.
func (t talk) reviews(login, head string) (ofOthers int, ofHead bool) {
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
func (t talk) onlyReply(r pull.Review) bool {
	return slices.ContainsFunc(t.Threads, func(thread pull.Thread) bool {
		return slices.ContainsFunc(thread.Comments[1:], func(c pull.Comment) bool { return c.Author == r.Author && c.At.Equal(r.At) })
	})
}
