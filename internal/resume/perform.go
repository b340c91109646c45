package resume

import (
	"context"
	"errors"
	"html"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/rewrite"
)

// Do performs a step. It returns the step as it turned out, and whether to look again.
func (j *job) Do(ctx context.Context, v plan.View, s plan.Step) (_ plan.Step, again bool, err error) {
	if err := j.withdraw(ctx, v, s); err != nil {
		return s, false, err
	}
	if wrote, err := j.addToWatchlist(ctx, v, s); err != nil || wrote && !(s.Give && s.Action == plan.MergePR) {
		return s, wrote, err // a label that only goes with the merge is followed by another look anyway
	}
	if s.Give {
		return j.labelAndReview(ctx, v, s)
	}
	switch s.Action {
	case plan.Rest, plan.Decide:
	case plan.Gather: // the order changed while the evidence was read
		return s, true, nil
	case plan.DecideAfresh:
		j.decided, err = j.Decide(github.WaitIfPaused(ctx), v.Issue.Ref.Number)
	case plan.Post:
		err = j.queue.Post(ctx, j.thread, s.Marker, s.Markdown)
		return s, s.Marker.Kind == hitl.KindDecision, err // which has no grace to wait out
	case plan.PostOnPR:
		// A run may have ended between opening a part and labelling it.
		if err := j.keepHolds(ctx, v, v.Progress.Parts...); err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
		if err := j.GitHub.Comment(ctx, v.PR.PR, s.Marker.Comment(s.Markdown)); err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
		return s, true, nil
	case plan.ClosePR:
		if err := j.GitHub.SetPullOpen(ctx, v.PR.PR, false); err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
		err = j.finish(ctx, s)
	case plan.Finish:
		err = j.finish(ctx, s)
	case plan.MergePR:
		return j.merge(ctx, v, s)
	case plan.RebasePR:
		return j.rebase(ctx, v, s)
	case plan.Retarget:
		if err := j.pusher.Retarget(ctx, v.PR); err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
		return s, true, nil
	case plan.AskBot:
		return j.askBot(ctx, v, s)
	case plan.RerunJobs:
		return j.rerun(ctx, v, s)
	case plan.MarkReady:
		return j.markReady(ctx, v, s)
	case plan.PlanSplit:
		return j.planSplit(ctx, v, s)
	case plan.OpenParts:
		return j.openParts(ctx, v, s)
	case plan.Undo:
		s, err = j.undo(ctx, v)
	case plan.Revive:
		err = j.revive(ctx, v)
	}
	return s, false, err
}

func (j *job) finish(ctx context.Context, s plan.Step) error {
	if s.Marker.Kind != "" {
		if err := j.queue.Post(ctx, j.thread, s.Marker, s.Markdown); err != nil {
			return err
		}
	}
	return j.queue.Close(ctx, j.thread)
}

func (j *job) merge(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	result, err := j.merger.Attempt(ctx, v, v.Authority())
	switch {
	case err != nil:
		return s, false, err
	case result.Outcome == merge.Merged:
		return s, false, j.finish(ctx, s)
	case result.Outcome == merge.Queued:
		return j.Do(ctx, v, v.Enqueued())
	case result.Outcome == merge.Refused:
		return j.Do(ctx, v, v.Fail(result.Says))
	}
	return plan.Step{Outcome: loop.Waiting, Says: "GitHub did not take the merge: " + result.Says}, true, nil
}

// labelAndReview labels the PR and, if the settings say so, reviews it.
func (j *job) labelAndReview(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	if !v.Progress.Labelled || s.TakeBack != nil {
		if err := j.GitHub.AddLabel(ctx, v.PR.PR, v.Policy.ApprovedLabel); err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
	}
	if !v.Progress.Reviewed {
		m := hitl.Marker{Kind: hitl.KindApproval, Target: v.PR.Target, Re: v.Order.ID}
		review := github.NewReview{
			Head:  v.PR.Head,
			Event: "APPROVE",
			Body:  m.Comment("Approved, " + v.Attribution() + "."),
		}
		if err := j.GitHub.SubmitReview(ctx, v.PR.PR, review); err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
	}
	j.gave = v.PR.Target
	return s, true, nil
}

// handleWriteError deals with an error in changing the PR. One that will not clear defers the order.
func (j *job) handleWriteError(ctx context.Context, v plan.View, s plan.Step, err error) (plan.Step, bool, error) {
	if errors.Is(err, errChanged) {
		return s, true, nil
	}
	if impossible, ok := errors.AsType[*rewrite.Impossible](err); ok {
		return j.Do(ctx, v, v.FailWith(html.UnescapeString(impossible.Reason), impossible.Reason))
	}
	if errors.Is(err, git.ErrRefused) || github.Refused(err) {
		return j.Do(ctx, v, v.Fail("GitHub refuses: "+github.Message(err)))
	}
	return s, false, err
}
