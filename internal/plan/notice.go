package plan

import (
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/text"
)

// Say shows a reply that an operator can give. The comment hides its "CEO:" from scripts.
func Say(decision string) string {
	return "<code>CEO: " + decision + "</code>"
}

// Replies tells an operator what they can answer.
var Replies = fmt.Sprintf("Reply %s (or `lgtm`, `merge`), %s (or `close`, `reject`), %s, or %s and an instruction.",
	Say("approve"), Say("deny"), Say("hold"), "<code>CEO:</code>")

// At names a target in a comment.
func At(t hitl.Target) string {
	return fmt.Sprintf("%s at `%.7s`", t.PR, t.Head)
}

func (v View) subject() string {
	if !v.HasPR() {
		return "this issue"
	}
	return At(v.PR.Target)
}

// whose says who made the standing order.
func (v View) whose() string {
	if v.Order.Own {
		return "as I decided"
	}
	return "as " + text.Code(v.Order.By) + " decided"
}

// Attribution says, for a comment outside the queue, who made the standing order and where.
func (v View) Attribution() string { return v.whose() + " in " + v.Issue.Ref.String() }

func (v View) quotedOrder() string {
	return "**" + text.InertLine(v.Order.String(), 80) + "**"
}

// Record is the marker of a comment about the standing order, for the PR as it is now.
func (v View) Record(kind hitl.Kind) hitl.Marker {
	return hitl.Marker{Kind: kind, Target: v.PR.Target, Decision: v.Order.Decision, Re: v.Order.ID}
}

// notice starts a step that comments about the standing order.
func (v View) notice(kind hitl.Kind, outcome loop.Outcome, says, markdown string) Step {
	return Step{
		Action:   Post,
		TakeBack: v.Lapsed,
		Marker:   v.Record(kind),
		Markdown: markdown,
		Outcome:  outcome,
		Says:     says,
	}
}

// answer replies to a comment that gave no order.
func (v View) answer(kind hitl.Kind, re int64, outcome loop.Outcome, says, markdown string) Step {
	s := v.notice(kind, outcome, says, markdown+"\n\n"+Replies)
	s.Marker = hitl.Marker{Kind: kind, Target: v.PR.Target, Re: re}
	return s
}

// answerOnce replies to the comment that put the thread in its phase, unless that is done.
func (v View) answerOnce(kind hitl.Kind, outcome loop.Outcome, says, markdown string) Step {
	if v.Told {
		return Step{}
	}
	return v.answer(kind, v.Cause, outcome, says, markdown)
}

// ending is a notice after which the standing order no longer holds.
func (v View) ending(kind hitl.Kind, outcome loop.Outcome, why, markdown string) Step {
	s := v.notice(kind, outcome, why, markdown)
	s.Marker.Reason = why
	if s.TakeBack == nil && v.Order.Verb.Approves() {
		s.TakeBack = &v.Order
	}
	return s
}

func (v View) void(why string) Step {
	if v.Alarm != nil { // Felipe approves a revert only once
		return v.Fail(why)
	}
	return v.ending(hitl.KindVoid, loop.Voided, why, fmt.Sprintf(
		"My decision, %s, is void: %s. I will decide afresh at my next run.", v.quotedOrder(), text.Inert(why)))
}

// Fail defers an order that cannot be carried out, for a reason in plain text.
func (v View) Fail(why string) Step {
	return v.FailWith(why, text.InertLine(strings.TrimSuffix(why, "."), 1000)+".")
}

// FailWith is Fail where the reason is also at hand as a sentence that is safe in a comment.
func (v View) FailWith(why, markdown string) Step {
	return v.ending(hitl.KindFailed, loop.Deferred, why, fmt.Sprintf(
		"**This needs a person.** I cannot carry out %s: %s I will not try again unless you ask.\n\n%s",
		v.quotedOrder(), markdown, Replies))
}

// Enqueued says that the PR has joined the merge queue.
func (v View) Enqueued() Step {
	s := v.notice(hitl.KindQueued, loop.Waiting, "it is in the merge queue", "Put "+v.subject()+" in the merge queue.")
	s.TakeBack = nil // which would take it out again
	return s
}

// askAgain tells an operator that the PR is not as it was when they decided.
func (v View) askAgain(kind hitl.Kind, why string) Step {
	return v.ending(kind, loop.Asked, why, fmt.Sprintf(
		"I did not carry out %s, because %s. It is now %s, into %s. Does your decision hold for that?\n\n%s",
		v.quotedOrder(), text.Inert(why), At(v.PR.Target), text.Code(v.PR.Base), Replies))
}

// wait says once what the order waits for, and gives up when it has waited too long.
func (v View) wait(key, why string) Step {
	since := v.Order.At
	if v.Order.Own {
		since = since.Add(v.Policy.Grace)
	}
	if limit := v.Policy.StaleAfter; v.TimeWithoutStops(since) > limit {
		days := text.Count(int(limit.Hours()/24), "day")
		return v.Fail(fmt.Sprintf("it has waited for over %s, and still %s", days, why))
	}
	s := v.notice(hitl.KindWaiting, loop.Waiting, why, fmt.Sprintf(
		"Waiting to carry out %s: %s. I will go on by myself.", v.quotedOrder(), text.InertLine(why, 500)))
	s.Marker.Key = key
	if v.Order.WaitsFor != "" && !v.Order.Stopped() {
		s.Action = Rest
	}
	return s
}

// waitSilently is wait where an earlier comment has said why.
func (v View) waitSilently(key, why string) Step {
	s := v.wait(key, why)
	if s.Outcome == loop.Waiting {
		s.Action = Rest
	}
	return s
}

// done says what was done, and closes the issues.
func (v View) done(outcome loop.Outcome, says, markdown string) Step {
	s := v.notice(hitl.KindDone, outcome, says, markdown)
	s.Action = Finish
	s.Marker.Key = string(outcome)
	s.Marker.Survivor = v.Order.Survivor
	return s
}

func undoHint(effect string) string {
	return fmt.Sprintf("For seven days, %s here %s.", Say("undo"), effect)
}

func (v View) merged() Step {
	return v.done(loop.Merged, "merged",
		fmt.Sprintf("Merged %s, %s. %s", At(v.PR.Target), v.whose(), undoHint("opens a PR that reverts it")))
}

func (v View) closed() Step {
	hint := undoHint("reopens it")
	if parts := list(v.Progress.Parts); v.Order.Verb == hitl.Split {
		s := v.done(loop.Split, "split into "+parts,
			fmt.Sprintf("Split %s into %s, %s, and closed the original. %s", v.PR.PR, parts, v.whose(), hint))
		for _, part := range v.Progress.Parts {
			s.Marker.Opened = append(s.Marker.Opened, part.Number)
		}
		return s
	}
	return v.done(loop.Closed, "closed; its branch is kept",
		fmt.Sprintf("%s is closed, %s. Its branch is kept. %s", v.PR.PR, v.whose(), hint))
}

func list(refs []hitl.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return strings.Join(names, ", ")
}
