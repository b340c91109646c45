// Package escalate fills the queue: one issue for each head that is stuck.
package escalate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/text"
	"felipe/persona"
)

// An Escalator runs passes.
type Escalator struct {
	GitHub   *github.Client
	Settings *config.Settings
	After    time.Duration // without a push
	DryRun   bool
}

// Pass looks at every open PR in the repositories once. It returns an item for each that it escalated or
// could not judge. An error means that the queue itself could not be read.
func (e *Escalator) Pass(ctx context.Context) ([]loop.Item, error) {
	q := queue.New(e.GitHub, e.Settings)
	self, err := e.GitHub.Login(ctx)
	if err != nil {
		return nil, err
	}
	candidates, items := e.list(ctx, func(pr github.Listed) bool {
		asks := pull.Has(pr.Labels, pull.NeedsHuman)
		return asks || q.Roles.PicksUp(self, pr.Author) && !pr.Draft && e.GitHub.Now().Sub(pr.CreatedAt) >= e.After
	})
	open, err := q.Open(ctx)
	if err != nil {
		return nil, err
	}
	candidates = slices.DeleteFunc(candidates, func(pr github.Listed) bool { return queue.Holds(open, pr.Target) })
	escalated := sync.OnceValues(func() (queue.Escalations, error) { return q.Escalations(ctx, candidates[0].CreatedAt) })
	for _, pr := range candidates {
		earlier, err := escalated()
		if err != nil {
			return items, err
		}
		if earlier.Has(pr.Target) {
			continue
		}
		item := loop.Item{PR: pr.PR.String(), Head: pr.Head, Outcome: loop.Escalated}
		if item.Issue, item.Reason, err = e.consider(ctx, q, pr); err != nil {
			item.Outcome, item.Reason = loop.Failed, err.Error()
		}
		if item.Reason != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

// list finds the open PRs that keep accepts, oldest first, and reports the repositories that it cannot read.
func (e *Escalator) list(ctx context.Context, keep func(github.Listed) bool) (prs []github.Listed, failures []loop.Item) {
	fail := func(err error) { failures = append(failures, loop.Item{Outcome: loop.Failed, Reason: err.Error()}) }
	var repos, owners []string
	for _, pattern := range e.Settings.Repos {
		owner, name, _ := strings.Cut(pattern, "/")
		if !strings.ContainsAny(name, "*?[{") {
			repos = append(repos, pattern)
		} else if !pull.Has(owners, owner) {
			owners = append(owners, owner)
			found, err := e.GitHub.ReposWithOpenPulls(ctx, owner)
			if repos = append(repos, found...); err != nil {
				fail(err)
			}
		}
	}
	seen := map[string]bool{} // by id: two names may lead to one repository
	for i, repo := range repos {
		if !e.Settings.InRepos(repo) || pull.Has(repos[:i], repo) {
			continue
		}
		open, err := e.GitHub.Pulls(ctx, repo, github.PullFilter{States: []pull.State{pull.Open}})
		if err != nil {
			fail(err)
		}
		for _, pr := range open {
			if !seen[pr.ID] && e.Settings.InRepos(pr.PR.Repo) && keep(pr) {
				prs, seen[pr.ID] = append(prs, pr), true
			}
		}
	}
	slices.SortStableFunc(prs, func(a, b github.Listed) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return prs, failures
}

// consider opens an issue for the PR if it is stuck. It returns no reason if it is not.
func (e *Escalator) consider(ctx context.Context, q *queue.Queue, listed github.Listed) (issue int, why string, err error) {
	pr, err := e.GitHub.Snapshot(ctx, listed.PR)
	if err != nil || pr.State != pull.Open || pr.Head != listed.Head {
		return 0, "", err
	}
	var quiet time.Duration
	if !pull.Has(pr.Labels, pull.NeedsHuman) {
		if quiet, err = e.quiet(ctx, pr); err != nil {
			return 0, "", err
		}
	}
	if why = stuck(pr, quiet, e.After); why == "" || e.DryRun {
		return 0, why, nil
	}
	ref, err := q.Escalate(ctx, pr.Brief, why)
	return ref.Number, why, err
}

// quiet is how long the PR has had no push.
func (e *Escalator) quiet(ctx context.Context, pr pull.Snapshot) (time.Duration, error) {
	last := pr.CreatedAt
	if pr.HeadRepo != "" { // nobody can push to a fork that is gone
		push, err := e.GitHub.LastPush(ctx, pr.HeadRepo, pr.Branch)
		if err != nil {
			return 0, err
		}
		if push.At.After(last) {
			last = push.At
		}
	}
	return e.GitHub.Now().Sub(last), nil
}

// stuck says why a PR belongs in the queue, or nothing.
func stuck(pr pull.Snapshot, quiet, after time.Duration) string {
	if pull.Has(pr.Labels, pull.NeedsHuman) {
		return "it is labelled " + pull.NeedsHuman
	}
	// A revert that an operator asked for is theirs to merge.
	if quiet < after || pr.Draft || pr.Queued || pr.IsRevert() {
		return ""
	}
	state := "nobody has merged it"
	if failed := pr.Checks.Names(pull.Fail); pr.Mergeability == persona.Conflicting {
		state = "it conflicts with " + pr.Base
	} else if len(failed) > 0 {
		state = "these checks fail: " + text.List(failed, 5)
	} else if blockers := pr.Blockers(); len(blockers) > 0 && blockers[0].Cause != pull.NotComputed {
		state = blockers[0].Says
	}
	return fmt.Sprintf("it has had no push for %s, and %s", text.Span(quiet), state)
}
