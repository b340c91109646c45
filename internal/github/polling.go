package github

import "time"

// reserve is the share of each hourly budget that a watcher leaves to the other loops on the account.
const reserve = 0.2

// InReserve reports whether a watcher should leave the rest of the budget alone.
func (b Budget) InReserve() bool { return b.Share() < reserve }

// Pause is the time until a watcher's next poll. It grows as the budget falls, and ends when that is renewed.
func (b Budget) Pause(interval time.Duration, now time.Time) time.Duration {
	pause := interval
	switch {
	case b.InReserve():
		pause *= 60
	case b.Share() < 0.35:
		pause *= 4
	case b.Share() < 0.5:
		pause *= 2
	}
	return max(interval, min(pause, b.Reset.Sub(now)+time.Second))
}

// Tightest is the budget of which least is left.
func (c *Client) Tightest() Budget {
	rest, graphQL := c.Budgets()
	if rest.Share() < graphQL.Share() {
		return rest
	}
	return graphQL
}

// PollPause is the Pause of the tightest budget. It logs when polling begins to slow down.
func (c *Client) PollPause(interval time.Duration) time.Duration {
	budget := c.Tightest()
	pause := budget.Pause(interval, c.Now())
	if slow := pause > interval; c.slowed.Swap(slow) != slow && slow {
		c.wire.log.Warn().Msgf("polling less often until %s: %d of GitHub's hourly %d are left",
			budget.Reset.UTC().Format("15:04 MST"), budget.Remaining, budget.Limit)
	}
	return pause
}
