package plan

import (
	"slices"
	"strings"

	"felipe/internal/pull"
	"felipe/internal/watchlist"
)

// LeftToGitHub reports whether GitHub is to merge the PR on Felipe's word: by auto-merge, or from the merge queue.
// A place there that goes with a queue issue is left out, as resume sees to it.
func (v View) LeftToGitHub() bool {
	if v.PR.AutoMergeBy != "" {
		return strings.EqualFold(v.PR.AutoMergeBy, v.Self)
	}
	by := v.PR.HandOver().By // the timeline can lack it
	return v.PR.Queued && !v.Landing.InQueue && v.PR.Watch.Merge != nil && (by == "" || strings.EqualFold(by, v.Self))
}

// BypassedStop is a stop in spite of which GitHub would merge the PR: any, if that is on Felipe's word, and a hold on
// anybody's. An operator who told GitHub to merge after the no has had the last word. It is zero if there is none.
func (v View) BypassedStop() Blocker {
	var standing Blockers
	if v.PR.AutoMergeBy != "" || v.PR.Queued && !v.Landing.InQueue {
		standing = v.Held()
	}
	if v.LeftToGitHub() {
		standing = slices.Concat(standing, v.stopsFor(AutoMerge), v.lapsedHandOver())
	}
	act := v.PR.HandOver()
	return slices.DeleteFunc(standing, func(b Blocker) bool {
		return v.byOperator(act) && !b.Since.IsZero() && b.Since.Before(act.At)
	}).First()
}

// lapsedHandOver is why the hand-over on the watch list no longer stands. Auto-merge stays armed over a writer's
// push, which has not been through the gate. A second hand-over may be by the owner, whose login Felipe can share.
func (v View) lapsedHandOver() Blockers {
	listed := v.PR.Watch.Merge
	if listed == nil || listed.Way != watchlist.AutoMerge && listed.Way != watchlist.Queue {
		return nil
	}
	last := v.PR.HandOver()
	earlier := func(a pull.Act) bool { return a.HandsOver() && !a.At.Before(listed.At) && a.At.Before(last.At) }
	switch advice := onlyAdvises(subject{View: v}); {
	case slices.ContainsFunc(v.PR.Acts, earlier):
	case advice != "":
		return Blockers{{Rule: "advise", Says: advice, Remedy: LeaveMerge}}
	case v.PR.AutoMergeBy != "" && (listed.Head != v.PR.Head || listed.Base != v.PR.Base):
		return Blockers{{Rule: "moved", Says: "it has changed since land armed auto-merge", Remedy: Wait}}
	}
	return nil
}
