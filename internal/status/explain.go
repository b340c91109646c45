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
	"felipe/internal/pull"
	"felipe/internal/queue"
)

// An Explanation is all that is known about one issue. Its JSON form is that of --json.
type Explanation struct {
	Standing
	journal.Grounds                // as they are now, or as they last were if the PR is not open
	PRState         pull.State     `json:"pr_state,omitempty"`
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

// Explain reads one issue of the queue, open or closed. If only the facts cannot be had, it sets Err.
func (r *Reader) Explain(ctx context.Context, number int) (Explanation, error) {
	q := queue.New(r.GitHub, r.Settings)
	t, open, err := r.find(ctx, q, number)
	if err != nil {
		return Explanation{}, err
	}
	now := r.GitHub.Now()
	e := Explanation{Standing: standing(t, r.Settings, now), PRState: t.PR.State, Steps: steps(t), now: now}
	if t.Problem.Key == "" && !t.Stranger {
		if c, err := r.gather(ctx, q, t, open); err != nil {
			e.Err = err.Error()
		} else {
			e.Grounds = journal.NewGrounds(c.Rows(), r.Settings.Policy().Judge(c.Facts), c.Facts.Brake)
		}
	}
	if n := len(t.Rulings); n > 0 {
		last := t.Rulings[n-1]
		e.Then, e.JournalErr = r.Journal.Last(func(entry journal.Entry) bool { return records(entry, last, r.Settings.QueueRepo) })
	}
	return e, nil
}

// records tells a ruling's entry from those of earlier ones, which are all that a journal has if another
// machine made the last. An entry is written just after its comment.
func records(e journal.Entry, r hitl.Ruling, queueRepo string) bool {
	return e.Issue.Is(hitl.Ref{Repo: queueRepo, Number: r.Issue}) && e.Is(r.Target) && e.Verb == r.Verb && e.At.Sub(r.At).Abs() < 5*time.Minute
}

func (r *Reader) find(ctx context.Context, q *queue.Queue, number int) (t *queue.Thread, open []*queue.Thread, err error) {
	if open, err = q.Open(ctx); err != nil {
		return nil, nil, err
	}
	for _, t := range open {
		if slices.ContainsFunc(t.Issues, func(issue github.Issue) bool { return issue.Ref.Number == number }) {
			return t, open, t.Err
		}
	}
	cfg := r.Settings
	issue, err := r.GitHub.Issue(ctx, hitl.Ref{Repo: cfg.QueueRepo, Number: number}, cfg.QueueLabel)
	if errors.Is(err, github.ErrNotFound) || err == nil && (issue.Open || !pull.Has(issue.Labels, cfg.QueueLabel)) {
		err = fmt.Errorf("%s has no issue %d with the label %s; 'felipe queue' lists the open ones", cfg.QueueRepo, number, cfg.QueueLabel)
	}
	if err != nil {
		return nil, nil, err
	}
	if t, err = q.Former(ctx, issue); err != nil {
		return nil, nil, err
	}
	// While resume still reads the issue, go by its view, which has the replies on the PR's other issues.
	recent, err := q.Recent(ctx)
	if i := slices.IndexFunc(recent, func(t *queue.Thread) bool { return t.Issue().Ref.Number == number }); i >= 0 {
		t.Thread, t.Survivor, err = recent[i].Thread, recent[i].Survivor, recent[i].Err
	}
	return t, open, err
}

func (r *Reader) gather(ctx context.Context, q *queue.Queue, t *queue.Thread, open []*queue.Thread) (decide.Case, error) {
	gatherer, until := facts.New(r.GitHub, r.Git, r.Settings, q), r.GitHub.Now()
	if t.PR.State != pull.Open {
		e, err := gatherer.AsItStood(ctx, t.PR)
		if err != nil {
			return decide.Case{}, err
		}
		if !t.Issue().Open {
			until = t.Issue().ClosedAt
		}
		e.Facts.Waited = t.Waited(until)
		return decide.Case{Evidence: e}, nil
	}
	pr, err := r.GitHub.SettledSnapshot(ctx, t.PR.PR)
	if err != nil {
		return decide.Case{}, err
	}
	since := until.Add(-decide.Memory)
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
	c, err := decide.Brief(ctx, survey, t, pr, history, until)
	if err != nil {
		return c, err
	}
	return c, survey.Elaborate(ctx, c.Evidence)
}

func steps(t *queue.Thread) []Step {
	var all []Step
	for _, r := range t.Rulings {
		all = append(all, Step{
			At: r.At, By: string(Felipe), Decision: r.Decision, Advice: r.Kind != hitl.KindDecision && r.Verb != hitl.Defer,
			Head: r.Head, Reason: r.Reason, Allowed: r.Allowed, Answer: r.Answer.String(), Remark: r.Remark,
		})
	}
	if o := t.Order; o.ID != 0 && !o.Own {
		if last := len(all) - 1; last >= 0 && t.Rulings[last].ID < o.ID && t.Rulings[last].Answer == o.Decision {
			if all[last].Answer = ""; all[last].Remark == o.Reason { // said once, with its author
				all[last].Remark = ""
			}
		}
		all = append(all, Step{At: o.At, By: o.By, Decision: o.Decision, Head: o.Target.Head, Reason: o.Reason})
	}
	slices.SortStableFunc(all, func(a, b Step) int { return cmp.Compare(a.At.Unix(), b.At.Unix()) })
	return all
}
