package plan

import (
	"slices"
	"time"

	"felipe/hitl"
)

// A Period is a time for which a stop stood.
type Period struct {
	Says  string    // plain text that completes "it waits, as …"
	Since time.Time // zero if it is not known, which no approval passes over
	Until time.Time // zero while it stands
}

func (s Period) stands() bool { return s.Until.IsZero() }

// A reach is what Felipe does about a pull request while a stop stands. Under any of them it merges nothing unasked.
type reach int

const (
	pausesMerges  reach = iota // it decides nothing new, but carries out what it has decided, other than a merge
	pausesAll                  // nor does it close or split the PR
	needsOperator              // as pausesAll, but it defers, since waiting would not end the stop
)

// A stop is a row of the gate whose remedy is [Hold].
type stop struct {
	name    string // a notice of waiting stores it, so it never changes
	binds   Authority
	reach   reach
	periods func(View) []Period // the ended ones too: time under a stop makes nothing stale
}

// anyWord is whom most stops bind. An operator is bound only by a period that began after they approved.
const anyWord = unasked | Operator

// stops are the ways to say no. docs/stops.md lists them.
var stops = []stop{
	{"hold-label", anyWord, pausesAll, holdLabels},
	{"title", anyWord, pausesAll, unfinishedTitles},
	{"needs-human", ownOrder | Operator | AutoMerge, pausesAll, lateNeedsHuman},
	{"returned", ownOrder | Operator, needsOperator, returnedToHuman},
	{"review", anyWord, pausesAll, requestedReviews},
	{"auto-merge", anyWord, pausesAll, autoMergeOff},
	{"hook", ownOrder | Operator | AutoMerge, pausesAll, abortedHooks}, // land runs the hooks itself
	{heldRule, ownOrder | Operator, needsOperator, holds},              // land has a row of its own
	{PleaRule, anyWord, needsOperator, pleas},
	{"release", anyWord, needsOperator, releaseBranch},
	{"long-lived", anyWord, needsOperator, longLivedBranch},
	{"broken-base", unasked &^ OwnRevert, pausesMerges, brokenBase},
	{"freeze", unasked, pausesAll, freezes},
	{"stops-unread", anyWord, pausesAll, unreadFacts},
}

// stopsFor lists the periods that stand in the way of an authority.
func (v View) stopsFor(by Authority) Blockers {
	var blockers Blockers
	for _, row := range stops {
		if row.binds&by == 0 {
			continue
		}
		for _, s := range row.periods(v) {
			// Times are whole seconds, so a stop in the same second counts as later.
			passedOver := by&Operator != 0 && !s.Since.IsZero() && s.Since.Before(v.Order.At)
			if s.stands() && !passedOver {
				blockers = append(blockers, Blocker{Rule: row.name, Says: s.Says, Remedy: Hold, Since: s.Since})
			}
		}
	}
	return blockers
}

// reaching keeps the stops that have one of these reaches.
func (bs Blockers) reaching(reaches ...reach) Blockers {
	return slices.DeleteFunc(bs.With(Hold), func(b Blocker) bool {
		named := func(row stop) bool { return row.name == b.Rule && slices.Contains(reaches, row.reach) }
		return !slices.ContainsFunc(stops, named)
	})
}

// NeedOperator keeps the stops that only an operator's answer ends.
func (bs Blockers) NeedOperator() Blockers { return bs.reaching(needsOperator) }

// TimeWithoutStops is how much of the time since then the pull request has spent under no stop.
func (v View) TimeWithoutStops(since time.Time) time.Duration {
	var periods []Period
	for _, row := range stops {
		periods = append(periods, row.periods(v)...)
	}
	slices.SortFunc(periods, func(a, b Period) int { return a.Since.Compare(b.Since) })
	var free time.Duration
	for _, s := range periods {
		if s.Since.After(since) {
			free += s.Since.Sub(since)
			since = s.Since
		}
		if s.stands() {
			return free
		}
		if s.Until.After(since) {
			since = s.Until
		}
	}
	return free + v.Now.Sub(since)
}

// WithoutStoppedTime is the view with the time under stops taken out of how long the thread has waited.
func (v View) WithoutStoppedTime() View {
	if !v.Issue.CreatedAt.IsZero() {
		v.Facts.Waited = min(v.Facts.Waited, v.TimeWithoutStops(v.Issue.CreatedAt))
	}
	return v
}

// stopKey is the key of a notice that an order waits for a stop to end.
func stopKey(b Blocker) string { return hitl.StopKey + b.Rule }
