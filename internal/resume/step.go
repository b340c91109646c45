package resume

import (
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// An action is what a step does.
type action int

const (
	rest         action = iota // nothing more in this pass
	say                        // post the notice
	finish                     // post the notice, if there is one, and close the issues
	tell                       // post the notice on the PR
	closePR                    // and finish
	mergePR                    // and finish
	rebasePR                   // record both heads, and push
	planSplit                  // and record the plan
	openParts                  // those of the plan that do not exist yet
	undo                       // reopen or revert, and say so
	revive                     // reopen a duplicate and its issue
	decideAfresh               // hand the thread to decide
)

// A step is the next thing to do about a thread.
type step struct {
	action    action
	takeBack  *hitl.Order // first withdraw what was given for this approval
	give      bool        // first label and review the PR, then look again
	holdsTurn bool        // other PRs that are behind the same base wait for this one

	marker   hitl.Marker // of the notice
	markdown string

	outcome loop.Outcome // if all goes as planned; empty for an idle thread
	says    string       // plain text
	decided *loop.Item   // from decideAfresh
}

func (s step) writes() bool {
	return s.action != rest || s.give || s.takeBack != nil
}

// notice starts a step that comments about the standing order, for the PR as it is now.
func (v view) notice(kind hitl.Kind, outcome loop.Outcome, says, markdown string) step {
	m := hitl.Marker{Kind: kind, Target: v.PR.Target, Decision: v.Order.Decision, Re: v.Order.ID}
	return step{action: say, takeBack: v.Lapsed, marker: m, markdown: markdown, outcome: outcome, says: says}
}

// ending is a notice after which the standing order no longer holds.
func (v view) ending(kind hitl.Kind, outcome loop.Outcome, why, markdown string) step {
	s := v.notice(kind, outcome, why, markdown)
	s.marker.Reason = why
	if s.takeBack == nil && v.Order.Verb.Approves() {
		s.takeBack = &v.Order
	}
	return s
}

func (v view) quoted() string {
	return "**" + text.InertLine(v.Order.String(), 80) + "**"
}

func (v view) void(why string) step {
	return v.ending(hitl.KindVoid, loop.Voided, why,
		fmt.Sprintf("My decision, %s, is void: %s. I will decide afresh at my next run.", v.quoted(), text.Inert(why)))
}

// fail defers an order that cannot be carried out.
func (v view) fail(why string) step {
	return v.failInert(why, text.InertLine(strings.TrimSuffix(why, "."), 1000)+".")
}

func (v view) failInert(why, markdown string) step {
	return v.ending(hitl.KindFailed, loop.Deferred, why,
		fmt.Sprintf("**This needs a person.** I cannot carry out %s: %s I will not try again unless you ask.\n\n%s", v.quoted(), markdown, queue.Replies))
}

// askAgain tells an operator that the PR is not as it was when they decided.
func (v view) askAgain(kind hitl.Kind, why string) step {
	return v.ending(kind, loop.Asked, why, fmt.Sprintf("I did not carry out %s, because %s. It is now %s, into %s. Does your decision hold for that?\n\n%s",
		v.quoted(), text.Inert(why), queue.At(v.PR.Target), text.Code(v.PR.Base), queue.Replies))
}

// wait says once what the order waits for, and gives up when it has waited too long.
func (v view) wait(key, why string) step {
	limit, since := v.cfg.Policy().StaleAfter, v.Order.At
	if v.Order.Own {
		since = since.Add(v.cfg.Grace)
	}
	if v.now.Sub(since) > limit {
		return v.fail(fmt.Sprintf("it has waited for over %s, and still %s", text.Count(v.cfg.StaleDays, "day"), why))
	}
	s := v.notice(hitl.KindWaiting, loop.Waiting, why,
		fmt.Sprintf("Waiting to carry out %s: %s. I will try again at every pass.", v.quoted(), text.InertLine(why, 500)))
	s.marker.Key = key
	if v.Order.WaitsFor != "" {
		s.action = rest
	}
	return s
}

// done says what was done, and closes the issues.
func (v view) done(outcome loop.Outcome, says, markdown string) step {
	s := v.notice(hitl.KindDone, outcome, says, markdown)
	s.action, s.marker.Key, s.marker.Survivor = finish, string(outcome), v.Order.Survivor
	return s
}

// whose says who made the standing order.
func (v view) whose() string {
	if v.Order.Own {
		return "as I decided"
	}
	return "as " + text.Code(v.Order.By) + " decided"
}

func undoHint(effect string) string {
	return fmt.Sprintf("For seven days, %s here %s.", queue.Say("undo"), effect)
}

func (v view) merged() step {
	return v.done(loop.Merged, "merged", fmt.Sprintf("Merged %s, %s. %s", queue.At(v.PR.Target), v.whose(), undoHint("opens a PR that reverts it")))
}

func (v view) closed() step {
	if v.Order.Verb == hitl.Split {
		return v.done(loop.Split, "split into "+list(v.parts),
			fmt.Sprintf("Split %s into %s, %s, and closed the original. %s", v.PR.PR, list(v.parts), v.whose(), undoHint("reopens it")))
	}
	return v.done(loop.Closed, "closed; its branch is kept",
		fmt.Sprintf("%s is closed, %s. Its branch is kept. %s", v.PR.PR, v.whose(), undoHint("reopens it")))
}

func list(refs []hitl.Ref) string {
	names := make([]string, len(refs))
	for i, ref := range refs {
		names[i] = ref.String()
	}
	return strings.Join(names, ", ")
}
