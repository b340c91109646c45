package hitl

import (
	"cmp"
	"slices"
)

// notice takes in a comment of Felipe's own, by its marker.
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
				f.recordWord(Entry{At: e.At, ID: e.ID}, Hold)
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
				f.setOvertaken(true)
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
		f.setOvertaken(m.Key == OvertakenKey)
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
		f.setOvertaken(!m.Kept)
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

// setOvertaken records whether the standing order ends through no doing of the PR's author.
func (f *folder) setOvertaken(overtaken bool) {
	if i := slices.IndexFunc(f.Rulings, func(r Ruling) bool { return r.ID == f.Order.ID }); i >= 0 {
		f.Rulings[i].Overtaken = overtaken
	}
}
