package escalate

import (
	"context"
	"fmt"
	"time"

	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/text"
	"felipe/persona"
)

// reconsider is consider for a PR whose last thread, t, ended with an instruction.
func (p *pass) reconsider(ctx context.Context, listed github.Listed, t *queue.Thread) (int, string, error) {
	i := instructed{
		head: t.Notice.Head, since: p.GitHub.Now().Sub(t.Issue.ClosedAt), policy: p.Settings.For(t.PR.PR.Repo),
	}
	if listed.Head == i.head && i.since < p.After {
		return 0, "", nil
	}
	var err error
	i.pr, err = p.GitHub.Snapshot(ctx, listed.PR)
	if err != nil || i.pr.State != pull.Open {
		return 0, "", err
	}
	i.quiet, err = p.sinceLastPush(ctx, i.pr)
	why := i.requeueReason(p.After)
	if err != nil || why == "" {
		return 0, "", err
	}
	// An issue that somebody took the label off is in no listing of the queue.
	later, err := p.queue.Escalations(ctx, t.Issue.ClosedAt.Add(time.Second))
	if err != nil || later.Has(i.pr.Target) {
		return 0, "", err
	}
	if p.DryRun {
		return 0, why, nil
	}
	escalate := p.queue.Escalate
	if !i.answered() {
		escalate = p.queue.EscalateUnanswered
	}
	ref, err := escalate(ctx, i.pr.Brief, why)
	return ref.Number, why, err
}

// An instructed PR is one whose last thread ended with an instruction for its author.
type instructed struct {
	pr     pull.Snapshot
	head   string        // that the instruction was about
	since  time.Duration // the instruction
	quiet  time.Duration // without a push
	policy plan.Policy
}

func (i instructed) answered() bool { return i.pr.Head != i.head }

// requeueReason says why the PR belongs in the queue again, or nothing.
func (i instructed) requeueReason(after time.Duration) string {
	switch {
	case !plan.Judgeable(i.pr), i.pr.Queued:
		return ""
	case !i.answered() && i.since >= after:
		return fmt.Sprintf("its author got an instruction %s ago, and has pushed nothing", text.Span(i.since))
	case i.answered() && i.checksFinished():
		return "its author has pushed after an instruction, so it needs a new decision"
	case i.answered() && i.quiet >= after:
		return fmt.Sprintf("its author answered %s ago, and the checks have not finished", text.Span(i.quiet))
	}
	return ""
}

// checksFinished reports whether waiting would add nothing to the checks.
func (i instructed) checksFinished() bool {
	checks := i.pr.Checks
	switch checks.State() {
	case persona.ChecksRunning:
		return len(checks.Unapproved()) > 0
	case persona.ChecksNone, persona.ChecksUnreadable:
		noneToCome := !i.policy.RequireChecks || len(checks.List) > 0 || i.pr.Mergeability == persona.Conflicting
		return noneToCome && i.quiet >= i.policy.ChecksSettle
	case persona.ChecksPassed, persona.ChecksFailed, persona.ChecksCancelled:
	}
	return true
}
