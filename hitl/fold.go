package hitl

import (
	"cmp"
	"slices"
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
				f.doubt(e, errDeleted)
			}
		case Closed:
			f.closed = true
		}
	}
	return f.Thread
}

type folder struct {
	Thread
	subject Target // of Felipe's last marker: what a reply is about
	oldHead string // if that marker is of a rebase, the head before it
	closed  bool
	offered bool // a marker has offered the usual words
	// reviewOffered is when the comment that handed the PR to a person said that a review would do.
	reviewOffered time.Time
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

func (f *folder) doubt(e Entry, why error) {
	if f.Phase == Done {
		return
	}
	f.enter(Questioned)
	f.Cause, f.Doubt = e.ID, why.Error()
}

func (f *folder) hold(e Entry) {
	f.hear(e, Hold)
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
		f.doubt(e, cmp.Or(r.Unclear, errEdited))
		return
	}
	if tampered {
		return // no longer the operator's words
	}
	f.note(r)
	if r.Verb != Hold && r.Verb != Undo {
		f.hear(e, r.Verb)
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
		order.Written = asWritten(e.Body, r.Decision)
	}
	switch said := plainWords(r.Remark); r.Verb {
	case "":
		if f.Phase == Ordered && f.Order.Own {
			f.hold(e)
		} else if f.Phase == Ordered && f.Order.Verb.Approves() &&
			(secondThoughts.MatchString(said) || restraint.MatchString(said)) {
			f.doubt(e, errSecondThoughts)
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

func (f *folder) notice(e Entry, m Marker) {
	f.subject, f.oldHead = m.Target, ""
	f.noteOffers(e, m)
	f.Opened = append(f.Opened, m.Opened...)
	if m.Re == f.Unheard {
		f.Unheard = 0
	}
	// A notice can outlive the reply that it answers: deleted by its author, or on an issue that is closed.
	answersUnseen := m.Re > max(f.Order.ID, f.SpokenID) &&
		(f.Phase == Ordered || f.Phase == Undecided || f.Phase == Deferred)
	switch m.Kind {
	case KindDecision, KindAdvice, KindDefer:
		f.rule(e, m)
	case KindQuestion, KindHeld:
		if f.carriesOut(m) || answersUnseen {
			f.enter(map[Kind]Phase{KindQuestion: Questioned, KindHeld: Held}[m.Kind])
			f.Cause, f.Doubt = m.Re, m.Reason
			if m.Kind == KindHeld {
				f.hear(Entry{At: e.At, ID: e.ID}, Hold)
			}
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
		if n := len(f.Rulings); n > 0 && f.Phase == Held && m.Key == "closed" && f.Rulings[n-1].Answer.Verb == "" {
			f.Rulings[n-1].Answer.Verb = Deny // they stopped it, and closed the PR by hand
		}
		if m.Re == 0 || f.carriesOut(m) || f.doneUnseen(e, m) || answersUnseen {
			if m.Overtaken {
				f.overtake(true)
			}
			f.enter(Done)
			f.Notice, f.Lapsed, f.Order.Target = m, nil, cmp.Or(f.Order.Target, m.Target)
		}
	case KindVoid, KindFailed, KindWaiting, KindQueued, KindRebase, KindRerun, KindBotRebase, KindPlan:
		if f.carriesOut(m) {
			f.progress(e, m)
		}
	case KindHint, KindEscalated, KindDenial, KindInstruction, KindApproval, KindPart, KindRevert:
		// These are never a step of a thread.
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
	case Moved, Afresh, Held, Questioned, Reserved, Done:
		return
	}
	if m.Kind != KindDecision {
		f.enter(Deferred)
		f.Notice = m
		return
	}
	f.order(Order{
		Decision: m.Decision, Target: m.Target, ID: e.ID, Issue: e.Issue, At: e.At, By: e.Author, Own: true,
		Reason: m.Reason, Survivor: m.Survivor, Reviewed: m.Reviewed,
		AfterBot: f.Phase == Ordered && f.Order.askedBot(),
	})
}

// progress takes in a step of carrying out the order. Resume takes back a lapsed approval before any of these.
func (f *folder) progress(e Entry, m Marker) {
	if f.Order.Target == (Target{}) {
		f.Order.Target = m.Target // resume has checked that the reply was about it
	}
	switch m.Kind { //nolint:exhaustive // notice has picked the kinds that are steps
	case KindVoid:
		f.overtake(m.Key == OvertakenKey)
		f.enter(Undecided)
	case KindFailed:
		f.enter(Failed)
		f.Notice = m
	case KindWaiting:
		f.Order.WaitsFor = m.Key
		if f.Order.Stopped() {
			f.Order.Queued, f.Order.StoppedAt = false, e.At
		}
	case KindQueued:
		f.Order.Queued = true
	case KindRebase:
		f.Order.Rebases, f.Order.RebasedAt = append(slices.Clip(f.Order.Rebases), m), e.At
		f.subject.Head, f.oldHead = m.To, m.Head
		f.Order.Queued = false
		f.overtake(!m.Kept)
	case KindRerun:
		f.Order.AskedAt, f.Reran = e.At, m.Head
		if f.Order.Attempts == nil { // of two machines' records, both follow the first
			f.Order.Attempts = m.Seen
		}
	case KindBotRebase:
		f.Order.AskedAt = e.At
	case KindPlan:
		if f.Order.Parts == nil { // of two machines' plans, both follow the first
			f.Order.Parts = m.Parts
		}
	}
	f.Lapsed = nil
}

// overtake records whether the standing order ends through no doing of the PR's author.
func (f *folder) overtake(overtaken bool) {
	if i := slices.IndexFunc(f.Rulings, func(r Ruling) bool { return r.ID == f.Order.ID }); i >= 0 {
		f.Rulings[i].Overtaken = overtaken
	}
}
