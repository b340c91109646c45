package loop

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
	"github.com/rs/zerolog"
)

// Schedule runs pass at each time of the cron spec, which is in UTC unless it starts with CRON_TZ=.
// A time that goes by during a pass is left out. A pass that fails or panics is logged, and the
// next one runs. Once ctx has ended and the running pass has returned, Schedule returns nil.
func Schedule(ctx context.Context, spec string, log zerolog.Logger, pass func(context.Context) error) error {
	times, err := cron.ParseStandard(normalizeSpec(spec))
	if err != nil {
		return fmt.Errorf("schedule %q: %w", spec, err)
	}
	for ctx.Err() == nil {
		next := times.Next(time.Now().UTC())
		if next.IsZero() {
			return fmt.Errorf("schedule %q: that date never comes", spec)
		}
		log.Info().Str("at", next.Format(time.RFC3339)).Msg("waiting for the next pass")
		if !waitUntil(ctx, next) {
			break
		}
		if err := Guard(func() error { return pass(ctx) }); err != nil && ctx.Err() == nil {
			log.Error().Err(err).Msg("the pass failed")
		}
	}
	return nil
}

// Next is the first time of a cron spec after now. It is zero if there is none.
func Next(spec string, now time.Time) time.Time {
	times, err := cron.ParseStandard(normalizeSpec(spec))
	if err != nil {
		return time.Time{}
	}
	return times.Next(now.UTC())
}

// normalizeSpec evens out the spaces. The parser panics on a time zone that no space follows.
func normalizeSpec(spec string) string {
	spec = strings.Join(strings.Fields(spec), " ")
	if !strings.Contains(spec, " ") && strings.Contains(spec, "TZ=") {
		return spec + " "
	}
	return spec
}

// waitUntil looks at the wall clock every minute, because timers stand still while a laptop sleeps.
func waitUntil(ctx context.Context, t time.Time) (reached bool) {
	for ctx.Err() == nil {
		left := time.Until(t)
		if left <= 0 {
			return true
		}
		_ = Sleep(ctx, min(left, time.Minute)) // the loop's condition sees the same error
	}
	return false
}

// Sleep waits for d, or returns ctx's error as soon as it ends.
func Sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
	return ctx.Err()
}

// Backoff is how many polls to wait after so many failures in a row.
func Backoff(failures int) int { return 1 << min(failures, 12) }
