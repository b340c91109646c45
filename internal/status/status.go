// Package status says where the queue's issues stand, and why.
//
// It reads GitHub, asks no model and writes nothing, so any machine with the same settings gives the
// same answer. The journal only adds how things looked at the time of a decision.
package status

import (
	"context"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/journal"
	"felipe/internal/loop"
	"felipe/internal/queue"
)

// A Party is who has to move next.
type Party string

// GitHub stands for its checks, reviews and merge queue.
const (
	Operator Party = "an operator"
	Felipe   Party = "Felipe"
	GitHub   Party = "GitHub"
	Nobody   Party = "nobody"
)

// A Standing is where one thread stands. Its JSON form is a line of --json.
type Standing struct {
	loop.Item           // with the decision that stands, if any, and the state as its outcome
	URL       string    `json:"url"`
	Title     string    `json:"title"`
	Since     time.Time `json:"since"`
	Waited    int       `json:"waited_seconds"`
	WaitsOn   Party     `json:"waits_on"`
	Next      string    `json:"next"`
	NextAt    time.Time `json:"next_at,omitzero"` // by the schedules in the settings
}

// A Reader answers questions about the queue.
type Reader struct {
	GitHub   *github.Client
	Git      *git.Cache
	Settings *config.Settings
	Journal  journal.Journal
}

// Queue lists the open threads, oldest first.
func (r *Reader) Queue(ctx context.Context) ([]Standing, error) {
	open, err := queue.New(r.GitHub, r.Settings).Open(ctx)
	var all []Standing
	for _, t := range open {
		all = append(all, standing(t, r.Settings, r.GitHub.Now()))
	}
	return all, err
}

func standing(t *queue.Thread, cfg *config.Settings, now time.Time) Standing {
	issue, until := t.Issue(), now
	if !issue.Open {
		until = issue.ClosedAt
	}
	s := Standing{Item: t.Item("", ""), URL: issue.URL, Title: t.PR.Title, Since: issue.CreatedAt, Waited: int(until.Sub(issue.CreatedAt).Seconds())}
	switch t.Phase {
	case hitl.Undecided, hitl.Reserved:
	case hitl.Deferred:
		s.Decision, s.Detail, s.Reason = string(t.Notice.Verb), t.Notice.Detail, t.Notice.Reason
	default:
		s.Decision, s.Detail, s.Reason = string(t.Order.Verb), t.Order.Detail, t.Order.Reason
	}
	o := outlook{t, cfg, now}.next()
	s.Outcome, s.WaitsOn, s.Next, s.NextAt = o.state, o.on, o.says, o.at
	if t.Err != nil {
		s.Reason = t.Err.Error()
	}
	return s
}
