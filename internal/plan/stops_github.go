package plan

import (
	"slices"
	"strings"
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
		standing = append(standing, v.stopsFor(AutoMerge)...)
	}
	act := v.PR.HandOver()
	return slices.DeleteFunc(standing, func(b Blocker) bool {
		return v.byOperator(act) && !b.Since.IsZero() && b.Since.Before(act.At)
	}).First()
}
