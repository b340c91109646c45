package github

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"felipe/internal/text"
)

const (
	// requestTimeout leaves room over the ten seconds after which GitHub gives up by itself.
	requestTimeout  = 15 * time.Second
	downloadTimeout = time.Minute
	maxReply        = 32 << 20
	maxInFlight     = 24
	attempts        = 4
	firstPause      = 250 * time.Millisecond
	// maxLimitWait is the longest that a rate limit is waited out. The next pass comes soon enough.
	maxLimitWait = 5 * time.Minute
)

// A mode tells the transport what kind of request it is carrying.
type mode int

const (
	reading     mode = iota
	downloading      // a read of which only the end is wanted
	shrinkable       // a read that its caller makes smaller if GitHub times out
	writing          // never repeated, unless GitHub said that it did not take it
)

type modeKey struct{}

func withMode(ctx context.Context, m mode) context.Context {
	return context.WithValue(ctx, modeKey{}, m)
}

func modeOf(ctx context.Context) mode {
	m, _ := ctx.Value(modeKey{}).(mode)
	return m
}

// retries reports whether the transport sends a read again that got this status.
func (m mode) retries(status int) bool {
	return status >= http.StatusInternalServerError && (m != shrinkable || !timedOut(status))
}

// transport sits under go-gh, which has no timeouts, retries or rate limiting of its own.
type transport struct {
	next    http.RoundTripper
	sleep   func(context.Context, time.Duration) error
	log     zerolog.Logger
	secrets text.Secrets
	slots   chan struct{}
	clock   clock

	mu      sync.Mutex
	paused  map[bucket]time.Time // until when
	budgets map[bucket]Budget

	limitsWaited atomic.Int64
}

func newTransport(o Options) *transport {
	t := &transport{
		next: o.Transport, sleep: o.Sleep, log: o.Log, secrets: o.Secrets.Certain(),
		slots: make(chan struct{}, maxInFlight), paused: map[bucket]time.Time{}, budgets: map[bucket]Budget{},
	}
	if t.next == nil {
		t.next = &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true,
			MaxIdleConnsPerHost: maxInFlight, IdleConnTimeout: time.Minute,
		}
	}
	return t
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx := req.Context()
	m := modeOf(ctx)
	b := bucketOf(req)
	for attempt := 1; ; attempt++ {
		if err := t.awaitLimit(ctx, b); err != nil {
			return nil, err
		}
		resp, body, err := t.once(req, m)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if err == nil {
			t.observeBudget(b, resp.Header)
			if l, limited := limitIn(resp, body, b.graphql, t.clock.now(), attempt); limited {
				t.pauseFor(l, b)
				if attempt == attempts {
					return nil, ErrRateLimited
				}
				continue
			}
			// Go would follow a 301 with a GET, which reports success for a write that never happened.
			if req.Method != http.MethodGet && resp.StatusCode == http.StatusMovedPermanently {
				resp.StatusCode = http.StatusTemporaryRedirect
			}
		}
		if err == nil && !m.retries(resp.StatusCode) || m == writing || attempt == attempts {
			return resp, err
		}
		t.log.Debug().Str("path", req.URL.Path).Int("attempt", attempt).Msg("GitHub did not answer; trying again")
		if err := t.sleep(ctx, firstPause<<(attempt-1)); err != nil {
			return nil, err
		}
	}
}

// once sends the request and reads the whole reply, so that a reply cut short is retried like a lost one.
func (t *transport) once(req *http.Request, m mode) (*http.Response, []byte, error) {
	t.slots <- struct{}{}
	defer func() { <-t.slots }()
	timeout, read := requestTimeout, readWhole
	if m == downloading {
		timeout, read = downloadTimeout, readEnd
	}
	ctx, cancel := context.WithTimeout(req.Context(), timeout)
	defer cancel()
	out := req.Clone(ctx)
	if req.GetBody != nil {
		out.Body, _ = req.GetBody() // from memory
	}
	resp, err := t.next.RoundTrip(out)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	defer resp.Body.Close()
	t.clock.observe(resp.Header.Get("Date"))
	body, err := read(resp.Body)
	if err != nil {
		return nil, nil, fmt.Errorf("%w: %w", errNoAnswer, err)
	}
	body = []byte(t.secrets.Redact(string(body)))
	whole := *resp
	whole.Body, whole.ContentLength, whole.Request = io.NopCloser(bytes.NewReader(body)), int64(len(body)), req
	return &whole, body, nil
}

func readWhole(r io.Reader) ([]byte, error) {
	return io.ReadAll(http.MaxBytesReader(nil, io.NopCloser(r), maxReply))
}

func readEnd(r io.Reader) ([]byte, error) {
	const keep = 256 << 10
	var end []byte
	for {
		more, err := io.ReadAll(io.LimitReader(r, keep))
		end = append(end[max(0, len(end)-keep):], more...)
		if err != nil || len(more) < keep {
			return end, err
		}
	}
}
