package land

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/pull"
	"felipe/internal/reconcile"
)

// leaseName is the claim that all of land's processes compete for.
const leaseName = "land"

// A job is land's work on one PR. Only one goroutine uses it at a time.
type job struct {
	*Lander
	ref hitl.Ref
	log zerolog.Logger

	memory
	cache      cache
	held       leaseAndSlot
	head       string      // as last read, for the result
	armedFor   hitl.Target // what this process armed auto-merge for
	instructed time.Time   // when resume last passed an instruction on
	loops      int         // for the hooks
	errors     int         // tries in a row that ended in one
	wasDraft   bool        // it was last seen as a draft, or not at all by a watch that was running
	leased     bool        // it has left a claim's ref behind
	waitsFor   string      // the last cause of waiting that was logged
}

// memory is what a job knows about one target that GitHub does not show. Losing it costs at most a
// repeated attempt.
type memory struct {
	target     hitl.Target
	since      time.Time       // when this process first saw the target
	movedAt    time.Time       // when it was pushed
	askedAt    time.Time       // when this process last asked for a review
	tried      map[string]bool // requests and replies that are made once, whatever GitHub answers
	pushed     string          // a commit that is in the branch, though the PR does not show it yet
	lost       string          // a recorded commit that will never be pushed
	enqueued   bool
	stuck      string // why land cannot go on, if only trying showed it
	handedOver bool   // it was handed over
	issue      int    // in this queue issue
}

func (l *Lander) newJob(ref hitl.Ref) *job {
	l.once.Do(func() { l.merger, l.slots = merge.New(l.GitHub), make(chan struct{}, l.Settings.Concurrency) })
	return &job{
		Lander: l, ref: ref, log: l.Log.With().Stringer("pr", ref).Logger(),
		cache: cache{contains: map[git.Pair]bool{}},
	}
}

func (j *job) item(outcome loop.Outcome, reason string) loop.Item {
	return loop.Item{Issue: j.issue, PR: j.ref.String(), Head: j.head, Outcome: outcome, Reason: reason}
}

// serve takes the PR as far as it goes without waiting, and gives up on one that keeps ending in errors.
func (j *job) serve(ctx context.Context, p poll, pr pull.Snapshot) (loop.Item, error) {
	var s step
	err := loop.Guard(func() (err error) { s, err = j.advance(ctx, p, pr); return err })
	switch {
	case err == nil:
		j.errors = 0
	case ctx.Err() == nil && !fatal(err) && !limited(err):
		if j.errors++; j.errors >= maxErrors {
			// If that fails too, GitHub is down, and nothing is held against the PR.
			s, err = j.handOver(ctx, giveUp("land keeps failing: "+err.Error()))
			if j.handedOver {
				j.stuck = s.says
			}
		}
	}
	if err == nil && s.outcome == loop.Waiting && s.says != j.waitsFor {
		j.log.Info().Msg("waiting: " + s.says)
	}
	j.waitsFor = s.says
	return j.item(s.outcome, s.says), err
}

// advance performs steps until one says to wait or to stop.
func (j *job) advance(ctx context.Context, p poll, pr pull.Snapshot) (step, error) {
	v, err := j.look(ctx, p, pr)
	if err != nil {
		return step{}, err
	}
	s := next(v)
	if s.action == rest {
		return s, nil
	}
	defer j.release(ctx)
	if _, why, err := j.take(ctx, v, s); err != nil || why != "" {
		return waiting(why), err
	}
	s, err = reconcile.Run(ctx, j.GitHub, j, s)
	if errors.Is(err, reconcile.ErrUnsettled) {
		return waiting(err.Error()), nil
	}
	return s, err
}

// Next is for [reconcile.Run].
func (j *job) Next(v view) step { return next(v) }

// Do performs a step, once it has what the step needs.
func (j *job) Do(ctx context.Context, v view, s step) (_ step, again bool, err error) {
	// Whoever had the lease before may have done the step.
	if tookLease, why, err := j.take(ctx, v, s); err != nil || why != "" || tookLease {
		return waiting(why), tookLease, err
	}
	if s.action.needsLease() {
		ctx = j.held.lease.Context()
	}
	s, err = j.perform(ctx, v, s)
	return s, s.outcome == "", err
}

// leaseAndSlot is what a job keeps from others while it works.
type leaseAndSlot struct {
	lease *claim.Lease
	slot  bool
}

// take gets what a step needs, or says why the job has to wait.
func (j *job) take(ctx context.Context, v view, s step) (tookLease bool, why string, err error) {
	if s.action == takeTurn && !j.held.slot {
		select {
		case j.slots <- struct{}{}:
			j.held.slot = true
		default:
			return false, "all agents are busy (FELIPE_CONCURRENCY)", nil
		}
	}
	if !s.action.needsLease() || j.held.lease != nil {
		return false, "", nil
	}
	key := claim.Key{PR: v.pr.PR, Name: leaseName}
	options := claim.Options{Holder: j.Holder, Commit: cmp.Or(v.pr.BaseTip, v.pr.Head), Log: j.log}
	// A rate limit in the middle of a turn must not cost the turn. Its last write takes a look of its own.
	j.held.lease, err = claim.Acquire(github.WaitIfPaused(ctx), j.GitHub, key, options)
	if errors.Is(err, claim.ErrHeld) {
		return false, "another process is working on it", nil
	}
	j.leased = j.leased || err == nil
	return err == nil, "", err
}

func (j *job) release(ctx context.Context) {
	held := j.held
	j.held = leaseAndSlot{}
	if held.slot {
		<-j.slots
	}
	if held.lease == nil {
		return
	}
	if err := held.lease.Release(ctx); err != nil {
		j.log.Warn().Err(err).Msg("the lease stays until it expires")
	}
}
