package resume

import (
	"context"
	"errors"
	"slices"

	"felipe/hitl"
	"felipe/internal/hooks"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

// takeBackStoppedMerges takes back the merges that land left to GitHub, where a stop has come since. Land would do so
// itself, but it may not be running. An approval that is in force has a job of its own for that.
func (p *pass) takeBackStoppedMerges(ctx context.Context, open []*queue.Thread) []loop.Item {
	refs := slices.DeleteFunc(slices.Clone(p.watcher.Pending()), func(ref hitl.Ref) bool {
		return slices.ContainsFunc(open, func(t *queue.Thread) bool {
			return t.PR.PR.Is(ref) && t.Order.Verb.Approves() && p.queue.View(t).InForce()
		})
	})
	var items []loop.Item
	for i, found := range p.GitHub.Snapshots(ctx, refs) {
		item := loop.Item{PR: refs[i].String(), Head: found.Value.Head}
		stop, err := plan.Blocker{}, found.Err
		if err == nil {
			stop, err = p.takeBackMerge(ctx, found.Value)
		}
		switch {
		case err != nil:
			item.Outcome, item.Reason = loop.Failed, err.Error()
		case stop.Rule != "":
			item.Outcome, item.Reason = loop.Waiting, "GitHub is no longer to merge it, as "+stop.Says
		default:
			continue
		}
		items = append(items, item)
	}
	return items
}

// takeBackMerge returns the stop for which it took the merge back, if there is one.
func (p *pass) takeBackMerge(ctx context.Context, pr pull.Snapshot) (stop plan.Blocker, err error) {
	v := plan.View{Policy: p.Settings.For(pr.PR.Repo), Now: p.GitHub.Now(), PR: pr}
	v.Self, err = p.GitHub.Login(ctx)
	if err != nil || !v.LeftToGitHub() {
		return stop, err
	}
	err = p.loadStopFacts(ctx, &v)
	v.StopFacts.Unread = err != nil
	stop = v.BypassedStop()
	if stop.Rule == "" || p.DryRun {
		return stop, err
	}
	return stop, errors.Join(err, merge.Withdraw(ctx, p.GitHub, pr))
}

func (p *pass) loadStopFacts(ctx context.Context, v *plan.View) error {
	said, err := p.GitHub.Conversation(ctx, v.PR.PR)
	if err != nil {
		return err
	}
	aborts, err := hooks.ReadAborts(ctx, p.GitHub, v.PR.PR.Repo)
	if err != nil {
		return err
	}
	v.StopFacts, err = p.queue.ReadStopFacts(ctx, v.PR, said, aborts)
	if err != nil {
		return err
	}
	v.Freezes, err = p.queue.Freezes(ctx, v.PR.PR.Repo)
	return err
}
