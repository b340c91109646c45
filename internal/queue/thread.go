package queue

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// A Thread is all open issues about one pull request, or one closed issue.
type Thread struct {
	hitl.Thread                // for the PR as it is now
	Issues      []github.Issue // oldest first, without their entries
	siblings    []github.Issue // younger issues that were closed first, on which only others wrote
	PR          pull.Brief     // with a Problem, or for a closed issue, only as far as it is known
	Escalated   hitl.Target    // what Felipe opened the oldest issue for, if it did
	Survivor    pull.State     // of the PR that the standing or completed denial gives way to

	Problem  Problem
	Stranger bool  // nobody who counts put the issue in the queue, so Felipe stays out of it
	Err      error // the thread could not be read; nothing but Issues can be relied on
}

// A Problem is why an issue has no pull request to decide on.
type Problem struct {
	Key  string // empty if there is none
	Says string
}

// Issue is the one that Felipe writes on.
func (t *Thread) Issue() github.Issue { return t.Issues[0] }

// Waited is how long the thread has been in the queue.
func (t *Thread) Waited(now time.Time) time.Duration { return now.Sub(t.Issue().CreatedAt) }

// Orphaned reports whether Felipe denied the PR as a duplicate of one that then closed unmerged.
func (t *Thread) Orphaned() bool { return t.Survivor == pull.Closed }

// Item is the thread's line in the results of a pass.
func (t *Thread) Item(outcome loop.Outcome, reason string) loop.Item {
	return loop.Item{Issue: t.Issue().Ref.Number, PR: t.PR.PR.String(), Head: t.PR.Head, Outcome: outcome, Reason: reason}
}

// survivor names the PR whose fate Felipe's denial depends on.
func (t *Thread) survivor() (hitl.Ref, bool) {
	ref := hitl.Ref{Repo: t.PR.PR.Repo}
	switch t.Phase {
	case hitl.Ordered:
		ref.Number = t.Order.Survivor
	case hitl.Done:
		ref.Number = t.Notice.Survivor
	}
	return ref, ref.Number != 0 && t.Err == nil
}

// name finds the PR that an issue is about.
func (q *Queue) name(issue github.Issue) (hitl.Ref, Problem) {
	ref, err := hitl.FindRef(q.gh.Host(), issue.Title, issue.Body)
	switch {
	case errors.Is(err, hitl.ErrManyRefs):
		return ref, Problem{"several", fmt.Sprintf("I cannot tell what this issue is about: %s. Put the one that it is about in the title, as owner/name#N.", err)}
	case err != nil:
		return ref, Problem{"none", "This issue names no pull request. Put one in the title or the body, as a URL or as owner/name#N."}
	case !q.cfg.InRepos(ref.Repo):
		return ref, outside(ref)
	}
	return ref, Problem{}
}

func outside(ref hitl.Ref) Problem {
	return Problem{"outside", ref.Repo + " is not among the repositories that I may act on (FELIPE_REPOS)."}
}

// locate takes in the answer to a look-up of the thread's PR.
func (q *Queue) locate(t *Thread, pr pull.Brief, err error) {
	switch {
	case errors.Is(err, github.ErrNotFound):
		t.Problem = Problem{"missing", fmt.Sprintf("I cannot find pull request %d in %s. It may be an issue, deleted, or hidden from my token.", t.PR.PR.Number, t.PR.PR.Repo)}
	case err != nil:
		t.Err = err
	case !q.cfg.InRepos(pr.PR.Repo): // renamed or transferred
		t.Problem = outside(pr.PR)
	default:
		t.PR = pr
	}
}

// home is the repository whose writers are the thread's operators.
func (t *Thread) home() string {
	if t.Problem.Key != "" {
		return t.Issue().Ref.Repo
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
		entries = append(entries, slices.DeleteFunc(slices.Clone(issue.Entries), func(e hitl.Entry) bool { return e.Event != hitl.Commented })...)
	}
	for i := 0; i < len(entries) && t.Err == nil; i++ {
		e := &entries[i]
		e.Self = strings.EqualFold(e.Author, self)
		if e.Event == hitl.Closed || e.Self && !e.ViaEmail && hasMarker(e.Body) {
			continue // the role makes no difference, so the request is saved
		}
		e.Operator, t.Err = q.IsOperator(ctx, t.home(), e.Author)
	}
	if t.Escalated = escalated(self, t.Issue()); t.Err == nil {
		t.Thread = hitl.Fold(t.Escalated, entries).About(t.PR.Target)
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
	if m, ok := hitl.ParseMarker(t.Issue().Body); ok && t.Escalated != (hitl.Target{}) {
		return m.Reason
	}
	return t.Issue().Title + "\n\n" + text.Visible(t.Issue().Body)
}
