// Package plan answers two questions for every loop, from plain values alone.
//
// [MergeBlockers] is the gate: may this head merge? [Next] is the planner: what is the next step for this
// queue thread? The loops read a [View], ask, and perform the answer. `felipe explain` prints the same
// answers, so it cannot disagree with them.
package plan

import (
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/risk"
	"felipe/persona"
)

// UndoWindow is how long a closed issue is still read at every pass.
const UndoWindow = 7 * 24 * time.Hour

// A View is all that the gate and the planner go by.
type View struct {
	Thread // zero for land and review
	Policy Policy
	Self   string // Felipe's login
	Now    time.Time
	PR     pull.Snapshot // from a listing of the queue, only its Brief

	// Gathered means that the rest was read. Until then nothing merges, and Next asks for it if it needs it.
	Gathered bool
	Facts    persona.Facts // for an operator's order, only those that the snapshot holds
	Risks    risk.Report   // of its files; see Signals
	Progress Progress
	Landing  Landing
}

// A Thread is all open issues about one pull request, or one closed issue.
type Thread struct {
	hitl.Thread             // for the PR as it is now
	Issue       Issue       // the oldest, which Felipe writes on
	Survivor    pull.State  // of the PR that the standing or completed denial gives way to
	Escalated   hitl.Target // what Felipe opened the oldest issue for, if it did
	Alarm       *Alarm      // set if it opened one about a broken base
	Freezes     Freezes     // of its repository

	StopFacts StopFacts // not in a listing of the queue

	Problem  Problem
	Stranger bool  // nobody who counts put the issue in the queue, so Felipe stays out of it
	Err      error // the thread could not be read; nothing but Issue can be relied on
}

// An Issue is an issue of the queue.
type Issue struct {
	Ref       hitl.Ref
	URL       string
	Open      bool
	CreatedAt time.Time
	ClosedAt  time.Time
}

// A Problem is why an issue has no pull request to decide on.
type Problem struct {
	Key  string // empty if there is none
	Says string
}

// HasPR reports whether the issue leads to a pull request that Felipe may act on.
func (t Thread) HasPR() bool { return t.Problem.Key == "" }

// Waited is how long the thread has been in the queue.
func (t Thread) Waited(now time.Time) time.Duration { return now.Sub(t.Issue.CreatedAt) }

// SurvivorClosed reports whether Felipe denied the PR as a duplicate of one that then closed unmerged.
func (t Thread) SurvivorClosed() bool { return t.Survivor == pull.Closed }

// Progress is what resume finds out, outside the thread, about an order that is in force.
type Progress struct {
	Outdated  bool       // the order is a reply with no marker before it, and the PR may have moved since
	UpToDate  bool       // the head contains the base, so there is nothing to rebase
	MergeBase string     // of the head and its base; read for RETEST, by land too
	Ahead     hitl.Ref   // a PR on the same base whose rebased head is being checked
	Commented bool       // the PR has the comment that goes with the order
	Labelled  bool       // it has the approved label
	Reviewed  bool       // Felipe has given its approving review to this head, or is not to
	JustGiven bool       // this pass gave both, though GitHub may not show them yet
	Parts     []hitl.Ref // the PRs of a split that exist

	Conflict         Conflict
	WasBehind        bool // or its base mended, already when an operator approved, with no word of a rebase
	Bot              BotRebase
	ReadyAt          time.Time // when Copilot's draft was marked ready
	InstructedBefore bool      // an earlier order left an instruction for this head
}

// Landing is what land knows about a pull request.
type Landing struct {
	InQueue  bool       // it has an open queue issue
	Stuck    string     // why neither land nor its agent can go on
	PushedAt time.Time  // when its checks last started
	Trailing bool       // GitHub does not show land's last push yet
	Findings int        // that no turn has dealt with
	Awaited  []string   // the reviewers named on the command line who have not reviewed this head
	Rules    pull.Rules // of the base branch; read only for auto-merge
	MayAbort bool       // a hook can stop the merge
}
