package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

func (q *Queue) listClosed(ctx context.Context, since time.Time) (string, []github.Issue, error) {
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) {
		return q.gh.ClosedIssues(ctx, q.cfg.QueueRepo, q.cfg.QueueLabel, since)
	})
	// Closing an issue is the way out when it is too long to read.
	return self, slices.DeleteFunc(issues, func(i github.Issue) bool {
		return errors.Is(i.Err, github.ErrTooLong)
	}), err
}

// sortClosed makes a thread of each closed issue that bears on a PR. Those on which Felipe has written have
// the PR of its last marker, which is not looked up. The others are the ones on which a person or another
// Felipe commented.
func (q *Queue) sortClosed(ctx context.Context, self string, issues []github.Issue) (marked, unmarked []*Thread) {
	for _, issue := range issues {
		t := newThread(issue)
		t.PR.Target = lastTarget(self, issue)
		if t.PR.Head != "" && issue.Err == nil {
			marked = append(marked, t)
			continue
		}
		t.PR.PR, t.Problem = q.name(issue)
		if ownAlarm(self, issue) != nil && issue.Err == nil {
			marked = append(marked, t) // it has no PR, but it counts for the brake
			continue
		}
		operators := q.cfg.For(t.operatorRepo()).Operators
		spoken := slices.ContainsFunc(issue.Entries, func(e hitl.Entry) bool {
			return e.Event == hitl.Commented && (!pull.IsApp(e.Author) || pull.Has(operators, e.Author))
		})
		t.markedBy = lastMarkerBy(issue)
		if t.HasPR() && (spoken || t.markedBy != "" || issue.Err != nil) {
			unmarked = append(unmarked, t)
		}
	}
	each(unmarked, func(t *Thread) {
		admitted, err := q.admits(ctx, t.operatorRepo(), self, t.Issues[0])
		t.Stranger, t.Issues[0].Err = !admitted && err == nil, cmp.Or(t.Issues[0].Err, err)
	})
	return marked, slices.DeleteFunc(unmarked, func(t *Thread) bool { return t.Stranger })
}

// adopt gives threads the closed issues that were part of them, and returns the rest. A reply on any of a
// PR's issues counts, also when it came with "Close with comment".
func adopt(threads, closed []*Thread) []*Thread {
	return slices.DeleteFunc(closed, func(c *Thread) bool {
		younger := c.Issues[0]
		i := slices.IndexFunc(threads, func(t *Thread) bool {
			oldest := t.Issues[0]
			return !t.Stranger && t.PR.SamePR(c.PR.Target) && !younger.CreatedAt.Before(oldest.CreatedAt) &&
				younger.ClosedAt.After(oldest.CreatedAt) && (oldest.Open || !younger.CreatedAt.After(oldest.ClosedAt))
		})
		if i >= 0 {
			threads[i].siblings = append(threads[i].siblings, younger)
		}
		return i >= 0
	})
}

func (q *Queue) foldClosed(ctx context.Context, self string, issues []github.Issue) []*Thread {
	marked, unmarked := q.sortClosed(ctx, self, issues)
	threads := slices.Concat(marked, adopt(marked, unmarked))
	each(threads, func(t *Thread) {
		t.box = q.box
		q.fold(ctx, self, t)
	})
	return threads
}

// Closed loads the closed threads on which anything happened since then.
func (q *Queue) Closed(ctx context.Context, since time.Time) ([]*Thread, error) {
	self, issues, err := q.listClosed(ctx, since)
	return q.foldClosed(ctx, self, issues), err
}

// Recent is the threads that closed within the UndoWindow, with the state of their survivors. It uses what
// Open has read.
func (q *Queue) Recent(ctx context.Context) ([]*Thread, error) {
	self, err := q.gh.Login(ctx)
	threads := slices.DeleteFunc(q.foldClosed(ctx, self, q.recent), func(t *Thread) bool {
		return q.gh.Now().Sub(t.Issues[0].ClosedAt) > plan.UndoWindow
	})
	q.findSurvivors(ctx, threads)
	return threads, err
}

// LoadClosed loads one closed issue as Closed does, whoever wrote on it, and looks its PR up.
func (q *Queue) LoadClosed(ctx context.Context, issue github.Issue) (*Thread, error) {
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, err
	}
	t := newThread(issue)
	t.PR.Target = lastTarget(self, issue)
	if !q.cfg.InRepos(t.PR.PR.Repo) {
		t.PR.PR, t.Problem = q.name(issue)
	}
	if t.HasPR() {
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

func lastMarkerBy(issue github.Issue) string {
	for _, e := range slices.Backward(issue.Entries) {
		if hasMarker(e.Body) && !e.ViaEmail {
			return e.Author
		}
	}
	return ""
}
