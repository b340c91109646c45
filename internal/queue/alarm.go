package queue

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// OpenAlarm opens the issue about a broken base. It mentions NOTIFY, inbox or not.
func (q *Queue) OpenAlarm(
	ctx context.Context, title string, m hitl.Marker, markdown string, needsPerson bool,
) (hitl.Ref, error) {
	if err := q.mayLabel(ctx); err != nil {
		return hitl.Ref{}, err
	}
	labels := []string{q.cfg.QueueLabel}
	if needsPerson && !pull.Has(labels, pull.NeedsHuman) {
		labels = append(labels, pull.NeedsHuman)
	}
	m.Kind, m.Reason = hitl.KindEscalated, text.Head(text.Line(m.Reason), maxReason)
	return q.gh.CreateIssue(ctx, q.cfg.QueueRepo, title, m.Comment(q.mentioning(markdown)), labels...)
}

func (q *Queue) mentioning(markdown string) string {
	if len(q.cfg.Notify) == 0 {
		return markdown
	}
	return markdown + "\n\n@" + strings.Join(q.cfg.Notify, " @")
}

// Alarms lists, by number, the issues about broken bases on which anything happened since then.
func (q *Queue) Alarms(ctx context.Context, since time.Time) (map[int]plan.Alarm, error) {
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) {
		return q.gh.RecentIssues(ctx, q.cfg.QueueRepo, since)
	})
	alarms := map[int]plan.Alarm{}
	for _, issue := range issues {
		if a := ownAlarm(self, issue); a != nil {
			alarms[issue.Ref.Number] = *a
		}
	}
	return alarms, err
}

// Warn says one more thing on such an issue, open or closed, once, and mentions NOTIFY.
func (q *Queue) Warn(ctx context.Context, number int, m hitl.Marker, markdown string) error {
	issue, said, err := q.readAlarm(ctx, number, m)
	if issue == nil || said {
		return err
	}
	return q.gh.Comment(ctx, issue.Ref, m.Comment(q.mentioning(markdown)))
}

// CloseAlarm says once that the base of such an issue passes again, and closes it.
func (q *Queue) CloseAlarm(ctx context.Context, number int, done hitl.Marker, markdown string) error {
	issue, said, err := q.readAlarm(ctx, number, done)
	if issue == nil || !issue.Open {
		return err
	}
	if !said {
		if err := q.gh.Comment(ctx, issue.Ref, done.Comment(markdown)); err != nil {
			return err
		}
	}
	return q.gh.SetIssueOpen(ctx, issue.Ref, false)
}

// WavedOff is when an operator closed such an issue by hand. It is zero if it is open, or if Felipe closed it.
func (q *Queue) WavedOff(ctx context.Context, number int, repo string) (time.Time, error) {
	issue, _, err := q.readAlarm(ctx, number, hitl.Marker{})
	if issue == nil || issue.Open {
		return time.Time{}, err
	}
	var closer string
	done := false // on the owner's token, only this tells Felipe's closing from theirs
	for _, e := range issue.Entries {
		m, _ := hitl.ParseMarker(e.Body)
		done = (done || m.Kind == hitl.KindDone) && e.Event != hitl.Reopened
		if e.Event == hitl.Closed {
			closer = e.Author
		}
	}
	if done || closer == "" {
		return time.Time{}, nil
	}
	if operator, err := q.Roles.IsOperator(ctx, repo, closer); !operator {
		return time.Time{}, err
	}
	return issue.ClosedAt, nil
}

// StillBroken picks the closed issues about a base that has yet to pass again: the revert was denied, or did not help.
func (q *Queue) StillBroken(ctx context.Context, closed []*Thread) ([]*Thread, error) {
	var broken []*Thread
	for _, t := range closed {
		if t.Alarm == nil || !q.cfg.InRepos(t.Alarm.Merges[0].PR.Repo) {
			continue
		}
		list, err := q.gh.Watchlist(ctx, t.Alarm.Merges[0].PR.Repo)
		if err != nil && !errors.Is(err, github.ErrNotFound) {
			return broken, err
		}
		b := list.Broken(t.Alarm.Base)
		if b == nil || b.Issue != t.Issue.Ref.Number {
			continue
		}
		justReverted := t.Notice.Key == string(loop.Merged) && q.gh.Now().Sub(t.Issue.ClosedAt) < plan.Patience
		if b.Unmended || !justReverted { // the checks get their time
			broken = append(broken, t)
		}
	}
	return broken, nil
}

// readAlarm also reports whether Felipe has left a marker like m on the issue. The issue is nil if it is gone, or is
// no alarm of Felipe's: its number is from a list that others can write.
func (q *Queue) readAlarm(ctx context.Context, number int, m hitl.Marker) (*github.Issue, bool, error) {
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, false, err
	}
	issue, err := q.gh.Issue(ctx, hitl.Ref{Repo: q.cfg.QueueRepo, Number: number}, q.cfg.QueueLabel)
	switch {
	case errors.Is(err, github.ErrNotFound):
		return nil, false, nil
	case err != nil || ownAlarm(self, issue) == nil:
		return nil, false, err
	case issue.Err != nil && !errors.Is(issue.Err, github.ErrTooLong):
		return nil, false, issue.Err
	}
	said := slices.ContainsFunc(issue.Entries, func(e hitl.Entry) bool {
		own, _ := pull.Comment{Author: e.Author, Body: e.Body}.Marker(self)
		return own.Kind == m.Kind && own.Key == m.Key
	})
	return &issue, said, nil
}

// alarmIn reads the marker of an issue about a broken base, whoever wrote it. It is nil for any other issue.
func alarmIn(issue github.Issue) *plan.Alarm {
	if !strings.Contains(issue.Body, `"broke":`) { // most issues, cheaply
		return nil
	}
	m, _ := hitl.ParseMarker(issue.Body)
	if m.Kind != hitl.KindEscalated || len(m.Broke) == 0 {
		return nil
	}
	a := &plan.Alarm{Base: m.Base, Commit: m.To, Revert: m.PR, Says: m.Reason, At: issue.CreatedAt}
	for _, pr := range m.Broke {
		a.Merges = append(a.Merges, hitl.Target{PR: pr, Base: m.Base, RepoID: m.RepoID})
	}
	return a
}

func ownAlarm(self string, issues ...github.Issue) *plan.Alarm {
	for _, issue := range issues {
		if a := alarmIn(issue); a != nil && strings.EqualFold(issue.Author, self) {
			return a
		}
	}
	return nil
}

// withoutRevert is name for an issue about a broken base that has no revert. The PRs in it are not its subject.
func withoutRevert(issue github.Issue) (hitl.Ref, plan.Problem, bool) {
	a := alarmIn(issue)
	if a == nil || a.Revert.Number != 0 {
		return hitl.Ref{}, plan.Problem{}, false
	}
	says := "This issue is about a broken base, and has no pull request to decide on. It closes when the check passes."
	return hitl.Ref{Repo: a.Merges[0].PR.Repo}, plan.Problem{Key: "broken-base", Says: says}, true
}

// withBreaks counts each break in a repository as one overridden approval, among its rulings.
func (h History) withBreaks(repo hitl.Target, rulings []hitl.Ruling) []hitl.Ruling {
	for _, a := range h.alarms {
		if !a.Merges[0].InRepoOf(repo) {
			continue
		}
		// To merge the revert is no judgement that could make up for the break.
		rulings = slices.DeleteFunc(rulings, func(r hitl.Ruling) bool { return r.PR.Number != 0 && r.PR.Is(a.Revert) })
		at := -1
		for i, r := range rulings {
			if r.Kind == hitl.KindDecision && r.Verb.Approves() && slices.ContainsFunc(a.Merges, r.SamePR) {
				at = i
			}
		}
		if at < 0 { // land merged it
			byTime := func(r hitl.Ruling, t time.Time) int { return r.At.Compare(t) }
			at, _ = slices.BinarySearchFunc(rulings, a.At, byTime)
			approval := hitl.Marker{Kind: hitl.KindDecision, Decision: hitl.Decision{Verb: hitl.Approve}}
			rulings = slices.Insert(rulings, at, hitl.Ruling{Marker: approval, At: a.At})
		}
		rulings[at].Answer = hitl.Decision{Verb: hitl.Undo}
	}
	return rulings
}
