package queue

import (
	"context"
	"slices"

	"felipe/hitl"
	"felipe/internal/inbox"
	"felipe/internal/loop"
	"felipe/internal/plan"
)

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
			if t.Issue.Open || relay.Verb == hitl.Hold { // nothing else outlasts an issue
				heard = append(heard, relay.Entry(number))
			}
		}
		for _, reply := range t.box.Replies {
			if !slices.Contains(reply.Issues(), number) {
				continue
			}
			t.asked, t.settled = questions(entries), settled(entries)
			s, err := q.subject(ctx, t, number, reply.By)
			if err != nil {
				return nil, err
			}
			if relay, ok := reply.Relay(s); ok {
				heard = append(heard, relay.Entry(number))
			}
		}
	}
	if t.Issue.Open {
		t.Freezes, err = q.freezes(ctx, t.box, t.operatorRepo())
	}
	return heard, err
}

// subject is a thread as a reply by that login finds it under one of its numbers.
func (q *Queue) subject(ctx context.Context, t *Thread, number int, by string) (inbox.Subject, error) {
	s := inbox.Subject{
		Entry: inbox.Name(q.View(t), t.Issues[0].Title), Open: t.Issue.Open, Asked: t.asked, Recorded: t.Relayed,
	}
	s.Issue, s.ClosedAt, s.Settled = number, t.Issue.ClosedAt, t.settled
	var err error
	s.Operator, err = q.Roles.IsOperator(ctx, t.operatorRepo(), by)
	return s, err
}

// questions lists the comments in which Felipe has shown an operator a head and asked about it.
func questions(entries []hitl.Entry) []hitl.Ruling {
	var asked []hitl.Ruling
	var own []int64
	for _, e := range entries {
		switch m := ownMarker(e); {
		case m.Kind == hitl.KindDecision:
			own = append(own, e.ID)
		case m.Kind == hitl.KindQuestion, m.Kind == hitl.KindVoid && !slices.Contains(own, m.Re):
			asked = append(asked, hitl.Ruling{Marker: m, ID: e.ID})
		}
	}
	return asked
}

// settled reports whether Felipe has ended the thread with anything but an instruction, after which the PR goes on.
func settled(entries []hitl.Entry) bool {
	for _, e := range slices.Backward(entries) {
		switch m := ownMarker(e); {
		case e.Self && !e.EditedAt.IsZero(): // it may have been the last notice
			return false
		case m.Kind == hitl.KindDone:
			return m.Key != string(loop.Instructed)
		}
	}
	return false
}

// ownMarker is zero unless the comment is as Felipe wrote it.
func ownMarker(e hitl.Entry) hitl.Marker {
	if !e.Self || e.ViaEmail || !e.EditedAt.IsZero() {
		return hitl.Marker{}
	}
	m, _ := hitl.ParseMarker(e.Body)
	return m
}
