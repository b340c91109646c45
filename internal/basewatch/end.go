package basewatch

import (
	"context"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/watchlist"
)

// unneeded is the reason in the last marker on a break's issue if Felipe, and nobody before it, closed the revert.
const unneeded = "the revert is no longer needed"

// whyOver says why a break has ended, or nothing. A check that was removed can never pass again, but looks like one
// that is for other paths. So that takes an operator, who closes the issue after the base was tested without it.
func (j *job) whyOver(ctx context.Context, b *watchlist.Break) (string, error) {
	if b == nil {
		return "", nil
	}
	if j.history.mends(*b) {
		return j.where() + " passes again", nil
	}
	without := j.history.doneWithout(*b)
	if without.IsZero() || b.Issue == 0 {
		return "", nil
	}
	closed, err := j.Queue.WavedOff(ctx, b.Issue, j.repo)
	if closed.Before(without) {
		return "", err
	}
	return j.where() + " no longer runs the check, and an operator has closed the issue", nil
}

// end closes the revert and the issue of a break that is mended, and reports whether it is off the list.
func (j *job) end(ctx context.Context, mended watchlist.Break, says string) (bool, error) {
	if j.DryRun {
		j.report(mended, loop.Closed, says)
		return false, nil
	}
	b, err := j.takeTurn(ctx, mended, func(*watchlist.List) bool { return true })
	if b == nil {
		return false, err
	}
	if err := j.closeAlarm(ctx, b); err != nil {
		return false, err
	}
	j.report(*b, loop.Closed, says)
	err = j.update(ctx, func(l *watchlist.List) { l.End(*b, j.now, j.settledBy(*b)) })
	return err == nil, err
}

func (j *job) closeAlarm(ctx context.Context, b *watchlist.Break) error {
	if b.Issue == 0 { // its announcement was cut short, and may have left either behind
		if err := j.findLeftovers(ctx, b); err != nil {
			return err
		}
	}
	done := hitl.Marker{Kind: hitl.KindDone, Key: "mended"}
	markdown := mendedMarkdown(*b)
	if b.Revert != 0 {
		revert, err := j.brief(ctx, b.Revert)
		if err != nil || revert.State == pull.Merged {
			return err // a merged revert's issue closes as any other does, with a record of who approved
		}
		dropped, err := j.dropRevert(ctx, *b, revert)
		if err != nil {
			return err
		}
		done.Target = revert.Target
		if dropped {
			done.Reason = unneeded
		}
		if revert.State == pull.Open && !dropped {
			markdown += fmt.Sprintf(" %s stays open, as an operator asked for the undo.", revert.PR)
		} else {
			markdown += fmt.Sprintf(" %s is no longer needed, and is closed.", revert.PR)
		}
	}
	if b.Issue == 0 {
		return nil
	}
	return j.Queue.CloseAlarm(ctx, b.Issue, done, markdown)
}

func (j *job) findLeftovers(ctx context.Context, b *watchlist.Break) error {
	if found, err := j.findIssue(ctx, b); found || err != nil || b.Doubt != "" {
		return err
	}
	original, err := j.brief(ctx, b.PRs[0])
	if err != nil {
		return err
	}
	_, body := plan.RevertOf(original, "")
	revert, err := j.GitHub.FindRevert(ctx, j.repo, body)
	b.Revert = revert.Number
	return err
}

// dropRevert closes a revert that is no longer needed, unless an operator has asked for it. It reports whether it did.
func (j *job) dropRevert(ctx context.Context, b watchlist.Break, revert pull.Brief) (bool, error) {
	if revert.State != pull.Open {
		return false, nil
	}
	closed, err := j.Queue.Closed(ctx, revert.CreatedAt.Add(-time.Minute))
	undone := func(t *queue.Thread) bool { return t.PR.PR.Is(j.ref(b.PRs[0])) && (t.Undone || t.Undo != nil) }
	if err != nil || slices.ContainsFunc(closed, undone) {
		return false, err
	}
	return true, j.GitHub.SetPullOpen(ctx, revert.PR, false)
}
