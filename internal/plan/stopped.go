package plan

import (
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/text"
	"felipe/persona"
)

// stopped is the step for an order under a stop. It says so once, and takes back whatever would merge the PR
// without Felipe. Unlike wait, it never gives up.
func (v View) stopped(stops Blockers) Step {
	why := strings.Join(stops.Reasons(), "; ")
	s := v.notice(hitl.KindWaiting, loop.Waiting, why, fmt.Sprintf(
		"Not carrying out %s for now: %s. When that ends I will go on, with no reply needed.%s",
		v.quotedOrder(), text.InertLine(why, 500),
		when(v.Order.Verb.Approves(), " To merge it in spite of that, reply "+Say(string(v.Order.Verb))+".")))
	s.Marker.Key = stopKey(stops[0])
	if v.Order.Stopped() && !v.Order.Queued {
		s.Action = Rest
	}
	given := s.Action == Post || v.Progress.Labelled || v.PR.Queued
	if s.TakeBack == nil && v.Order.Verb.Approves() && given {
		s.TakeBack = &v.Order
	}
	return s.withForecast(untilItEnds(ResumeLoop, why))
}

func untilItEnds(by Loop, why string) Forecast {
	return Forecast{WaitsOn: OnOperator, By: by, Says: "waits, as " + why}
}

// pausedBy lists the stops that Felipe waits out before it decides. With one that only an operator ends, it has
// to decide, which is to defer.
func (v View) pausedBy() Blockers {
	stops := v.stopsFor(OwnDecision)
	if len(stops.NeedOperator()) > 0 {
		return nil
	}
	return stops
}

// paused is the step for an undecided thread under a stop. A decision posted now could be carried out by another
// script, and would be out of date when the stop ends.
func paused(stops Blockers) Step {
	why := strings.Join(stops.Reasons(), "; ")
	return Step{Outcome: loop.Waiting, Says: why}.withForecast(untilItEnds(DecideLoop, why))
}

// stopsClosing lists the stops that keep Felipe from closing or splitting the PR on its own decision.
func (v View) stopsClosing() Blockers {
	if !v.Order.Own || v.Order.Verb != hitl.Deny && v.Order.Verb != hitl.Split {
		return nil
	}
	return v.stopsFor(OwnDecision).reaching(pausesAll, needsOperator)
}

// withStops leaves only the defer while a stop stands: it is no ground to deny, and no approval could be applied.
func (v View) withStops(verdict persona.Verdict) persona.Verdict {
	all := []hitl.Verb{hitl.Approve, hitl.ApproveRebase, hitl.Deny, hitl.Split, hitl.Custom, hitl.Rerun}
	for _, b := range v.stopsFor(OwnDecision) {
		verdict.Rules = append(verdict.Rules, persona.Rule{Name: b.Rule, For: all, Says: b.Says})
		verdict.Allowed = nil
	}
	return verdict
}
