package demo

import (
	"context"
	"errors"
	"slices"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

// stop has the owner label a PR that Felipe has already approved, and take the label off much later.
func (d *demo) stop(ctx context.Context) error {
	const label = "do-not-merge"
	repo := d.hub.AddRepo("acme/blog", sandbox.RepoSpec{Roles: team})
	pr := repo.OpenPR(sandbox.PRSpec{
		Title: "Announce version 2", Checks: sandbox.Green, Files: sandbox.Files{"docs/v2.md": "Version 2 is out.\n"},
	})
	issue := d.hub.Repo(queueRepo).OpenIssue(sandbox.IssueSpec{
		Title: "Needs a decision: " + pr.Ref().String(), Labels: []string{d.cfg.QueueLabel},
	})
	decided, err := d.decider().Pass(ctx, issue.Number())
	if err := errors.Join(err, d.list(decided)); err != nil {
		return err
	}
	d.say("\nThe owner never sees that issue, but labels the PR %s. After the grace period:\n", label)
	pr.Label(owner, label)
	if err := d.resumeAfter(ctx, d.cfg.Grace+time.Minute, pr); err != nil {
		return err
	}
	d.say("\nThe owner takes the label off the next day, and writes nothing:\n")
	d.hub.Advance(day)
	pr.Unlabel(owner, label)
	return d.resumeAfter(ctx, time.Minute, pr)
}

// resumeAfter lets time pass, and lists what resume then does about one PR.
func (d *demo) resumeAfter(ctx context.Context, pause time.Duration, pr sandbox.PR) error {
	d.hub.Advance(pause)
	items, err := d.resumer().Pass(ctx)
	others := func(item loop.Item) bool { return item.PR != pr.Ref().String() }
	return errors.Join(err, d.list(slices.DeleteFunc(items, others)))
}
