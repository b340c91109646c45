package pull

import (
	"slices"
	"strings"
	"time"

	"felipe/hitl"
)

// Entries is the conversation as part of a thread, with Self and Operator left to the caller. Only comments keep
// their ids, which rise together with those on issues.
func (c Conversation) Entries() []hitl.Entry {
	var entries []hitl.Entry
	for _, comment := range c.Comments {
		e := comment.Entry()
		e.ID = comment.ID
		entries = append(entries, e)
	}
	for _, r := range c.Reviews {
		e := r.Entry()
		switch r.State {
		case "APPROVED":
			e.Event, e.Head = hitl.Approved, r.Head
		case "DISMISSED": // most often an approval that a push outdated
			e.Event = hitl.Approved
		}
		entries = append(entries, e)
	}
	for _, thread := range c.Threads {
		for _, comment := range thread.Comments {
			if e, own := c.onLine(comment); own {
				entries = append(entries, e)
			}
		}
	}
	return append(entries, DislikeEntries(c.Dislikes)...)
}

// Entry is a comment on a PR, without its id.
func (c Comment) Entry() hitl.Entry {
	return hitl.Entry{
		OnPR: true, At: c.At, Author: c.Author, Body: c.Body, ViaEmail: c.ViaEmail,
		EditedAt: c.EditedAt, Editor: c.Editor,
	}
}

// onLine dates a review comment from when its review was sent, and reports whether it is a person's own words: the
// comments of a review by Felipe have no marker, but the review has.
func (c Conversation) onLine(comment Comment) (e hitl.Entry, own bool) {
	e = comment.Entry()
	i := slices.IndexFunc(c.Reviews, func(r Review) bool { return r.ID == comment.Review })
	if i < 0 {
		return e, true
	}
	review := c.Reviews[i]
	if review.At.After(e.At) {
		e.At = review.At
	}
	if !e.EditedAt.After(e.At) {
		e.EditedAt, e.Editor = time.Time{}, "" // while it was a draft
	}
	_, marked := hitl.ParseMarker(review.Body)
	return e, !marked
}

// DislikeEntries is the thumbs-down on a PR as part of a thread.
func DislikeEntries(dislikes []Act) []hitl.Entry {
	var entries []hitl.Entry
	for _, a := range dislikes {
		entries = append(entries, hitl.Entry{Event: hitl.Disliked, OnPR: true, At: a.At, Author: a.By})
	}
	return entries
}

// KindTurn marks the comment in which land records a turn of the agent.
const KindTurn hitl.Kind = "land"

// PleaSays starts the reason in such a record if the agent asked for a person.
const PleaSays = "the agent asks for a person: "

// A Plea is an agent's request for a person.
type Plea struct {
	Comment
	Says string
}

// Pleas lists them, whoever wrote the record and though it was edited.
func (c Conversation) Pleas() []Plea {
	var pleas []Plea
	for _, comment := range c.Comments {
		if m, _ := hitl.ParseMarker(comment.Body); m.Kind == KindTurn && strings.HasPrefix(m.Reason, PleaSays) {
			pleas = append(pleas, Plea{comment, m.Reason})
		}
	}
	return pleas
}
