package resume

import (
	"context"
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/pull"
)

// perform does a step. It returns the step as it turned out, and whether to look again.
func (j *job) perform(ctx context.Context, v view, s step) (_ step, again bool, err error) {
	if s.takeBack != nil && v.Problem.Key == "" {
		if err := j.takeBack(ctx, v.pr, s.takeBack); err != nil {
			return s, false, err
		}
	}
	if s.give {
		return j.give(ctx, v, s)
	}
	switch s.action {
	case rest:
	case say:
		err = j.queue.Post(ctx, v.Thread, s.marker, s.markdown)
	case tell:
		return s, true, j.GitHub.Comment(ctx, v.pr.PR, s.marker.Comment(s.markdown))
	case closePR:
		if err = j.GitHub.SetPullOpen(ctx, v.pr.PR, false); err == nil {
			err = j.finish(ctx, v, s)
		}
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
	case decideAfresh:
		var items []loop.Item
		if items, err = j.Decide(ctx, v.Issue().Ref.Number); len(items) > 0 {
			s.decided = &items[0]
		}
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
			return s, false, err
		}
	}
	if !v.reviewed {
		m := hitl.Marker{Kind: hitl.KindApproval, Target: v.pr.Target, Re: v.Order.ID}
		review := github.NewReview{Head: v.pr.Head, Event: "APPROVE", Body: m.Comment(fmt.Sprintf("Approved, %s in %s.", v.whose(), v.Issue().Ref))}
		if err := j.GitHub.SubmitReview(ctx, v.pr.PR, review); github.Refused(err) {
			return j.perform(ctx, v, v.fail("GitHub refuses my review: "+github.Message(err)))
		} else if err != nil {
			return s, false, err
		}
	}
	j.gave = v.pr.Target
	return s, true, nil
}

// takeBack withdraws the queue place, the label and the review that Felipe gave for an approval.
func (j *job) takeBack(ctx context.Context, pr pull.Snapshot, approval *hitl.Order) (err error) {
	// The issue may have been edited to name another PR since.
	if was := approval.Target; was.PR.Number != 0 && !was.SamePR(pr.Target) && j.Settings.InRepos(was.PR.Repo) {
		if pr, err = j.GitHub.Snapshot(ctx, was.PR); err != nil {
			return err
		}
	}
	j.gave = hitl.Target{}
	if pr.Queued {
		if err := j.GitHub.Dequeue(ctx, pr.Brief); err != nil {
			return err
		}
	}
	if label := j.Settings.ApprovedLabel; pull.Has(pr.Labels, label) {
		events, err := j.GitHub.Events(ctx, pr.PR)
		if last := github.LastLabelled(events, label); err == nil && strings.EqualFold(last.By, j.self) && !last.At.Before(approval.At) {
			err = j.GitHub.RemoveLabel(ctx, pr.PR, label)
		}
		if err != nil {
			return err
		}
	}
	for _, o := range pr.Opinions {
		if m, _ := (pull.Comment{Author: o.Author, Body: o.Body}).Marker(j.self); m.Kind != hitl.KindApproval || pr.State != pull.Open {
			continue
		}
		// A repository can reserve dismissals for certain people. That must not stop a hold.
		if err := j.GitHub.DismissReview(ctx, pr.PR, o.ID, "The approval in the queue no longer stands."); github.Refused(err) {
			j.Log.Warn().Err(err).Msg("Felipe's approving review stays; dismiss it by hand")
		} else if err != nil {
			return err
		}
	}
	return nil
}
