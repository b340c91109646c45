// Package review posts one review of each head of a pull request, however many machines run it.
//
// A review request is the task. A runner claims the head, sets its status to pending, has the model read
// the diff, checks the claim and the head once more, posts the review, and ends the status. The review's
// marker is the record: it tells any later run that the head is done, and what its status should be.
//
// The model only reports findings. Code turns them into the verdict, and never into an approval of a diff
// that was not read whole, that touches a protected path, or that comes from a stranger's fork.
package review

import (
	"context"
	"fmt"
	"maps"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

const (
	maxBackoff = time.Hour
	// quietFailures is how many failures in a row leave the status pending, so that land keeps waiting.
	quietFailures = 2
)

// A Reviewer reviews one repository's pull requests. It makes one pass at a time.
type Reviewer struct {
	GitHub   *github.Client
	Git      *git.Cache
	Model    llm.Model
	Settings *config.Settings
	Log      zerolog.Logger

	Repo   string
	Name   string // empty for the reviewer in CI
	Holder string // who runs it, for whoever finds its claims
	Watch  bool   // more passes will follow
	DryRun bool

	id        identity
	abandoned claim.Abandoned
	retries   map[hitl.Target]retryState
}

// A retryState keeps a head from costing requests or tokens at every poll. Losing it loses nothing else.
type retryState struct {
	until    time.Time
	failures int  // with none, a review request ends the pause
	settled  bool // the last look left nothing undone
}

// Start finds out who the reviewer is, and refuses one that could not claim. One and Pass call it too.
func (r *Reviewer) Start(ctx context.Context) error {
	if r.id.login != "" {
		return nil
	}
	login, err := r.GitHub.Login(ctx)
	if err != nil {
		return err
	}
	repo, err := r.GitHub.Repo(ctx, r.Repo)
	switch {
	case err != nil:
		return err
	case len(r.Settings.Repos) > 0 && !r.Settings.InRepos(repo.Name):
		return fmt.Errorf("%s has become %s, which is outside FELIPE_REPOS: add it there", r.Repo, repo.Name)
	case repo.Archived:
		return fmt.Errorf("%s is archived, so it takes no reviews", repo.Name)
	case !repo.Permissions.Push && !pull.IsApp(login): // an App finds out with its first claim
		return fmt.Errorf("%s cannot push to %s, which claims and statuses need: give that account the Write role",
			login, repo.Name)
	}
	r.Repo, r.id, r.retries = repo.Name, identity{login, r.Name}, map[hitl.Target]retryState{}
	return nil
}

// One reviews a pull request, requested or not. With again, a dismissed review of its head does not count.
func (r *Reviewer) One(ctx context.Context, number int, again bool) ([]loop.Item, error) {
	if err := r.Start(ctx); err != nil {
		return nil, err
	}
	j := job{Reviewer: r, ref: hitl.Ref{Repo: r.Repo, Number: number}, trigger: trigger{named: true, again: again}}
	items := []loop.Item{j.run(ctx)}
	if !r.DryRun {
		r.warn(ctx, claim.Sweep(ctx, r.GitHub, r.Repo))
	}
	return items, nil
}

// Pass serves the review requests, and finishes what dead runs left. With nothing to do it makes two requests.
func (r *Reviewer) Pass(ctx context.Context) ([]loop.Item, error) {
	due, err := r.due(ctx)
	if err != nil {
		return nil, err
	}
	items := make([]loop.Item, len(due))
	loop.Each(len(due), r.Settings.Concurrency, func(i int) error {
		items[i] = r.jobFor(due[i]).run(ctx)
		return nil
	})
	for i, target := range due {
		r.note(target, items[i])
	}
	return items, nil
}

func (r *Reviewer) jobFor(target hitl.Target) *job {
	last := r.retries[target]
	j := &job{Reviewer: r, ref: target.PR, trigger: trigger{settled: last.settled}}
	j.retried = r.Watch && last.failures < quietFailures
	return j
}

func (r *Reviewer) note(target hitl.Target, item loop.Item) {
	r.retries[target] = r.retries[target].after(item.Outcome, r.GitHub.Now(), r.Settings.PollInterval)
}

// due lists the heads to look at, and deletes the claims of closed PRs.
func (r *Reviewer) due(ctx context.Context) ([]hitl.Target, error) {
	if err := r.Start(ctx); err != nil {
		return nil, err
	}
	prs, err := r.GitHub.Pulls(ctx, r.Repo, github.PullFilter{States: []pull.State{pull.Open}})
	if err != nil {
		return nil, err
	}
	claims, err := claim.List(ctx, r.GitHub, r.Repo)
	if err != nil {
		return nil, err
	}
	var due []hitl.Target
	open, live := map[int]bool{}, map[hitl.Target]bool{}
	for _, pr := range prs {
		open[pr.PR.Number], live[pr.Target] = true, true
		requested, retry := pull.Has(pr.Requested, r.id.login), r.retries[pr.Target]
		// Posting a review ends the request, so only its claim leads back to a run that died just then.
		if requested && retry.failures == 0 ||
			(requested || claims.Has(r.key(pr.Target))) && !r.GitHub.Now().Before(retry.until) {
			due = append(due, pr.Target)
		}
	}
	maps.DeleteFunc(r.retries, func(t hitl.Target, _ retryState) bool { return !live[t] })
	if !r.DryRun {
		r.warn(ctx, claims.Sweep(ctx, r.GitHub, open))
	}
	return due, nil
}

func (old retryState) after(outcome loop.Outcome, now time.Time, poll time.Duration) retryState {
	if outcome == loop.Failed {
		wait := min(poll*time.Duration(loop.Backoff(2*(old.failures+1))), maxBackoff)
		return retryState{until: now.Add(wait), failures: old.failures + 1}
	}
	if outcome == loop.Waiting || outcome == loop.Postponed {
		return retryState{failures: old.failures}
	}
	return retryState{until: now.Add(claim.Expiry), settled: true}
}

func (r *Reviewer) key(t hitl.Target) claim.Key {
	return claim.Key{PR: t.PR, Name: r.id.context(), Head: t.Head}
}

// warn is for a failed sweep, which the next run makes up for.
func (r *Reviewer) warn(ctx context.Context, err error) {
	if err != nil && ctx.Err() == nil {
		r.Log.Warn().Err(err).Msg("the claims of closed PRs were not deleted")
	}
}
