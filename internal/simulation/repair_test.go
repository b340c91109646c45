package simulation

import (
	"context"

	"felipe/internal/loop"
)

var repairLoop = loopKind{name: "repair", run: (*process).repair}

// repair is `land --fix-only`, which the merge rules give no leave to merge. The service works on its PRs side by
// side, so with several a seed would not repeat: then they are taken one by one.
func (p *process) repair(subjects []*subject) ([]loop.Item, error) {
	lander := p.lander()
	lander.FixOnly = true
	if len(p.subjects) > 1 {
		return p.landEach(lander, subjects)
	}
	var items []loop.Item
	_, err := p.forAFewPolls(p.subjects[0], func(ctx context.Context) error {
		return lander.Watch(ctx, p.cfg.Repos, func(item loop.Item) { items = append(items, item) })
	})
	p.outcomes = append(p.outcomes, "repair service")
	return items, err
}
