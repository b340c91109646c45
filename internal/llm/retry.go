package llm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"regexp"
	"strconv"
	"time"
)

// A schedule says how one kind of failure is waited out.
type schedule struct {
	first    time.Duration // the pause that doubles with each retry, unless the server names a wait
	retries  int
	patience time.Duration // the most that one question pauses in all. The next run will ask again.
}

var (
	afterFault = schedule{first: 500 * time.Millisecond, retries: 3, patience: 20 * time.Second}
	// Most quotas are by the minute, so these pauses outlast one.
	afterRateLimit = schedule{first: time.Second, retries: 7, patience: 2 * time.Minute}
)

// paused is how long a question has waited so far, by schedule.
type paused map[schedule]time.Duration

type pausedKey struct{}

// withPauseBudget makes the calls that follow one another under ctx share one allowance of pauses.
func withPauseBudget(ctx context.Context) context.Context {
	return context.WithValue(ctx, pausedKey{}, paused{})
}

// retries decides whether a failed call is made again, and when.
type retries struct {
	calls  int
	made   map[schedule]int
	paused paused
}

func newRetries(ctx context.Context) retries {
	r := retries{made: map[schedule]int{}, paused: paused{}}
	if shared, ok := ctx.Value(pausedKey{}).(paused); ok {
		r.paused = shared
	}
	return r
}

// next returns the pause before another try, or the error to give up with.
func (r *retries) next(f *failure) (time.Duration, error) {
	r.calls++
	s := afterFault
	if f.rateLimit {
		s = afterRateLimit
	}
	left := s.patience - r.paused[s]
	switch {
	case !f.transient:
		return 0, f
	case f.wait > left:
		return 0, fmt.Errorf("%w (the server asks to wait %s)", f, f.wait)
	case r.made[s] == s.retries || left <= 0:
		return 0, fmt.Errorf("%w (tried %d times)", f, r.calls)
	}
	backoff := s.first << r.made[s]
	wait := backoff + rand.N(backoff/4) // calls that failed together do not come back together
	if f.wait > 0 {
		wait = f.wait
		if r.made[s] > 0 {
			wait = max(wait, backoff) // the wait that it named was too short
		}
	}
	wait = min(wait, left)
	r.made[s]++
	r.paused[s] += wait
	return wait, nil
}

// retryDelay is Gemini's way. A gateway may pass it on inside a string, with its quotes escaped.
var retryDelay = regexp.MustCompile(`"retryDelay\\*"\s*:\s*\\*"([\d.]+)s`)

// namedWait reads the wait that a server asks for, in any of its forms. It is zero if there is none.
func namedWait(h http.Header, body string, now time.Time) time.Duration {
	if wait := parseWait(h.Get("Retry-After-Ms"), time.Millisecond); wait > 0 {
		return wait
	}
	if wait := parseWait(h.Get("Retry-After"), time.Second); wait > 0 {
		return wait
	}
	if until, err := http.ParseTime(h.Get("Retry-After")); err == nil {
		if theirs, err := http.ParseTime(h.Get("Date")); err == nil {
			now = theirs
		}
		return max(0, until.Sub(now))
	}
	if m := retryDelay.FindStringSubmatch(body); m != nil {
		return parseWait(m[1], time.Second)
	}
	return 0
}

func parseWait(number string, unit time.Duration) time.Duration {
	if n, err := strconv.ParseFloat(number, 64); err == nil && n > 0 {
		return time.Duration(min(n, 1e9) * float64(unit))
	}
	return 0
}
