package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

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
	for i, found := range q.gh.Briefs(ctx, refs) {
		q.locate(named[i], found.Value, found.Err)
	}
	each(singles, func(t *Thread) {
		if t.Err == nil {
			admitted, err := q.admits(ctx, t.home(), self, t.Issue())
			t.Stranger, t.Err = !admitted && err == nil, err
		}
	})
	threads := group(singles)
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

// Closed loads the closed issues on which Felipe has written and anything happened since then, each as a
// thread of its own. Their PRs are as Felipe's last marker has them, and are not looked up.
func (q *Queue) Closed(ctx context.Context, since time.Time) ([]*Thread, error) {
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) {
		return q.gh.ClosedIssues(ctx, q.cfg.QueueRepo, q.cfg.QueueLabel, since)
	})
	var threads []*Thread
	for _, issue := range issues {
		t := &Thread{Issues: []github.Issue{issue}}
		if t.PR.Target = lastTarget(self, issue); q.cfg.InRepos(t.PR.PR.Repo) {
			threads = append(threads, t)
		}
	}
	each(threads, func(t *Thread) { q.fold(ctx, self, t) })
	return threads, err
}

// Recent is Closed for the issues that were closed since then, with the state of their survivors.
func (q *Queue) Recent(ctx context.Context, since time.Time) ([]*Thread, error) {
	threads, err := q.Closed(ctx, since)
	threads = slices.DeleteFunc(threads, func(t *Thread) bool { return t.Issue().ClosedAt.Before(since) })
	q.findSurvivors(ctx, threads)
	return threads, err
}

// Former loads one closed issue as Closed does, whoever wrote on it, and looks its PR up.
func (q *Queue) Former(ctx context.Context, issue github.Issue) (*Thread, error) {
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, err
	}
	t := &Thread{Issues: []github.Issue{issue}}
	if t.PR.Target = lastTarget(self, issue); !q.cfg.InRepos(t.PR.PR.Repo) {
		t.PR.PR, t.Problem = q.name(issue)
	}
	if t.Problem.Key == "" {
		found := q.gh.Briefs(ctx, []hitl.Ref{t.PR.PR})[0]
		q.locate(t, found.Value, found.Err)
	}
	q.fold(ctx, self, t)
	return t, t.Err
}

func lastTarget(self string, issue github.Issue) hitl.Target {
	for _, e := range slices.Backward(issue.Entries) {
		if m, ok := (pull.Comment{Author: e.Author, Body: e.Body, EditedAt: e.EditedAt}).Marker(self); ok {
			return m.Target
		}
	}
	return escalated(self, issue)
}

// Reload reads a thread's issues and its PR again: the last look before a write.
func (q *Queue) Reload(ctx context.Context, old *Thread) (*Thread, pull.Snapshot, error) {
	t := &Thread{PR: pull.Brief{Target: hitl.Target{PR: old.PR.PR}}, Problem: old.Problem}
	var pr pull.Snapshot
	var both errgroup.Group
	if t.Problem.Key == "" {
		both.Go(func() (err error) { pr, err = q.gh.Snapshot(ctx, old.PR.PR); return err })
	}
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) { return q.reread(ctx, old) })
	if prErr := both.Wait(); t.Problem.Key == "" {
		q.locate(t, pr.Brief, prErr)
	}
	if err != nil {
		return nil, pr, err
	}
	t.Issues = issues
	q.fold(ctx, self, t)
	q.findSurvivors(ctx, []*Thread{t})
	return t, pr, t.Err
}

func (q *Queue) reread(ctx context.Context, old *Thread) ([]github.Issue, error) {
	var issues []github.Issue
	for _, was := range old.Issues {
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
