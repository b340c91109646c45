package queue

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// maxReason bounds the copy of a reason that a marker keeps.
const maxReason = 1000

// Post comments on a thread's oldest issue. If the marker hands the PR to a person, it first labels the
// issue, so that a crash between the two writes is mended by the next pass.
func (q *Queue) Post(ctx context.Context, t *Thread, m hitl.Marker, markdown string) error {
	issue, labelled := t.Issue(), pull.Has(t.Issue().Labels, pull.NeedsHuman)
	var err error
	switch {
	case m.Kind == hitl.KindDefer || m.Kind == hitl.KindFailed:
		if len(q.cfg.Notify) > 0 {
			markdown += "\n\n@" + strings.Join(q.cfg.Notify, " @")
		}
		if !labelled {
			err = q.gh.AddLabel(ctx, issue.Ref, pull.NeedsHuman)
		}
	case m.Kind == hitl.KindDecision && labelled && t.Notice.Kind != "" && !strings.EqualFold(q.cfg.QueueLabel, pull.NeedsHuman):
		err = q.gh.RemoveLabel(ctx, issue.Ref, pull.NeedsHuman) // Felipe's own defer is over
	}
	if err != nil {
		return err
	}
	m.Reason = text.Head(text.Printable(m.Reason), maxReason)
	return q.gh.Comment(ctx, issue.Ref, m.Comment(markdown))
}

// Close closes a thread's issues. The oldest goes last, as it holds the record that the work is done.
func (q *Queue) Close(ctx context.Context, t *Thread) error {
	for _, issue := range slices.Backward(t.Issues) {
		if err := q.gh.SetIssueOpen(ctx, issue.Ref, false); err != nil {
			return err
		}
	}
	return nil
}

// Say shows a reply that an operator can give. The comment hides its "CEO:" from scripts.
func Say(decision string) string {
	return "<code>CEO: " + decision + "</code>"
}

// Replies tells an operator what they can answer.
var Replies = fmt.Sprintf("Reply with one line: %s, %s, %s, %s, %s, %s, or %s and an instruction for the author.",
	Say("approve"), Say("approve rebase"), Say("deny"), Say("split into …"), Say("hold"), Say("retry"), "<code>CEO:</code>")

// At names a target in a comment.
func At(t hitl.Target) string {
	return fmt.Sprintf("%s at `%.7s`", t.PR, t.Head)
}

// Escalate opens a queue issue for a stuck head. why is plain text that completes "It is stuck because".
func (q *Queue) Escalate(ctx context.Context, pr pull.Brief, why string) (hitl.Ref, error) {
	title := fmt.Sprintf("Stuck: %s %s", pr.PR, text.Plain(text.Head(text.Line(pr.Title), 120)))
	if ref, err := hitl.FindRef(q.gh.Host(), title, ""); err != nil || !ref.Is(pr.PR) {
		title = "Stuck: " + pr.PR.String() // the PR's own title names another
	}
	why = text.Head(text.Line(why), maxReason)
	body := hitl.Marker{Kind: hitl.KindEscalated, Target: pr.Target, Reason: why}.Comment(fmt.Sprintf(
		"%s, by %s, is stuck: %s.\n\nI will decide on it at my next run, unless you do first. %s",
		At(pr.Target), text.Code(pr.Author), text.Inert(strings.TrimSuffix(why, ".")), Replies))
	ref, err := q.gh.CreateIssue(ctx, q.cfg.QueueRepo, title, body, q.cfg.QueueLabel)
	if err != nil {
		return ref, err
	}
	// GitHub drops the label without a word if the token may not set it. Such an issue is in no list,
	// so every pass would open another.
	if made, err := q.gh.Issue(ctx, ref, ""); err == nil && !pull.Has(made.Labels, q.cfg.QueueLabel) {
		return ref, q.gh.AddLabel(ctx, ref, q.cfg.QueueLabel)
	}
	return ref, nil
}

// Holds reports whether one of the open threads is about the PR. One that cannot be read counts.
func Holds(open []*Thread, pr hitl.Target) bool {
	return slices.ContainsFunc(open, func(t *Thread) bool { return !t.Stranger && t.PR.SamePR(pr) })
}

// EscalatedBefore reports whether Felipe opened one of the threads for this head.
func EscalatedBefore(threads []*Thread, pr hitl.Target) bool {
	return slices.ContainsFunc(threads, func(t *Thread) bool { return t.Escalated.SamePR(pr) && t.Escalated.Head == pr.Head })
}
