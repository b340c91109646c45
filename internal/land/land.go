// Package land is the author's loop: it waits for a pull request's checks, hands failures and review
// findings to a coding agent, pushes what that changed, and merges when nothing is left.
//
// Each poll reads a view of the PR, computes one step with the pure function next, and performs it through
// package reconcile. Whether the PR may merge is for the gate in package plan.
//
// The state is on the PR. Every turn and rebase leaves a record: a comment whose marker holds the head
// that it started from, the commit that it made, and the keys of the findings that it answers. The record
// is posted before the push, and counts as an answer only once its commit is in the branch. So a run can
// be killed anywhere: the next one finds the push, the replies or the review requests that are missing.
//
// A lease (package claim) keeps two machines from working on one PR. It is not held while waiting.
package land

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/agent"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// The outcomes that only land has.
const (
	Ready   loop.Outcome = "ready"   // it could merge, and FELIPE_MERGE leaves that to somebody else
	Planned loop.Outcome = "planned" // a real run would take a step
)

// maxErrors is how many tries in a row may end in an error before land gives up on a PR. It backs off between
// them, so that a short outage does not send every PR to the queue.
const maxErrors = 5

// Options are the command's flags.
type Options struct {
	MaxTurns    int
	Reviewers   []string
	AutoMerge   bool
	CreateIssue bool
	Locale      string // of the agent's reports
}

// A Lander lands pull requests. Its fields are set before the first call and not changed afterwards.
type Lander struct {
	Options
	GitHub   *github.Client
	Git      *git.Cache
	Agent    *agent.Agent
	Model    llm.Model // resolves conflicts; may be nil
	Settings *config.Settings
	Secrets  text.Secrets
	Log      zerolog.Logger
	Holder   string // names this process in a lease

	once   sync.Once
	merger *merge.Merger
	slots  chan struct{} // one for each agent at work

	// Each is held from a look at GitHub to the write that rests on it, which another PR's write would outdate.
	merging, opening sync.Mutex
}

// A poll is what all PRs share of one reading of GitHub.
type poll struct {
	self    string
	queue   *queue.Queue
	open    []*queue.Thread
	history queue.History // of the issues that closed lately
}

func (l *Lander) poll(ctx context.Context) (p poll, err error) {
	p.queue = queue.New(l.GitHub, l.Settings)
	p.self, err = l.GitHub.Login(ctx)
	if err != nil || l.Settings.QueueRepo == "" {
		return p, err
	}
	p.open, err = p.queue.Open(ctx)
	if slices.ContainsFunc(p.open, func(t *queue.Thread) bool { return errors.Is(t.Err, github.ErrPaused) }) {
		return p, github.ErrPaused // the list is from before the pause
	}
	closed, recentErr := p.queue.Recent(ctx)
	p.history = queue.NewHistory(closed)
	return p, cmp.Or(err, recentErr)
}

// candidates lists the PRs that land takes up unasked, oldest first.
func (l *Lander) candidates(ctx context.Context, p poll, repo string) ([]github.Listed, error) {
	prs, err := l.GitHub.Pulls(ctx, repo, github.PullFilter{States: []pull.State{pull.Open}})
	prs = slices.DeleteFunc(prs, func(pr github.Listed) bool {
		return pr.Draft || !p.queue.Roles.PicksUp(p.self, pr.Author) || queue.Holds(p.open, pr.Target)
	})
	slices.SortStableFunc(prs, func(a, b github.Listed) int { return a.CreatedAt.Compare(b.CreatedAt) })
	return prs, err
}

// Oldest finds the oldest PR by FELIPE_AUTHORS that is no draft and is left to nobody else. It returns the
// zero Ref if there is none.
func (l *Lander) Oldest(ctx context.Context, repo string) (hitl.Ref, error) {
	p, err := l.poll(ctx)
	if err != nil {
		return hitl.Ref{}, err
	}
	prs, err := l.candidates(ctx, p, repo)
	if err != nil {
		return hitl.Ref{}, err
	}
	for _, listed := range prs {
		pr, err := l.GitHub.Snapshot(ctx, listed.PR)
		if err != nil {
			return hitl.Ref{}, err
		}
		said, err := l.readConversation(ctx, p, pr)
		if err != nil || (view{pr: pr, said: said}).mayWorkOn() {
			return pr.PR, err
		}
	}
	return hitl.Ref{}, nil
}

// Land works on one PR until it is merged, ready, closed, handed over or somebody else's to decide. The
// item is always filled in. With an error, its outcome is Failed unless the PR merged first.
func (l *Lander) Land(ctx context.Context, ref hitl.Ref) (loop.Item, error) {
	j := l.newJob(ref)
	for first, unread := true, 0; ; first = false {
		var item loop.Item
		p, pr, err := j.read(ctx)
		switch {
		case err == nil:
			unread = 0
			item, err = j.serve(ctx, p, pr)
		case limited(err):
		case first, github.Refused(err): // a wrong number or token is said at once
			return j.item(loop.Failed, err.Error()), err
		default:
			unread++
		}
		failures := max(unread, j.errors)
		switch {
		case item.Outcome == loop.Merged:
			if j.leased {
				l.sweep(ctx, ref.Repo)
			}
			return item, err
		case err == nil && item.Outcome != loop.Waiting:
			return item, nil
		case err == nil, ctx.Err() != nil:
		case fatal(err), failures > maxErrors: // serve could not even hand it over
			return j.item(loop.Failed, err.Error()), err
		default:
			j.log.Warn().Err(err).Msg("trying again later")
		}
		if loop.Sleep(ctx, l.Settings.PollInterval*time.Duration(loop.Backoff(failures))) != nil {
			return j.item(loop.Failed, "stopped before it merged"), fmt.Errorf("land %s: %w", ref, ctx.Err())
		}
	}
}

// Plan says what Land would do first. It writes nothing, and runs no agent and no hook.
func (l *Lander) Plan(ctx context.Context, ref hitl.Ref) (loop.Item, error) {
	j := l.newJob(ref)
	v, err := j.Read(ctx)
	if err != nil {
		return j.item(loop.Failed, err.Error()), err
	}
	s := next(v)
	if s.action == rest {
		return j.item(s.outcome, s.says), nil
	}
	return j.item(Planned, "land would "+v.describe(s)), nil
}

// limited reports whether an error is a rate limit, which time alone clears.
func limited(err error) bool {
	return errors.Is(err, github.ErrRateLimited) || errors.Is(err, github.ErrWriteBudget) || errors.Is(err, github.ErrPaused)
}

// fatal reports whether an error is the repository's own word to stop. Such a PR does not go to the
// queue, where it could be merged past the hooks.
func fatal(err error) bool {
	return errors.Is(err, ErrAborted) || errors.Is(err, ErrSetup)
}
