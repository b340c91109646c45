// Package resume carries decisions out.
//
// For each thread that is due it repeats three things until nothing is left to do: read the thread and
// the PR, work out the next step with the pure function [next], and perform it. Every step can be told
// from GitHub to have happened, so a pass that is killed anywhere is finished by the next, on any machine.
// The comment that says what was done comes after the effect, and the issue closes last.
package resume

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

// maxSteps ends the work on a thread that keeps changing. The next pass takes it up.
const maxSteps = 12

// A Resumer runs passes.
type Resumer struct {
	GitHub   *github.Client
	Git      *git.Cache
	Model    llm.Model // nil if there is none
	Settings *config.Settings
	Log      zerolog.Logger
	DryRun   bool
	// Decide has the given issues decided. It is for a head whose conflicts the model resolved.
	Decide func(ctx context.Context, issues ...int) ([]loop.Item, error)
}

// A pass holds what its threads share.
type pass struct {
	*Resumer
	self     string
	queue    *queue.Queue
	gatherer *facts.Gatherer
	merger   *merge.Merger
	history  queue.History
	// turn is the PR whose rebased head is being checked, by base branch. Where the rules want PRs up to
	// date, its merge would put any other that was rebased now behind again.
	turn map[branch]hitl.Ref
}

type branch struct{ repo, name string }

func (r *Resumer) newPass(ctx context.Context) (*pass, []*queue.Thread, error) {
	p := &pass{Resumer: r, queue: queue.New(r.GitHub, r.Settings), merger: merge.New(r.GitHub), turn: map[branch]hitl.Ref{}}
	p.gatherer = facts.New(r.GitHub, r.Git, r.Settings, p.queue)
	open, err := p.queue.Open(ctx)
	if err != nil {
		return nil, nil, err
	}
	closed, err := p.queue.Recent(ctx)
	if err != nil {
		return nil, nil, err
	}
	p.history = queue.NewHistory(closed)
	p.self, err = r.GitHub.Login(ctx)
	// Heads that were rebased go first, as the others may be waiting for them.
	rebased := func(t *queue.Thread) bool { return t.Order.Carried }
	first := slices.DeleteFunc(slices.Clone(open), func(t *queue.Thread) bool { return !rebased(t) })
	return p, slices.Concat(closed, first, slices.DeleteFunc(open, rebased)), err
}

// Pass does all that is due, one thread after another. It returns an item for each thread that was. An
// error means that the queue itself could not be read.
func (r *Resumer) Pass(ctx context.Context) ([]loop.Item, error) {
	p, threads, err := r.newPass(ctx)
	if err != nil {
		return nil, err
	}
	var items []loop.Item
	for _, t := range threads {
		switch {
		case ctx.Err() != nil:
			return items, ctx.Err()
		case t.Err != nil:
			items = append(items, t.Item(loop.Failed, t.Err.Error()))
		case due(t, r.Settings, r.GitHub.Now()):
			if item := (&job{pass: p, thread: t}).run(ctx); item.Outcome != "" {
				items = append(items, item)
			}
		}
	}
	return items, nil
}

// A job is the work on one thread.
type job struct {
	*pass
	thread *queue.Thread // at the last glance
	pr     pull.Snapshot // at the last glance
	gave   hitl.Target   // what this job has approved; GitHub may be slow to show the label
}

func (j *job) run(ctx context.Context) loop.Item {
	var result step
	var err error
	for range maxSteps {
		var again bool
		if result, again, err = j.advance(ctx); !errors.Is(err, github.ErrPaused) && (!again || err != nil) {
			break
		}
	}
	item := j.thread.Item(result.outcome, result.says)
	if errors.Is(err, queue.ErrLeft) {
		return loop.Item{}
	} else if err != nil {
		item.Outcome, item.Reason = loop.Failed, err.Error()
	}
	if t := j.thread; t.Undo != nil {
		item.Decision = string(hitl.Undo)
	} else if t.Phase == hitl.Held {
		item.Decision = string(hitl.Hold)
	} else if t.Phase != hitl.Questioned {
		item.Decision, item.Detail = string(t.Order.Verb), t.Order.Detail
	}
	if result.decided != nil {
		return *result.decided
	}
	return item
}

// advance takes one step. It reports whether there may be another.
func (j *job) advance(ctx context.Context) (s step, again bool, err error) {
	v, err := j.look(ctx)
	if err != nil {
		return step{}, false, err
	}
	if s = next(v); s.writes() && !j.DryRun {
		var waited bool
		if ctx, waited, err = j.GitHub.Turn(ctx); err == nil && waited {
			v, err = j.look(ctx)
		}
		if err != nil {
			return step{}, false, err
		}
		s = next(v)
	}
	if v.pr.MergeState != pull.Behind && s.holdsTurn {
		j.turn[branch{v.pr.PR.Repo, v.pr.Base}] = v.pr.PR
	}
	switch {
	case s.action == decideAfresh: // which takes its own last look, and has its own dry run
		items, err := j.Decide(ctx, v.Issue().Ref.Number)
		if len(items) > 0 {
			s.decided = &items[0]
		}
		return s, false, err
	case j.DryRun:
		return s, false, nil
	}
	return j.perform(github.Promptly(ctx), v, s)
}
