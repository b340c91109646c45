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
	"felipe/internal/hooks"
	"felipe/internal/inbox"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// ErrLeft means that a thread's issues were closed, unlabelled or pointed elsewhere since it was loaded.
var ErrLeft = errors.New("the issue has left the queue or names another PR")

// list reads issues and the token's login side by side.
func (q *Queue) list(
	ctx context.Context, read func() ([]github.Issue, error),
) (self string, issues []github.Issue, err error) {
	err = loop.Together(
		func() (err error) { self, err = q.gh.Login(ctx); return err },
		func() (err error) { issues, err = read(); return err },
	)
	return self, issues, err
}

func each(threads []*Thread, do func(*Thread)) {
	for i, panicked := range loop.Each(len(threads), 8, func(i int) error { do(threads[i]); return nil }) {
		threads[i].Err = cmp.Or(panicked, threads[i].Err)
	}
}

// Open loads the queue, oldest first. A thread that cannot be read has Err set, and fails nothing else.
func (q *Queue) Open(ctx context.Context) ([]*Thread, error) {
	var beside errgroup.Group
	beside.Go(func() error {
		box, err := q.readInbox(ctx)
		q.box = cmp.Or(box, q.box)
		return err
	})
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) {
		return q.gh.OpenIssues(ctx, q.cfg.QueueRepo, q.cfg.QueueLabel)
	})
	if err != nil {
		return nil, cmp.Or(err, beside.Wait())
	}
	singles := make([]*Thread, len(issues))
	var named []*Thread
	var refs []hitl.Ref
	for i, issue := range issues {
		t := newThread(issue)
		t.PR.PR, t.Problem = q.name(issue)
		if t.HasPR() {
			named, refs = append(named, t), append(refs, t.PR.PR)
		}
		singles[i] = t
	}
	// The closed issues are read after the open ones, so that one that closes meanwhile is still seen.
	beside.Go(func() (err error) { _, q.recent, err = q.listClosed(ctx, q.gh.Now().Add(-plan.UndoWindow)); return err })
	for i, found := range q.gh.PullActivities(ctx, refs) {
		named[i].activity = found.Value
		q.locate(named[i], found.Value.Brief, found.Err)
	}
	if err := beside.Wait(); err != nil {
		return nil, err
	}
	each(singles, func(t *Thread) {
		if t.Err == nil {
			admitted, err := q.admits(ctx, t.operatorRepo(), self, t.Issues[0])
			t.Stranger, t.Err = !admitted && err == nil && t.Issues[0].Err == nil, err
		}
	})
	threads := group(singles)
	_, unmarked := q.sortClosed(ctx, self, q.recent)
	adopt(threads, unmarked)
	q.readConversations(ctx, threads)
	each(threads, func(t *Thread) {
		if !t.Stranger {
			t.box = q.box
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
		case t.Stranger || !t.HasPR():
			threads = append(threads, t)
		case first == nil:
			threads, byPR[key] = append(threads, t), t
		default:
			first.Issues, first.Err = append(first.Issues, t.Issues[0]), cmp.Or(first.Err, t.Err)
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
		denied[i].Survivor = found.Value.State
		if errors.Is(found.Err, github.ErrNotFound) {
			denied[i].Survivor = pull.Closed
		} else {
			denied[i].Err = found.Err
		}
	}
}

// Reload reads a thread's issues and its PR again: the last look before a write.
func (q *Queue) Reload(ctx context.Context, old *Thread) (*Thread, plan.View, error) {
	var pr github.FullPull
	var prErr error
	var self string
	var issues []github.Issue
	var box *inbox.Box
	var aborts github.Found[hooks.Aborts]
	err := loop.Together(func() (err error) {
		box, err = q.rereadInbox(ctx, old.box)
		return err
	}, func() error {
		aborts.Value, aborts.Err = q.abortsFor(ctx, old)
		return nil
	}, func() error {
		if old.HasPR() {
			pr, prErr = q.gh.FullPull(ctx, old.PR.PR)
		}
		return nil
	}, func() (err error) {
		self, issues, err = q.list(ctx, func() ([]github.Issue, error) {
			return q.reread(ctx, slices.Concat(old.Issues, old.siblings))
		})
		return err
	})
	if err != nil {
		return nil, plan.View{}, err
	}
	t := newThread(issues[:len(old.Issues)]...)
	t.siblings, t.box = issues[len(old.Issues):], box
	t.PR.PR, t.Problem = old.PR.PR, old.Problem
	if t.HasPR() {
		q.locate(t, pr.Brief, prErr)
	}
	q.attachPR(ctx, t, pr, aborts)
	q.fold(ctx, self, t)
	q.findSurvivors(ctx, []*Thread{t})

	v := q.View(t)
	v.Self = self
	if t.HasPR() {
		v.PR = pr.Snapshot
	}
	return t, v, t.Err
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
