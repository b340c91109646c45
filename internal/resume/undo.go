package resume

import (
	"context"
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// undo reopens the PR or opens one that reverts it, and says so.
func (j *job) undo(ctx context.Context, v plan.View) (plan.Step, error) {
	m := hitl.Marker{Kind: hitl.KindUndone, Target: v.PR.Target, Re: v.Undo.ID}
	s := plan.Step{Outcome: loop.Undone}
	var err error
	if v.PR.State == pull.Merged {
		s.Says, err = j.revert(ctx, v, &m)
	} else {
		s.Says, err = j.reopen(ctx, v, m)
	}
	markdown := s.Says
	if github.Refused(err) {
		s.Outcome, s.Says, m.Key = loop.Deferred, "GitHub refuses: "+github.Message(err), "refused"
		markdown = fmt.Sprintf("**This needs a person.** I cannot undo it for %s. %s",
			v.PR.PR, text.InertLine(s.Says, 500))
	} else if err != nil {
		return s, err
	}
	return s, j.queue.Post(ctx, j.thread, m, markdown)
}

// revert notes the new PR in the record of the undo.
func (j *job) revert(ctx context.Context, v plan.View, record *hitl.Marker) (string, error) {
	title, body := plan.RevertOf(v.PR.Brief, fmt.Sprintf("as %s asked in %s", text.Code(v.Undo.By), v.Issue.Ref))
	revert, err := j.GitHub.Revert(ctx, v.PR.Brief, title, body)
	// The watch on the base may have opened it long ago, and closed it when the base was mended.
	if err == nil && !v.Undone && j.GitHub.Briefs(ctx, []hitl.Ref{revert})[0].Value.State == pull.Closed {
		err = j.GitHub.SetPullOpen(ctx, revert, true)
	}
	if err == nil {
		record.Opened = []int{revert.Number}
	}
	return fmt.Sprintf("Opened %s, which reverts %s. Merging it is left to you.", revert, v.PR.PR), err
}

func (j *job) reopen(ctx context.Context, v plan.View, m hitl.Marker) (string, error) {
	// The note on the PR comes first: it is what keeps land from merging the PR once it is open.
	said, err := j.GitHub.Conversation(ctx, v.PR.PR)
	saysUndone := func(c pull.Comment) bool {
		own, _ := c.Marker(v.Self)
		return own.Kind == hitl.KindUndone
	}
	if err == nil && !slices.ContainsFunc(said.Comments, saysUndone) {
		err = j.GitHub.Comment(ctx, v.PR.PR, m.Comment(fmt.Sprintf("%s undid the decision in %s. "+
			"From now on only an operator decides on this PR.",
			text.Code(v.Undo.By), v.Issue.Ref)))
	}
	if err == nil {
		err = j.takeBack(ctx, v, &hitl.Order{})
	}
	if err == nil && v.PR.State == pull.Closed {
		err = j.GitHub.SetPullOpen(ctx, v.PR.PR, true)
	}
	says := fmt.Sprintf("Undone: %s is open, and from now on only an operator decides on it. "+
		"To do that here, reopen this issue and reply.", v.PR.PR)
	if v.Notice.Verb == hitl.Split {
		says += " Its parts are left as they are."
	}
	return says, err
}

// revive brings back a PR that Felipe closed as a duplicate of one that has since closed unmerged.
func (j *job) revive(ctx context.Context, v plan.View) error {
	if !v.Reviving {
		m := hitl.Marker{Kind: hitl.KindRevived, Target: v.PR.Target}
		survivor := hitl.Ref{Repo: v.PR.PR.Repo, Number: v.Notice.Survivor}
		why := fmt.Sprintf("I denied %s as a duplicate of %s, which has closed unmerged.", v.PR.PR, survivor)
		if err := j.GitHub.SetPullOpen(ctx, v.PR.PR, true); github.Refused(err) {
			m.Key = "refused"
			refusal := text.InertLine(github.Message(err), 500)
			return j.queue.Post(ctx, j.thread, m, why+" GitHub refuses to reopen it: "+refusal)
		} else if err != nil {
			return err
		}
		markdown := why + " So it is open again, and I will decide afresh. " + plan.Replies
		if err := j.queue.Post(ctx, j.thread, m, markdown); err != nil {
			return err
		}
	}
	return j.GitHub.SetIssueOpen(ctx, v.Issue.Ref, true)
}
