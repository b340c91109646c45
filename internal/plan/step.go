package plan

import (
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
)

// An Action is what a step does. Decide performs Decide, and resume all the others.
type Action int

// "The notice" is the step's Marker and Markdown.
const (
	Rest         Action = iota // nothing more in this pass
	Gather                     // read the rest of the view, and ask again
	Decide                     // choose a decision, and post it
	DecideAfresh               // have decide take the thread now
	Post                       // post the notice
	Finish                     // post the notice, if there is one, and close the issues
	PostOnPR                   // post the notice on the PR
	ClosePR                    // and finish
	MergePR                    // and finish
	RebasePR                   // record both heads, and push
	Retarget                   // move the PR off a branch that has been merged
	AskBot                     // post the notice, and then have a dependency bot rebase
	RerunJobs                  // post the notice if there is one, and then re-run
	MarkReady                  // a finished draft
	PlanSplit                  // and record the plan
	OpenParts                  // those of the plan that do not exist yet
	Undo                       // reopen or revert, and say so
	Revive                     // reopen a duplicate and its issue
)

// A Step is the next thing to do about a thread.
type Step struct {
	Action    Action
	TakeBack  *hitl.Order // first withdraw what was given for this approval
	Give      bool        // first label and review the PR, then look again
	HoldsTurn bool        // other PRs that are behind the same base wait for this one
	HoldsBots bool        // those by dependency bots do

	Marker   hitl.Marker
	Markdown string

	Outcome  loop.Outcome // if all goes as planned; empty for an idle thread
	Says     string       // plain text
	Forecast Forecast
}

// Writes reports whether resume changes anything on GitHub for this step.
func (s Step) Writes() bool {
	return s.Give || s.TakeBack != nil || s.Action != Rest && s.Action != Gather && s.Action != Decide
}

// Due reports whether resume has anything to read or write. It is what keeps an idle pass cheap.
func (s Step) Due() bool { return s.Writes() || s.Action == Gather }

// A Party is who has to move next.
type Party string

// GitHub stands for its checks, reviews and merge queue.
const (
	OnOperator Party = "an operator"
	OnFelipe   Party = "Felipe"
	OnAuthor   Party = "its author"
	OnGitHub   Party = "GitHub"
	OnNobody   Party = "nobody"
)

// A Loop is a command that takes steps.
type Loop string

// The zero value means that no pass of any will change anything.
const (
	DecideLoop   Loop = "decide"
	ResumeLoop   Loop = "resume"
	EscalateLoop Loop = "escalate"
)

// A Forecast is a step in words, for `felipe queue` and `felipe explain`.
type Forecast struct {
	State     loop.Outcome // where the thread stands, in one word
	WaitsOn   Party
	By        Loop
	Says      string
	NotBefore time.Time
}
