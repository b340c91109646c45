package land

import (
	"context"
	"fmt"

	"felipe/internal/github"
	"felipe/internal/plan"
)

// addToWatchlist has resume watch the base after this head's merge. It reports whether it wrote, after which the merge
// needs a new last look.
func (j *job) addToWatchlist(ctx context.Context, v view, by plan.Authority) (bool, error) {
	key := fmt.Sprint("enlist ", v.forGate().Way(by), len(v.pr.HandOvers())) // GitHub may be slow to show it
	if j.tried[key] || !v.forGate().MustWatch(by) {
		return false, nil
	}
	err := j.merger.AddToWatchlist(ctx, v.forGate(), by)
	if github.Refused(err) {
		j.log.Warn().Err(err).Msg("the base will not be watched after this merge")
		err = nil
	}
	j.tried[key] = err == nil
	return true, err
}
