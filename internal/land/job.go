package land

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/pull"
)

const (
	// leaseName is the claim that all of land's processes compete for.
	leaseName = "land"
	// maxSteps bounds one poll's work on a PR, in case GitHub does not show what was written.
	maxSteps = 12
)

// A job is land's work on one PR. Only one goroutine uses it at a time.
type job struct {
	*Lander
	ref hitl.Ref
	log zerolog.Logger

	memory
	cache      cache
	head       string      // as last read, for the result
	armedFor   hitl.Target // what this process armed auto-merge for
	instructed time.Time   // when resume last passed an instruction on
	loops      int         // for the hooks
	errors     int         // tries in a row that ended in one
	unready    bool        // it was last seen as a draft, or not at all by a watch that was running
	leased     bool        // it has left a claim's ref behind
	said       string      // the last cause of waiting that was logged
}

// memory is what a job knows about one target that GitHub does not show. Losing it costs at most a
// repeated attempt.
type memory struct {
	target   hitl.Target
	since    time.Time       // when this process first saw the target
	movedAt  time.Time       // when it was pushed
	askedAt  time.Time       // when this process last asked for a review
	tried    map[string]bool // requests and replies that are made once, whatever GitHub answers
	pushed   string          // a commit that is in the branch, though the PR does not show it yet
	lost     string          // a recorded commit that will never be pushed
	enqueued bool
	stuck    string // why land cannot go on, if only trying showed it
	told     bool   // it was handed over
	issue    int    // in this queue issue
}

func (l *Lander) newJob(ref hitl.Ref) *job {
	l.once.Do(func() { l.merger, l.slots = merge.New(l.GitHub), make(chan struct{}, l.Settings.Concurrency) })
	return &job{Lander: l, ref: ref, log: l.Log.With().Stringer("pr", ref).Logger()}
}

func (j *job) item(outcome loop.Outcome, reason string) loop.Item {
	return loop.Item{Issue: j.issue, PR: j.ref.String(), Head: j.head, Outcome: outcome, Reason: reason}
}

// serve takes the PR as far as it goes without waiting, and gives up on one that keeps ending in errors.
func (j *job) serve(ctx context.Context, p poll, pr pull.Snapshot) (loop.Item, error) {
	s, err := j.advance(ctx, p, pr)
	switch {
	case err == nil:
		j.errors = 0
	case ctx.Err() == nil && !fatal(err) && !limited(err):
		if j.errors++; j.errors >= maxErrors {
			// If that fails too, GitHub is down, and nothing is held against the PR.
			if s, err = j.handOver(ctx, giveUp("land keeps failing: "+err.Error())); j.told {
				j.stuck = s.says
			}
		}
	}
	if err == nil && s.outcome == loop.Waiting && s.says != j.said {
		j.log.Info().Msg("waiting: " + s.says)
	}
	j.said = s.says
	return j.item(s.outcome, s.says), err
}

// advance performs steps until one says to wait or to stop.
func (j *job) advance(ctx context.Context, p poll, pr pull.Snapshot) (step, error) {
	v, err := j.look(ctx, p, pr)
	if err != nil {
		return step{}, err
	}
	var held holdings
	defer func() { held.release(ctx, j) }()
	for n, fresh := 0, false; n < maxSteps; n++ {
		s := next(v)
		if s.action == rest {
			return s, nil
		}
		took, why, err := held.take(ctx, j, v, s)
		if err != nil || why != "" {
			return waiting(why), err
		}
		if fresh && !took {
			if s, err = j.perform(held.context(ctx), held.lease, v, s); err != nil || s.outcome != "" {
				return s, err
			}
		}
		if v, err = j.lookAgain(ctx); err != nil {
			return step{}, err
		}
		fresh = true
	}
	return waiting("the PR keeps changing"), nil
}

// holdings are what a job keeps from others while it works.
type holdings struct {
	lease *claim.Lease
	slot  bool
}

// take gets what a step needs, or says why the job has to wait. If it took the lease, whoever had it
// before may have done the step.
func (h *holdings) take(ctx context.Context, j *job, v view, s step) (took bool, why string, err error) {
	if s.action == takeTurn && !h.slot {
		select {
		case j.slots <- struct{}{}:
			h.slot = true
		default:
			return false, "all agents are busy (FELIPE_CONCURRENCY)", nil
		}
	}
	if !s.action.needsLease() || h.lease != nil {
		return false, "", nil
	}
	h.lease, err = claim.Acquire(ctx, j.GitHub, claim.Key{PR: v.pr.PR, Name: leaseName}, claim.Options{Holder: j.Holder, Commit: cmp.Or(v.pr.BaseTip, v.pr.Head), Log: j.log})
	if errors.Is(err, claim.ErrHeld) {
		return false, "another process is working on it", nil
	} else if err != nil {
		return false, "", err
	}
	j.leased = true
	return true, "", nil
}

func (h *holdings) context(ctx context.Context) context.Context {
	if h.lease == nil {
		return ctx
	}
	return h.lease.Context()
}

func (h *holdings) release(ctx context.Context, j *job) {
	if h.slot {
		<-j.slots
	}
	if h.lease == nil {
		return
	}
	if err := h.lease.Release(ctx); err != nil {
		j.log.Warn().Err(err).Msg("the lease stays until it expires")
	}
}
