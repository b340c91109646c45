package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/inbox"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// A Thread is a [plan.Thread] with what it was read from.
type Thread struct {
	plan.Thread
	Issues   []github.Issue // oldest first, without their entries
	siblings []github.Issue // younger issues that were closed first, on which only others wrote
	PR       pull.Brief     // with a Problem, or for a closed issue, only as far as it is known

	markedBy   string // on a closed issue with no marker of Felipe's own account, who wrote the last one
	unlabelled bool   // its issue has lost the queue's label, and its comments are not read yet

	prConversation
	box     *inbox.Box    // nil if it was not read
	asked   []hitl.Ruling // Felipe's questions, if a reply in the inbox names the thread
	settled bool          // likewise; see [inbox.Subject]
}

func newThread(issues ...github.Issue) *Thread {
	first := issues[0]
	issue := plan.Issue{
		Ref:       first.Ref,
		URL:       first.URL,
		Open:      first.Open,
		CreatedAt: first.CreatedAt,
		ClosedAt:  first.ClosedAt,
	}
	return &Thread{Thread: plan.Thread{Issue: issue}, Issues: issues}
}

// Has reports whether one of the thread's issues has that number.
func (t *Thread) Has(number int) bool {
	return slices.ContainsFunc(t.Issues, func(issue github.Issue) bool { return issue.Ref.Number == number })
}

// View is the thread for the planner, as far as the listing of the queue knows it.
func (q *Queue) View(t *Thread) plan.View {
	return plan.View{
		Thread: t.Thread,
		Policy: q.cfg.For(t.PR.PR.Repo),
		Now:    q.gh.Now(),
		PR:     pull.Snapshot{Brief: t.PR, Labels: t.activity.Labels},
	}
}

// Item is the thread's line in the results of a pass.
func (t *Thread) Item(outcome loop.Outcome, reason string) loop.Item {
	return loop.Item{Issue: t.Issue.Ref.Number, PR: t.PR.PR.String(), Head: t.PR.Head, Outcome: outcome, Reason: reason}
}

// survivor names the PR whose fate Felipe's denial depends on.
func (t *Thread) survivor() (hitl.Ref, bool) {
	ref := hitl.Ref{Repo: t.PR.PR.Repo}
	if t.Phase == hitl.Ordered {
		ref.Number = t.Order.Survivor
	}
	if t.Phase == hitl.Done {
		ref.Number = t.Notice.Survivor
	}
	return ref, ref.Number != 0 && t.Err == nil
}

// name finds the PR that an issue is about.
func (q *Queue) name(issue github.Issue) (hitl.Ref, plan.Problem) {
	if repo, problem, ok := withoutRevert(issue); ok {
		return repo, problem
	}
	ref, err := hitl.FindRef(q.gh.Host(), issue.Title, issue.Body)
	switch {
	case errors.Is(err, hitl.ErrManyRefs):
		return ref, plan.Problem{
			Key: "several",
			Says: fmt.Sprintf("I cannot tell what this issue is about: %s. "+
				"Put the one that it is about in the title, as owner/name#N.", err),
		}
	case err != nil:
		return ref, plan.Problem{
			Key:  "none",
			Says: "This issue names no pull request. Put one in the title or the body, as a URL or as owner/name#N.",
		}
	case !q.cfg.InRepos(ref.Repo):
		return ref, outsideRepos(ref)
	}
	return ref, plan.Problem{}
}

func outsideRepos(ref hitl.Ref) plan.Problem {
	return plan.Problem{
		Key:  "outside",
		Says: ref.Repo + " is not among the repositories that I may act on (FELIPE_REPOS).",
	}
}

// locate takes in the answer to a look-up of the thread's PR.
func (q *Queue) locate(t *Thread, pr pull.Brief, err error) {
	switch {
	case errors.Is(err, github.ErrNotFound):
		t.Problem = plan.Problem{
			Key: "missing",
			Says: fmt.Sprintf("I cannot find pull request %d in %s. "+
				"It may be an issue, deleted, or hidden from my token.", t.PR.PR.Number, t.PR.PR.Repo),
		}
	case err != nil:
		t.Err = err
	case !q.cfg.InRepos(pr.PR.Repo): // renamed or transferred
		t.Problem = outsideRepos(pr.PR)
	default:
		t.PR = pr
	}
}

// operatorRepo is the repository whose writers are the thread's operators.
func (t *Thread) operatorRepo() string {
	if !t.HasPR() {
		return t.Issues[0].Ref.Repo
	}
	return t.PR.PR.Repo
}

// fold works out the thread's state, and lets go of the comments.
func (q *Queue) fold(ctx context.Context, self string, t *Thread) {
	var entries []hitl.Entry
	for i, issue := range t.Issues {
		t.Err = cmp.Or(t.Err, issue.Err)
		entries, t.Issues[i].Entries = append(entries, issue.Entries...), nil
	}
	for i, issue := range t.siblings {
		t.Err, t.siblings[i].Entries = cmp.Or(t.Err, issue.Err), nil
		entries = append(entries, slices.DeleteFunc(slices.Clone(issue.Entries), func(e hitl.Entry) bool {
			return e.Event != hitl.Commented
		})...)
	}
	entries = append(entries, t.otherEntries()...)
	for i := 0; i < len(entries) && t.Err == nil; i++ {
		e := &entries[i]
		e.Self = strings.EqualFold(e.Author, self)
		e.Named = e.Event == hitl.Approved && pull.Has(q.named(t), e.Author)
		if e.Event == hitl.Closed || e.Self && !e.ViaEmail && hasMarker(e.Body) {
			continue // the role makes no difference, so the request is saved
		}
		e.Operator, t.Err = q.Roles.IsOperator(ctx, t.operatorRepo(), e.Author)
	}
	t.Escalated = escalated(self, t.Issues[0])
	t.Alarm = ownAlarm(self, t.Issues...)
	if t.Err == nil {
		var heard []hitl.Entry
		heard, t.Err = q.applyInbox(ctx, t, entries)
		entries = append(entries, heard...)
	}
	if t.Err == nil {
		t.Thread.Thread = hitl.Fold(t.Escalated, entries).About(t.PR.Target)
	}
}

func hasMarker(body string) bool {
	_, ok := hitl.ParseMarker(body)
	return ok
}

// escalated is the target in the body of an issue that Felipe opened. An edited marker could make a
// reply count for a head that its writer never saw.
func escalated(self string, issue github.Issue) hitl.Target {
	if !strings.EqualFold(issue.Author, self) || issue.BodyEdited {
		return hitl.Target{}
	}
	if m, ok := hitl.ParseMarker(issue.Body); ok && m.Kind == hitl.KindEscalated {
		return m.Target
	}
	return hitl.Target{}
}

// Summary is the oldest issue's own words, without Felipe's standard text.
func (t *Thread) Summary() string {
	if m, ok := hitl.ParseMarker(t.Issues[0].Body); ok && t.Escalated != (hitl.Target{}) {
		return m.Reason
	}
	return t.Issues[0].Title + "\n\n" + text.Visible(t.Issues[0].Body)
}
