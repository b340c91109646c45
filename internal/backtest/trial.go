package backtest

import (
	"math"
	"slices"

	"felipe/hitl"
	"felipe/internal/facts"
	"felipe/internal/plan"
	"felipe/persona"
)

// A trial is what it takes to judge a replayed PR under other rules, without its diff.
type trial struct {
	view  plan.View
	facts map[weighing]persona.Facts
}

// A weighing is all of a policy that the facts about a diff depend on.
type weighing struct {
	uncounted plan.Uncounted
	reviewed  bool
}

func newTrial(e facts.Evidence, v plan.View) *trial {
	t := &trial{view: v, facts: map[weighing]persona.Facts{}}
	for _, uncounted := range []plan.Uncounted{v.Policy.Uncounted, everything} {
		for reviewed, limit := range map[bool]int{false: 0, true: math.MaxInt} {
			p := v.Policy
			p.ReviewMaxLines = limit
			e.Weigh(e.Change.WithUncounted(uncounted), p)
			t.facts[weighing{uncounted, reviewed}] = e.Facts
		}
	}
	return t
}

// inTheWay names the rules against the approval that fits the PR. With none, a model may approve it.
func (t *trial) inTheWay(p plan.Policy) []string {
	v := t.view
	lines := t.facts[weighing{uncounted: p.Uncounted}].Lines
	v.Policy, v.Facts = p, t.facts[weighing{p.Uncounted, p.Reviews(lines)}]
	verdict := plan.Verdict(v)
	if slices.ContainsFunc(verdict.Allowed, hitl.Verb.Approves) {
		return nil
	}
	verb := hitl.Approve
	if v.Facts.Mergeability == persona.Conflicting {
		verb = hitl.ApproveRebase
	}
	var names []string
	for _, r := range verdict.Rules {
		name := r.Name
		if name == "green" && v.Facts.Checks == persona.ChecksNone {
			name = noChecks
		}
		if !r.Passed && slices.Contains(r.For, verb) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

// noChecks is set apart from a failure, because a setting can change it.
const noChecks = "no-checks"

// causes words the rules that a past PR can fail.
var causes = map[string]string{
	"size":       "its size is too large",
	"unread":     "part of its diff cannot be read",
	"protected":  "it touches a protected path",
	"risk":       "it raises a risk signal",
	noChecks:     "no check passed, and none failed",
	"green":      "a check failed, was cancelled or cannot be read",
	"checks":     "a check was still running",
	"objections": "a reviewer requested changes",
	"fork":       "it is from the fork of someone who is no operator",
	"draft":      "it was a draft",
	"in-base":    "its change was already in the base",
	"title":      "its title says that it is not ready",
	"release":    "it is a release",
}
