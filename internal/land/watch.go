package land

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

type watcher struct {
	*Lander
	patterns []string
	prs      map[hitl.Ref]*watched
	polls    int
	last     poll            // the queue is read only when a PR is
	swept    map[string]bool // the repositories that have no old leases
	trouble  string          // what the last listing could not read

	running sync.WaitGroup
	stop    context.CancelCauseFunc
	mu      sync.Mutex // for report
	report  func(loop.Item)
}

func (l *Lander) newWatcher(patterns []string, report func(loop.Item)) *watcher {
	l.start()
	return &watcher{
		Lander: l, patterns: patterns, report: report, prs: map[hitl.Ref]*watched{}, swept: map[string]bool{},
	}
}

// Watch serves the PRs by FELIPE_AUTHORS side by side until ctx ends, and then returns nil once every agent and
// hook has. repos are names or globs, as in FELIPE_REPOS. It calls report, one call at a time, whenever a PR comes to
// a new result. It fails only if GitHub refuses the very first poll, or a hook aborts without FixOnly.
func (l *Lander) Watch(ctx context.Context, repos []string, report func(loop.Item)) error {
	w := l.newWatcher(repos, report)
	ctx, w.stop = context.WithCancelCause(ctx)
	defer w.stop(nil)
	for first := true; ctx.Err() == nil; first = false {
		switch err := w.round(ctx); {
		case err == nil, ctx.Err() != nil:
		case first && (github.Refused(err) || github.Status(err) == http.StatusUnauthorized):
			return err
		default:
			l.Log.Error().Err(err).Msg("the poll failed")
		}
		_ = l.pause(ctx, 1) // the loop's condition sees the same error
	}
	w.running.Wait()
	if cause := context.Cause(ctx); errors.Is(cause, ErrAborted) {
		return cause
	}
	return nil
}

// round lists all PRs, and starts those that are due. If none is, it reads nothing more.
func (w *watcher) round(ctx context.Context) error {
	w.polls++
	listed, err := w.list(ctx)
	if err != nil || w.GitHub.Tightest().InReserve() {
		return err
	}
	w.sweepAll(ctx, listed.repos)
	quiet := 0
	// GitHub merges an armed PR without waiting for land's next look.
	armed := slices.ContainsFunc(w.idle(), func(pr *watched) bool { return pr.armedFor.Head != "" })
	if armed || w.polls%quietEvery == 0 {
		quiet = quietLooks
	}
	if w.last.queue == nil || quiet > 0 || len(w.visits(listed, 0)) > 0 {
		p, err := w.poll(ctx, w.knownRoles())
		if err != nil {
			return err
		}
		w.last = p
		w.visit(ctx, w.visits(listed, quiet))
	}
	return nil
}

// list fails only if no repository can be read. Otherwise it says once which cannot.
func (w *watcher) list(ctx context.Context) (l listing, err error) {
	repos, err := w.GitHub.ExpandRepos(ctx, w.patterns)
	repos = slices.DeleteFunc(repos, func(repo string) bool { return !w.Settings.InRepos(repo) })
	errs := []error{err}
	found := w.GitHub.PullSummaries(ctx, repos)
	for _, repo := range repos {
		errs = append(errs, found[repo].Err)
		if found[repo].Err == nil {
			l.prs, l.repos = append(l.prs, found[repo].Value...), append(l.repos, repo)
		}
	}
	l.err = errors.Join(errs...)
	switch {
	case l.err == nil:
		w.trouble = ""
	case len(l.repos) == 0:
		return l, cmp.Or(errs...)
	case l.err.Error() != w.trouble:
		w.trouble = l.err.Error()
		w.Log.Error().Err(l.err).Msg("the other repositories are served")
	}
	return l, nil
}

// visit reads the snapshots in batches, and serves the PRs for which that is worth it.
func (w *watcher) visit(ctx context.Context, visits []visit) {
	refs := make([]hitl.Ref, len(visits))
	for i, v := range visits {
		refs[i] = v.ref
	}
	byClone := map[string][]fetchedVisit{}
	for i, found := range w.GitHub.Snapshots(ctx, refs) {
		v, pr := visits[i], found.Value
		if found.Err != nil {
			v.gone, v.servedAt = v.leaving && errors.Is(found.Err, github.ErrNotFound), w.polls
			v.log.Warn().Err(found.Err).Msg("trying again at the next poll")
			continue
		}
		if pr.Settled() { // no summary shows when it is
			v.summary.Setting = v.now.Setting
		}
		if latest := fingerprint(pr); v.thorough || latest != v.fingerprint && pr.Settled() {
			v.summary.Activity, v.fingerprint, v.servedAt = v.now.Activity, latest, w.polls
			v.busy.Store(true)
			byClone[pr.CloneURL] = append(byClone[pr.CloneURL], fetchedVisit{v, pr})
		}
	}
	p := w.last
	for url, all := range byClone {
		w.running.Go(func() {
			w.fetch(ctx, url, all)
			for _, s := range all {
				w.running.Go(func() { w.serve(ctx, p, s) })
			}
		})
	}
}

// A fetchedVisit is a visit with the snapshot that it read.
type fetchedVisit struct {
	visit
	pr pull.Snapshot
}

// fetch gets the commits of one repository's PRs together.
func (w *watcher) fetch(ctx context.Context, url string, all []fetchedVisit) {
	var pairs []git.Pair
	for _, s := range all {
		pair := git.Pair{Base: s.pr.BaseTip, Head: s.pr.Head}
		if !s.leaving && pair.Base != "" && pair != s.cache.pair {
			pairs = append(pairs, pair)
		}
	}
	w.prefetch(ctx, url, pairs)
}

func (w *watcher) serve(ctx context.Context, p poll, s fetchedVisit) {
	defer s.busy.Store(false)
	if isAuthorsDraft(s.pr) {
		s.gone, s.wasDraft, s.waitsOn = s.leaving, true, onOthers
		s.leaveLane()
		return
	}
	item, err := s.job.serve(ctx, p, s.pr)
	if err != nil {
		s.summary, s.notBefore = github.PullSummary{}, s.servedAt+loop.Backoff(min(s.errors, maxErrors))
	}
	switch {
	case errors.Is(err, ErrAborted) && !w.FixOnly:
		w.stop(err)
	case errors.Is(err, ErrAborted): // one repository's word does not end the service of all
		s.notBefore = s.servedAt + loop.Backoff(maxErrors)
		item, err = s.item(loop.Failed, err.Error()), nil
	case errors.Is(err, ErrSetup):
		s.summary, s.waitsOn = s.now, onBase
		item, err = s.item(loop.Failed, err.Error()), nil
	case err != nil && ctx.Err() == nil:
		s.log.Warn().Err(err).Msg("trying again later")
	}
	s.gone = s.leaving && err == nil
	if err != nil && item.Outcome != loop.Merged || !s.isNews(item) {
		return
	}
	s.last = item
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report(item)
}

// sweepAll sweeps each repository at the start, and again after one of its PRs has ended.
func (w *watcher) sweepAll(ctx context.Context, repos []string) {
	for _, repo := range repos {
		if key := strings.ToLower(repo); !w.swept[key] {
			w.swept[key] = true
			w.sweep(ctx, repo)
		}
	}
}

// sweep deletes the leases that killed runs left on PRs that have closed since.
func (l *Lander) sweep(ctx context.Context, repo string) {
	if err := claim.Sweep(ctx, l.GitHub, repo); err != nil && ctx.Err() == nil {
		l.Log.Warn().Err(err).Msg("old leases stay")
	}
}
