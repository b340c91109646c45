package basewatch

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/watchlist"
)

// turnLength is how long other machines leave a break to the one that is announcing it. It is less than the time
// between two passes, so a crash costs one pass.
const turnLength = 3 * time.Minute

// kindUnmended marks the comment that a revert did not help. It is no step of the thread.
const kindUnmended hitl.Kind = "unmended"

// takeTurn has this machine alone speak about a break. first brings the list up to date, and reports whether there
// is still anything to say. The result is the break as it is listed, or nil if it is not this machine's turn.
func (j *job) takeTurn(
	ctx context.Context, b watchlist.Break, first func(*watchlist.List) bool,
) (*watchlist.Break, error) {
	token := rand.Text()
	var taken *watchlist.Break
	err := j.update(ctx, func(l *watchlist.List) {
		taken = nil
		due := first(l)
		now := j.GitHub.Now().UTC().Truncate(time.Second)
		switch listed := l.Broken(b.Base); {
		case !due || listed == nil || listed.Bad != b.Bad:
		case listed.Turn == token: // the last attempt went through after all
			taken = listed
		case now.Sub(listed.TurnAt).Abs() >= turnLength:
			listed.Turn, listed.TurnAt = token, now
			taken = listed
		}
	})
	if err != nil {
		return nil, err
	}
	return taken, nil
}

// announce opens the revert and the issue of a break, unless that is done.
func (j *job) announce(ctx context.Context, found watchlist.Break) error {
	if j.DryRun {
		j.report(found, loop.Escalated, j.headline(found))
		return nil
	}
	// Nothing else matters as much as telling the owner.
	ctx = github.Essential(ctx)
	b, err := j.takeTurn(ctx, found, func(l *watchlist.List) bool {
		// Another machine may have seen the break end already, or the watch.
		ended := l.EndedSince(found, found.At.Add(-turnLength))
		blamed := func(m watchlist.Merge) bool { return slices.Contains(found.PRs, m.PR) }
		if l.Broken(found.Base) == nil && slices.ContainsFunc(l.Merges, blamed) && !ended {
			l.Breaks = append(l.Breaks, found)
		}
		listed := l.Broken(found.Base)
		return listed != nil && listed.Issue == 0
	})
	if err != nil {
		return err
	}
	j.judged = true
	if b == nil {
		j.report(found, loop.Waiting, j.headline(found))
		return nil
	}
	if err := j.openAlarm(ctx, b); err != nil {
		return err
	}
	j.report(*b, loop.Escalated, j.headline(*b))
	return j.change(ctx, *b, func(listed *watchlist.Break) {
		listed.Revert, listed.Issue = b.Revert, b.Issue
		listed.EndTurn()
	})
}

// openAlarm fills in the break's revert and issue.
func (j *job) openAlarm(ctx context.Context, b *watchlist.Break) error {
	original, err := j.brief(ctx, b.PRs[0])
	if err != nil {
		return err
	}
	if found, err := j.findIssue(ctx, b); found || err != nil {
		return err
	}
	a := alarm{Break: *b, original: original, policy: j.Settings.For(j.repo)}
	if b.Doubt == "" {
		if err := j.revert(ctx, &a); err != nil {
			return err
		}
	}
	issue, err := j.Queue.OpenAlarm(ctx, a.title(), a.marker(j.headline(*b)), a.markdown(), !a.mergesItself())
	b.Revert, b.Issue = a.revert.PR.Number, issue.Number
	return err
}

// findIssue looks for the issue of a machine that died before it could record it.
func (j *job) findIssue(ctx context.Context, b *watchlist.Break) (bool, error) {
	since := b.At.Add(-time.Minute)
	alarms, err := j.Queue.Alarms(ctx, since)
	for issue, a := range alarms {
		if a.Base == b.Base && a.Commit == b.Bad && !a.At.Before(since) {
			b.Revert, b.Issue = a.Revert.Number, issue
			return true, nil
		}
	}
	return false, err
}

// revert opens the revert, or notes why there is none.
func (j *job) revert(ctx context.Context, a *alarm) error {
	title, body := plan.RevertOf(a.original, a.reasonToRevert())
	ref, err := j.GitHub.Revert(ctx, a.original, title, body)
	if github.Refused(err) {
		a.Doubt = "GitHub cannot revert it, most likely because of a conflict with later changes. It says: " +
			github.Message(err)
		return nil
	} else if err != nil {
		return err
	}
	revert, err := j.brief(ctx, ref.Number)
	if revert.State == pull.Closed {
		revert.State, err = j.reopen(ctx, revert)
	}
	if revert.State == pull.Open {
		a.revert = revert
	} else {
		a.Doubt = fmt.Sprintf("its revert, PR %d, is no longer open", ref.Number)
	}
	return err
}

// reopen brings back a revert that Felipe itself closed as unneeded, before a slower check failed on the same merge.
func (j *job) reopen(ctx context.Context, revert pull.Brief) (pull.State, error) {
	closed, err := j.Queue.Closed(ctx, revert.CreatedAt.Add(-time.Minute))
	closed = slices.DeleteFunc(closed, func(t *queue.Thread) bool { return !t.PR.PR.Is(revert.PR) })
	if err != nil || len(closed) == 0 || closed[len(closed)-1].Notice.Reason != unneeded {
		return pull.Closed, err
	}
	err = j.GitHub.SetPullOpen(ctx, revert.PR, true)
	if github.Refused(err) { // its branch is gone
		return pull.Closed, nil
	}
	return pull.Open, err
}

// warnIfUnmended says so if the revert did not help. Its issue has closed by then, and would pass for good news.
func (j *job) warnIfUnmended(ctx context.Context, broken watchlist.Break) error {
	if broken.Unmended || !j.history.failsAfterRevert(broken) {
		return nil
	}
	b, err := j.takeTurn(ctx, broken, func(l *watchlist.List) bool {
		listed := l.Broken(broken.Base)
		return listed != nil && !listed.Unmended
	})
	if b == nil {
		return err
	}
	revert, err := j.brief(ctx, b.Revert)
	if err != nil {
		return err
	}
	m := hitl.Marker{Kind: kindUnmended, Target: revert.Target}
	if err := j.Queue.Warn(ctx, b.Issue, m, unmendedMarkdown(*b, revert.PR)); err != nil {
		return err
	}
	return j.change(ctx, *b, func(listed *watchlist.Break) {
		listed.Unmended = true
		listed.EndTurn()
	})
}

func (j *job) brief(ctx context.Context, pr int) (pull.Brief, error) {
	found := j.GitHub.Briefs(ctx, []hitl.Ref{j.ref(pr)})[0]
	return found.Value, found.Err
}
