package status

import (
	"fmt"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// A move is what happens next. at is zero where it is up to a person.
type move struct {
	state loop.Outcome
	on    Party
	says  string
	at    time.Time
}

// An outlook foretells what decide and resume will do, so it has to change when their plans do.
type outlook struct {
	*queue.Thread
	cfg *config.Settings
	now time.Time
}

func (o outlook) byDecide(state loop.Outcome, says string) move {
	return move{state, Felipe, "decide " + says, loop.Next(o.cfg.DecideSchedule, o.now)}
}

func (o outlook) byResume(state loop.Outcome, says string) move {
	return move{state, Felipe, "resume " + says, loop.Next(o.cfg.ResumeSchedule, o.now)}
}

func byOperator(state loop.Outcome, says string) move {
	return move{state: state, on: Operator, says: says}
}

func (o outlook) next() move {
	switch {
	case o.Err != nil:
		return byOperator(loop.Failed, "Felipe cannot read it: "+o.Err.Error())
	case o.Stranger:
		return byOperator("ignored", "nothing, until an operator takes the label off and puts it on again")
	case !o.Issue().Open:
		return o.closed()
	case o.Undo != nil:
		return o.undoing()
	case o.Phase == hitl.Done:
		return o.byResume("done", "closes the issue")
	case o.Problem.Key == "" && o.PR.State != pull.Open:
		return o.byResume("done", "closes the issue, as the PR is "+strings.ToLower(string(o.PR.State)))
	case o.Orphaned():
		return o.byDecide("void", "takes it afresh, as the PR that it duplicated closed unmerged")
	}
	switch o.Phase {
	case hitl.Undecided:
		if o.Problem.Key != "" {
			return byOperator("undecided", o.Problem.Says)
		}
		return o.byDecide("undecided", "takes it up, unless its checks are running")
	case hitl.Deferred:
		return o.deferred()
	case hitl.Held:
		return byOperator(loop.Held, "nothing, until an operator decides")
	case hitl.Questioned:
		return byOperator("unclear", "nothing, until an operator decides clearly: "+o.Doubt)
	case hitl.Reserved:
		return byOperator("reopened", "nothing, until an operator decides")
	case hitl.Failed:
		return byOperator("stuck", "an operator decides, as it could not be carried out: "+o.Notice.Reason)
	case hitl.Afresh:
		m := o.byResume(loop.Rebased, "has the new head decided afresh once its checks finish")
		m.on = GitHub
		return m
	case hitl.Moved:
		if o.Order.Own {
			return o.byDecide("void", "takes it afresh, as the PR has moved")
		}
		return o.byResume("void", "asks "+o.Order.By+" again, as the PR has moved")
	}
	return o.ordered()
}

func (o outlook) deferred() move {
	switch {
	case o.Problem.Key != "":
		return byOperator(loop.Deferred, o.Problem.Says)
	case o.Notice.Kind == hitl.KindAdvice && !o.cfg.Advise:
		return o.byDecide(loop.Advised, "takes it up, as FELIPE_ADVISE is off now")
	case o.Notice.Kind == hitl.KindAdvice:
		return byOperator(loop.Advised, "an operator decides; Felipe only advises")
	case o.Notice.Verb.Approves():
		return byOperator(loop.Deferred, "an operator decides; Felipe only recommended it, as the brake was on")
	}
	return byOperator(loop.Deferred, "an operator decides; Felipe looks again if the facts change")
}

func (o outlook) ordered() move {
	effect := map[hitl.Verb]string{
		hitl.Approve: "merges it", hitl.ApproveRebase: "rebases and merges it", hitl.Deny: "closes the PR",
		hitl.Split: "splits it", hitl.Custom: "passes the instruction on",
	}[o.Order.Verb]
	if o.Order.Verb.Approves() && !o.cfg.Merge {
		effect = "labels it " + o.cfg.ApprovedLabel
	} else if o.Order.Carried {
		effect = "merges it"
	}
	m := o.byResume("decided", effect)
	switch graceEnds := o.Order.At.Add(o.cfg.Grace); {
	case o.Order.Own && o.cfg.Advise:
		return byOperator("decided", "an operator decides; with FELIPE_ADVISE on, Felipe's decisions are not applied")
	case o.Order.Own && graceEnds.After(o.now):
		m.says += ", unless an operator replies in the grace period, which ends " + when(graceEnds, o.now)
		m.at = loop.Next(o.cfg.ResumeSchedule, graceEnds.Add(-time.Second))
	case o.Order.Queued:
		return move{state: loop.Waiting, on: GitHub, says: "the merge queue merges it"}
	case o.Order.WaitsFor != "" || o.Order.Carried:
		m.state, m.on, m.says = loop.Waiting, GitHub, m.says+" once "+awaited(pull.Cause(o.Order.WaitsFor))
	}
	return m
}

func awaited(cause pull.Cause) string {
	switch cause {
	case "", pull.ChecksPending:
		return "its checks have passed"
	case pull.IsDraft:
		return "it is no draft"
	case pull.IsStacked:
		return "the PR underneath is merged"
	case pull.RuleUnmet:
		return "the branch's rules, such as a required review, are met"
	}
	return "GitHub allows it"
}

func (o outlook) undoing() move {
	return o.byResume("undoing", "answers the undo")
}

func (o outlook) closed() move {
	m := move{state: loop.Closed, on: Nobody, says: "nothing; the issue is closed"}
	done := o.Notice.Kind == hitl.KindDone // a later reply changes the phase, but not what was done
	if done {
		m.state = loop.Outcome(o.Notice.Key)
	}
	until := o.Issue().ClosedAt.Add(queue.UndoWindow)
	switch watched := until.After(o.now); {
	case o.Undo != nil && watched:
		return o.undoing()
	case o.Undone:
		m.state, m.says = loop.Undone, "nothing; from now on only an operator decides on the PR"
	case o.Undo != nil:
		m.says = "nothing; the time for an undo ended at " + clock(until)
	case !watched:
	case o.Reviving || o.Phase == hitl.Done && o.Orphaned() && !o.cfg.Advise:
		return o.byResume("void", "reopens the PR and the issue, as the PR that it duplicated closed unmerged")
	case done || o.Order.ID != 0:
		m.says = "nothing, unless an operator replies 'CEO: undo'; the time for that ends " + when(until, o.now)
	}
	return m
}

// when words a time to come: "in 40 minutes (10:05 UTC on 3 Mar)".
func when(at, now time.Time) string {
	return fmt.Sprintf("in %s (%s)", text.Span(at.Sub(now)), clock(at))
}

func clock(at time.Time) string {
	return at.UTC().Format("15:04 UTC on 2 Jan")
}
