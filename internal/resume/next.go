package resume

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
	"felipe/persona"
)

// inForce reports whether a thread has an order that is to be carried out now.
func inForce(t *queue.Thread, cfg *config.Settings, now time.Time) bool {
	return t.Phase == hitl.Ordered && (!t.Order.Own || !cfg.Advise && (cfg.Grace == 0 || now.Sub(t.Order.At) >= cfg.Grace))
}

// due reports whether a thread is worth a closer look. It needs no more than the listing of the queue,
// which is what makes an idle pass cheap.
func due(t *queue.Thread, cfg *config.Settings, now time.Time) bool {
	switch {
	case t.Stranger:
		return false
	case !t.Issue().Open:
		return t.Undo != nil || t.Unheard != 0 || abandoned(t) || revivable(t, cfg)
	case t.Problem.Key == "" && t.PR.State != pull.Open, t.Undo != nil, t.Lapsed != nil, t.Orphaned():
		return true
	}
	switch t.Phase {
	case hitl.Moved, hitl.Afresh, hitl.Done:
		return true
	case hitl.Held, hitl.Questioned:
		return !t.Told
	}
	return inForce(t, cfg, now)
}

// abandoned reports whether somebody closed the issue while its approval was waiting, label and all.
func abandoned(t *queue.Thread) bool {
	return t.Phase == hitl.Ordered && t.Order.Verb.Approves() && (t.Order.WaitsFor != "" || t.Order.Queued)
}

func revivable(t *queue.Thread, cfg *config.Settings) bool {
	return t.Reviving || t.Phase == hitl.Done && t.Orphaned() && !t.Undone && !cfg.Advise
}

// afterClose is the step for a closed issue with no undo to carry out.
func (v view) afterClose() step {
	switch {
	case v.Unheard != 0:
		s := v.notice(hitl.KindQuestion, loop.Asked, "the issue is closed", fmt.Sprintf(
			"I did nothing: on a closed issue I only take %s. For anything else, reopen it and reply again.", queue.Say("undo")))
		s.marker.Re, s.takeBack = v.Unheard, nil
		return s
	case v.Problem.Key != "" || v.pr.State == pull.Merged:
		return step{}
	case revivable(v.Thread, v.cfg):
		return step{action: revive, outcome: loop.Voided, says: "the PR that it duplicated closed unmerged"}
	case abandoned(v.Thread):
		return v.ending(hitl.KindVoid, loop.Voided, "the issue was closed", "This issue is closed, so I have taken back the approval.")
	}
	return step{}
}

// next is the one step that a view calls for.
func next(v view) step {
	found := v.Problem.Key == ""
	switch {
	case !due(v.Thread, v.cfg, v.now):
		return step{}
	case v.Undo != nil && found && (!v.Issue().Open || v.Notice.Kind == hitl.KindDone || v.pr.State != pull.Open):
		return step{action: undo, outcome: loop.Undone, says: "undone"}
	case !v.Issue().Open:
		return v.afterClose()
	case v.Phase == hitl.Done:
		return step{action: finish, outcome: loop.Outcome(v.Notice.Key), says: "closed the issue"}
	case found && v.pr.State != pull.Open:
		return v.over()
	case v.Undo != nil:
		return v.answer(hitl.KindHeld, v.Undo.ID, loop.Held, "nothing to undo", "Nothing has been carried out here, so there is nothing to undo.")
	case v.Phase == hitl.Held && !v.Told:
		return v.answer(hitl.KindHeld, v.Cause, loop.Held, "an operator holds it", "Holding "+v.subject()+". I will do nothing here until you decide.")
	case v.Phase == hitl.Questioned && !v.Told:
		return v.answer(hitl.KindQuestion, v.Cause, loop.Asked, v.Doubt,
			fmt.Sprintf("What would you like for %s? I am doing nothing for now, because %s.", v.subject(), v.Doubt))
	case v.Phase == hitl.Moved, v.outdated:
		return v.moved()
	case v.Phase == hitl.Afresh:
		return v.afresh()
	case v.Orphaned():
		return v.void(fmt.Sprintf("PR %d, which it duplicated, closed unmerged", v.Order.Survivor))
	case !inForce(v.Thread, v.cfg, v.now):
		return step{takeBack: v.Lapsed}
	case !found:
		return v.fail(v.Problem.Says)
	}
	return v.carryOut()
}

func (v view) subject() string {
	if v.Problem.Key != "" {
		return "this issue"
	}
	return queue.At(v.PR.Target)
}

// answer replies to a comment that gave no order.
func (v view) answer(kind hitl.Kind, re int64, outcome loop.Outcome, says, markdown string) step {
	s := v.notice(kind, outcome, says, markdown+"\n\n"+queue.Replies)
	s.marker.Re, s.marker.Decision = re, hitl.Decision{}
	return s
}

// over ends a thread whose PR is no longer open: by Felipe's hand before a crash, or by somebody else's.
func (v view) over() step {
	o, ordered := v.Order, inForce(v.Thread, v.cfg, v.now)
	switch {
	case ordered && v.pr.State == pull.Merged && o.Verb.Approves() && (o.Queued || strings.EqualFold(v.pr.MergedBy, v.self)):
		s := v.merged()
		s.takeBack = nil
		return s
	case ordered && v.pr.State == pull.Closed && (o.Verb == hitl.Deny || o.Verb == hitl.Split && len(o.Parts) > 0 && len(v.parts) == len(o.Parts)):
		return v.closed()
	}
	how := strings.ToLower(string(v.pr.State))
	markdown := fmt.Sprintf("%s is %s, so there is nothing left to decide.", v.PR.PR, how)
	if v.pr.State == pull.Closed {
		markdown += " " + undoHint("reopens it")
	}
	s := v.done(loop.Outcome(how), "the PR was "+how+" outside the queue", markdown)
	s.marker = hitl.Marker{Kind: hitl.KindDone, Target: v.PR.Target, Key: how}
	if v.pr.State == pull.Merged {
		s.takeBack = nil
	} else if (v.Phase == hitl.Ordered || v.Phase == hitl.Moved) && o.Verb.Approves() {
		s.takeBack = &v.Order // or it would still look approved if it were reopened
	}
	return s
}

// moved deals with an order whose target is gone.
func (v view) moved() step {
	was, why := v.Order.Target, "I cannot be sure that the PR is as it was at the time"
	switch {
	case v.outdated:
	case !was.SamePR(v.PR.Target) || v.Problem.Key != "":
		why = "the issue no longer leads to the PR that it was about"
	case was.Base != v.PR.Base:
		why = "the PR's base branch changed"
	default:
		why = fmt.Sprintf("the PR has moved on from %.7s", was.Head)
	}
	switch {
	case v.Order.Own:
		return v.void(why)
	case v.Problem.Key != "":
		return v.fail(v.Problem.Says)
	case v.Order.Verb.Approves():
		return v.askAgain(hitl.KindVoid, why) // Felipe may decide on the new target, within its own limits
	}
	return v.askAgain(hitl.KindQuestion, why)
}

// afresh has a head with resolved conflicts decided once its checks have finished.
func (v view) afresh() step {
	checks := v.pr.Checks.State()
	unfinished := checks == persona.ChecksRunning || checks == persona.ChecksNone && v.cfg.RequireChecks
	if v.settling() || unfinished && v.now.Sub(v.Order.RebasedAt) <= v.cfg.Policy().StaleAfter {
		return step{outcome: loop.Waiting, says: "for the checks of the rebased head"}
	}
	return step{action: decideAfresh}
}

// settling reports whether checks may still be registering after Felipe's own push.
func (v view) settling() bool {
	return len(v.Order.Rebases) > 0 && v.now.Sub(v.Order.RebasedAt) < v.cfg.ChecksSettle
}

// carryOut is the next step of an order that is in force, on an open PR that has not moved.
func (v view) carryOut() step {
	o := v.Order
	if o.Own {
		if s, stopped := v.rejudge(); stopped {
			return s
		}
	}
	switch {
	case o.Verb.Approves():
		return v.approve()
	case o.Verb == hitl.Split:
		return v.split()
	case o.Verb == hitl.Deny:
		why := "."
		if o.Reason != "" {
			why = ": " + text.InertLine(o.Reason, 1000)
		}
		return v.tellThen(hitl.KindDenial, fmt.Sprintf("Closing this PR, %s in %s%s\n\nIts branch is kept.", v.whose(), v.Issue().Ref, why), v.closing())
	}
	instruction := text.Inert(text.Head(o.Detail, 10000))
	if !o.Own && o.Reason != "" {
		instruction += "\n\n" + text.Inert(text.Head(o.Reason, 2000)) // an instruction may run over several lines
	}
	instruction = text.Head(instruction, 40000)
	return v.tellThen(hitl.KindInstruction, fmt.Sprintf("%s\n\nThis is an instruction for the author, %s in %s.", instruction, v.whose(), v.Issue().Ref),
		v.done(loop.Instructed, "passed the instruction on", fmt.Sprintf("I passed the instruction on to %s, for its author.", v.PR.PR)))
}

func (v view) closing() step {
	s := v.closed()
	s.action = closePR
	return s
}

// tellThen comments on the PR if that is still to do, and otherwise takes the step that follows.
func (v view) tellThen(kind hitl.Kind, markdown string, then step) step {
	if v.told {
		return then
	}
	s := v.notice(kind, then.outcome, then.says, markdown)
	s.action, s.marker.Detail = tell, text.Head(s.marker.Detail, hitl.MaxDetail)
	return s
}

func (v view) split() step {
	o := v.Order
	switch {
	case o.Own && !v.evidence.Facts.Trusted:
		// Branches of the repository itself run CI with its secrets, and their PRs count as sound.
		return v.fail("its parts would copy a stranger's fork into the repository's own branches, which takes an operator's word")
	case o.Parts == nil:
		return step{action: planSplit, takeBack: v.Lapsed, outcome: loop.Split, says: "split into " + o.Detail}
	case len(v.parts) < len(o.Parts):
		return step{action: openParts, outcome: loop.Split, says: "split into " + text.Count(len(o.Parts), "part")}
	}
	return v.tellThen(hitl.KindDenial, fmt.Sprintf("This PR is replaced by %s, %s in %s. Together they make exactly the same change. Its branch is kept.",
		list(v.parts), v.whose(), v.Issue().Ref), v.closing())
}
