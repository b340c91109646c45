package resume

import (
	"context"
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// undo reopens the PR or opens one that reverts it, and says so.
func (j *job) undo(ctx context.Context, v view) (step, error) {
	m := hitl.Marker{Kind: hitl.KindUndone, Target: v.PR.Target, Re: v.Undo.ID}
	s := step{outcome: loop.Undone}
	var err error
	if v.pr.State == pull.Merged {
		s.says, err = j.revert(ctx, v)
	} else {
		s.says, err = j.reopen(ctx, v, m)
	}
	markdown := s.says
	if github.Refused(err) {
		s.outcome, s.says, m.Key = loop.Deferred, "GitHub refuses: "+github.Message(err), "refused"
		markdown = fmt.Sprintf("**This needs a person.** I cannot undo it for %s. %s", v.PR.PR, text.InertLine(s.says, 500))
	} else if err != nil {
		return s, err
	}
	return s, j.queue.Post(ctx, v.Thread, m, markdown)
}

func (j *job) revert(ctx context.Context, v view) (string, error) {
	// The marker is the same for every undo of this PR, so there is only ever one revert.
	body := hitl.Marker{Kind: hitl.KindRevert, Target: hitl.Target{PR: v.PR.PR, Head: v.PR.Head, Base: v.PR.Base}}.
		Comment(fmt.Sprintf("Reverts %s, as %s asked in %s.", v.PR.PR, text.Code(v.Undo.By), v.Issue().Ref))
	revert, err := j.GitHub.Revert(ctx, v.pr.Brief, `Revert "`+text.Plain(text.Head(text.Line(v.pr.Title), 200))+`"`, body)
	return fmt.Sprintf("Opened %s, which reverts %s. Merging it is left to you.", revert, v.PR.PR), err
}

func (j *job) reopen(ctx context.Context, v view, m hitl.Marker) (string, error) {
	// The note on the PR comes first: it is what keeps land from merging the PR once it is open.
	said, err := j.GitHub.Conversation(ctx, v.pr.PR)
	if err == nil && !slices.ContainsFunc(said.Comments, func(c pull.Comment) bool { own, _ := c.Marker(j.self); return own.Kind == hitl.KindUndone }) {
		err = j.GitHub.Comment(ctx, v.pr.PR, m.Comment(fmt.Sprintf("%s undid the decision in %s. From now on only an operator decides on this PR.",
			text.Code(v.Undo.By), v.Issue().Ref)))
	}
	if err == nil {
		err = j.takeBack(ctx, v.pr, &hitl.Order{})
	}
	if err == nil && v.pr.State == pull.Closed {
		err = j.GitHub.SetPullOpen(ctx, v.pr.PR, true)
	}
	says := fmt.Sprintf("Undone: %s is open, and from now on only an operator decides on it. To do that here, reopen this issue and reply.", v.PR.PR)
	if v.Notice.Verb == hitl.Split {
		says += " Its parts are left as they are."
	}
	return says, err
}

// revive brings back a PR that Felipe closed as a duplicate of one that has since closed unmerged.
func (j *job) revive(ctx context.Context, v view) error {
	if !v.Reviving {
		m := hitl.Marker{Kind: hitl.KindRevived, Target: v.PR.Target}
		why := fmt.Sprintf("I denied %s as a duplicate of %s, which has closed unmerged.", v.PR.PR, hitl.Ref{Repo: v.PR.PR.Repo, Number: v.Notice.Survivor})
		if err := j.GitHub.SetPullOpen(ctx, v.pr.PR, true); github.Refused(err) {
			m.Key = "refused"
			return j.queue.Post(ctx, v.Thread, m, why+" GitHub refuses to reopen it: "+text.InertLine(github.Message(err), 500))
		} else if err != nil {
			return err
		}
		if err := j.queue.Post(ctx, v.Thread, m, why+" So it is open again, and I will decide afresh. "+queue.Replies); err != nil {
			return err
		}
	}
	return j.GitHub.SetIssueOpen(ctx, v.Issue().Ref, true)
}
