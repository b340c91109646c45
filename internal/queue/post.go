package queue

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// maxReason bounds the copy of a reason that a marker keeps.
const maxReason = 1000

// Post comments on a thread's oldest issue. If the marker hands the PR to a person, it first labels the
// issue, so that a crash between the two writes is mended by the next pass.
func (q *Queue) Post(ctx context.Context, t *Thread, m hitl.Marker, markdown string) error {
	issue, labelled := t.Issue, pull.Has(t.Issues[0].Labels, pull.NeedsHuman)
	if q.offersReview(t, m) {
		m.Offers = append(m.Offers, hitl.OfferReview)
		markdown += " An approving review by " + text.Codes(q.named(t), 3) + " counts too."
	}
	offered := slices.Contains(t.Notice.Offers, hitl.OfferReview) && t.Notice.Is(m.Target)
	if offered && m.Kind == hitl.KindHeld && t.Phase == hitl.Held {
		markdown += " An approving review still counts as approval, if the hold is the reviewer's alone."
	}
	var err error
	switch {
	case m.Kind == hitl.KindDefer || m.Kind == hitl.KindFailed:
		if len(q.cfg.Notify) > 0 && !q.cfg.Inbox {
			markdown += "\n\n@" + strings.Join(q.cfg.Notify, " @")
		}
		if !labelled {
			err = q.gh.AddLabel(ctx, issue.Ref, pull.NeedsHuman)
		}
	case m.Kind == hitl.KindDecision && labelled && t.Notice.Kind != "" &&
		!strings.EqualFold(q.cfg.QueueLabel, pull.NeedsHuman):
		err = q.gh.RemoveLabel(ctx, issue.Ref, pull.NeedsHuman) // Felipe's own defer is over
	}
	if err != nil && !github.Refused(err) { // without its label, a comment still says what is wrong
		return err
	}
	m.Offers, m.Relays = append(m.Offers, hitl.OfferWords), t.Unrecorded
	m.Reason = text.Head(text.Printable(m.Reason), maxReason)
	return cmp.Or(q.gh.Comment(ctx, issue.Ref, m.Comment(markdown)), err)
}

// named lists those whose approving review can be a decision. A team names nobody.
func (q *Queue) named(t *Thread) []string {
	var logins []string
	for _, login := range slices.Concat(q.cfg.For(t.operatorRepo()).Operators, q.cfg.Notify) {
		if !strings.Contains(login, "/") && !pull.Has(logins, login) {
			logins = append(logins, login)
		}
	}
	return logins
}

// offersReview reports whether a comment leaves a PR to a person, whose review would then approve it.
func (q *Queue) offersReview(t *Thread, m hitl.Marker) bool {
	if plan.DefersHeld(m) {
		return false // people approve code that they do not want merged yet
	}
	failed := m.Kind == hitl.KindFailed && (t.Order.Own || t.Order.Verb.Approves())
	return (failed || m.Kind == hitl.KindDefer || m.Kind == hitl.KindAdvice) && t.HasPR() && len(q.named(t)) > 0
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
