package llm

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net/http"
	"strconv"
	"time"
)

const (
	// patience is the most that one question waits between its tries. The next run will ask again.
	patience = 20 * time.Second
	// firstPause doubles with each retry, unless the server names a wait.
	firstPause = 500 * time.Millisecond
	maxRetries = 3
)

type patienceKey struct{}

// withPatience makes the calls that follow one another under ctx share one allowance of pauses.
func withPatience(ctx context.Context) context.Context {
	return context.WithValue(ctx, patienceKey{}, new(patience))
}

// retries decides whether a failed call is made again, and when.
type retries struct {
	made int
	left *time.Duration
}

func newRetries(ctx context.Context) retries {
	if left, ok := ctx.Value(patienceKey{}).(*time.Duration); ok {
		return retries{left: left}
	}
	return retries{left: new(patience)}
}

// next returns the pause before another try, or the error to give up with.
func (r *retries) next(f *failure) (time.Duration, error) {
	wait := f.wait
	if wait <= 0 {
		wait = firstPause << r.made
		wait += rand.N(wait / 4) // calls that failed together do not come back together
	}
	switch {
	case !f.transient:
		return 0, f
	case f.wait > *r.left:
		return 0, fmt.Errorf("%w (the server asks to wait %s)", f, f.wait)
	case r.made == maxRetries || wait > *r.left:
		return 0, fmt.Errorf("%w (tried %d times)", f, r.made+1)
	}
	r.made++
	*r.left -= wait
	return wait, nil
}

// retryAfter reads the wait that a server asks for, in seconds or as a date. It is zero if there is none.
func retryAfter(h http.Header, now time.Time) time.Duration {
	value := h.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(value, 64); err == nil && seconds > 0 {
		return time.Duration(min(seconds, 1e6) * float64(time.Second))
	}
	until, err := http.ParseTime(value)
	if err != nil {
		return 0
	}
	if theirs, err := http.ParseTime(h.Get("Date")); err == nil {
		now = theirs
	}
	return max(0, until.Sub(now))
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}
