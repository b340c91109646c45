package queue

import (
	"context"
	"errors"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// unlabelledSince lists the issues that Felipe opened for a PR and that have lost the queue's label. They are in no
// listing of the queue, but a hold on one still stands. [Queue.readUnlabelled] has their comments.
func (q *Queue) unlabelledSince(ctx context.Context, since time.Time) ([]*Thread, error) {
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, err
	}
	issues, err := q.gh.IssuesBy(ctx, q.cfg.QueueRepo, self, since)
	var threads []*Thread
	for _, issue := range issues {
		m, _ := hitl.ParseMarker(issue.Body)
		if m.Kind == hitl.KindEscalated && !pull.Has(issue.Labels, q.cfg.QueueLabel) {
			t := newThread(issue)
			t.PR.Target, t.box, t.unlabelled = m.Target, q.box, true
			threads = append(threads, t)
		}
	}
	return threads, err
}

// readUnlabelled leaves out the PR's conversation, which is no part of a thread that has left the queue.
func (q *Queue) readUnlabelled(ctx context.Context, self string, listed *Thread) (*Thread, error) {
	t, err := q.refold(ctx, self, listed, nil)
	if errors.Is(err, github.ErrTooLong) { // as for a closed issue, that is the way out
		return listed, nil
	}
	return t, err
}
