package plan

import (
	"slices"
	"strings"
)

// LeftToGitHub reports whether GitHub is to merge the PR on Felipe's word: by auto-merge, or from the merge queue.
// A place there that goes with a queue issue is left out, as resume sees to it.
func (v View) LeftToGitHub() bool {
	if v.PR.AutoMergeBy != "" {
		return v.isFelipe(v.PR.AutoMergeBy)
	}
	by := v.PR.HandOver().By // the timeline can lack it
	return v.PR.Queued && !v.Landing.InQueue && v.PR.Watch.Merge != nil && (by == "" || v.isFelipe(by))
}

// isFelipe also knows the account of a land that signs in as another, by the watch list.
func (v View) isFelipe(login string) bool {
	listed := v.PR.Watch.Merge
	isListed := listed != nil && listed.Way.ByGitHub() && strings.EqualFold(login, listed.By)
	return isListed || strings.EqualFold(login, v.Self)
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
// push, which has not been through the gate. Felipe lists each of its hand-overs, so a further one is by the owner,
// whose login it can share.
func (v View) lapsedHandOver() Blockers {
	listed := v.PR.Watch.Merge
	if listed == nil || !listed.Way.ByGitHub() {
		return nil
	}
	switch advice := onlyAdvises(subject{View: v}); {
	case len(v.PR.HandOvers()) > listed.Earlier+1:
	case advice != "":
		return Blockers{{Rule: "advise", Says: advice, Remedy: LeaveMerge}}
	case v.PR.AutoMergeBy != "" && (listed.Head != v.PR.Head || listed.Base != v.PR.Base):
		return Blockers{{Rule: "moved", Says: "it has changed since land armed auto-merge", Remedy: Wait}}
	}
	return nil
}
