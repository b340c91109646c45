package hitl

import (
	"cmp"
	"strings"
	"time"
)

// Fold works out a thread's state from its entries, which hold each issue's timeline in order. If Felipe
// opened the issue, opening is the target in its body. Follow it with [Thread.About].
func Fold(opening Target, entries []Entry) Thread {
	f := folder{subject: opening}
	entries, f.Relayed, f.Unrecorded = withRelays(entries)
	for _, e := range inOrder(numbered(entries)) {
		switch e.Event {
		case Commented, Approved:
			if e.OnPR {
				f.onPR(e)
			} else {
				f.comment(e)
			}
		case Disliked:
			f.disliked(e)
		case Reopened:
			f.reopen(e)
		case CommentDeleted:
			// It may have been the "no" that overrode the decision, or the record that it was carried out.
			if (e.Operator || e.Self) && f.Phase == Ordered {
				f.markUnclear(e, errDeleted)
			}
		case Closed:
			f.closed, f.closedAt = true, e.At
		}
	}
	return f.Thread
}

type folder struct {
	Thread
	subject  Target // of Felipe's last marker: what a reply is about
	oldHead  string // if that marker is of a rebase, the head before it
	closed   bool
	closedAt time.Time
	offered  bool // a marker has offered the usual words
	// reviewOffered is when the comment that handed the PR to a person said that a review would do.
	reviewOffered time.Time
	objectors     []string // who has held the thread or caused a question since then
}

func (f *folder) comment(e Entry) {
	if !e.Self && !e.Operator {
		return
	}
	if e.relay != nil {
		f.relayed(e)
		return
	}
	w, edited := readWords(e.Body), !e.EditedAt.IsZero()
	if m, found, err := w.marker(); e.Self && found && !e.ViaEmail {
		switch {
		case edited:
			f.markUnclear(e, errEdited)
		case err != nil:
			f.markUnclear(e, err)
		default:
			f.notice(e, m)
		}
		return
	}
	tampered := edited && e.Editor != e.Author
	switch {
	case tampered && f.Phase == Ordered, edited && e.Self && w.signed() && f.Phase == Ordered:
		f.markUnclear(e, errEdited)
	case !e.Operator:
	case e.ViaEmail && w.signed():
		f.markUnclear(e, errMixedEmail)
	case !w.signed() && !w.ignored():
		r := f.replyOf(e, w)
		if r.Verb.Approves() && w.namesFelipe() {
			r = Reply{Unclear: errSigned}
		}
		f.reply(e, r, edited, tampered)
		f.noteBareWord(e, r)
	}
}

// enter moves to a phase that ends the standing order.
func (f *folder) enter(phase Phase) {
	if f.Phase == Ordered && f.Order.Verb.Approves() && f.Lapsed == nil {
		lapsed := f.Order
		f.Lapsed = &lapsed
	}
	f.Phase, f.Cause, f.Doubt, f.Told = phase, 0, "", false
}

func (f *folder) markUnclear(e Entry, why error) {
	if f.Phase == Done {
		return
	}
	f.objectors = append(f.objectors, e.Author)
	f.enter(Questioned)
	f.Cause, f.Doubt = e.ID, why.Error()
}

func (f *folder) hold(e Entry) {
	f.recordWord(e, Hold)
	f.objectors = append(f.objectors, e.Author)
	if f.Phase != Held {
		f.enter(Held)
		f.Cause = e.ID
	}
}

func (f *folder) reopen(e Entry) {
	switch {
	case f.Reviving && e.Self:
		f.enter(Undecided)
	case e.Operator:
		f.enter(Reserved)
	case f.Phase != Held && f.Phase != Questioned && f.Phase != Reserved:
		f.enter(Undecided)
	}
	f.Reviving, f.closed, f.Unheard = false, false, 0
}

func (f *folder) reply(e Entry, r Reply, edited, tampered bool) {
	f.Replies, f.SpokenID = f.Replies+1, max(f.SpokenID, e.ID)
	if f.closed && f.Notice.Kind == KindDone && !tampered && (r.Unclear != nil || f.tooLate(r.Verb)) {
		f.Unheard = e.ID
		if !f.Undone && !edited {
			f.note(r) // it changes nothing, but it is still a correction
		}
		return
	}
	if r.Unclear != nil || edited && r.Verb != "" {
		f.markUnclear(e, cmp.Or(r.Unclear, errEdited))
		return
	}
	if tampered {
		return // no longer the operator's words
	}
	f.note(r)
	if r.Verb != Hold && r.Verb != Undo {
		f.recordWord(e, r.Verb)
	}
	// The reason goes on the PR, which may be public, so a mail's signature is left out of it.
	order := Order{
		Decision: r.Decision, Target: f.subject, oldHead: f.oldHead,
		ID: e.ID, Issue: e.Issue, At: e.At, By: e.Author, Reason: r.note,
	}
	if r.Verb == Custom && !e.ViaEmail {
		order.Reason = r.Remark // an instruction may run over several paragraphs
	}
	if r.Verb == Custom && !e.ViaEmail && e.relay == nil {
		order.Written = instructionText(e.Body, r.Decision)
	}
	switch said := plainWords(r.Remark); r.Verb {
	case "":
		if f.Phase == Ordered && f.Order.Own {
			f.hold(e)
		} else if f.Phase == Ordered && f.Order.Verb.Approves() &&
			(secondThoughts.MatchString(said) || restraint.MatchString(said)) {
			f.markUnclear(e, errSecondThoughts)
		}
	case Hold:
		f.hold(e)
	case Retry:
		f.enter(Undecided)
		f.RetriedID, f.Remarks, f.Undo = e.ID, nil, nil
		f.Reran = ""
	case Undo:
		f.Undo, f.Unheard = &order, 0
		if f.Phase == Ordered {
			f.hold(e)
		}
	case Approve, ApproveRebase, Deny, Split, Custom, Rerun, Defer:
		f.order(order)
		f.Undo = nil
	}
	if r.Remark != "" && !e.OnPR { // a model gets those with their threads, unless they are resolved
		f.Remarks = append(f.Remarks, Remark{By: e.Author, Text: r.Remark})
	}
}

// tooLate reports whether a decision on a closed issue goes against what was done, so that its author
// would wait in vain for an effect.
func (f *folder) tooLate(v Verb) bool {
	return v != "" && v != Undo && (f.Undone ||
		f.Notice.Key == "merged" && !v.Approves() ||
		f.Notice.Key == "closed" && (v.Approves() || v == Retry))
}

// order makes o the standing order.
func (f *folder) order(o Order) {
	f.enter(Ordered)
	o.OriginID, o.OriginAt = o.ID, o.At
	switch last := f.Order; {
	case o.Verb.Approves() && f.Lapsed != nil:
		o.OriginID, o.OriginAt = f.Lapsed.OriginID, f.Lapsed.OriginAt // the label may be from then
	case o.Decision == last.Decision && o.Target.Is(last.Target) && last.Parts != nil:
		o.OriginID, o.OriginAt, o.Parts = last.OriginID, last.OriginAt, last.Parts // some parts may exist
	}
	f.Order = o
}

// note records a reply against the ruling that it follows.
func (f *folder) note(r Reply) {
	if len(f.Rulings) == 0 {
		return
	}
	ruling := &f.Rulings[len(f.Rulings)-1]
	if r.Verb != "" && r.Verb != Hold && (r.Verb != Retry || ruling.Answer.Verb == "") {
		ruling.Answer = r.Decision
	}
	ruling.Remark = strings.TrimSpace(ruling.Remark + "\n" + r.Remark)
}
