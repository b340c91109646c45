package plan

import (
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
)

// hint answers a comment that is only a word for a decision.
func (v View) hint() Step {
	verb := v.Hint.Verb
	if verb.Approves() && v.Notice.Is(v.PR.Target) && v.Notice.NeedsRebase {
		verb = hitl.ApproveRebase
	}
	s := v.notice(hitl.KindHint, loop.Asked, "the word alone is no decision",
		fmt.Sprintf("I did nothing yet. To decide on %s, send this line: %s", v.subject(), Say(string(verb))))
	s.Marker = hitl.Marker{Kind: hitl.KindHint, Target: v.PR.Target, Re: v.Hint.ID}
	return s.withForecast(byOperator("an operator sends the whole line"))
}

// Intent says in a few words what the standing order will do. If it waits for a time, at is that time.
func (v View) Intent() (says string, at time.Time) {
	o := v.Order
	intent := string(o.Verb)
	switch {
	case o.Verb == hitl.Custom:
		intent = "send back"
	case o.Verb == hitl.Deny:
		intent = "close"
	case o.Verb.Approves() && !v.Policy.Merge:
		intent = "label"
	case o.Verb == hitl.ApproveRebase && !o.Carried:
		intent = "rebase and merge"
	case o.Verb.Approves():
		intent = "merge"
	}
	switch {
	case v.frozenOrder():
		return intent + " after the freeze", time.Time{}
	case !v.InForce():
		return intent, v.Now.Add(v.graceLeft())
	case o.WaitsFor != "" || o.Carried || o.Queued:
		return intent + " once nothing is in the way", time.Time{}
	}
	return intent, time.Time{}
}

// DefersHeld reports whether a marker is of a defer that an operator's hold stood in the way of.
func DefersHeld(m hitl.Marker) bool {
	return slices.ContainsFunc(m.InTheWay, func(o hitl.Obstacle) bool { return o.Name == heldRule })
}
