package queue

import (
	"context"
	"slices"
	"sync"
	"time"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// archiveLasts is well within [plan.UndoWindow], so whatever has changed since is among the recent issues.
const archiveLasts = 24 * time.Hour

// An Archive remembers the closed issues that no pass reads any more: a hold on one of them still stands. It is safe
// for concurrent use, and can serve many passes.
type Archive struct {
	mu            sync.Mutex
	since, readAt time.Time
	threads       []*Thread
}

// activeSince returns the closed threads on which anything happened since then.
func (a *Archive) activeSince(ctx context.Context, q *Queue, since time.Time) ([]*Thread, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	now := q.gh.Now()
	if !since.Before(a.since) && now.Sub(a.readAt).Abs() < archiveLasts {
		return a.threads, nil
	}
	since = since.Add(-now.Sub(since)) // twice as far, or each older PR would have it all read again
	threads, err := q.Closed(ctx, since)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(threads, func(t *Thread) bool { return t.Err != nil }) {
		a.since, a.readAt = since, now
	}
	a.threads = slices.DeleteFunc(threads, func(t *Thread) bool { return len(t.Words) == 0 && t.Err == nil })
	return a.threads, nil
}

// closedWords lists what operators said on a PR's closed issues. It fails if one that may be the PR's is unreadable.
func (q *Queue) closedWords(ctx context.Context, pr pull.Brief) ([]hitl.Word, error) {
	if q.cfg.QueueRepo == "" {
		return nil, nil
	}
	threads, err := q.folded.Get("", func() ([]*Thread, error) {
		self, err := q.gh.Login(ctx)
		return q.foldClosed(ctx, self, q.recent), err
	})
	if err != nil {
		return nil, err
	}
	if q.gh.Now().Sub(pr.CreatedAt) > plan.UndoWindow-time.Hour {
		old, err := q.Archive.activeSince(ctx, q, pr.CreatedAt)
		if err != nil {
			return nil, err
		}
		threads = slices.Concat(threads, old) // a word that is there twice does no harm
	}
	var words []hitl.Word
	for _, t := range threads {
		switch {
		case !t.PR.SamePR(pr.Target):
		case t.Err != nil:
			return nil, t.Err
		default:
			words = append(words, t.Words...)
		}
	}
	return words, nil
}
