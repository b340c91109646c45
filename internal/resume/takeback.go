package resume

import (
	"context"
	"errors"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// withdraw comes before each step, and stops whatever would merge the PR in spite of it.
func (j *job) withdraw(ctx context.Context, v plan.View, s plan.Step) error {
	if s.TakeBack != nil && v.HasPR() {
		if err := j.takeBack(ctx, v, s.TakeBack); err != nil {
			return err
		}
		v.PR.Queued = false
	}
	// Whoever armed it, GitHub would merge against an operator's word.
	if slices.Contains([]hitl.Kind{hitl.KindHeld, hitl.KindQuestion, hitl.KindInstruction}, s.Marker.Kind) {
		return j.ignoreRefusal(merge.Withdraw(ctx, j.GitHub, v.PR))
	}
	return nil
}

// takeBack withdraws the queue place, the auto-merge, the label and the review that Felipe gave for an approval.
func (j *job) takeBack(ctx context.Context, v plan.View, approval *hitl.Order) (err error) {
	pr := v.PR
	// The issue may have been edited to name another PR since.
	if was := approval.Target; was.PR.Number != 0 && !was.SamePR(pr.Target) && j.Settings.InRepos(was.PR.Repo) {
		pr, err = j.GitHub.Snapshot(ctx, was.PR)
		if err != nil {
			return j.ignoreRefusal(err)
		}
	}
	j.gave = hitl.Target{}
	var errs []error
	try := func(err error) { errs = append(errs, j.ignoreRefusal(err)) }
	if pr.Queued || strings.EqualFold(pr.AutoMergeBy, v.Self) {
		try(merge.Withdraw(ctx, j.GitHub, pr))
	}
	if label := j.Settings.For(pr.PR.Repo).ApprovedLabel; pull.Has(pr.Labels, label) {
		events, err := j.GitHub.Events(ctx, pr.PR)
		last := github.LastLabelled(events, label)
		if err == nil && strings.EqualFold(last.By, v.Self) && !last.At.Before(approval.OriginAt) {
			err = j.GitHub.RemoveLabel(ctx, pr.PR, label)
		}
		try(err)
	}
	for _, o := range pr.Opinions {
		m, _ := pull.Comment{Author: o.Author, Body: o.Body}.Marker(v.Self)
		if m.Kind == hitl.KindApproval && pr.State == pull.Open {
			try(j.GitHub.DismissReview(ctx, pr.PR, o.ID, "The approval in the queue no longer stands."))
		}
	}
	return errors.Join(errs...)
}

// ignoreRefusal keeps a refusal from stopping a hold. A repository can reserve dismissals for certain people, say.
func (j *job) ignoreRefusal(err error) error {
	if !github.Refused(err) {
		return err
	}
	j.Log.Warn().Err(err).Msg("this could not be taken back; do it by hand")
	return nil
}
