// Package decide posts a decision on each queue issue that needs one.
//
// For each thread it gathers the evidence, has the policy say what is allowed, and lets the facts, the
// model or the rules choose. It then looks at the thread and the PR once more, and comments. It applies
// nothing: that is for package resume, or the user's own script.
package decide

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

// Memory is how far back precedents and the brake look.
const Memory = 90 * 24 * time.Hour

// A Decider runs passes. Its callbacks are called from several goroutines.
type Decider struct {
	GitHub   *github.Client
	Git      *git.Cache
	Model    llm.Model // nil leaves it to the rules
	Settings *config.Settings
	DryRun   bool

	Progress func(done, total int) // optional
	Record   func(Record)          // optional: each decision that was made, unless in a dry run
}

// A Record is one decision, with all that went into it.
type Record struct {
	At   time.Time
	Item loop.Item
	Case
	Judgement
}

// A pass holds what its threads share.
type pass struct {
	*Decider
	queue    *queue.Queue
	gatherer *facts.Gatherer
	history  func() (queue.History, error)
}

// Pass goes through the queue once, or through the threads of the given issues. It returns an item for
// each thread. An error means that the queue itself could not be read, or that ctx has ended.
func (d *Decider) Pass(ctx context.Context, only ...int) ([]loop.Item, error) {
	p := &pass{Decider: d, queue: queue.New(d.GitHub, d.Settings)}
	p.gatherer = facts.New(d.GitHub, d.Git, d.Settings, p.queue.Roles)
	open, err := p.queue.Open(ctx)
	if err != nil {
		return nil, err
	}
	threads, unknown := choose(open, only)
	items := make([]loop.Item, len(threads))
	var due []*job
	since := d.GitHub.Now().Add(-Memory)
	for i, t := range threads {
		if s := plan.NextDecision(p.queue.View(t)); s.Action != plan.Decide {
			skip := skipReason(s)
			items[i] = t.Item(skip.outcome, skip.why)
			continue
		}
		due = append(due, &job{pass: p, thread: t, item: &items[i]})
		if t.HasPR() && t.PR.CreatedAt.Before(since) {
			since = t.PR.CreatedAt
		}
	}
	p.history = sync.OnceValues(func() (queue.History, error) {
		closed, err := p.queue.Closed(ctx, since)
		return queue.NewHistory(open, closed), err
	})
	p.runAll(ctx, due)
	for _, n := range unknown {
		items = append(items, loop.Item{Issue: n, Outcome: loop.Failed,
			Reason: fmt.Sprintf("%s has no open issue %d with the label %s",
				d.Settings.QueueRepo, n, d.Settings.QueueLabel)})
	}
	return items, ctx.Err()
}

func choose(open []*queue.Thread, only []int) (threads []*queue.Thread, unknown []int) {
	if len(only) == 0 {
		return open, nil
	}
	for _, n := range only {
		i := slices.IndexFunc(open, func(t *queue.Thread) bool { return t.Has(n) })
		if i < 0 {
			unknown = append(unknown, n)
		} else if !slices.Contains(threads, open[i]) {
			threads = append(threads, open[i])
		}
	}
	return threads, unknown
}

// runAll works in waves no larger than the number of comments that may still be posted, so that the
// oldest issues get them however the goroutines race. Small waves still share their reads.
func (p *pass) runAll(ctx context.Context, jobs []*job) {
	const leastShared = 25
	var mu sync.Mutex
	total, left := len(jobs), p.Settings.MaxDecisions
	perRepo := quota{p.Settings, map[string]int{}}
	var done, shared int
	for len(jobs) > 0 && left > 0 && ctx.Err() == nil {
		var tasks []func() error
		if shared == 0 {
			shared = min(max(left, leastShared), len(jobs))
			tasks = p.share(ctx, jobs[:shared])
		}
		wave, taken := perRepo.admit(jobs[:min(left, shared)])
		jobs = jobs[taken:]
		shared -= taken
		for _, j := range wave {
			tasks = append(tasks, func() error {
				*j.item = j.run(ctx)
				mu.Lock()
				defer mu.Unlock()
				if j.item.Outcome.Acted() {
					left--
					perRepo.used[j.repo()]++
				}
				if done++; p.Progress != nil {
					p.Progress(done, total)
				}
				return nil
			})
		}
		// A few gather or post while the model is busy. Each job has its own result.
		loop.Each(len(tasks), p.Settings.Concurrency+4, func(i int) error { return tasks[i]() })
	}
	for _, j := range jobs {
		*j.item = j.thread.Item(loop.Postponed, "this run ended, or reached FELIPE_MAX_DECISIONS, before its turn")
	}
}

// share gives a wave's jobs the reads that they have in common, and returns those that all
// of them need, to start early.
func (p *pass) share(ctx context.Context, wave []*job) []func() error {
	var refs []hitl.Ref
	snapshots := sync.OnceValue(func() []github.Found[pull.Snapshot] { return p.GitHub.SettledSnapshots(ctx, refs) })
	briefs, surveys := map[string][]pull.Brief{}, map[string]func() (*facts.Survey, error){}
	for _, j := range wave {
		if !j.thread.HasPR() {
			continue
		}
		pr, at := j.thread.PR, len(refs)
		refs, briefs[pr.PR.Repo] = append(refs, pr.PR), append(briefs[pr.PR.Repo], pr)
		if surveys[pr.PR.Repo] == nil {
			surveys[pr.PR.Repo] = sync.OnceValues(func() (*facts.Survey, error) {
				return p.gatherer.Survey(ctx, briefs[pr.PR.Repo])
			})
		}
		j.survey, j.snapshot = surveys[pr.PR.Repo], func() github.Found[pull.Snapshot] { return snapshots()[at] }
	}
	if len(refs) == 0 {
		return nil
	}
	return []func() error{
		func() error { snapshots(); return nil },
		func() error { _, err := p.history(); return err },
	}
}
