package queue

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/inbox"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// Announce keeps one inbox open, and adds a list to it if what needs a person has changed.
func (q *Queue) Announce(ctx context.Context) error {
	open, err := q.Open(ctx)
	if err != nil {
		return err
	}
	list, err := q.inboxList(ctx, open)
	if err != nil {
		return err
	}
	box := q.box
	for _, ref := range box.Unlabelled {
		if err := q.gh.AddLabel(ctx, ref, inbox.Label); err != nil {
			return err
		}
	}
	current, stale, due := box.Current, box.Extra, box.Changed(list)
	if current.Number == 0 || due && box.Full {
		if current.Number != 0 {
			stale = append(stale, current)
		}
		current, err = q.openInbox(ctx, open)
		if err != nil {
			return err
		}
	}
	if due {
		if err := q.gh.Comment(ctx, current, box.Comment(list)); err != nil {
			return err
		}
	}
	for _, ref := range stale {
		if err := q.gh.SetIssueOpen(ctx, ref, false); err != nil {
			return err
		}
	}
	return nil
}

func (q *Queue) openInbox(ctx context.Context, open []*Thread) (hitl.Ref, error) {
	if err := q.mayLabel(ctx); err != nil {
		return hitl.Ref{}, err
	}
	// A stranger's commands are left out, or enough of them would make the body too long.
	var counted []inbox.Command
	for _, c := range q.box.Commands() {
		if reply, ok := q.box.Unanswered(c); ok {
			heard, err := q.isByOperator(ctx, reply, open)
			if err != nil {
				return hitl.Ref{}, err
			} else if !heard {
				continue
			}
		}
		counted = append(counted, c)
	}
	return q.gh.CreateIssue(ctx, q.cfg.QueueRepo, inbox.Title, inbox.InitialBody(counted, q.gh.Now()), inbox.Label)
}

func (q *Queue) inboxList(ctx context.Context, open []*Thread) (inbox.List, error) {
	now := q.gh.Now()
	list := inbox.List{
		Notify: q.cfg.Notify, Since: q.box.ListedAt(), Did: map[loop.Outcome]int{}, Frozen: map[string]time.Time{},
	}
	for _, t := range open {
		list.Add(q.View(t), t.Issues[0].Title)
		if freeze, frozen := t.Freezes.Current(now); frozen && t.HasPR() {
			list.Frozen[t.PR.PR.Repo] = freeze.Until
		}
		issues := t.Issue.URL[:strings.LastIndexByte(t.Issue.URL, '/')]
		list.QueueURL = issues + "?q=" + url.QueryEscape(fmt.Sprintf("is:open label:%q", q.cfg.QueueLabel))
	}
	closed, err := q.Closed(ctx, now.Add(-Memory))
	if err != nil {
		return list, err
	}
	if list.Since.IsZero() {
		list.Since = now.Add(-plan.UndoWindow)
	}
	for _, t := range closed {
		if t.Notice.Kind == hitl.KindDone && t.Notice.Re != 0 && !t.Issue.ClosedAt.Before(list.Since) {
			list.Did[loop.Outcome(t.Notice.Key)]++
		}
	}
	broken, err := q.StillBroken(ctx, closed)
	for _, t := range broken {
		list.AddBroken(t.Thread, t.Issues[0].Title)
	}
	return list, err
}

// AnswerInbox answers the replies that [Queue.Open] found. threads are the open and the recent ones as they
// were then, and done is what the pass has made of them. A dry run writes nothing.
func (q *Queue) AnswerInbox(ctx context.Context, threads []*Thread, done []loop.Item, dryRun bool) []loop.Item {
	var items []loop.Item
	for _, reply := range q.box.Replies {
		item := loop.Item{Issue: reply.Inbox.Number, Outcome: loop.Answered}
		item.Reason = "a reply by " + reply.By + " in the inbox"
		answer, err := q.answer(ctx, reply, threads, done)
		if err == nil && answer != "" && !dryRun {
			err = q.gh.Comment(ctx, reply.Inbox, answer)
		}
		if err != nil {
			item.Outcome, item.Reason = loop.Failed, "answer "+item.Reason+": "+err.Error()
		}
		if err != nil || answer != "" {
			items = append(items, item)
		}
	}
	return items
}

// answer is empty for a stranger's reply.
func (q *Queue) answer(ctx context.Context, reply inbox.Reply, threads []*Thread, done []loop.Item) (string, error) {
	if heard, err := q.isByOperator(ctx, reply, threads); !heard {
		return "", err
	}
	var subjects []inbox.Subject
	for _, number := range reply.Issues() {
		i := slices.IndexFunc(threads, func(t *Thread) bool { return t.Has(number) && !t.Stranger })
		if i < 0 {
			subjects = append(subjects, inbox.Subject{Entry: inbox.Entry{Issue: number}})
			continue
		}
		t := threads[i]
		s, err := q.subject(ctx, t, number, reply.By)
		if err := errors.Join(t.Err, err); err != nil {
			return "", err // the answer is final, so it waits until the issue can be read
		}
		if !t.Issue.Open && !s.Settled && t.HasPR() { // its PR may have ended since, on another issue
			found := q.gh.Briefs(ctx, []hitl.Ref{t.PR.PR})[0]
			if found.Err != nil && !errors.Is(found.Err, github.ErrNotFound) {
				return "", found.Err
			}
			s.Settled = found.Value.State != pull.Open
		}
		at := slices.IndexFunc(done, func(item loop.Item) bool { return item.Issue == t.Issue.Ref.Number })
		if at >= 0 {
			s.Outcome = done[at].Outcome
		} else if t.Notice.Kind == hitl.KindDone {
			s.Outcome = loop.Outcome(t.Notice.Key)
		}
		subjects = append(subjects, s)
	}
	foreign, err := q.foreign(ctx, reply)
	return reply.Answer(subjects, foreign), err
}

// isByOperator reports whether a reply's author is an operator anywhere that it could be about.
func (q *Queue) isByOperator(ctx context.Context, reply inbox.Reply, threads []*Thread) (bool, error) {
	repos := []string{q.cfg.QueueRepo}
	for _, c := range reply.Commands() {
		for _, repo := range c.Repos {
			if q.cfg.InRepos(repo) {
				repos = append(repos, repo)
			}
		}
	}
	for _, t := range threads {
		repos = append(repos, t.operatorRepo())
	}
	for _, repo := range repos {
		if operator, err := q.Roles.IsOperator(ctx, repo, reply.By); operator || err != nil && !github.Refused(err) {
			return operator, err
		}
	}
	return false, nil
}

// foreign lists the repositories in which a reply's freezes can have no effect, most often for a slip in a name.
func (q *Queue) foreign(ctx context.Context, reply inbox.Reply) ([]string, error) {
	var foreign []string
	for _, c := range reply.Commands() {
		for _, repo := range c.Repos {
			if strings.Contains(repo, "*") {
				continue
			}
			ours, err := q.operates(ctx, repo, reply.By)
			if err != nil && !github.Refused(err) {
				return nil, err
			}
			if !ours {
				foreign = append(foreign, repo)
			}
		}
	}
	return foreign, nil
}

func (q *Queue) operates(ctx context.Context, repo, login string) (bool, error) {
	if !q.cfg.InRepos(repo) {
		return false, nil
	}
	if _, err := q.gh.Repo(ctx, repo); err != nil {
		return false, err
	}
	return q.Roles.IsOperator(ctx, repo, login)
}
