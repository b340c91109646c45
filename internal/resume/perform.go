package resume

import (
	"context"
	"errors"
	"fmt"
	"html"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/rewrite"
)

// perform does a step. It returns the step as it turned out, and whether to look again.
func (j *job) perform(ctx context.Context, v view, s step) (_ step, again bool, err error) {
	if s.takeBack != nil && v.Problem.Key == "" {
		if err := j.takeBack(ctx, v.pr, s.takeBack); err != nil {
			return s, false, err
		}
	}
	if kind := s.marker.Kind; kind == hitl.KindHeld || kind == hitl.KindQuestion || kind == hitl.KindInstruction {
		// Whoever armed it, GitHub would merge against an operator's word.
		if err := j.tolerate(j.disarm(ctx, v.pr)); err != nil {
			return s, false, err
		}
	}
	if s.give {
		return j.give(ctx, v, s)
	}
	switch s.action {
	case rest, decideAfresh:
	case say:
		err = j.queue.Post(ctx, v.Thread, s.marker, s.markdown)
	case tell:
		if err = j.GitHub.Comment(ctx, v.pr.PR, s.marker.Comment(s.markdown)); err != nil {
			return j.stumble(ctx, v, s, err)
		}
		return s, true, nil
	case closePR:
		if err = j.GitHub.SetPullOpen(ctx, v.pr.PR, false); err != nil {
			return j.stumble(ctx, v, s, err)
		}
		err = j.finish(ctx, v, s)
	case finish:
		err = j.finish(ctx, v, s)
	case mergePR:
		return j.merge(ctx, v, s)
	case rebasePR:
		return j.rebase(ctx, v, s)
	case planSplit:
		return j.planSplit(ctx, v, s)
	case openParts:
		return j.openParts(ctx, v, s)
	case undo:
		s, err = j.undo(ctx, v)
	case revive:
		err = j.revive(ctx, v)
	}
	return s, false, err
}

func (j *job) finish(ctx context.Context, v view, s step) error {
	if s.marker.Kind != "" {
		if err := j.queue.Post(ctx, v.Thread, s.marker, s.markdown); err != nil {
			return err
		}
	}
	return j.queue.Close(ctx, v.Thread)
}

func (j *job) merge(ctx context.Context, v view, s step) (step, bool, error) {
	result, err := j.merger.Attempt(ctx, v.pr)
	switch {
	case err != nil:
		return s, false, err
	case result.Outcome == merge.Merged:
		return s, false, j.finish(ctx, v, s)
	case result.Outcome == merge.Queued:
		return j.perform(ctx, v, v.notice(hitl.KindQueued, loop.Waiting, "it is in the merge queue", "Put "+v.subject()+" in the merge queue."))
	case result.Outcome == merge.Refused:
		return j.perform(ctx, v, v.fail(result.Says))
	}
	return step{outcome: loop.Waiting, says: "GitHub did not take the merge: " + result.Says}, true, nil
}

// give labels the PR and, if the settings say so, reviews it.
func (j *job) give(ctx context.Context, v view, s step) (step, bool, error) {
	if !v.labelled || s.takeBack != nil {
		if err := j.GitHub.AddLabel(ctx, v.pr.PR, v.cfg.ApprovedLabel); err != nil {
			return j.stumble(ctx, v, s, err)
		}
	}
	if !v.reviewed {
		m := hitl.Marker{Kind: hitl.KindApproval, Target: v.pr.Target, Re: v.Order.ID}
		review := github.NewReview{Head: v.pr.Head, Event: "APPROVE", Body: m.Comment(fmt.Sprintf("Approved, %s in %s.", v.whose(), v.Issue().Ref))}
		if err := j.GitHub.SubmitReview(ctx, v.pr.PR, review); err != nil {
			return j.stumble(ctx, v, s, err)
		}
	}
	j.gave = v.pr.Target
	return s, true, nil
}

// stumble deals with an error in changing the PR. One that will not clear defers the order.
func (j *job) stumble(ctx context.Context, v view, s step, err error) (step, bool, error) {
	if impossible, ok := errors.AsType[*rewrite.Impossible](err); ok {
		return j.perform(ctx, v, v.failInert(html.UnescapeString(impossible.Reason), impossible.Reason))
	}
	if errors.Is(err, git.ErrRefused) || github.Refused(err) {
		return j.perform(ctx, v, v.fail("GitHub refuses: "+github.Message(err)))
	}
	return s, false, err
}
