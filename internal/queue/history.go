package queue

import (
	"cmp"
	"slices"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/persona"
)

// History is Felipe's rulings across the queue's issues, with what operators made of them.
type History struct {
	Rulings    []hitl.Ruling // oldest first
	notable    []*Thread     // those on which an operator spoke, and closed ones that could not be read
	instructed []*Thread
	alarms     []plan.Alarm
}

// NewHistory gathers the rulings of open and closed threads.
func NewHistory(threads ...[]*Thread) History {
	var h History
	for _, t := range slices.Concat(threads...) {
		h.Rulings = append(h.Rulings, t.Rulings...)
		if t.Alarm != nil {
			h.alarms = append(h.alarms, *t.Alarm)
		}
		if t.Instructed() {
			h.instructed = append(h.instructed, t)
		}
		if t.Replies > 0 || t.Undone || !t.Issue.Open && t.Err != nil {
			h.notable = append(h.notable, t)
		}
	}
	slices.SortFunc(h.Rulings, func(a, b hitl.Ruling) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID))
	})
	return h
}

// A Past is what history says about one pull request.
type Past struct {
	Decisions   []hitl.Ruling // Felipe's, since an operator last said retry
	Reserved    bool          // an operator undid one
	Overruled   bool          // a closed issue ended on an operator's word against this head
	Brake       persona.Brake // of its repository
	Reran       bool          // an operator had this head's jobs re-run
	Instruction Instruction
}

// Of is the past of a pull request. It fails if an issue that bears on it could not be read.
func (h History) Of(pr hitl.Target) (Past, error) {
	var past Past
	var retried, against, favour int64
	for _, t := range h.notable {
		if t.Err != nil && t.PR.InRepoOf(pr) {
			return Past{}, t.Err
		}
		if t.PR.SamePR(pr) {
			retried = max(retried, t.RetriedID)
			past.Reserved = past.Reserved || t.Undone || t.Undo != nil && !t.Issue.Open
			past.Reran = past.Reran || t.Reran == pr.Head
			if !t.Issue.Open && t.Phase != hitl.Held && t.Overrules(pr) { // a hold is a stop, with an end of its own
				against = max(against, t.SpokenID)
			} else if !t.Order.Own && t.Order.Verb.Approves() {
				favour = max(favour, t.Order.ID)
			}
		}
	}
	past.Overruled = against > max(retried, favour)
	past.Instruction = h.lastInstruction(pr, retried)
	var inRepo []hitl.Ruling
	for _, r := range h.Rulings {
		if r.InRepoOf(pr) {
			inRepo = append(inRepo, r)
		}
		if r.Kind == hitl.KindDecision && r.SamePR(pr) && r.ID > retried {
			past.Decisions = append(past.Decisions, r)
		}
	}
	past.Brake = persona.BrakeFor(h.withBreaks(pr, inRepo))
	return past, nil
}

// AddTo puts the past among the facts about a head.
func (p Past) AddTo(f *persona.Facts, head string) {
	f.Reserved, f.Overruled, f.Brake = p.Reserved, p.Overruled, p.Brake
	f.Decisions, f.RebaseDecided, f.RerunDecided = 0, false, p.Reran
	for _, r := range p.Decisions {
		f.RebaseDecided = f.RebaseDecided || r.Verb == hitl.ApproveRebase && r.Head == head
		f.RerunDecided = f.RerunDecided || r.Verb == hitl.Rerun && r.Head == head
		// A dependency bot rebases whenever the base moves, asked or not.
		overtaken := r.Overtaken || f.DependencyBot && r.Verb.Approves() && r.Head != head
		if r.Verb != hitl.Rerun && !overtaken {
			f.Decisions++
		}
	}
}
