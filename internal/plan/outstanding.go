package plan

import (
	"slices"
	"time"

	"felipe/internal/loop"
	"felipe/internal/pull"
)

// Outstanding is the forecast for a PR that is open though its issue is closed, or that came out of that issue.
func Outstanding(v View) Forecast {
	next := Next(v)
	f := Forecast{State: next.Forecast.State, WaitsOn: OnOperator}
	opened := slices.Contains(v.Opened, v.PR.PR.Number)
	switch {
	case v.Err != nil:
		return next.Forecast
	case opened && v.Undone:
		f.State, f.Says = "opened", "an operator merges or closes this revert"
	case opened:
		f.State, f.WaitsOn, f.By = "opened", OnFelipe, EscalateLoop
		f.Says = "escalate queues this part of a split if it gets stuck"
		f.NotBefore = v.PR.CreatedAt.Add(Patience)
	case next.Writes():
		return next.Forecast
	case v.Instructed() && v.PR.Draft && !v.PR.ByCopilot():
		f.WaitsOn, f.Says = OnAuthor, "its author marks it ready, and escalate then queues it again"
	case v.Instructed() && v.PR.Head == v.Notice.Head:
		f.WaitsOn, f.By, f.NotBefore = OnAuthor, EscalateLoop, v.Issue.ClosedAt.Add(Patience)
		f.Says = "its author pushes, or escalate queues it again after --after (by default a day)"
	case v.Instructed():
		f.WaitsOn, f.By = OnGitHub, EscalateLoop
		f.Says = "escalate queues it again once the new head's checks have finished"
	case v.Undone:
		f.Says = "an operator merges or closes it, as they undid the decision"
	case f.State == loop.Labelled:
		f.Says = "an operator or their merger merges it; Felipe only labels"
	default:
		f.State, f.Says = "left open", "an operator merges or closes it, or reopens its issue"
	}
	return f
}

// WithLand is the forecast for a PR in no queue issue, on which land last reported at a time. pickedUp means that
// its author is among FELIPE_AUTHORS.
func WithLand(pr pull.Brief, pickedUp bool, last time.Time) Forecast {
	const state = "landing"
	switch {
	case pr.Draft && !pr.ByCopilot():
		return Forecast{State: state, WaitsOn: OnAuthor, Says: "its author marks it ready"}
	case !pickedUp:
		return Forecast{State: state, WaitsOn: OnOperator, Says: "an operator merges it, unless land is still running"}
	}
	return Forecast{
		State: state, WaitsOn: OnFelipe, By: EscalateLoop, NotBefore: last.Add(Patience),
		Says: "land goes on, or escalate queues it after --after (by default a day) with no push",
	}
}
