package basewatch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/watchlist"
)

// A job is the work on one base.
type job struct {
	*Watcher
	base
	repo  string
	list  watchlist.List
	void  []watchlist.Merge // that will not happen, or were not Felipe's doing
	items []loop.Item
	// judged means that the list says how the base stands. If the job fails before that, nobody knows.
	judged bool
}

func (j *job) run(ctx context.Context, fates map[hitl.Ref]github.Found[github.PullOutcome]) []loop.Item {
	err := loop.Guard(func() error {
		if err := j.read(ctx, fates); err != nil {
			return err
		}
		return j.act(ctx)
	})
	if err != nil {
		j.items = append(j.items, loop.Item{Outcome: loop.Failed, Reason: fmt.Sprintf("watch %s: %s", j.where(), err)})
	}
	if !j.judged {
		j.unjudged = append(j.unjudged, hitl.Target{PR: hitl.Ref{Repo: j.repo}, Base: j.name})
	}
	return j.items
}

func (j *job) where() string { return j.name + " of " + j.repo }

func (j *job) ref(pr int) hitl.Ref { return hitl.Ref{Repo: j.repo, Number: pr} }

func (j *job) read(ctx context.Context, fates map[hitl.Ref]github.Found[github.PullOutcome]) error {
	self, err := j.GitHub.Login(ctx)
	if err != nil {
		return err
	}
	j.now = j.GitHub.Now().UTC().Truncate(time.Second)
	var commits []string
	for _, m := range j.list.Merges {
		switch pr := fates[j.ref(m.PR)]; {
		case m.Base != j.name:
		case pr.Err != nil && !errors.Is(pr.Err, github.ErrNotFound):
			return pr.Err
		case causedBy(m, pr.Value, self):
			j.merges = append(j.merges, merged{m.PR, pr.Value.MergeCommit, pr.Value.ClosedAt, m.Revert})
			commits = append(commits, pr.Value.MergeCommit)
		case pr.Value.State != pull.Open || j.now.Sub(m.At) > maxAge:
			j.void = append(j.void, m)
		case m.Way.ByGitHub():
			j.pending = append(j.pending, pr.Value.PR)
		}
	}
	if broken := j.list.Broken(j.name); broken != nil {
		commits = append(commits, broken.Bad)
	}
	if len(commits) == 0 {
		return nil
	}
	line, err := j.GitHub.BaseHistory(ctx, j.repo, j.name, func(read []pull.BaseCommit) bool {
		return newHistory(read, j.merges).covers(commits)
	})
	j.history = newHistory(line, j.merges)
	return err
}

func (j *job) act(ctx context.Context) error {
	broken := j.list.Broken(j.name)
	over, err := j.whyOver(ctx, broken)
	if err != nil {
		return err
	}
	if over != "" {
		ended, err := j.end(ctx, *broken, over)
		j.judged = true // the gate finds the break on the list until it has ended
		if !ended {
			return err
		}
		settled := j.settledBy(*broken)
		j.merges = slices.DeleteFunc(j.merges, func(m merged) bool { return slices.Contains(settled, m.pr) })
		j.judged = false
		broken = nil
	}
	v, err := j.rerun(ctx)
	if err != nil {
		return err
	}
	j.judged = broken != nil || len(v.breaks) == 0
	switch {
	case broken != nil:
		err = j.maintainBreak(ctx, *broken, v.breaks)
	case len(v.breaks) > 0:
		err = j.announce(ctx, v.breaks[0])
	}
	return errors.Join(err, j.dropFinished(ctx, v.over))
}

// rerun starts what the verdict calls for, and returns the verdict in the light of what GitHub refused.
func (j *job) rerun(ctx context.Context) (verdict, error) {
	for _, run := range j.judge().reruns {
		var err error
		if !j.DryRun {
			err = j.GitHub.RerunFailedJobs(ctx, j.repo, run)
		}
		switch {
		case err == nil:
			says := fmt.Sprintf("a check failed on %s after my merge, so run %d is re-run", j.where(), run.ID)
			j.items = append(j.items, loop.Item{Outcome: loop.Reran, Reason: says})
		case errors.Is(err, github.ErrCannotRerun):
			j.Log.Warn().Err(err).Msg("the failure counts as it stands")
			j.unrepeatable = append(j.unrepeatable, run.ID)
		case !errors.Is(err, github.ErrStillRunning):
			return verdict{}, err
		}
	}
	return j.judge(), nil
}

// maintainBreak looks after a break that has not ended. Other checks of the same commit may have failed since.
func (j *job) maintainBreak(ctx context.Context, broken watchlist.Break, found []watchlist.Break) error {
	if broken.Issue == 0 {
		return j.announce(ctx, broken)
	}
	j.report(broken, loop.Waiting, j.headline(broken))
	var more []watchlist.Check
	if i := slices.IndexFunc(found, func(b watchlist.Break) bool { return b.Bad == broken.Bad }); i >= 0 {
		more = without(found[i].Checks, broken.Checks)
	}
	if len(more) > 0 {
		extend := func(b *watchlist.Break) { b.Checks = append(b.Checks, without(more, b.Checks)...) }
		if err := j.change(ctx, broken, extend); err != nil {
			return err
		}
	}
	return j.warnIfUnmended(ctx, broken)
}

func without(checks, known []watchlist.Check) []watchlist.Check {
	return slices.DeleteFunc(slices.Clone(checks), func(c watchlist.Check) bool { return slices.Contains(known, c) })
}

// dropFinished strikes off what needs no more watching.
func (j *job) dropFinished(ctx context.Context, over []int) error {
	if len(over)+len(j.void) == 0 {
		return nil
	}
	return j.update(ctx, func(l *watchlist.List) {
		l.Drop(over...)
		// A PR that was closed may have been reopened and listed anew meanwhile.
		l.Merges = slices.DeleteFunc(l.Merges, func(m watchlist.Merge) bool { return slices.Contains(j.void, m) })
	})
}

func (j *job) update(ctx context.Context, change func(*watchlist.List)) error {
	if j.DryRun {
		return nil
	}
	return j.GitHub.UpdateWatchlist(ctx, j.repo, change)
}

// change alters a break, if it is still on the list.
func (j *job) change(ctx context.Context, b watchlist.Break, change func(*watchlist.Break)) error {
	return j.update(ctx, func(l *watchlist.List) {
		if listed := l.Broken(b.Base); listed != nil && listed.Bad == b.Bad {
			change(listed)
		}
	})
}

func (j *job) report(b watchlist.Break, outcome loop.Outcome, says string) {
	item := loop.Item{Issue: b.Issue, PR: j.ref(b.Revert).String(), Outcome: outcome, Reason: says}
	j.items = append(j.items, item)
}
