// Package reconcile is the one loop by which Felipe changes anything on GitHub: read, work out a step, do it.
//
// It sees to it that no wait comes between the last look and the write that rests on it. Writes are paced, and a
// rate limit can take minutes, in which an operator may say no. After either, it reads again.
package reconcile

import (
	"context"
	"errors"

	"felipe/internal/github"
)

// maxRounds ends the work on something that keeps changing. The next pass takes it up.
const maxRounds = 20

// ErrUnsettled means that a job still had more to do after maxRounds.
var ErrUnsettled = errors.New("the PR or its issue keeps changing")

// A Step is one thing to do.
type Step interface {
	Writes() bool
}

// A Job is the work on one pull request or thread, whose state is a V.
type Job[V any, S Step] interface {
	Read(ctx context.Context) (V, error)
	Next(v V) S
	// Do returns the step as it turned out, and whether to look again.
	Do(ctx context.Context, v V, s S) (_ S, again bool, err error)
}

// Run does a job's steps until one is the last, and returns that one. expected is the step that an earlier reading
// called for: if it writes, the wait for that comes before the first reading, which saves a second.
func Run[V any, S Step](ctx context.Context, gh *github.Client, job Job[V, S], expected S) (S, error) {
	ctx = github.FailIfPaused(ctx)
	s := expected
	// awaitSlot reports whether it had to wait.
	awaitSlot := func() (waited bool, err error) {
		if s.Writes() {
			ctx, waited, err = gh.AwaitWriteSlot(ctx)
		}
		return waited, err
	}
	round := func() (again bool, err error) {
		v, err := job.Read(ctx)
		if err != nil {
			return false, err
		}
		s = job.Next(v)
		if waited, err := awaitSlot(); waited || err != nil {
			return true, err
		}
		s, again, err = job.Do(ctx, v, s)
		return again, err
	}
	if _, err := awaitSlot(); err != nil {
		return s, err
	}
	for range maxRounds {
		again, err := round()
		if !errors.Is(err, github.ErrPaused) && (err != nil || !again) {
			return s, err
		}
	}
	return s, ErrUnsettled
}

// Write is Run for one write that is settled already, such as a decision that a model took minutes to make. look
// takes the last look, and fails if the write no longer applies.
func Write[V any](
	ctx context.Context, gh *github.Client, look func(context.Context) (V, error), write func(context.Context, V) error,
) error {
	_, err := Run(ctx, gh, oneWrite[V]{look, write}, writeStep{})
	return err
}

type writeStep struct{}

func (writeStep) Writes() bool { return true }

type oneWrite[V any] struct {
	look  func(context.Context) (V, error)
	write func(context.Context, V) error
}

func (w oneWrite[V]) Read(ctx context.Context) (V, error) { return w.look(ctx) }

func (oneWrite[V]) Next(V) writeStep { return writeStep{} }

func (w oneWrite[V]) Do(ctx context.Context, v V, s writeStep) (writeStep, bool, error) {
	return s, false, w.write(ctx, v)
}
