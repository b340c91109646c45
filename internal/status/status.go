// Package status says where the queue's issues stand, and why.
//
// It reads GitHub, asks no model and writes nothing, so any machine with the same settings gives the
// same answer. The journal only adds how things looked at the time of a decision.
package status

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/journal"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/queue"
)

// A Standing is where one thread stands. Its JSON form is a line of --json.
type Standing struct {
	loop.Item            // with the decision that stands, if any, and the state as its outcome
	URL       string     `json:"url"`
	Title     string     `json:"title"`
	Since     time.Time  `json:"since"`
	Waited    int        `json:"waited_seconds"`
	WaitsOn   plan.Party `json:"waits_on"`
	Next      string     `json:"next"`
	NextAt    time.Time  `json:"next_at,omitzero"` // by the schedules in the settings
}

// A Reader answers questions about the queue.
type Reader struct {
	GitHub   *github.Client
	Git      *git.Cache
	Settings *config.Settings
	Journal  journal.Journal
	Log      zerolog.Logger
}

// Queue lists the open threads, oldest first, then the bases that are still broken and the PRs that are still open
// though their issue is closed, and then the PRs that only land has worked on: all, or those that the glob repo
// matches. It reads no PR in full.
func (r *Reader) Queue(ctx context.Context, repo string) ([]Standing, error) {
	q := queue.New(r.GitHub, r.Settings)
	open, err := q.Open(ctx)
	if err != nil {
		return nil, err
	}
	var all []Standing
	for _, t := range queue.InRepo(open, repo) {
		all = append(all, standing(t, plan.Next(q.View(t)).Forecast, r.Settings, r.GitHub.Now()))
	}
	closed, err := q.Closed(ctx, r.GitHub.Now().Add(-queue.Memory))
	if err != nil {
		return all, err
	}
	broken, err := q.StillBroken(ctx, closed)
	for _, t := range queue.InRepo(broken, repo) {
		all = append(all, standing(t, t.Alarm.Unmended(), r.Settings, r.GitHub.Now()))
	}
	outstanding := q.Outstanding(ctx, open, closed)
	for _, t := range queue.InRepo(outstanding, repo) {
		s := standing(t, plan.Outstanding(q.View(t)), r.Settings, r.GitHub.Now())
		s.Waited = int(t.Waited(r.GitHub.Now()).Seconds())
		all = append(all, s)
	}
	if err != nil {
		return all, err
	}
	landing, err := r.landing(ctx, q, repo, slices.Concat(open, outstanding))
	if err != nil { // one repository that cannot be read hides no queue
		r.Log.Warn().Err(err).Msg("PRs that only land has worked on may be missing")
	}
	return append(all, landing...), nil
}

// landing lists the PRs that land has worked on, other than those of the threads.
func (r *Reader) landing(
	ctx context.Context, q *queue.Queue, repo string, threads []*queue.Thread,
) ([]Standing, error) {
	self, err := r.GitHub.Login(ctx)
	if err != nil {
		return nil, err
	}
	worked, err := q.WorkedOn(ctx, repo, threads)
	now := r.GitHub.Now()
	var all []Standing
	for _, pr := range worked {
		next := plan.WithLand(pr.Brief, q.Roles.PicksUp(self, pr.Author), pr.Last)
		all = append(all, Standing{
			Item: loop.Item{PR: pr.PR.String(), Head: pr.Head, Outcome: next.State},
			URL:  pr.URL, Title: pr.Title, Since: pr.First, Waited: int(now.Sub(pr.First).Seconds()),
			WaitsOn: next.WaitsOn, Next: next.Says, NextAt: nextPass(next, r.Settings, now),
		})
	}
	return all, err
}

func standing(t *queue.Thread, next plan.Forecast, cfg *config.Settings, now time.Time) Standing {
	s := Standing{
		Item:    t.Item(next.State, ""),
		URL:     cmp.Or(t.Issue.URL, t.PR.URL),
		Title:   t.PR.Title,
		Since:   t.Issue.CreatedAt,
		Waited:  int(waited(t, now).Seconds()),
		WaitsOn: next.WaitsOn,
		Next:    next.Says,
	}
	switch {
	case t.Err != nil:
		s.Reason = t.Err.Error()
	case t.Phase == hitl.Deferred:
		s.Decision, s.Detail, s.Reason = string(t.Notice.Verb), t.Notice.Detail, t.Notice.Reason
	case t.Phase != hitl.Undecided && t.Phase != hitl.Reserved:
		s.Decision, s.Detail, s.Reason = string(t.Order.Verb), t.Order.Detail, t.Order.Reason
	}
	s.NextAt = nextPass(next, cfg, now)
	return s
}

// nextPass is when the loop that takes the next step is due. It is zero if none does.
func nextPass(next plan.Forecast, cfg *config.Settings, now time.Time) time.Time {
	if next.NotBefore.After(now) {
		now = next.NotBefore.Add(-time.Second)
	}
	schedules := map[plan.Loop]string{
		plan.DecideLoop:   cfg.DecideSchedule,
		plan.ResumeLoop:   cfg.ResumeSchedule,
		plan.EscalateLoop: cfg.EscalateSchedule,
	}
	return loop.Next(schedules[next.By], now)
}

// waited is how long a thread has been in the queue, or was.
func waited(t *queue.Thread, now time.Time) time.Duration {
	if t.Issue.Open {
		return t.Waited(now)
	}
	return t.Waited(t.Issue.ClosedAt)
}
