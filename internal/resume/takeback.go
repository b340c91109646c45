package resume

import (
	"context"
	"errors"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// takeBack withdraws the queue place, the auto-merge, the label and the review that Felipe gave for an approval.
func (j *job) takeBack(ctx context.Context, pr pull.Snapshot, approval *hitl.Order) (err error) {
	// The issue may have been edited to name another PR since.
	if was := approval.Target; was.PR.Number != 0 && !was.SamePR(pr.Target) && j.Settings.InRepos(was.PR.Repo) {
		if pr, err = j.GitHub.Snapshot(ctx, was.PR); err != nil {
			return j.tolerate(err)
		}
	}
	j.gave = hitl.Target{}
	var errs []error
	try := func(err error) { errs = append(errs, j.tolerate(err)) }
	if pr.Queued {
		try(j.GitHub.Dequeue(ctx, pr.Brief))
	}
	if strings.EqualFold(pr.AutoMergeBy, j.self) {
		try(j.disarm(ctx, pr))
	}
	if label := j.Settings.ApprovedLabel; pull.Has(pr.Labels, label) {
		events, err := j.GitHub.Events(ctx, pr.PR)
		if last := github.LastLabelled(events, label); err == nil && strings.EqualFold(last.By, j.self) && !last.At.Before(approval.OriginAt) {
			err = j.GitHub.RemoveLabel(ctx, pr.PR, label)
		}
		try(err)
	}
	for _, o := range pr.Opinions {
		if m, _ := (pull.Comment{Author: o.Author, Body: o.Body}).Marker(j.self); m.Kind == hitl.KindApproval && pr.State == pull.Open {
			try(j.GitHub.DismissReview(ctx, pr.PR, o.ID, "The approval in the queue no longer stands."))
		}
	}
	return errors.Join(errs...)
}

func (j *job) disarm(ctx context.Context, pr pull.Snapshot) error {
	if pr.AutoMergeBy == "" {
		return nil
	}
	return j.GitHub.DisarmAutoMerge(ctx, pr.Brief)
}

// tolerate keeps a refusal from stopping a hold. A repository can reserve dismissals for certain people, say.
func (j *job) tolerate(err error) error {
	if !github.Refused(err) {
		return err
	}
	j.Log.Warn().Err(err).Msg("this could not be taken back; do it by hand")
	return nil
}
