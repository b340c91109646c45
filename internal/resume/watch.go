package resume

import (
	"context"
	"slices"

	"felipe/hitl"
	"felipe/internal/basewatch"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/queue"
)

// addToWatchlist brings the watch list up to date before a step that merges, or whose label stands for a merge. It
// reports whether it wrote, after which the step needs a new last look.
func (j *job) addToWatchlist(ctx context.Context, v plan.View, s plan.Step) (bool, error) {
	by := v.Authority()
	merges := s.Action == plan.MergePR || s.Action == plan.Finish && s.Outcome == loop.Labelled && v.InForce()
	if !merges || j.enlisted == (watchEntry{v.PR.Target, by}) || !v.MustWatch(by) {
		return false, nil
	}
	if err := j.merger.AddToWatchlist(ctx, v, by); github.Refused(err) {
		j.Log.Warn().Err(err).Msg("the base will not be watched after this merge")
	} else if err != nil {
		return false, err
	}
	j.enlisted = watchEntry{v.PR.Target, by}
	if repo := v.PR.PR.Repo; !slices.Contains(j.mergedIn, repo) {
		j.mergedIn = append(j.mergedIn, repo)
	}
	return true, nil
}

// A watchEntry is what a job has put on the watch list. GitHub may be slow to show it.
type watchEntry struct {
	target hitl.Target
	by     plan.Authority
}

// watchAgain looks at the bases that this pass merged into. Where no check has to be waited for, that ends the watch.
// before is what the pass has reported, which is not repeated.
func (p *pass) watchAgain(ctx context.Context, before []loop.Item) []loop.Item {
	return slices.DeleteFunc(p.watcher.Repos(ctx, p.mergedIn...), func(item loop.Item) bool {
		return slices.Contains(before, item)
	})
}

func (r *Resumer) newWatcher(q *queue.Queue) *basewatch.Watcher {
	return &basewatch.Watcher{GitHub: r.GitHub, Settings: r.Settings, Queue: q, Log: r.Log, DryRun: r.DryRun}
}
