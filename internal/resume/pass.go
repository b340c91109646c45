// Package resume carries decisions out.
//
// For each thread that is due it repeats three things until nothing is left to do: read the thread and
// the PR, ask [plan.Next] for the next step, and perform it. Every step can be told
// from GitHub to have happened, so a pass that is killed anywhere is finished by the next, on any machine.
// The comment that says what was done comes after the effect, and the issue closes last.
package resume

import (
	"context"
	"errors"
	"slices"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/basewatch"
	"felipe/internal/branch"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/queue"
	"felipe/internal/reconcile"
)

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
	queue    *queue.Queue
	gatherer *facts.Gatherer
	merger   *merge.Merger
	pusher   branch.Pusher
	history  queue.History
	watcher  *basewatch.Watcher
	mergedIn []string // the repositories
	turns    turns
}

func (r *Resumer) newPass(q *queue.Queue, closed []*queue.Thread) *pass {
	return &pass{
		Resumer:  r,
		queue:    q,
		gatherer: facts.New(r.GitHub, r.Git, r.Settings, q.Roles),
		merger:   merge.New(r.GitHub),
		pusher:   branch.Pusher{GitHub: r.GitHub, Git: r.Git, Settings: r.Settings, Model: r.Model},
		history:  queue.NewHistory(closed),
		watcher:  r.newWatcher(q),
		turns:    turns{},
	}
}

// Look reads a thread as a pass would, for one who only wants to know what comes next. open and closed are
// [queue.Queue.Open] and [queue.Queue.Recent].
func (r *Resumer) Look(
	ctx context.Context, q *queue.Queue, t *queue.Thread, open, closed []*queue.Thread,
) (plan.View, error) {
	p := r.newPass(q, closed)
	for _, earlier := range inOrder(open) {
		if earlier == t || !earlier.MayHoldTurn() {
			break
		}
		if earlier.Err == nil && earlier.PR.InRepoOf(t.PR.Target) && p.next(q.View(earlier)).Due() {
			v, err := (&job{pass: p, thread: earlier}).Read(ctx)
			if err != nil {
				return v, err
			}
			p.next(v)
		}
	}
	return (&job{pass: p, thread: t}).Read(ctx)
}

// inOrder puts the heads that were rebased first, as the others may be waiting for them.
func inOrder(open []*queue.Thread) []*queue.Thread {
	rebased := slices.DeleteFunc(slices.Clone(open), func(t *queue.Thread) bool { return !t.MayHoldTurn() })
	return append(rebased, slices.DeleteFunc(slices.Clone(open), (*queue.Thread).MayHoldTurn)...)
}

// Pass does all that is due, one thread after another. It returns an item for each thread that was. An
// error means that the queue itself could not be read.
func (r *Resumer) Pass(ctx context.Context) ([]loop.Item, error) {
	q := queue.New(r.GitHub, r.Settings)
	// The bases come first: a break stops merges, and its revert joins the queue.
	watcher := r.newWatcher(q)
	items := watcher.All(ctx)
	open, err := q.Open(ctx)
	if err != nil {
		return nil, err
	}
	closed, err := q.Recent(ctx)
	if err != nil {
		return nil, err
	}
	open = inOrder(open)

	p := r.newPass(q, closed)
	p.watcher = watcher
	items = append(items, p.takeBackStoppedMerges(ctx, open)...)
	for _, t := range slices.Concat(closed, open) {
		switch {
		case ctx.Err() != nil:
			return items, ctx.Err()
		case t.Err != nil:
			items = append(items, t.Item(loop.Failed, t.Err.Error()))
		case p.next(q.View(t)).Due():
			if item := (&job{pass: p, thread: t}).run(ctx); item.Outcome != "" {
				items = append(items, item)
			}
		}
	}
	items = append(items, p.watchAgain(ctx, items)...)
	return append(items, q.AnswerInbox(ctx, slices.Concat(open, closed), items, r.DryRun)...), nil
}

// next is the planner's step. Even one that is not due can keep other PRs waiting.
func (p *pass) next(v plan.View) plan.Step {
	s := plan.Next(v)
	p.turns.note(v.PR.Brief, s)
	return s
}

// A job is the work on one thread.
type job struct {
	*pass
	thread   *queue.Thread // as last read
	gave     hitl.Target   // what this job has approved; GitHub may be slow to show the label
	enlisted watchEntry
	decided  []loop.Item // by decide, if it was handed the thread
}

func (j *job) run(ctx context.Context) loop.Item {
	var last plan.Step
	err := loop.Guard(func() (err error) {
		last, err = reconcile.Run(ctx, j.GitHub, j, plan.Step{})
		return err
	})
	t := j.thread
	item := t.Item(last.Outcome, last.Says)
	switch {
	case len(j.decided) > 0:
		return j.decided[0]
	case errors.Is(err, queue.ErrLeft):
		return loop.Item{}
	case err != nil:
		item = t.Item(loop.Failed, err.Error())
	}
	switch {
	case t.Undo != nil:
		item.Decision = string(hitl.Undo)
	case t.Phase == hitl.Held:
		item.Decision = string(hitl.Hold)
	case t.Phase != hitl.Questioned:
		item.Decision, item.Detail = string(t.Order.Verb), t.Order.Detail
	}
	return item
}

// Next is the planner's step, which a dry run only reports.
func (j *job) Next(v plan.View) plan.Step {
	s := j.next(v)
	if j.DryRun && s.Writes() && s.Action != plan.DecideAfresh { // decide has a dry run of its own
		return plan.Step{Outcome: s.Outcome, Says: s.Says}
	}
	return s
}
