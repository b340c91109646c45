// Package escalate fills the queue: one issue for each head that is stuck.
package escalate

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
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
	prs, items := e.list(ctx)
	open, err := q.Open(ctx)
	if err != nil {
		return nil, err
	}
	prs = slices.DeleteFunc(prs, func(pr github.Listed) bool { return queue.Holds(open, pr.Target) })
	if len(prs) == 0 {
		return items, nil
	}
	since := slices.MaxFunc([]time.Time{prs[0].CreatedAt, e.GitHub.Now().Add(-queue.Memory)}, time.Time.Compare)
	closed, err := q.Closed(ctx, since)
	if err != nil {
		return items, err
	}
	outstanding := q.Outstanding(ctx, open, closed)
	p := &pass{Escalator: e, queue: q}
	candidates := slices.DeleteFunc(slices.Clone(prs), func(pr github.Listed) bool { return !p.picksUp(self, pr) })
	p.escalated = sync.OnceValues(func() (queue.Escalations, error) {
		return q.Escalations(ctx, candidates[0].CreatedAt)
	})
	for _, pr := range prs {
		item := loop.Item{PR: pr.PR.String(), Head: pr.Head, Outcome: loop.Escalated}
		i := slices.IndexFunc(outstanding, func(t *queue.Thread) bool { return t.Instructed() && t.PR.PR.Is(pr.PR) })
		var err error
		if p.picksUp(self, pr) && (i < 0 || pull.Has(pr.Labels, pull.NeedsHuman)) {
			item.Issue, item.Reason, err = p.consider(ctx, pr)
		}
		if i >= 0 && item.Reason == "" && err == nil {
			item.Issue, item.Reason, err = p.reconsider(ctx, pr, outstanding[i])
		}
		if err != nil {
			item.Outcome, item.Reason = loop.Failed, err.Error()
		}
		if item.Reason != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

// A pass holds what its PRs share.
type pass struct {
	*Escalator
	queue     *queue.Queue
	escalated func() (queue.Escalations, error)
}

// picksUp reports whether a PR may be stuck, as far as a listing tells.
func (p *pass) picksUp(self string, pr github.Listed) bool {
	mayBeFinished := !pr.Draft || pr.ByCopilot()
	return pull.Has(pr.Labels, pull.NeedsHuman) ||
		p.queue.Roles.PicksUp(self, pr.Author) && mayBeFinished && p.GitHub.Now().Sub(pr.CreatedAt) >= p.After
}

// list finds the open PRs, oldest first, and reports the repositories that it cannot read.
func (e *Escalator) list(ctx context.Context) (prs []github.Listed, failures []loop.Item) {
	fail := func(err error) { failures = append(failures, loop.Item{Outcome: loop.Failed, Reason: err.Error()}) }
	repos, err := e.GitHub.ExpandRepos(ctx, e.Settings.Repos)
	if err != nil {
		fail(err)
	}
	seen := map[string]bool{} // by id: two names may lead to one repository
	for _, repo := range repos {
		open, err := e.GitHub.Pulls(ctx, repo, github.PullFilter{States: []pull.State{pull.Open}})
		if err != nil {
			fail(err)
		}
		for _, pr := range open {
			if !seen[pr.ID] && e.Settings.InRepos(pr.PR.Repo) {
				prs, seen[pr.ID] = append(prs, pr), true
			}
		}
	}
	slices.SortStableFunc(prs, func(a, b github.Listed) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return prs, failures
}

// consider opens an issue for the PR if it is stuck. It returns no reason if it is not.
func (p *pass) consider(ctx context.Context, listed github.Listed) (issue int, why string, err error) {
	if earlier, err := p.escalated(); err != nil || earlier.Has(listed.Target) {
		return 0, "", err
	}
	pr, err := p.GitHub.Snapshot(ctx, listed.PR)
	if err != nil || pr.State != pull.Open || pr.Head != listed.Head {
		return 0, "", err
	}
	var quiet time.Duration
	if !pull.Has(pr.Labels, pull.NeedsHuman) {
		quiet, err = p.sinceLastPush(ctx, pr)
	}
	why = stuck(pr, quiet, p.After)
	if err != nil || why == "" || p.DryRun {
		return 0, why, err
	}
	ref, err := p.queue.Escalate(ctx, pr.Brief, why)
	return ref.Number, why, err
}

// sinceLastPush is how long the PR has had no push.
func (e *Escalator) sinceLastPush(ctx context.Context, pr pull.Snapshot) (time.Duration, error) {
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
	if quiet < after || !plan.Judgeable(pr) || pr.Queued || pr.IsRevert() {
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
