// Package basewatch watches each base after Felipe's unasked merges, and answers a break.
//
// The merges to watch, and the breaks, are on each repository's watch list; see package watchlist. history.go and
// judge.go are pure: from a base's commits and their checks they work out what to re-run, what is broken and what
// needs no more watching. The rest reads that input and carries the verdict out. A break is recorded before it is
// announced, and struck off after its end is, so any machine can finish what another began.
package basewatch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/watchlist"
)

// fewRepos is how many repositories of one owner are asked for by name. More are found in the owner's listing.
const fewRepos = 3

// A Watcher serves one pass of resume.
type Watcher struct {
	GitHub   *github.Client
	Settings *config.Settings
	Queue    *queue.Queue
	Log      zerolog.Logger
	DryRun   bool

	unjudged []hitl.Target // only the repository and the base
	pending  []hitl.Ref
}

// Pending lists the open PRs that Felipe has armed or put in a merge queue, among the repositories looked at. Either
// may have been taken back since.
func (w *Watcher) Pending() []hitl.Ref { return w.pending }

// All looks at every repository that Felipe may act on. It returns an item for each base that needed anything.
func (w *Watcher) All(ctx context.Context) []loop.Item {
	byOwner := map[string][]string{}
	var owners []string
	for _, pattern := range w.Settings.Repos {
		owner, _, _ := strings.Cut(strings.ToLower(pattern), "/")
		if byOwner[owner] == nil {
			owners = append(owners, owner)
		}
		byOwner[owner] = append(byOwner[owner], pattern)
	}
	var items []loop.Item
	for _, owner := range owners {
		items = append(items, w.owner(ctx, owner, byOwner[owner])...)
	}
	return items
}

func (w *Watcher) owner(ctx context.Context, owner string, patterns []string) []loop.Item {
	if len(patterns) <= fewRepos && !strings.ContainsAny(strings.Join(patterns, ""), "*?[") {
		return w.Repos(ctx, patterns...)
	}
	lists, err := w.GitHub.Watchlists(ctx, owner, w.GitHub.Now().Add(-maxAge))
	if err != nil {
		return unread(err)
	}
	// For a person, the listing also has other owners' repositories that they work on.
	return w.serve(ctx, slices.DeleteFunc(lists, func(l github.Watchlist) bool {
		return !strings.HasPrefix(strings.ToLower(l.Repo), owner+"/")
	}))
}

// Repos is All for some repositories.
func (w *Watcher) Repos(ctx context.Context, repos ...string) []loop.Item {
	var items []loop.Item
	var lists []github.Watchlist
	for _, repo := range repos {
		if list, err := w.GitHub.Watchlist(ctx, repo); err != nil {
			items = append(items, unread(err)...)
		} else {
			lists = append(lists, list)
		}
	}
	return append(items, w.serve(ctx, lists)...)
}

// unread is the item for lists that could not be read. Felipe has merged nothing in what it cannot see.
func unread(err error) []loop.Item {
	if errors.Is(err, github.ErrNotFound) {
		return nil
	}
	return []loop.Item{{Outcome: loop.Failed, Reason: err.Error()}}
}

// Unjudged says why this pass could not tell whether a PR's base is broken, or nothing.
func (w *Watcher) Unjudged(pr hitl.Target) string {
	if slices.ContainsFunc(w.unjudged, func(t hitl.Target) bool { return t.InRepoOf(pr) && t.Base == pr.Base }) {
		return "its checks after my last merge could not be judged in this pass"
	}
	return ""
}

func (w *Watcher) serve(ctx context.Context, lists []github.Watchlist) []loop.Item {
	lists = slices.DeleteFunc(lists, func(l github.Watchlist) bool {
		return l.Archived || !w.Settings.InRepos(l.Repo) || l.Empty() && l.Err == nil
	})
	var refs []hitl.Ref
	for _, l := range lists {
		for _, m := range l.Merges {
			refs = append(refs, hitl.Ref{Repo: l.Repo, Number: m.PR})
		}
	}
	fates := map[hitl.Ref]github.Found[github.PullOutcome]{}
	for i, found := range w.GitHub.PullOutcomes(ctx, refs) {
		fates[refs[i]] = found
	}
	var items []loop.Item
	for _, l := range lists {
		if l.Err != nil {
			items = append(items, unread(fmt.Errorf("in %s, %w", l.Repo, l.Err))...)
		}
		for _, name := range l.Bases() {
			j := &job{Watcher: w, repo: l.Repo, list: l.List, base: base{name: name}}
			items = append(items, j.run(ctx, fates)...)
		}
	}
	return items
}

// causedBy reports whether a pull request's merge is the one that Felipe listed, and not somebody's own.
func causedBy(m watchlist.Merge, pr github.PullOutcome, self string) bool {
	ownAccount := strings.EqualFold(pr.MergedBy, cmp.Or(m.By, self))
	if pr.State != pull.Merged || pr.Base != m.Base {
		return false
	}
	switch m.Way {
	case watchlist.Direct:
		return ownAccount && pr.Head == m.Head
	case watchlist.AutoMerge: // it stays armed over a writer's push
		return ownAccount && pr.Armed
	case watchlist.Queue, watchlist.Label:
	}
	return pr.Head == m.Head
}
