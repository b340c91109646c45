package queue

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/github"
	"felipe/internal/inbox"
	"felipe/internal/pull"
)

// unlabelledFor is how long after its last change an inbox that has lost its label is still found.
const unlabelledFor = 30 * 24 * time.Hour

// readInbox returns an empty box if there is no inbox. One that cannot be read is an error: it may hold a freeze.
// It is read whatever FELIPE_INBOX says, as what operators said there binds every process.
func (q *Queue) readInbox(ctx context.Context) (*inbox.Box, error) {
	if q.cfg.QueueRepo == "" {
		return &inbox.Box{}, nil
	}
	self, open, err := q.list(ctx, func() ([]github.Issue, error) {
		return q.gh.FewIssues(ctx, q.cfg.QueueRepo, inbox.Label, true, time.Time{})
	})
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	issues, err := q.inboxes(ctx, self, open)
	if err != nil {
		return nil, fmt.Errorf("read the inbox: %w", err)
	}
	return inbox.Read(self, issues), nil
}

// rereadInbox spares the look before a write its requests where no inbox is in use.
func (q *Queue) rereadInbox(ctx context.Context, old *inbox.Box) (*inbox.Box, error) {
	if old == nil || !q.cfg.Inbox && !old.Exists {
		return old, nil
	}
	return q.readInbox(ctx)
}

// inboxes adds to the open ones those that may still hold a reply.
func (q *Queue) inboxes(ctx context.Context, self string, open []github.Issue) ([]inbox.Issue, error) {
	all, err := asInboxes(self, open)
	if err != nil {
		return nil, err
	}
	own := inbox.Own(self, all)
	rest, err := q.gh.FewIssues(ctx, q.cfg.QueueRepo, inbox.Label, false, inbox.Since(own))
	if err != nil {
		return nil, err
	}
	if q.cfg.Inbox && len(own) == 0 {
		lost, err := q.unlabelledInboxes(ctx, self, rest)
		if err != nil {
			return nil, err
		}
		rest = append(rest, lost...)
	}
	later, err := asInboxes(self, rest)
	return slices.Concat(later, all), err
}

// unlabelledInboxes finds Felipe's inboxes other than the known ones by their title.
func (q *Queue) unlabelledInboxes(ctx context.Context, self string, known []github.Issue) ([]github.Issue, error) {
	own, err := q.own.Get("", func() ([]github.Issue, error) {
		return q.gh.IssuesBy(ctx, q.cfg.QueueRepo, self, q.gh.Now().Add(-unlabelledFor))
	})
	if err != nil {
		return nil, err
	}
	var lost []github.Issue
	for _, listed := range own {
		same := func(i github.Issue) bool { return i.Ref.Is(listed.Ref) }
		if listed.Title != inbox.Title || slices.ContainsFunc(known, same) {
			continue
		}
		issue, err := q.gh.Issue(ctx, listed.Ref, inbox.Label)
		if err != nil {
			return nil, err
		}
		if inbox.IsInitialBody(issue.Body) {
			lost = append(lost, issue)
		}
	}
	return lost, nil
}

func asInboxes(self string, issues []github.Issue) ([]inbox.Issue, error) {
	var all []inbox.Issue
	for _, i := range issues {
		own := strings.EqualFold(i.Author, self)
		if !own && !inbox.IsInitialBody(i.Body) {
			continue // a template lets anyone apply a label
		}
		// Closing an issue is the way out when it is too long to read.
		if i.Err != nil && (own && i.Open || !errors.Is(i.Err, github.ErrTooLong)) {
			return nil, i.Err
		}
		all = append(all, inbox.Issue{
			Ref: i.Ref, Open: i.Open, Author: i.Author, Body: i.Body, Edited: i.BodyEdited, CreatedAt: i.CreatedAt,
			Unlabelled: !pull.Has(i.Labels, inbox.Label), Entries: i.Entries,
		})
	}
	return all, nil
}
