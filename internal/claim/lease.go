package claim

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"felipe/internal/github"
	"felipe/internal/loop"
)

// renewAfter keeps heartbeats rare, as each is two writes. The rest of Expiry is for trying again.
const renewAfter = Expiry / 2

// A Lease is a claim that this runner won. It is safe for concurrent use.
type Lease struct {
	gh         *github.Client
	key        Key
	generation int
	record     record
	abandoned  *Abandoned

	ctx     context.Context
	cancel  context.CancelCauseFunc
	beating sync.WaitGroup

	mu       sync.Mutex
	tip      github.Commit // the last heartbeat
	released bool
}

// Context ends when the lease does. If the lease was lost, its cause is ErrLost.
func (l *Lease) Context() context.Context { return l.ctx }

// Check asks GitHub whether the lease still holds. After nil, nobody can take it over for several minutes.
// ErrLost is final; any other error means that the answer is unknown.
func (l *Lease) Check(ctx context.Context) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	err := l.verify(ctx)
	if err == nil && l.sinceHeartbeat() >= renewAfter {
		err = l.renew(ctx)
	}
	if errors.Is(err, ErrLost) {
		l.cancel(ErrLost)
	}
	if err != nil {
		return fmt.Errorf("check the claim on %s: %w", l.key.PR, err)
	}
	return nil
}

// Release frees the claim for others at once. It works after ctx has ended too, and may be repeated.
func (l *Lease) Release(ctx context.Context) error {
	l.cancel(nil)
	l.beating.Wait()
	l.mu.Lock()
	defer l.mu.Unlock()
	ctx, done := CleanupContext(ctx)
	defer done()
	err := l.verify(ctx)
	if err == nil {
		err = l.advance(ctx, record{Holder: l.record.Holder, Lease: l.record.Lease, Released: true})
	}
	l.released = true
	if err != nil && !errors.Is(err, ErrLost) {
		l.abandoned.add(l.record)
		return fmt.Errorf("release the claim on %s, which will expire by itself: %w", l.key.PR, err)
	}
	return nil
}

// renew beats, and then looks for a rival who took over meanwhile.
func (l *Lease) renew(ctx context.Context) error {
	if err := l.advance(ctx, l.record); err != nil {
		return err
	}
	return l.verify(ctx)
}

func (l *Lease) sinceHeartbeat() time.Duration { return l.gh.Now().Sub(l.tip.Committer.Date) }

func (l *Lease) verify(ctx context.Context) error {
	if l.released || errors.Is(context.Cause(l.ctx), ErrLost) {
		return ErrLost
	}
	commits, last, err := l.generations(ctx)
	switch {
	case err != nil:
		return err
	case last != l.generation:
		return ErrLost
	case commits[last] == l.tip.SHA:
		return nil
	}
	// Either a heartbeat landed although its reply was lost, or the PR was closed, swept and claimed anew.
	tip, err := l.gh.Commit(ctx, l.key.PR.Repo, commits[last])
	if err != nil {
		return err
	}
	if parseRecord(tip.Message) != l.record {
		return ErrLost
	}
	l.tip = tip
	return nil
}

// advance moves the ref to a new commit. A spent write budget must not cost a lease, or leave one behind.
func (l *Lease) advance(ctx context.Context, r record) error {
	ctx = github.Essential(ctx)
	next, err := l.gh.CreateCommit(ctx, l.key.PR.Repo, r.message(), github.EmptyTree, l.tip.SHA)
	if err != nil {
		return err
	}
	err = l.gh.AdvanceRef(ctx, l.key.PR.Repo, l.ref(next))
	if github.Status(err) == http.StatusUnprocessableEntity {
		return cmp.Or(l.verify(ctx), err) // the ref may have been swept a moment ago
	}
	if err == nil {
		l.tip = next
	}
	return err
}

func (l *Lease) heartbeat(o Options) {
	for loop.Sleep(l.ctx, cmp.Or(o.Tick, time.Minute)) == nil {
		if err := l.Check(l.ctx); err != nil && l.ctx.Err() == nil {
			o.Log.Warn().Err(err).Msg("the heartbeat failed")
			l.mu.Lock()
			if l.sinceHeartbeat() >= Expiry {
				l.cancel(ErrLost)
			}
			l.mu.Unlock()
		}
	}
}
