package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/inbox"
	"felipe/internal/plan"
)

// readInbox returns an empty box if there is no inbox. One that cannot be read is an error: it may hold a freeze.
func (q *Queue) readInbox(ctx context.Context) (*inbox.Box, error) {
	if !q.cfg.Inbox || q.cfg.QueueRepo == "" {
		return &inbox.Box{}, nil
	}
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, err
	}
	open, err := q.inboxes(ctx, self, true, time.Time{})
	if err != nil {
		return nil, err
	}
	closed, err := q.inboxes(ctx, self, false, inbox.Since(open))
	return inbox.Read(self, inbox.Own(self, slices.Concat(closed, open))), err
}

func (q *Queue) inboxes(ctx context.Context, self string, open bool, since time.Time) ([]inbox.Issue, error) {
	issues, err := q.gh.FewIssues(ctx, q.cfg.QueueRepo, inbox.Label, open, since)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	var all []inbox.Issue
	for _, i := range issues {
		own := inbox.Own(self, []inbox.Issue{{
			Ref: i.Ref, Open: i.Open, Author: i.Author, Body: i.Body, Edited: i.BodyEdited, CreatedAt: i.CreatedAt,
			Entries: i.Entries,
		}})
		// Closing an issue is the way out when it is too long to read.
		if len(own) > 0 && i.Err != nil && (open || !errors.Is(i.Err, github.ErrTooLong)) {
			return nil, fmt.Errorf("read the inbox: %w", i.Err)
		}
		all = append(all, own...)
	}
	return inbox.Own(self, all), nil
}

// Freezes lists those of a repository, as of [Queue.Open].
func (q *Queue) Freezes(ctx context.Context, repo string) (plan.Freezes, error) {
	return q.freezes(ctx, q.box, repo)
}

func (q *Queue) freezes(ctx context.Context, box *inbox.Box, repo string) (plan.Freezes, error) {
	var counted []inbox.Command
	for _, c := range box.Commands() {
		if !c.Covers(repo) {
			continue
		}
		operator, err := q.Roles.IsOperator(ctx, repo, c.By)
		if err != nil {
			return nil, err
		}
		if operator {
			counted = append(counted, c)
		}
	}
	return inbox.Freezes(counted, repo), nil
}

// applyInbox gives a thread its repository's freezes, and returns what the inbox's replies say to it. A reply counts
// before it is answered, so the last look before a merge hears it too.
func (q *Queue) applyInbox(ctx context.Context, t *Thread, entries []hitl.Entry) (heard []hitl.Entry, err error) {
	if t.box == nil {
		return nil, nil
	}
	for _, issue := range t.Issues {
		number := issue.Ref.Number
		for _, relay := range t.box.Relays(number) {
			heard = append(heard, relay.Entry(number))
		}
		for _, reply := range t.box.Replies {
			if !slices.Contains(reply.Issues(), number) {
				continue
			}
			t.asked = questions(entries)
			s, err := q.subject(ctx, t, number, reply.By)
			if err != nil {
				return nil, err
			}
			if relay, ok := reply.Relay(s); ok {
				heard = append(heard, relay.Entry(number))
			}
		}
	}
	t.Freezes, err = q.freezes(ctx, t.box, t.operatorRepo())
	return heard, err
}

// subject is a thread as a reply by that login finds it under one of its numbers.
func (q *Queue) subject(ctx context.Context, t *Thread, number int, by string) (inbox.Subject, error) {
	s := inbox.Subject{
		Entry: inbox.Name(q.View(t), t.Issues[0].Title), Open: t.Issue.Open, Asked: t.asked, Recorded: t.Relayed,
	}
	s.Issue = number
	var err error
	s.Operator, err = q.Roles.IsOperator(ctx, t.operatorRepo(), by)
	return s, err
}

// questions lists the comments in which Felipe has shown an operator a head and asked about it.
func questions(entries []hitl.Entry) []hitl.Ruling {
	var asked []hitl.Ruling
	var own []int64
	for _, e := range entries {
		if !e.Self || e.ViaEmail || !e.EditedAt.IsZero() {
			continue
		}
		switch m, _ := hitl.ParseMarker(e.Body); {
		case m.Kind == hitl.KindDecision:
			own = append(own, e.ID)
		case m.Kind == hitl.KindQuestion, m.Kind == hitl.KindVoid && !slices.Contains(own, m.Re):
			asked = append(asked, hitl.Ruling{Marker: m, ID: e.ID})
		}
	}
	return asked
}
