package hitl

import "time"

// A Phase is where a thread stands.
type Phase string

// Only Undecided and Afresh are open to a new decision by Felipe; Deferred is once the facts change.
const (
	Undecided  Phase = ""
	Deferred   Phase = "deferred"  // Felipe deferred or only advised
	Ordered    Phase = "decided"   // Order waits to be carried out
	Moved      Phase = "moved"     // Order is about another target
	Afresh     Phase = "rebased"   // Order led to a re-run or a changed patch, and a new decision is due
	Held       Phase = "held"      // by an operator
	Questioned Phase = "unclear"   // until an operator's next clear decision
	Reserved   Phase = "reopened"  // by an operator, who decides from here on
	Failed     Phase = "stuck"     // Order cannot be carried out
	Done       Phase = "completed" // only closing the issues is left
)

// An Order is a decision that is to be carried out, with how far that has come.
type Order struct {
	Decision
	Target   Target // zero for a reply with no marker before it
	ID       int64  // of its comment
	Issue    int
	At       time.Time
	By       string
	Own      bool   // Felipe's, not an operator's
	Reason   string // Felipe's reason or the operator's remark
	Written  string // an operator's instruction, as they laid it out
	Survivor int
	Reviewed bool // Felipe's approval came after a full review
	// An order that repeats the one before it, for the same target, carries on its work. These are of the first.
	OriginID int64
	OriginAt time.Time
	// oldHead is another head that a reply may be about: the rebase before it may not have been pushed.
	oldHead string

	Rebases   []Marker  // recorded, each before its push
	RebasedAt time.Time // of the last record
	Carried   bool      // Target is the head of a rebase that left the patch unchanged
	AskedAt   time.Time // of the record of a re-run, or of a request to a dependency bot
	AfterBot  bool      // Target is the head that a dependency bot made when it was asked to
	Attempts  []string  // that the re-run is to follow
	Parts     []Part    // the recorded plan of a split
	WaitsFor  string    // the cause that Felipe gave for waiting
	StoppedAt time.Time // when Felipe last said that it waits for a stop to end
	Queued    bool      // the PR was put in a merge queue
}

// askedBot reports whether a dependency bot has been asked to rebase for this order.
func (o Order) askedBot() bool { return o.Verb.Approves() && !o.AskedAt.IsZero() }

// A Ruling is one decision or recommendation of Felipe's, with what operators made of it.
type Ruling struct {
	Marker
	ID     int64 // of its comment
	Issue  int
	At     time.Time
	Answer Decision // the operators' last decision on it, other than a hold
	Remark string   // what they said

	Overtaken bool // it lapsed through a merge into the base or Felipe's own rebase, and not through the author
}

// Overridden reports whether an operator undid the ruling or decided otherwise.
func (r Ruling) Overridden() bool {
	switch {
	case r.Verb == Defer, r.Answer.Verb == "", r.Answer.Verb == Retry, r.Answer.Verb == Rerun:
		return false
	case r.Verb.Approves():
		return !r.Answer.Verb.Approves()
	}
	return r.Answer.Verb != r.Verb
}

// A Remark is something that an operator said, decisions aside.
type Remark struct {
	By   string
	Text string
}

// A Thread is the state of all open issues about one pull request, or of one closed issue.
type Thread struct {
	Phase  Phase
	Order  Order  // the newest decision, whatever has become of it
	Notice Marker // what put the thread in Deferred, Failed or Done

	// For Held and Questioned: the comment that caused it, what was unclear, and whether Felipe has answered.
	Cause int64
	Doubt string
	Told  bool

	Lapsed  *Order // an approval that was superseded; what Felipe gave for it may not be taken back yet
	Undo    *Order // an undo that is not answered yet
	Unheard int64  // a reply on the closed issue that can have no effect, and is not answered yet
	Undone  bool   // from now on only an operator decides on the PR

	Hint       Hint    // not answered yet
	Relayed    []Relay // from the inbox, as Felipe's comments here record them
	Unrecorded []Relay // those that its next comment is to record

	Reviving  bool   // Felipe said that it would reopen the issue, and has yet to
	SpokenID  int64  // the operators' last comment
	RetriedID int64  // the last retry; rulings before it are forgotten
	Reran     string // the last head whose jobs were re-run since then
	Opened    []int  // the PRs that came of a split or an undo
	Rulings   []Ruling
	Remarks   []Remark
	Words     []Word
	Replies   int // how many comments operators have left
}

// Overrules reports whether the thread ended on an operator's word against merging a target.
func (t Thread) Overrules(now Target) bool {
	switch o := t.Order; t.Phase {
	case Undecided, Deferred, Afresh, Reserved: // nobody has said no
	case Held, Questioned:
		return true
	case Ordered, Moved, Failed, Done:
		sameHead := o.Target.Head == "" || o.Target.Head == now.Head
		return o.ID != 0 && !o.Own && !o.Verb.Approves() && o.Verb != Rerun && sameHead
	}
	return false
}

// About is the state of the thread for the pull request as it is now.
func (t Thread) About(now Target) Thread {
	switch t.Phase {
	case Undecided, Moved, Afresh, Held, Questioned, Reserved, Done: // a push changes none of these
	case Deferred:
		if !t.Notice.Is(now) {
			t.Phase = Undecided
		}
	case Failed:
		// An operator's wish to drop or split a PR outlives a push; they are asked, not passed over.
		if !t.Notice.Is(now) && (t.Order.Own || t.Order.Verb.Approves() || t.Order.Verb == Rerun) {
			t.Phase = Undecided
		}
	case Ordered:
		if t.Order.Target != (Target{}) {
			t.Order, t.Phase = t.Order.follow(now)
		}
	}
	return t
}

// follow traces the order's own rebases from its target to the present one.
func (o Order) follow(now Target) (Order, Phase) {
	old := Target{PR: o.Target.PR, RepoID: o.Target.RepoID, Base: o.Target.Base, Head: o.oldHead}
	if o.oldHead != "" && old.Is(now) {
		o.Target = now
	}
	if !o.AskedAt.IsZero() && o.Target.SamePR(now) && (o.Verb == Rerun || o.Target.Head != now.Head) {
		return o, Afresh
	}
	if o.Target.Is(now) {
		return o, Ordered
	}
	approved := map[string]bool{o.Target.Head: true, o.oldHead: true}
	for _, r := range o.Rebases {
		if !approved[r.Head] || !o.Target.SamePR(now) || o.Target.Base != now.Base {
			continue
		}
		switch {
		case r.To == now.Head && r.Kept:
			o.Target, o.Carried = now, true
			return o, Ordered
		case r.To == now.Head:
			return o, Afresh
		}
		approved[r.To] = r.Kept
	}
	return o, Moved
}
