package merge

import (
	"context"
	"time"

	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/watchlist"
)

// AddToWatchlist has resume watch the base once the head in v is merged on an authority of Felipe's own. For an
// operator's it takes the head off the list. It writes, so it comes before the last look.
func (m *Merger) AddToWatchlist(ctx context.Context, v plan.View, by plan.Authority) error {
	pr := v.PR
	if !v.MustWatch(by) {
		return nil
	}
	entry := watchlist.Merge{
		PR: pr.PR.Number, Head: pr.Head, Base: pr.Base, Way: v.Way(by), By: v.Self, Revert: pr.IsRevert(),
		At: m.gh.Now().UTC().Truncate(time.Second), Earlier: len(pr.HandOvers()),
	}
	m.enlisting.Lock()
	defer m.enlisting.Unlock()
	return m.gh.UpdateWatchlist(github.WaitIfPaused(ctx), pr.PR.Repo, func(l *watchlist.List) {
		v.PR.Watch.Merge = l.Find(entry.PR)
		if by == plan.Operator {
			l.Drop(entry.PR)
		} else if v.MustWatch(by) {
			l.Add(entry)
		}
	})
}
