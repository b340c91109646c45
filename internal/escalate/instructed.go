package escalate

import (
	"fmt"
	"time"

	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// An instructed PR is one whose last thread ended with an instruction for its author.
type instructed struct {
	pr     pull.Snapshot
	head   string        // that the instruction was about
	since  time.Duration // the instruction
	quiet  time.Duration // without a push
	policy plan.Policy
}

func (i instructed) answered() bool { return i.pr.Head != i.head }

// returns says why the PR belongs in the queue again, or nothing.
func (i instructed) returns(after time.Duration) string {
	switch {
	case !plan.Judgeable(i.pr), i.pr.Queued:
		return ""
	case !i.answered() && i.since >= after:
		return fmt.Sprintf("its author got an instruction %s ago, and has pushed nothing", text.Span(i.since))
	case i.answered() && i.checksFinished():
		return "its author has pushed after an instruction, so it needs a new decision"
	case i.answered() && i.quiet >= after:
		return fmt.Sprintf("its author pushed %s ago after an instruction, and no check has finished", text.Span(i.quiet))
	}
	return ""
}

// checksFinished reports whether waiting would add nothing to the checks.
func (i instructed) checksFinished() bool {
	checks := i.pr.Checks
	switch checks.State() {
	case persona.ChecksRunning:
		return len(checks.Unapproved()) > 0
	case persona.ChecksNone, persona.ChecksUnreadable:
		noneToCome := !i.policy.RequireChecks || len(checks.List) > 0 || i.pr.Mergeability == persona.Conflicting
		return noneToCome && i.quiet >= i.policy.ChecksSettle
	case persona.ChecksPassed, persona.ChecksFailed, persona.ChecksCancelled:
	}
	return true
}
