package queue

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// Memory is how long after its issue has closed a PR is still outstanding.
const Memory = 90 * 24 * time.Hour

// Outstanding lists the PRs that are still open and have no open thread, each with the last of the closed
// threads on it, oldest first. A part of a split or a revert has the thread that it came from.
func (q *Queue) Outstanding(ctx context.Context, open, closed []*Thread) []*Thread {
	last := slices.DeleteFunc(lastOfEach(closed), func(t *Thread) bool {
		merged := t.Notice.Key == string(loop.Merged) && t.PR.Head != ""
		return merged || !q.cfg.InRepos(t.PR.PR.Repo)
	})
	refs := make([]hitl.Ref, len(last))
	for i, t := range last {
		refs[i] = t.PR.PR
	}
	var outstanding []*Thread
	for i, found := range q.gh.Briefs(ctx, refs) {
		t := last[i]
		switch {
		case errors.Is(found.Err, github.ErrNotFound):
		case found.Err != nil:
			t.Err = found.Err
			outstanding = append(outstanding, t)
		case found.Value.State == pull.Open && !Holds(open, found.Value.Target):
			t.PR = found.Value
			outstanding = append(outstanding, t)
		}
	}
	return outstanding
}

// lastOfEach picks a thread for each PR that Felipe has written about or opened, in the order that they closed.
func lastOfEach(closed []*Thread) []*Thread {
	closed = slices.SortedStableFunc(slices.Values(closed), closingOrder)
	last := map[string]*Thread{}
	key := func(t *Thread) string { return strings.ToLower(t.PR.PR.String()) }
	for _, t := range closed {
		for _, number := range t.Opened {
			made := *t
			made.PR = pull.Brief{Target: hitl.Target{PR: hitl.Ref{Repo: t.PR.PR.Repo, Number: number}}}
			last[key(&made)] = cmp.Or(last[key(&made)], &made)
		}
		if t.PR.Head != "" {
			last[key(t)] = t
		}
	}
	return slices.SortedFunc(maps.Values(last), closingOrder)
}

func closingOrder(a, b *Thread) int {
	return cmp.Or(
		a.Issue.ClosedAt.Compare(b.Issue.ClosedAt),
		a.Issue.Ref.Number-b.Issue.Ref.Number,
		a.PR.PR.Number-b.PR.PR.Number,
	)
}

// An Instruction is what a PR's author was last asked to do.
type Instruction struct {
	Text string // empty if there was none
	Head string
	At   time.Time
}

// lastInstruction leaves out those from before the comment with the id retried.
func (h History) lastInstruction(pr hitl.Target, retried int64) Instruction {
	var last Instruction
	for _, t := range h.instructed {
		if t.PR.SamePR(pr) && t.Order.ID > retried && !t.Issue.ClosedAt.Before(last.At) {
			words := cmp.Or(t.Order.Written, t.Notice.Detail)
			last = Instruction{Text: words, Head: t.Notice.Head, At: t.Issue.ClosedAt}
		}
	}
	return last
}

// Unanswered reports whether the author has had their time, and has not pushed. t is the PR's open thread.
func (i Instruction) Unanswered(t *Thread, now time.Time) bool {
	m, _ := hitl.ParseMarker(t.Issues[0].Body)
	timedOut := t.Escalated.Head == i.Head && m.Key == unansweredKey // escalate may have less patience
	return i.Text != "" && i.Head == t.PR.Head && (timedOut || now.Sub(i.At) >= plan.Patience)
}
