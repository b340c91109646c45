package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// ErrLeft means that a thread's issues were closed, unlabelled or pointed elsewhere since it was loaded.
var ErrLeft = errors.New("the issue has left the queue or names another PR")

// list reads issues and the token's login side by side.
func (q *Queue) list(ctx context.Context, read func() ([]github.Issue, error)) (self string, issues []github.Issue, err error) {
	var group errgroup.Group
	group.Go(func() (err error) { self, err = q.gh.Login(ctx); return err })
	group.Go(func() (err error) { issues, err = read(); return err })
	err = group.Wait()
	return self, issues, err
}

func each(threads []*Thread, do func(*Thread)) {
	var group errgroup.Group
	group.SetLimit(8)
	for _, t := range threads {
		group.Go(func() error { do(t); return nil })
	}
	_ = group.Wait() // each thread has its own error
}

// Open loads the queue, oldest first. A thread that cannot be read has Err set, and fails nothing else.
func (q *Queue) Open(ctx context.Context) ([]*Thread, error) {
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) { return q.gh.OpenIssues(ctx, q.cfg.QueueRepo, q.cfg.QueueLabel) })
	if err != nil {
		return nil, err
	}
	singles := make([]*Thread, len(issues))
	var named []*Thread
	var refs []hitl.Ref
	for i, issue := range issues {
		t := &Thread{Issues: []github.Issue{issue}}
		if t.PR.PR, t.Problem = q.name(issue); t.Problem.Key == "" {
			named, refs = append(named, t), append(refs, t.PR.PR)
		}
		singles[i] = t
	}
	// The closed issues are read after the open ones, so that one that closes meanwhile is still seen.
	var closed errgroup.Group
	closed.Go(func() (err error) { _, q.recent, err = q.listClosed(ctx, q.gh.Now().Add(-UndoWindow)); return err })
	for i, found := range q.gh.Briefs(ctx, refs) {
		q.locate(named[i], found.Value, found.Err)
	}
	if err := closed.Wait(); err != nil {
		return nil, err
	}
	each(singles, func(t *Thread) {
		if t.Err == nil {
			admitted, err := q.admits(ctx, t.home(), self, t.Issue())
			t.Stranger, t.Err = !admitted && err == nil && t.Issue().Err == nil, err
		}
	})
	threads := group(singles)
	_, unmarked := q.sortClosed(ctx, self, q.recent)
	adopt(threads, unmarked)
	each(threads, func(t *Thread) {
		if !t.Stranger {
			q.fold(ctx, self, t)
		}
	})
	q.findSurvivors(ctx, threads)
	return threads, nil
}

// group joins the issues about one PR. If one cannot be read, neither can the thread: it may hold a "no".
func group(singles []*Thread) []*Thread {
	var threads []*Thread
	byPR := map[string]*Thread{}
	for _, t := range singles {
		key := strings.ToLower(t.PR.PR.String())
		switch first := byPR[key]; {
		case t.Stranger || t.Problem.Key != "":
			threads = append(threads, t)
		case first == nil:
			threads, byPR[key] = append(threads, t), t
		default:
			first.Issues, first.Err = append(first.Issues, t.Issue()), cmp.Or(first.Err, t.Err)
		}
	}
	return threads
}

func (q *Queue) findSurvivors(ctx context.Context, threads []*Thread) {
	var denied []*Thread
	var refs []hitl.Ref
	for _, t := range threads {
		if ref, ok := t.survivor(); ok {
			denied, refs = append(denied, t), append(refs, ref)
		}
	}
	for i, found := range q.gh.Briefs(ctx, refs) {
		if denied[i].Survivor = found.Value.State; errors.Is(found.Err, github.ErrNotFound) {
			denied[i].Survivor = pull.Closed
		} else {
			denied[i].Err = found.Err
		}
	}
}

// Reload reads a thread's issues and its PR again: the last look before a write.
func (q *Queue) Reload(ctx context.Context, old *Thread) (*Thread, pull.Snapshot, error) {
	t := &Thread{PR: pull.Brief{Target: hitl.Target{PR: old.PR.PR}}, Problem: old.Problem}
	var pr pull.Snapshot
	var both errgroup.Group
	if t.Problem.Key == "" {
		both.Go(func() (err error) { pr, err = q.gh.Snapshot(ctx, old.PR.PR); return err })
	}
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) { return q.reread(ctx, slices.Concat(old.Issues, old.siblings)) })
	if prErr := both.Wait(); t.Problem.Key == "" {
		q.locate(t, pr.Brief, prErr)
	}
	if err != nil {
		return nil, pr, err
	}
	t.Issues, t.siblings = issues[:len(old.Issues)], issues[len(old.Issues):]
	q.fold(ctx, self, t)
	q.findSurvivors(ctx, []*Thread{t})
	return t, pr, t.Err
}

func (q *Queue) reread(ctx context.Context, old []github.Issue) ([]github.Issue, error) {
	var issues []github.Issue
	for _, was := range old {
		is, err := q.gh.Issue(ctx, was.Ref, q.cfg.QueueLabel)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return nil, err
		}
		before, _ := q.name(was)
		after, _ := q.name(is)
		if err != nil || is.Open != was.Open || !pull.Has(is.Labels, q.cfg.QueueLabel) || !before.Is(after) {
			return nil, ErrLeft
		}
		issues = append(issues, is)
	}
	return issues, nil
}
