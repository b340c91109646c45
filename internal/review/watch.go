package review

import (
	"context"
	"maps"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
)

// Serve makes a pass at every poll until ctx ends, and returns once every review has. A slow review holds up no
// other: each runs by itself, up to FELIPE_CONCURRENCY at once. report is called for one result at a time.
func (r *Reviewer) Serve(ctx context.Context, report func(loop.Item)) {
	type result struct {
		target hitl.Target
		item   loop.Item
	}
	results := make(chan result)
	busy := map[int]bool{} // by PR
	started := map[hitl.Target]int{}
	finish := func(done result) {
		delete(busy, done.target.PR.Number)
		r.note(done.target, done.item)
		report(done.item)
	}
	poll := time.NewTimer(0)
	defer poll.Stop()
	for ctx.Err() == nil {
		select {
		case <-ctx.Done():
		case done := <-results:
			finish(done)
		case <-poll.C:
			due, err := r.due(ctx)
			if err != nil && ctx.Err() == nil {
				r.Log.Error().Err(err).Msg("the pass failed")
			}
			// Those that only wait must not keep the others from their turn.
			slices.SortStableFunc(due, func(a, b hitl.Target) int { return started[a] - started[b] })
			maps.DeleteFunc(started, func(t hitl.Target, _ int) bool { return !slices.Contains(due, t) })
			for _, target := range due {
				if len(busy) < r.Settings.Concurrency && !busy[target.PR.Number] {
					busy[target.PR.Number] = true
					started[target]++
					j := r.jobFor(target)
					go func() { results <- result{target, j.run(ctx)} }()
				}
			}
			poll.Reset(r.GitHub.PollPause(r.Settings.PollInterval))
		}
	}
	for len(busy) > 0 {
		finish(<-results)
	}
}
