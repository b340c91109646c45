package plan

import (
	"fmt"
	"time"

	"felipe/internal/loop"
	"felipe/internal/pull"
)

// Other PRs wait shortTurn for one that was rebased, or, while its checks or a merge queue's run, as long as an
// Actions job may.
const (
	shortTurn = time.Hour
	longTurn  = 6 * time.Hour
)

// MayHoldTurn reports whether other PRs may be waiting for the thread's, which a pass therefore takes first.
func (t Thread) MayHoldTurn() bool {
	return len(t.Order.Rebases) > 0 || t.askedBot() || t.Order.AfterBot
}

func (t Thread) askedBot() bool { return t.Order.Verb.Approves() && !t.Order.AskedAt.IsZero() }

// holdsTurn reports whether the other PRs on the base are to wait for this one's new checks.
func (v View) holdsTurn() bool {
	turn := shortTurn
	if v.checksRunning() || v.PR.MergeQueue {
		turn = longTurn
	}
	since := v.Order.RebasedAt
	if v.askedBot() {
		since = v.Order.AskedAt
	}
	return v.Now.Sub(since) < turn && !since.IsZero() && !v.outOfDate()
}

// mustQueueUp reports whether another PR has been rebased, whose merge would undo a rebase of this one.
func (v View) mustQueueUp() bool {
	ahead := v.Progress.Ahead
	inVain := !v.rebaseOrdered() || v.PR.MergeState == pull.Behind || v.Progress.Conflict.Joinable || v.Policy.Retest
	return inVain && ahead.Number != 0 && !ahead.Is(v.PR.PR)
}

func (v View) waitForTurn() Step {
	return Step{
		TakeBack: v.Lapsed,
		Outcome:  loop.Waiting,
		Says:     fmt.Sprintf("for its turn, after %s", v.Progress.Ahead),
	}
}
