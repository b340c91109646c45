package land

import (
	"context"
	"errors"

	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/plan"
)

// leaseName is the claim that all of land's processes compete for.
const leaseName = "land"

// leaseAndSlot is what a job keeps from others while it works.
type leaseAndSlot struct {
	lease   *claim.Lease
	slot    bool  // for an agent
	merging *lane // whose lock it has
}

// take gets what a step needs. If that is not to be had, wait is the step to end on. outdated means that
// what the step rests on may have changed meanwhile.
func (j *job) take(ctx context.Context, v view, s step) (outdated bool, wait step, err error) {
	lane := j.laneOf(v.pr.Target)
	if s.action != mergePR || j.held.merging != lane {
		j.stopMerging()
	}
	switch {
	case s.action == mergePR && j.held.merging == nil:
		if err := lane.merging.Acquire(ctx, 1); err != nil {
			return false, step{}, err
		}
		j.held.merging = lane
		return true, step{}, nil
	case s.action == arm:
		outdated, err = j.addToWatchlist(ctx, v, plan.AutoMerge)
		return outdated, step{}, err
	case s.inLine:
		j.lane = lane
		if ahead := lane.enter(j.ref, v.now); ahead.Number != 0 {
			return false, waiting("it is rebased after " + ahead.String() + " has merged").on(onLane), nil
		}
	case s.action == takeTurn && !j.held.slot:
		select {
		case j.slots <- struct{}{}:
			j.held.slot = true
		default:
			return false, waiting("all agents are busy (FELIPE_CONCURRENCY)").on(onSlot), nil
		}
	}
	if !s.action.needsLease() || j.held.lease != nil {
		return false, step{}, nil
	}
	return j.takeLease(ctx, v)
}

func (j *job) takeLease(ctx context.Context, v view) (outdated bool, wait step, err error) {
	key := claim.Key{PR: v.pr.PR, Name: leaseName}
	options := claim.Options{Holder: j.Holder, Log: j.log, Abandoned: &j.abandoned}
	// A rate limit in the middle of a turn must not cost the turn. Its last write takes a look of its own.
	j.held.lease, err = claim.Acquire(github.WaitIfPaused(ctx), j.GitHub, key, options)
	if errors.Is(err, claim.ErrHeld) {
		return false, waiting("another process is working on it"), nil
	}
	j.leased = j.leased || err == nil
	return err == nil, step{}, err
}

func (j *job) stopMerging() {
	if j.held.merging != nil {
		j.held.merging.merging.Release(1)
		j.held.merging = nil
	}
}

// leaveLane lets the next PR on the base be rebased.
func (j *job) leaveLane() {
	if j.lane != nil {
		j.lane.leave(j.ref)
	}
}

func (j *job) release(ctx context.Context) {
	j.stopMerging()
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
