package status

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/decide"
	"felipe/internal/facts"
	"felipe/internal/github"
	"felipe/internal/journal"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/resume"
)

// An Explanation is all that is known about one issue. Its JSON form is that of --json.
type Explanation struct {
	Standing
	journal.Grounds                // as they are now, or as they last were if the PR is not open
	PRState         pull.State     `json:"pr_state,omitempty"`
	Blockers        plan.Blockers  `json:"blockers,omitempty"` // what the gate has against a merge of the open PR
	Resume          loop.Outcome   `json:"resume,omitempty"`   // how resume's next pass would end for it
	Steps           []Step         `json:"decisions"`
	Then            *journal.Entry `json:"journal,omitempty"` // of Felipe's last ruling, if this machine made it
	Err             string         `json:"error,omitempty"`   // why there are no facts
	JournalErr      error          `json:"-"`

	now time.Time
}

// A Step is one decision on the issue, by Felipe or an operator.
type Step struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	hitl.Decision
	Advice  bool        `json:"advice,omitempty"`
	Head    string      `json:"head,omitempty"`
	Reason  string      `json:"reason,omitempty"`
	Allowed []hitl.Verb `json:"allowed,omitempty"`
	Answer  string      `json:"answer,omitempty"` // what operators decided on it
	Remark  string      `json:"remark,omitempty"`
}

// Explain reads a PR, or an issue of the queue, which needs no repository in its ref.
// If only the facts cannot be had, it sets Err.
func (r *Reader) Explain(ctx context.Context, ref hitl.Ref) (Explanation, error) {
	q := queue.New(r.GitHub, r.Settings)
	open, err := q.Open(ctx)
	if err != nil {
		return Explanation{}, err
	}
	recent, err := q.Recent(ctx)
	if err != nil {
		return Explanation{}, err
	}
	t, err := r.findFor(ctx, q, ref, open, recent)
	if err != nil {
		return Explanation{}, err
	}
	e := Explanation{PRState: t.PR.State, Steps: steps(t), now: r.GitHub.Now()}
	next := plan.Next(q.View(t))
	if t.HasPR() && !t.Stranger {
		next, err = r.evaluate(ctx, q, t, open, recent, &e)
		if err != nil {
			e.Err = err.Error()
		}
	}
	if t.Issue.Ref.Number == 0 {
		next.Forecast = unqueued(t.PR)
	}
	e.Standing = standing(t, next.Forecast, r.Settings, e.now)
	if n := len(t.Rulings); n > 0 {
		last := t.Rulings[n-1]
		e.Then, e.JournalErr = r.Journal.Last(func(entry journal.Entry) bool {
			return records(entry, last, r.Settings.QueueRepo)
		})
	}
	return e, nil
}

// evaluate reads the thread as decide and resume would, and asks the gate and the planner as they do. With an error,
// the step is the one that the listing calls for.
func (r *Reader) evaluate(
	ctx context.Context, q *queue.Queue, t *queue.Thread, open, recent []*queue.Thread, e *Explanation,
) (plan.Step, error) {
	next := plan.Next(q.View(t))
	c, err := r.gather(ctx, q, t, open)
	if err != nil {
		return next, err
	}
	v := c.View(r.Settings)
	e.Grounds = journal.NewGrounds(c.Rows(), plan.Verdict(v), c.Facts.Brake)
	if next.Due() && t.Issue.Ref.Number != 0 {
		resumer := resume.Resumer{GitHub: r.GitHub, Git: r.Git, Settings: r.Settings}
		asResume, err := resumer.Look(ctx, q, t, open, recent)
		if err != nil {
			return next, err
		}
		next = plan.Next(asResume)
		e.Resume = next.Outcome
		if asResume.InForce() && asResume.Order.Verb.Approves() {
			v = asResume
		}
	} else if next.Action == plan.Decide {
		next = plan.Next(v)
	}
	if t.PR.State == pull.Open {
		e.Blockers = plan.MergeBlockers(v, v.Authority())
	}
	return next, nil
}

// records tells a ruling's entry from those of earlier ones, which are all that a journal has if another
// machine made the last. An entry is written just after its comment.
func records(e journal.Entry, r hitl.Ruling, queueRepo string) bool {
	return e.Issue.Is(hitl.Ref{Repo: queueRepo, Number: r.Issue}) && e.Is(r.Target) &&
		e.Verb == r.Verb && e.At.Sub(r.At).Abs() < 5*time.Minute
}

func (r *Reader) find(
	ctx context.Context, q *queue.Queue, number int, open, recent []*queue.Thread,
) (*queue.Thread, error) {
	has := func(t *queue.Thread) bool { return t.Has(number) }
	if i := slices.IndexFunc(open, has); i >= 0 {
		return open[i], open[i].Err
	}
	cfg := r.Settings
	issue, err := r.GitHub.Issue(ctx, hitl.Ref{Repo: cfg.QueueRepo, Number: number}, cfg.QueueLabel)
	if errors.Is(err, github.ErrNotFound) || err == nil && (issue.Open || !pull.Has(issue.Labels, cfg.QueueLabel)) {
		err = fmt.Errorf("%s has no issue %d with the label %s; 'felipe queue' lists the open ones",
			cfg.QueueRepo, number, cfg.QueueLabel)
	}
	if err != nil {
		return nil, err
	}
	t, err := q.LoadClosed(ctx, issue)
	// While resume still reads the issue, go by its view, which has the replies on the PR's other issues.
	if i := slices.IndexFunc(recent, has); i >= 0 && err == nil {
		recent[i].PR, recent[i].Problem = t.PR, t.Problem
		return recent[i], recent[i].Err
	}
	return t, err
}

func (r *Reader) gather(
	ctx context.Context, q *queue.Queue, t *queue.Thread, open []*queue.Thread,
) (decide.Case, error) {
	gatherer, now := facts.New(r.GitHub, r.Git, r.Settings, q.Roles), r.GitHub.Now()
	if t.PR.State != pull.Open {
		e, err := gatherer.AsItStood(ctx, t.PR)
		if err != nil {
			return decide.Case{}, err
		}
		e.Facts.Waited = waited(t, now)
		return decide.Case{Evidence: e}, nil
	}
	pr, err := r.GitHub.SettledSnapshot(ctx, t.PR.PR)
	if err != nil {
		return decide.Case{}, err
	}
	since := now.Add(-decide.Memory)
	if pr.CreatedAt.Before(since) {
		since = pr.CreatedAt
	}
	closed, err := q.Closed(ctx, since)
	if err != nil {
		return decide.Case{}, err
	}
	history := queue.NewHistory(open, closed)
	if t.Phase == hitl.Ordered { // a standing decision does not count against itself
		history.Rulings = slices.DeleteFunc(history.Rulings, func(r hitl.Ruling) bool { return r.ID == t.Order.ID })
	}
	survey, err := gatherer.Survey(ctx, []pull.Brief{pr.Brief})
	if err != nil {
		return decide.Case{}, err
	}
	if err := q.LoadStopFacts(ctx, t, pr); err != nil {
		return decide.Case{}, err
	}
	c, err := decide.BuildCase(ctx, survey, t, pr, history, now)
	if err != nil {
		return c, err
	}
	return c, survey.AddDetails(ctx, c.Evidence)
}

func steps(t *queue.Thread) []Step {
	var all []Step
	for _, r := range t.Rulings {
		all = append(all, Step{
			At:       r.At,
			By:       string(plan.OnFelipe),
			Decision: r.Decision,
			Advice:   r.Kind != hitl.KindDecision && r.Verb != hitl.Defer,
			Head:     r.Head,
			Reason:   r.Reason,
			Allowed:  r.Allowed,
			Answer:   r.Answer.String(),
			Remark:   r.Remark,
		})
	}
	if o := t.Order; o.ID != 0 && !o.Own {
		if last := len(all) - 1; last >= 0 && t.Rulings[last].ID < o.ID && t.Rulings[last].Answer == o.Decision {
			all[last].Answer = ""
			if all[last].Remark == o.Reason { // said once, with its author
				all[last].Remark = ""
			}
		}
		all = append(all, Step{At: o.At, By: o.By, Decision: o.Decision, Head: o.Target.Head, Reason: o.Reason})
	}
	slices.SortStableFunc(all, func(a, b Step) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	return all
}
