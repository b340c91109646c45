package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// Escalate opens a queue issue for a stuck head. why is plain text that completes "It is stuck because".
func (q *Queue) Escalate(ctx context.Context, pr pull.Brief, why string) (hitl.Ref, error) {
	return q.escalate(ctx, pr, why, "")
}

const unansweredKey = "unanswered"

// EscalateUnanswered is Escalate for a head whose author has let an instruction's time run out.
func (q *Queue) EscalateUnanswered(ctx context.Context, pr pull.Brief, why string) (hitl.Ref, error) {
	return q.escalate(ctx, pr, why, unansweredKey)
}

func (q *Queue) escalate(ctx context.Context, pr pull.Brief, why, key string) (hitl.Ref, error) {
	if err := q.mayLabel(ctx); err != nil {
		return hitl.Ref{}, err
	}
	title := fmt.Sprintf("Stuck: %s %s", pr.PR, text.Plain(text.Head(text.Line(pr.Title), 120)))
	if ref, err := hitl.FindRef(q.gh.Host(), title, ""); err != nil || !ref.Is(pr.PR) {
		title = "Stuck: " + pr.PR.String() // the PR's own title names another
	}
	why = text.Head(text.Line(why), maxReason)
	body := hitl.Marker{Kind: hitl.KindEscalated, Target: pr.Target, Reason: why, Key: key}.Comment(fmt.Sprintf(
		"%s, by %s, is stuck: %s.\n\nI will decide on it at my next run, unless you reply %s, %s or %s first.",
		plan.At(pr.Target), text.Code(pr.Author), text.Inert(strings.TrimSuffix(why, ".")),
		plan.Say("approve"), plan.Say("deny"), plan.Say("hold")))
	return q.gh.CreateIssue(ctx, q.cfg.QueueRepo, title, body, q.cfg.QueueLabel)
}

// mayLabel guards against an issue that is in no queue: GitHub drops a label without a word if the account
// may not set it. It does not tell an App's rights, but an App that can open issues can label them.
func (q *Queue) mayLabel(ctx context.Context) error {
	self, err := q.gh.Login(ctx)
	if err != nil || pull.IsApp(self) {
		return err
	}
	repo, err := q.gh.Repo(ctx, q.cfg.QueueRepo)
	if err == nil && !repo.Permissions.Push && !repo.Permissions.Triage {
		err = fmt.Errorf("%s cannot label issues in %s; give it write access", self, repo.Name)
	}
	return err
}

// Holds reports whether one of the open threads is about the PR. One that cannot be read counts.
func Holds(open []*Thread, pr hitl.Target) bool {
	return slices.ContainsFunc(open, func(t *Thread) bool { return !t.Stranger && t.PR.SamePR(pr) })
}

// Escalations lists the heads for which Felipe has opened issues since then, whatever has become of the
// issues: one that was closed, edited or unlabelled has been answered.
func (q *Queue) Escalations(ctx context.Context, since time.Time) (Escalations, error) {
	self, issues, err := q.list(ctx, func() ([]github.Issue, error) {
		return q.gh.RecentIssues(ctx, q.cfg.QueueRepo, since)
	})
	var heads Escalations
	for _, issue := range issues {
		if !strings.EqualFold(issue.Author, self) || issue.CreatedAt.Before(since) {
			continue
		}
		if m, _ := hitl.ParseMarker(issue.Body); m.Kind == hitl.KindEscalated {
			heads = append(heads, m.Target)
		}
	}
	return heads, err
}

// Escalations are heads that Felipe has put in the queue.
type Escalations []hitl.Target

// Has reports whether the head is among them, on any base.
func (e Escalations) Has(pr hitl.Target) bool {
	return slices.ContainsFunc(e, func(t hitl.Target) bool { return t.SamePR(pr) && t.Head == pr.Head })
}
