package review

import (
	"context"
	"errors"
	"fmt"

	"felipe/internal/change"
	"felipe/internal/facts"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/reader"
	"felipe/internal/risk"
	"felipe/internal/text"
	"felipe/internal/trust"
	"felipe/persona"
)

const (
	maxDescription = 4000
	maxEarlier     = 12000
)

// read has the model review a head. It writes nothing.
func (r *Reviewer) read(ctx context.Context, v view) (report, error) {
	if v.BaseTip == "" {
		return report{}, errors.New("its base branch is gone")
	}
	roles := trust.New(r.GitHub, r.Settings)
	speakers, err := roles.Speakers(ctx, r.id.login, v.Brief, v.said)
	if err != nil {
		return report{}, err
	}
	authorHeard, err := roles.AuthorMayExplain(ctx, v.Brief, speakers)
	if err != nil {
		return report{}, err
	}
	trusted := !v.Fork || authorHeard
	var rep report
	if !trusted && r.Name == "" { // anybody can start the workflow, and would spend the owner's tokens
		rep.reserve = r.approvalBlockers(v, false, nil, nil, risk.Report{})[:1]
		return rep, nil
	}
	heard := func(c pull.Comment) bool {
		if c.Author == v.Author {
			return authorHeard
		}
		return speakers.Vouches(c)
	}
	pair, err := facts.ReviewedPair(ctx, r.Git.Repo(v.CloneURL), v.Snapshot)
	if err != nil {
		return rep, err
	}
	changed, err := facts.New(r.GitHub, r.Git, r.Settings, roles).ReadChange(ctx, v.Brief, pair)
	if err != nil {
		return rep, err
	}
	footprint, err := facts.Scan(ctx, changed.Repo, pair)
	if err != nil {
		return rep, err
	}
	task := reader.Task{PR: v.PR, Change: changed, Risks: footprint.Risks}
	task.Earlier = earlier(v.said, heard, min(maxEarlier, changed.Budget))
	if authorHeard {
		task.Description = text.Head(facts.Prose(v.Title, v.Body), maxDescription)
	}
	rep.Reading, err = reader.Read(ctx, r.Model, task)
	if rep.Parts > 0 {
		rep.model = r.Model.Name()
	}
	rep.tokens = rep.Usage.Total()
	rep.reserve = r.approvalBlockers(v, trusted, footprint.Paths, rep.Unread, footprint.Risks)
	return rep, err
}

// approvalBlockers lists what the gate has against an approval by any model.
func (r *Reviewer) approvalBlockers(
	v view, trusted bool, paths []string, unread []change.Cut, risks risk.Report,
) []string {
	f := persona.Facts{Trusted: trusted, Paths: paths}
	for _, cut := range unread {
		f.Unseen = append(f.Unseen, fmt.Sprintf("%s (%s)", cut.Path, cut.Why))
	}
	subject := plan.View{Policy: r.Settings.For(v.PR.Repo), PR: v.Snapshot, Gathered: true, Facts: f, Risks: risks}
	return plan.MergeBlockers(subject, plan.Review).Reasons()
}
