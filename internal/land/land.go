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
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/semaphore"

	"felipe/hitl"
	"felipe/internal/agent"
	"felipe/internal/claim"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/queue"
	"felipe/internal/text"
	"felipe/internal/trust"
)

// The outcomes that only land has.
const (
	Ready   loop.Outcome = "ready"   // nothing is left to fix, and the merge is left to somebody else
	Planned loop.Outcome = "planned" // a real run would take a step
)

// maxErrors is how many tries in a row may end in an error before land gives up on a PR. It backs off between
// them, so that a short outage does not send every PR to the queue.
const maxErrors = 5

// maxReaders is how many PRs are read at once. Each takes a few git processes.
const maxReaders = 8

// Options are the command's flags.
type Options struct {
	MaxTurns    int
	Reviewers   []string
	AutoMerge   bool
	FixOnly     bool // leave all but mending to the queue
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

	once              sync.Once
	archive           queue.Archive
	abandoned         claim.Abandoned
	merger            *merge.Merger
	slots             chan struct{} // one for each agent at work
	readers, hookRuns *semaphore.Weighted
	lanes             sync.Map   // by base branch
	opening           sync.Mutex // held from the search for an issue to its opening

	rolesMu sync.Mutex
	roles   *trust.Roles
	rolesAt time.Time
}

func (l *Lander) start() {
	l.once.Do(func() {
		l.merger, l.slots = merge.New(l.GitHub), make(chan struct{}, l.Settings.Concurrency)
		l.readers, l.hookRuns = semaphore.NewWeighted(maxReaders), semaphore.NewWeighted(int64(l.Settings.Concurrency))
	})
}

// withSlot runs do once the limit has room for it.
func withSlot(ctx context.Context, limit *semaphore.Weighted, do func() error) error {
	if err := limit.Acquire(ctx, 1); err != nil {
		return err
	}
	defer limit.Release(1)
	return do()
}

// Land works on one PR until it is merged, ready, closed, handed over or somebody else's to decide. The
// item is always filled in. With an error, its outcome is Failed unless the PR merged first.
func (l *Lander) Land(ctx context.Context, ref hitl.Ref) (loop.Item, error) {
	j := l.newJob(ref)
	for first, unread := true, 0; ; first = false {
		read := j.read
		if first {
			read = j.firstRead
		}
		var item loop.Item
		p, pr, err := read(ctx, l.knownRoles())
		switch {
		case err == nil:
			unread = 0
			item, err = j.serve(ctx, p, pr)
		case isRateLimit(err):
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
		if l.pause(ctx, loop.Backoff(failures)) != nil {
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

// isRateLimit reports whether an error is a rate limit, which time alone clears.
func isRateLimit(err error) bool {
	return errors.Is(err, github.ErrRateLimited) || errors.Is(err, github.ErrWriteBudget) ||
		errors.Is(err, github.ErrPaused)
}

// fatal reports whether an error is the repository's own word to stop. Such a PR does not go to the
// queue, where it could be merged past the hooks.
func fatal(err error) bool {
	return errors.Is(err, ErrAborted) || errors.Is(err, ErrSetup)
}

// pause waits for the next poll: so many intervals, or longer if the account's budget is low.
func (l *Lander) pause(ctx context.Context, intervals int) error {
	interval := l.Settings.PollInterval
	return loop.Sleep(ctx, max(l.GitHub.PollPause(interval), interval*time.Duration(intervals)))
}
