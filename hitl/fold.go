package hitl

import (
	"cmp"
	"slices"
	"strings"
)

// Fold works out a thread's state from its entries, which hold each issue's timeline in order. If Felipe
// opened the issue, opening is the target in its body. Follow it with [Thread.About].
func Fold(opening Target, entries []Entry) Thread {
	f := folder{subject: opening}
	for _, e := range inOrder(entries) {
		switch e.Event {
		case Commented:
			f.comment(e)
		case Reopened:
			f.reopen(e)
		case CommentDeleted:
			// It may have been the "no" that overrode the decision, or the record that it was carried out.
			if (e.Operator || e.Self) && f.Phase == Ordered {
				f.doubt(e, errDeleted)
			}
		case Closed:
		}
	}
	return f.Thread
}

type folder struct {
	Thread
	subject Target // of Felipe's last marker: what a reply is about
}

func (f *folder) comment(e Entry) {
	if !e.Self && !e.Operator {
		return
	}
	w, edited := readWords(e.Body), !e.EditedAt.IsZero()
	if m, found, err := w.marker(); e.Self && found && !e.ViaEmail {
		switch {
		case edited:
			f.doubt(e, errEdited)
		case err != nil:
			f.doubt(e, err)
		default:
			f.notice(e, m)
		}
		return
	}
	tampered := edited && e.Editor != e.Author
	switch {
	case tampered && f.Phase == Ordered, edited && e.Self && w.signed() && f.Phase == Ordered:
		f.doubt(e, errEdited)
	case !e.Operator:
	case e.ViaEmail && w.signed():
		f.doubt(e, errMixedEmail)
	case !w.signed() && !w.ignored():
		f.reply(e, w.reply(), edited, tampered)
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

func (f *folder) doubt(e Entry, why error) {
	if f.Phase == Done {
		return
	}
	f.enter(Questioned)
	f.Cause, f.Doubt = e.ID, why.Error()
}

func (f *folder) hold(e Entry) {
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
	f.Reviving = false
}

func (f *folder) reply(e Entry, r Reply, edited, tampered bool) {
	f.Replies++
	if r.Unclear != nil || edited && r.Verb != "" {
		f.doubt(e, cmp.Or(r.Unclear, errEdited))
		return
	}
	if tampered {
		return // no longer the operator's words
	}
	f.note(r)
	order := Order{Decision: r.Decision, Target: f.subject, ID: e.ID, Issue: e.Issue, At: e.At, By: e.Author, Reason: r.Remark}
	switch r.Verb {
	case "":
		if f.Phase == Ordered && f.Order.Own {
			f.hold(e)
		}
	case Hold:
		f.hold(e)
	case Retry:
		f.enter(Undecided)
		f.RetriedID, f.Remarks, f.Undo = e.ID, nil, nil
	case Undo:
		f.Undo = &order
		if f.Phase == Ordered {
			f.hold(e)
		}
	default:
		f.enter(Ordered)
		f.Order, f.Undo = order, nil
	}
	if r.Remark != "" {
		f.Remarks = append(f.Remarks, Remark{By: e.Author, Text: r.Remark})
	}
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

func (f *folder) notice(e Entry, m Marker) {
	f.subject = m.Target
	switch m.Kind {
	case KindDecision, KindAdvice, KindDefer:
		f.rule(e, m)
	case KindQuestion, KindHeld:
		if f.carriesOut(m) {
			f.enter(Questioned)
			f.Cause, f.Doubt = m.Re, m.Reason
		}
		if m.Re == f.Cause {
			f.Told, f.Lapsed = true, nil
		}
		f.answerUndo(m)
	case KindUndone:
		f.Undone = true
		f.answerUndo(m)
	case KindRevived:
		f.Reviving, f.Notice.Survivor = m.Key == "", 0 // a key says why the PR cannot come back
	case KindDone:
		if m.Re == 0 || f.carriesOut(m) {
			f.enter(Done)
			f.Notice, f.Lapsed = m, nil
		}
	default:
		if f.carriesOut(m) {
			f.progress(e, m)
		}
	}
}

func (f *folder) answerUndo(m Marker) {
	if f.Undo != nil && f.Undo.ID == m.Re {
		f.Undo = nil
	}
}

// carriesOut reports whether m is about the standing order. A notice that crossed with a reply is not.
func (f *folder) carriesOut(m Marker) bool {
	return f.Phase == Ordered && m.Re == f.Order.ID
}

// rule takes in a ruling of Felipe's, unless it crossed with an operator's word.
func (f *folder) rule(e Entry, m Marker) {
	f.Rulings = append(f.Rulings, Ruling{Marker: m, ID: e.ID, Issue: e.Issue, At: e.At})
	switch f.Phase {
	case Undecided, Deferred, Failed:
	case Ordered:
		if _, phase := f.Order.follow(m.Target); !f.Order.Own && phase != Afresh {
			return
		}
	default:
		return
	}
	if m.Kind != KindDecision {
		f.enter(Deferred)
		f.Notice = m
		return
	}
	f.enter(Ordered)
	f.Order = Order{
		Decision: m.Decision, Target: m.Target, ID: e.ID, Issue: e.Issue, At: e.At, By: e.Author, Own: true,
		Reason: m.Reason, Survivor: m.Survivor,
	}
}

// progress takes in a step of carrying out the order. Resume takes back a lapsed approval before any of these.
func (f *folder) progress(e Entry, m Marker) {
	if f.Order.Target == (Target{}) {
		f.Order.Target = m.Target // resume has checked that the reply was about it
	}
	switch m.Kind {
	case KindVoid:
		f.enter(Undecided)
	case KindFailed:
		f.enter(Failed)
		f.Notice = m
	case KindWaiting:
		f.Order.WaitsFor = m.Key
	case KindQueued:
		f.Order.Queued = true
	case KindRebase:
		f.Order.Rebases, f.Order.RebasedAt = append(slices.Clip(f.Order.Rebases), m), e.At
		f.subject.Head = m.To
	case KindPlan:
		if f.Order.Parts == nil { // of two machines' plans, both follow the first
			f.Order.Parts = m.Parts
		}
	default:
		return
	}
	f.Lapsed = nil
}
