package land

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/reconcile"
)

// A job is land's work on one PR. Only one goroutine uses it at a time.
type job struct {
	*Lander
	ref hitl.Ref
	log zerolog.Logger

	memory
	cache      cache
	held       leaseAndSlot
	lane       *lane       // in which it last asked to be first
	head       string      // as last read, for the result
	armedFor   hitl.Target // what this process armed auto-merge for
	instructed time.Time   // when resume last passed an instruction on
	loops      int         // for the hooks
	errors     int         // tries in a row that ended in one
	wasDraft   bool        // it was last seen as a draft, or not at all by a watch that was running
	leased     bool        // it has left a claim's ref behind
	waitsFor   string      // the last cause of waiting that was logged
	waitsOn    waitKind
}

// memory is what a job knows about one target that GitHub does not show. Losing it costs at most a
// repeated attempt.
type memory struct {
	target       hitl.Target
	since        time.Time       // when this process first saw the target
	movedAt      time.Time       // when it was pushed
	askedAt      time.Time       // when this process last asked for a review
	tried        map[string]bool // requests and replies that are made once, whatever GitHub answers
	pushed       string          // a commit that is in the branch, though the PR does not show it yet
	lost         string          // a recorded commit that will never be pushed
	unreported   finishedTurn
	armedTitle   string // the title under which this process armed auto-merge
	enqueued     bool
	rerunAt      time.Time // when this process re-ran its failed jobs
	rerunRefused string    // or why it could not
	locks        []string  // the lock files in which a rebase found it to conflict
	locksOn      string    // with this tip of its base
	stuck        string    // why land cannot go on, if only trying showed it
	handedOver   bool      // it was handed over
	issue        int       // in this queue issue
}

func (l *Lander) newJob(ref hitl.Ref) *job {
	l.start()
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
	case ctx.Err() == nil && !fatal(err) && !isRateLimit(err):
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
	j.waitsFor, j.waitsOn = s.says, s.waitsOn
	if s.waitsOn != onClock && s.waitsOn != onChecks {
		j.leaveLane()
	}
	return j.item(s.outcome, s.says), err
}

// advance performs steps until one says to wait or to stop.
func (j *job) advance(ctx context.Context, p poll, pr pull.Snapshot) (step, error) {
	var v view
	err := withSlot(ctx, j.readers, func() (err error) { v, err = j.readView(ctx, p, pr); return err })
	if err != nil {
		return step{}, err
	}
	s := next(v)
	if s.action == rest {
		return s, nil
	}
	defer j.release(ctx)
	if _, wait, err := j.take(ctx, v, s); err != nil || wait.outcome != "" {
		return wait, err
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
	if outdated, wait, err := j.take(ctx, v, s); err != nil || wait.outcome != "" || outdated {
		return wait, outdated, err
	}
	if s.action.needsLease() {
		ctx = j.held.lease.Context()
	}
	s, err = j.perform(ctx, v, s)
	return s, s.outcome == "", err
}
