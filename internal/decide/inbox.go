package decide

import (
	"context"

	"felipe/internal/loop"
	"felipe/internal/queue"
)

// Run is a pass, followed by the inbox's list. The list is made from the queue, not from the pass, so it also has
// what resume or a killed run deferred.
func (d *Decider) Run(ctx context.Context, only ...int) ([]loop.Item, error) {
	items, err := d.Pass(ctx, only...)
	if err != nil || d.DryRun || !d.Settings.Inbox {
		return items, err
	}
	if err := queue.New(d.GitHub, d.Settings).Announce(ctx); err != nil {
		items = append(items, loop.Item{Outcome: loop.Failed, Reason: "the inbox: " + err.Error()})
	}
	return items, nil
}
