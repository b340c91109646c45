package land

import (
	"context"
	"time"

	"felipe/internal/github"
	"felipe/internal/loop"
)

// reserve is the share of each hourly budget that land leaves to the other loops on the account.
const reserve = 0.2

// slowdown is how many poll intervals make one pause, with that share of a budget left.
func slowdown(share float64) time.Duration {
	switch {
	case share < reserve:
		return 60
	case share < 0.35:
		return 4
	case share < 0.5:
		return 2
	}
	return 1
}

// pauseFor is the time until the next poll. It ends when a budget is renewed.
func pauseFor(interval time.Duration, b github.Budget, now time.Time) time.Duration {
	return max(interval, min(interval*slowdown(b.Share()), b.Reset.Sub(now)+time.Second))
}

// tightest is the budget of which least is left.
func (l *Lander) tightest() github.Budget {
	rest, graphQL := l.GitHub.Budgets()
	if rest.Share() < graphQL.Share() {
		return rest
	}
	return graphQL
}

// pause waits for the next poll: so many intervals, or longer if the budget is low.
func (l *Lander) pause(ctx context.Context, intervals int) error {
	budget, usual := l.tightest(), l.Settings.PollInterval
	pause := pauseFor(usual, budget, l.GitHub.Now())
	if slow := pause > usual; l.slowed.Swap(slow) != slow && slow {
		l.Log.Warn().Msgf("polling less often until %s: %d of GitHub's hourly %d are left",
			budget.Reset.UTC().Format("15:04 MST"), budget.Remaining, budget.Limit)
	}
	return loop.Sleep(ctx, max(pause, usual*time.Duration(intervals)))
}
