package queue

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/hooks"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/trust"
)

// prConversation is what was said on a thread's PR, as far as it was read.
type prConversation struct {
	activity github.PullActivity // from the listing
	said     *pull.Conversation
}

// readConversations reads the conversations in which an operator has spoken since the issue was opened. That is few,
// so an idle pass stays cheap.
func (q *Queue) readConversations(ctx context.Context, threads []*Thread) {
	spoken := make([]bool, len(threads))
	for i, err := range loop.Each(len(threads), 8, func(i int) (err error) {
		if t := threads[i]; t.Err == nil && !t.Stranger && t.HasPR() {
			spoken[i], err = q.operatorSpoke(ctx, t)
		}
		return err
	}) {
		threads[i].Err = cmp.Or(threads[i].Err, err)
	}
	var wanted []*Thread
	var refs []hitl.Ref
	for i, t := range threads {
		if spoken[i] {
			wanted, refs = append(wanted, t), append(refs, t.PR.PR)
		}
	}
	for i, found := range q.gh.Conversations(ctx, refs) {
		wanted[i].said, wanted[i].Err = &found.Value, found.Err
	}
}

func (q *Queue) operatorSpoke(ctx context.Context, t *Thread) (bool, error) {
	if !t.activity.Complete.Before(t.Issue.CreatedAt) {
		return true, nil
	}
	for _, voice := range t.activity.Voices {
		if voice.At.Before(t.Issue.CreatedAt) {
			continue
		}
		if operator, err := q.Roles.IsOperator(ctx, t.operatorRepo(), voice.By); operator || err != nil {
			return operator, err
		}
	}
	return false, nil
}

// otherEntries is what is on no issue's timeline: all that was said on the PR while the issue was open, and each
// thumbs-down that still shows.
func (t *Thread) otherEntries() []hitl.Entry {
	entries := pull.DislikeEntries(t.activity.Dislikes)
	if t.said != nil {
		entries = t.said.Entries()
	}
	for i := range entries {
		entries[i].Issue = t.Issue.Ref.Number
	}
	for _, issue := range t.Issues {
		entries = append(entries, issue.Dislikes...)
	}
	return slices.DeleteFunc(entries, func(e hitl.Entry) bool {
		late := !t.Issue.Open && e.OnPR && e.At.After(t.Issue.ClosedAt)
		return late || e.At.Before(t.Issue.CreatedAt) && e.Event != hitl.Disliked
	})
}

// abortsFor reads the record of the hooks afresh for a thread with an order, which a merge may follow. For any other,
// once in a pass is enough.
func (q *Queue) abortsFor(ctx context.Context, t *Thread) (hooks.Aborts, error) {
	repo := t.PR.PR.Repo
	read := func() (hooks.Aborts, error) { return hooks.ReadAborts(ctx, q.gh, repo) }
	switch {
	case !t.HasPR() || !t.Issue.Open:
		return hooks.Aborts{}, nil
	case t.Phase == hitl.Ordered:
		return read()
	}
	return q.aborts.Get(repo, read)
}

// attachPR gives an open thread what [Queue.Reload] has read of its PR, before it is folded.
func (q *Queue) attachPR(ctx context.Context, t *Thread, full github.FullPull, aborts github.Found[hooks.Aborts]) {
	if !t.HasPR() || !t.Issue.Open || t.Err != nil {
		return
	}
	t.said, t.Err = &full.Said, aborts.Err
	if t.Err == nil {
		t.StopFacts, t.Err = q.ReadStopFacts(ctx, full.Snapshot, full.Said, aborts.Value)
	}
}

// LoadStopFacts gives a thread from the listing all else that bears on its stops. pr is its PR, just read.
func (q *Queue) LoadStopFacts(ctx context.Context, t *Thread, pr pull.Snapshot) error {
	said := t.said
	if said == nil {
		said = &pull.Conversation{}
		if silent := t.activity.ID != "" && len(t.activity.Voices) == 0; !silent {
			var err error
			*said, err = q.gh.Conversation(ctx, pr.PR)
			if err != nil {
				return err
			}
		}
	}
	aborts, err := q.abortsFor(ctx, t)
	if err != nil {
		return err
	}
	t.said = said
	t.StopFacts, err = q.ReadStopFacts(ctx, pr, *said, aborts)
	return err
}

// Said is the conversation on the thread's PR, once [Queue.LoadStopFacts] has read it.
func (t *Thread) Said() pull.Conversation { return *cmp.Or(t.said, &pull.Conversation{}) }

// ReadStopFacts looks up who counts among those who acted or spoke on an open PR, and what they said on its closed
// issues.
func (q *Queue) ReadStopFacts(
	ctx context.Context, pr pull.Snapshot, said pull.Conversation, aborts hooks.Aborts,
) (heard plan.StopFacts, err error) {
	self, err := q.gh.Login(ctx)
	if err != nil || pr.State != pull.Open {
		return heard, err
	}
	entries := slices.DeleteFunc(said.Entries(), func(e hitl.Entry) bool { return e.Event == hitl.Disliked })
	heard.Self = self
	heard.Operators, err = q.operatorsAmong(ctx, pr, entries)
	if err != nil {
		return heard, err
	}
	for _, e := range entries {
		e.Self, e.Operator = strings.EqualFold(e.Author, self), pull.Has(heard.Operators, e.Author)
		if word, ok := e.Word(); ok {
			heard.Words = append(heard.Words, word)
		}
	}
	speakers := trust.Speakers{Self: self, Operators: heard.Operators}
	heard.Pleas = slices.DeleteFunc(said.Pleas(), func(p pull.Plea) bool {
		return !speakers.Vouches(pull.Comment{Author: p.Author})
	})
	if err := q.addClosed(ctx, &heard, pr.Brief, said); err != nil {
		return heard, err
	}
	heard.Aborts, err = aborts.Periods(ctx, pr.Brief)
	return heard, err
}

// operatorsAmong looks up only those whose role makes a difference: each costs a request.
func (q *Queue) operatorsAmong(ctx context.Context, pr pull.Snapshot, entries []hitl.Entry) ([]string, error) {
	var logins, operators []string
	for _, e := range entries {
		logins = append(logins, e.Author)
	}
	for _, a := range pr.Acts {
		if a.Deed == pull.AskedReview || a.HandsOver() || a.TakesBack() ||
			a.Deed == pull.Labelled && strings.EqualFold(a.What, pull.NeedsHuman) {
			logins = append(logins, a.By)
		}
	}
	slices.Sort(logins)
	for _, login := range slices.Compact(logins) {
		operator, err := q.Roles.IsOperator(ctx, pr.PR.Repo, login)
		if err != nil {
			return nil, err
		}
		if operator {
			operators = append(operators, login)
		}
	}
	return operators, nil
}
