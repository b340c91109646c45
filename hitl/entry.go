package hitl

import (
	"cmp"
	"slices"
	"time"
)

// An Event is the kind of an Entry.
type Event int

// What can happen on an issue, as far as it bears on a decision.
const (
	Commented Event = iota
	Closed
	Reopened
	CommentDeleted // Author, Self and Operator describe whoever had written it
	Approved       // an approving review of the PR, with its words in Body
	Disliked       // a thumbs-down
)

// An Entry is one comment or event on a queue issue, or on its PR.
type Entry struct {
	Event    Event
	Issue    int
	ID       int64 // of a comment; GitHub's ids rise with time
	At       time.Time
	Author   string
	Self     bool // by the login that Felipe runs as
	Operator bool
	Named    bool // by the settings, as an operator or as someone to notify
	Body     string
	ViaEmail bool
	EditedAt time.Time // zero if never
	Editor   string
	OnPR     bool
	Head     string // that a review approves; empty once it is dismissed
	Re       int64  // the comment that a thumbs-down is on

	relay *Relay
}

// inOrder merges the timelines of a thread's issues, each of which is in order already. GitHub's times
// are whole seconds, so ids break ties. An edit counts as something said at the time of the edit.
func inOrder(entries []Entry) []Entry {
	entries = slices.Clone(entries)
	for i := range entries {
		e := &entries[i]
		if e.ID != 0 || e.Event == Commented || i == 0 || entries[i-1].Issue != e.Issue {
			continue
		}
		before := &entries[i-1]
		e.ID = before.ID
		// "Reopen with comment" records the comment first, though it is meant for the reopened issue.
		if e.Event == Reopened && before.Event == Commented && before.Author == e.Author &&
			e.At.Sub(before.At) <= 2*time.Second && before.Operator && !markerLine.MatchString(before.Body) {
			e.At = before.At
			*e, *before = *before, *e
		}
	}
	for i := range entries {
		if entries[i].EditedAt.After(entries[i].At) {
			entries[i].At = entries[i].EditedAt
		}
	}
	slices.SortStableFunc(entries, func(a, b Entry) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	return entries
}
