package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

// quietLooks is how many PRs whose snapshots have not changed get their conversations read in one poll. A
// comment does not show in a snapshot, and reading every conversation every time would use up the rate limit.
const quietLooks = 6

// A watched is a PR under watch. While busy, its job belongs to the goroutine that serves it.
type watched struct {
	*job
	busy   atomic.Bool
	look   string // the digest of the snapshot that was last served
	lookAt int    // the poll in which that was
	last   loop.Item
	gone   bool // it is no longer land's, and has had its last look
}

type watcher struct {
	*Lander
	repo  string
	prs   map[int]*watched
	polls int

	running sync.WaitGroup
	stop    context.CancelCauseFunc
	mu      sync.Mutex // for report
	report  func(loop.Item)
}

// Watch serves a repository's PRs by FELIPE_AUTHORS side by side until ctx ends, and then returns nil once
// every agent and hook has. It calls report, one call at a time, whenever a PR comes to a new result. It
// fails only if a hook aborts, or if GitHub refuses the very first poll.
func (l *Lander) Watch(ctx context.Context, repo string, report func(loop.Item)) error {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	w := &watcher{Lander: l, repo: repo, prs: map[int]*watched{}, stop: stop, report: report}
	for first := true; ctx.Err() == nil; first = false {
		switch err := w.round(ctx); {
		case err == nil, ctx.Err() != nil:
		case first && (github.Refused(err) || github.Status(err) == http.StatusUnauthorized):
			return err
		default:
			l.Log.Error().Err(err).Msg("the poll failed")
		}
		_ = loop.Sleep(ctx, l.Settings.PollInterval) // the loop's condition sees the same error
	}
	w.running.Wait()
	if cause := context.Cause(ctx); errors.Is(cause, ErrAborted) {
		return cause
	}
	return nil
}

// round reads the queue, the listing and the snapshots once for all PRs, and starts those that are due.
func (w *watcher) round(ctx context.Context) error {
	w.polls++
	p, err := w.poll(ctx)
	if err != nil {
		return err
	}
	listed, err := w.candidates(ctx, p, w.repo)
	if err != nil {
		return err
	}
	wanted := map[int]bool{}
	for _, pr := range listed {
		if wanted[pr.PR.Number] = true; w.prs[pr.PR.Number] == nil {
			w.prs[pr.PR.Number] = &watched{job: w.newJob(pr.PR)}
			w.prs[pr.PR.Number].wasDraft = w.polls > 1
		}
	}
	idle, ended := w.idle(wanted)
	refs := make([]hitl.Ref, len(idle))
	for i, pr := range idle {
		refs[i] = pr.ref
	}
	quiet := 0
	for i, found := range w.GitHub.Snapshots(ctx, refs) {
		pr, leaving := idle[i], !wanted[idle[i].ref.Number]
		if found.Err != nil {
			pr.gone = leaving && errors.Is(found.Err, github.ErrNotFound)
			pr.log.Warn().Err(found.Err).Msg("trying again at the next poll")
			continue
		}
		if pr.errors > 0 && w.polls < pr.lookAt+loop.Backoff(min(pr.errors, maxErrors)) {
			continue
		}
		if look := fingerprint(found.Value); look != pr.look || leaving || pr.errors > 0 || pr.wasSettling() {
			pr.look = look
		} else if quiet++; quiet > quietLooks {
			continue
		}
		pr.lookAt = w.polls
		pr.busy.Store(true)
		w.running.Go(func() { w.serve(ctx, p, pr, found.Value, leaving) })
	}
	if ended || w.polls == 1 {
		w.sweep(ctx, w.repo)
	}
	return nil
}

// idle lists the PRs that nobody is working on, longest unread first, and forgets those that are gone.
func (w *watcher) idle(wanted map[int]bool) (idle []*watched, ended bool) {
	for _, number := range slices.Sorted(maps.Keys(w.prs)) {
		switch pr := w.prs[number]; {
		case pr.busy.Load():
		case pr.gone && !wanted[number]:
			delete(w.prs, number)
			ended = true
		default:
			idle = append(idle, pr)
		}
	}
	slices.SortStableFunc(idle, func(a, b *watched) int { return cmp.Compare(a.lookAt, b.lookAt) })
	return idle, ended
}

// wasSettling reports whether the PR was last read while its checks were registering: it may have been ready since.
func (pr *watched) wasSettling() bool { return pr.waitsFor == waitToSettle }

// fingerprint leaves out the base's tip, which moves for every PR at each merge.
func fingerprint(pr pull.Snapshot) string {
	pr.BaseTip = ""
	return digest(fmt.Sprintf("%#v", pr))
}

func (w *watcher) serve(ctx context.Context, p poll, pr *watched, snapshot pull.Snapshot, leaving bool) {
	defer pr.busy.Store(false)
	if leaving && snapshot.State == pull.Open && snapshot.Draft {
		pr.gone = true
		return
	}
	item, err := pr.serve(ctx, p, snapshot)
	switch {
	case errors.Is(err, ErrAborted):
		w.stop(err)
	case errors.Is(err, ErrSetup):
		item, err = pr.item(loop.Failed, err.Error()), nil
	case err != nil && ctx.Err() == nil:
		pr.log.Warn().Err(err).Msg("trying again later")
	}
	pr.gone = leaving && err == nil
	if err != nil && item.Outcome != loop.Merged || !pr.isNews(item) {
		return
	}
	pr.last = item
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report(item)
}

// isNews keeps a result from being reported at every poll. A PR that land handed over comes by again as
// in the queue, or as still stuck.
func (pr *watched) isNews(item loop.Item) bool {
	switch last := pr.last; item.Outcome {
	case loop.Waiting:
		return false
	case loop.Merged, loop.Closed:
		return item.Outcome != last.Outcome
	case loop.Escalated:
		return true
	default:
		return item.Head != last.Head || item.Outcome != last.Outcome && last.Outcome != loop.Escalated
	}
}

// sweep deletes the leases that killed runs left on PRs that have closed since.
func (l *Lander) sweep(ctx context.Context, repo string) {
	if err := claim.Sweep(ctx, l.GitHub, repo); err != nil && ctx.Err() == nil {
		l.Log.Warn().Err(err).Msg("old leases stay")
	}
}
