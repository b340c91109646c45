package hitl

import (
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

var (
	quoteLine = regexp.MustCompile(`(?m)^[ \t]*>.*`)
	thumbsUp  = regexp.MustCompile(`👍[\x{FE0F}\x{1F3FB}-\x{1F3FF}]*|:\+1:|:thumbsup:|\+1`)
)

// saysNothing reports whether a comment is empty but for quotes and thumbs up.
func saysNothing(body string) bool {
	rest := thumbsUp.ReplaceAllString(quoteLine.ReplaceAllString(body, ""), "")
	return strings.Trim(rest, " \t\r\n.!") == "" && readWords(body).aside == ""
}

func (w words) visible() string { return text.Visible(w.own) }

// numbered gives ids to the reviews, review comments and reactions. GitHub counts each of those apart, and a thread
// needs ids that rise with time, so each follows the comment before it. Felipe's answer in the same second is not
// before it, or the id that the answer names would change.
func numbered(entries []Entry) []Entry {
	var unnumbered []int
	for i, e := range entries {
		if e.ID == 0 && (e.OnPR || e.Event == Disliked) {
			unnumbered = append(unnumbered, i)
		}
	}
	if len(unnumbered) == 0 {
		return entries
	}
	slices.SortStableFunc(unnumbered, func(a, b int) int { return entries[a].At.Compare(entries[b].At) })
	all := slices.Clone(entries)
	var id int64
	for _, i := range unnumbered {
		for _, other := range entries {
			if other.At.Before(all[i].At) || other.At.Equal(all[i].At) && !other.isAnswer() {
				id = max(id, other.ID)
			}
		}
		id++
		all[i].ID = id
	}
	return all
}

func (e Entry) isAnswer() bool {
	m, _ := ParseMarker(e.Body)
	return e.Self && m.Re != 0
}

// onPR takes in a comment or a review on the PR. Felipe's own there are no part of the thread.
func (f *folder) onPR(e Entry) {
	w := readWords(e.Body)
	if _, marked, _ := w.marker(); !e.Operator || e.Self && marked && !e.ViaEmail {
		return
	}
	r := w.orHold(w.operatorsReply(true))
	decides := r.Verb != "" || r.Unclear != nil
	switch {
	case decides, e.Event == Commented && !saysNothing(e.Body):
		f.comment(e)
	case e.Event == Approved && !w.signed() && !w.ignored():
		f.approved(e)
	}
}

// approved takes in an operator's approving review that gives no decision, and does not say not to merge.
func (f *folder) approved(e Entry) {
	if !f.reviewDecides(e) {
		f.recordWord(e, "")
		return
	}
	// Its words are the approval's remark, and may hold a condition.
	r := ParseReply("CEO: approve - " + readWords(e.Body).visible())
	f.Hint = Hint{}
	f.reply(e, r, false, false)
}

// disliked takes in a thumbs-down. One on the PR is a no, except to somebody who has already decided against the PR.
// One on a comment of Felipe's is a no to that decision alone.
func (f *folder) disliked(e Entry) {
	ordered := f.Phase == Ordered
	switch {
	case !e.Operator, f.Phase == Done, f.closed && e.At.After(f.closedAt):
	case e.OnPR && (!ordered || f.Order.Own || f.Order.Verb.Approves()), ordered && f.Order.Own && e.Re == f.Order.ID:
		f.hold(e)
	}
}

// replyOf reads a reply as the thread takes it. Words against merging are a hold, except where they change nothing,
// or on the issue after an operator's approval: there they get a question.
func (f *folder) replyOf(e Entry, w words) Reply {
	r := w.operatorsReply(f.offered)
	prose := r.Verb == "" && r.Unclear == nil
	held := w.orHold(r)
	switch {
	case !prose || f.Phase != Ordered || f.Order.Own:
	case f.Order.Verb == Deny:
		return r
	case f.Order.Verb.Approves() && !e.OnPR && held.Verb == Hold:
		f.recordWord(e, Hold) // which lasts, though the question ends with its issue
		return Reply{Unclear: errSecondThoughts}
	}
	return held
}

// doneUnseen takes in the record of an order that is not among the entries: a closed issue is read without its PR.
func (f *folder) doneUnseen(e Entry, m Marker) bool {
	if m.Verb == "" || m.Re <= max(f.Order.ID, f.SpokenID, f.Cause) {
		return false
	}
	// Felipe's own is unseen if the retry before it was.
	own := slices.ContainsFunc(f.Rulings, func(r Ruling) bool { return r.ID == m.Re })
	if !own {
		f.Replies, f.SpokenID = f.Replies+1, m.Re
		f.note(Reply{Decision: m.Decision})
	}
	f.Order = Order{Decision: m.Decision, Target: m.Target, ID: m.Re, Issue: e.Issue, At: e.At, Own: own}
	return true
}
