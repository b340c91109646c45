package github

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gofrs/flock"
	"golang.org/x/time/rate"
)

// GitHub allows 80 pieces of new content a minute and 500 an hour.
const (
	writeBurst    = 20
	writesPerHour = 500
	writeAttempts = 3
)

// ErrWriteBudget means that this hour's writes are used up. The next pass carries on.
var ErrWriteBudget = fmt.Errorf("%d writes in an hour is GitHub's limit; the rest waits for the next pass",
	writesPerHour)

type essentialKey struct{}

// Essential marks the few writes that cannot wait for the next hour. They count towards the budget, but
// are sent when it is spent too.
func Essential(ctx context.Context) context.Context {
	return context.WithValue(ctx, essentialKey{}, true)
}

// pacer spaces writes out.
type pacer struct {
	serial   sync.Mutex
	limiter  *rate.Limiter // nil when unpaced
	readOnly bool
	ledger   string
	recent   []int64 // Unix times of the last hour's writes
}

func newPacer(o Options) *pacer {
	p := &pacer{readOnly: o.ReadOnly, ledger: o.Ledger}
	if !o.Unpaced {
		p.limiter = rate.NewLimiter(1, writeBurst)
	}
	return p
}

type turnKey struct{}

// AwaitWriteSlot waits until a write is due, and returns a context whose first write does not wait again. That lets
// a caller take its last look at GitHub after the wait. It also reports whether it had to wait.
func (c *Client) AwaitWriteSlot(ctx context.Context) (context.Context, bool, error) {
	if c.pacer.limiter == nil {
		return ctx, false, nil
	}
	if paid, _ := ctx.Value(turnKey{}).(*atomic.Bool); paid != nil && paid.Load() {
		return ctx, false, nil
	}
	wait := c.pacer.limiter.Reserve().Delay()
	if wait > 0 {
		if err := c.sleep(ctx, wait); err != nil {
			return ctx, true, err
		}
	}
	paid := new(atomic.Bool)
	paid.Store(true)
	return context.WithValue(ctx, turnKey{}, paid), wait > 0, nil
}

// write sends one write. If its reply is lost, landed says whether it happened. A nil landed means
// that sending it twice does no harm.
func (c *Client) write(ctx context.Context, send func(context.Context) error, landed func() (bool, error)) error {
	for attempt := 1; ; attempt++ {
		err := c.sendOnce(ctx, send)
		if !uncertain(err) {
			return err
		}
		// The pause also lets a write that is still under way show up.
		if err := c.sleep(ctx, 2*firstPause<<(attempt-1)); err != nil {
			return err
		}
		if landed != nil {
			if done, readErr := landed(); readErr != nil {
				return errors.Join(err, readErr)
			} else if done {
				return nil
			}
		}
		if attempt == writeAttempts {
			return err
		}
	}
}

func (c *Client) sendOnce(ctx context.Context, send func(context.Context) error) error {
	if c.pacer.readOnly {
		return errReadOnly
	}
	waited := c.wire.limitsWaited.Load()
	ctx, _, err := c.AwaitWriteSlot(ctx)
	if err != nil {
		return err
	}
	if paid, _ := ctx.Value(turnKey{}).(*atomic.Bool); paid != nil {
		paid.Store(false)
	}
	c.pacer.serial.Lock()
	defer c.pacer.serial.Unlock()
	if ctx.Value(failIfPausedKey{}) != nil && c.wire.limitsWaited.Load() != waited {
		return ErrPaused // it stood in line behind a write that sat out a limit
	}
	if err := c.pacer.count(time.Now(), ctx.Value(essentialKey{}) != nil); err != nil {
		return err
	}
	return send(withMode(ctx, writing))
}

// send makes a REST write that can be repeated.
func (c *Client) send(ctx context.Context, method, path string, in, out any) error {
	return c.write(ctx, func(ctx context.Context) error { return c.call(ctx, method, path, in, out) }, nil)
}

// mutate makes a GraphQL write whose result is of no interest.
func (c *Client) mutate(ctx context.Context, repo, mutation string, v vars, landed func() (bool, error)) error {
	return c.write(inRepo(ctx, repo), func(ctx context.Context) error {
		return c.query(ctx, mutation, v, &struct{}{})
	}, landed)
}

// count charges a write to the hour. Timers start a new process for each pass, so the count is kept in
// a file. If that cannot be used, this process's own count still holds.
func (p *pacer) count(now time.Time, essential bool) error {
	if p.limiter == nil {
		return nil
	}
	if p.ledger != "" && os.MkdirAll(filepath.Dir(p.ledger), 0o700) == nil {
		if lock := flock.New(p.ledger + ".lock"); lock.Lock() == nil {
			defer lock.Close()
			p.load()
			defer p.save()
		}
	}
	p.recent = slices.DeleteFunc(p.recent, func(at int64) bool { return now.Unix()-at > 3600 || at > now.Unix()+60 })
	if len(p.recent) >= writesPerHour && !essential {
		return ErrWriteBudget
	}
	p.recent = append(p.recent, now.Unix())
	return nil
}

func (p *pacer) load() {
	stored, _ := os.ReadFile(p.ledger) // see count
	var times []int64
	for field := range strings.FieldsSeq(string(stored)) {
		if at, err := strconv.ParseInt(field, 10, 64); err == nil {
			times = append(times, at)
		}
	}
	if len(times) >= len(p.recent) || len(times) > 0 && times[len(times)-1] >= p.recent[len(p.recent)-1] {
		p.recent = times
	}
}

func (p *pacer) save() {
	var lines []byte
	for _, at := range p.recent {
		lines = fmt.Appendln(lines, at)
	}
	_ = os.WriteFile(p.ledger, lines, 0o600) // see count
}
