// Package claim lets one runner among many machines work on a pull request, with only GitHub between them.
//
// A claim is a series of refs, numbered by generation. GitHub creates a ref only once, so each generation
// has one winner, and the highest holds the claim. Its ref points at a commit that names the holder and
// that GitHub dated. The holder moves the ref to a newer commit as a heartbeat, and to one that says
// "released" when it is done. Anyone may create the next generation once the highest is released or has
// been silent for [Expiry]. No ref is deleted while its PR is open, so a generation is never used twice.
//
// A holder can wake up just as a rival takes over. Each writes first and reads second: the holder beats and
// then looks for a higher generation, and the rival creates one and then looks for a beat. So at least one
// of them sees the other and gives way.
package claim

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/rs/zerolog"

	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/text"
)

// Expiry is how long a claim outlives its last heartbeat, by GitHub's clock.
const Expiry = 10 * time.Minute

var (
	// ErrHeld means that another runner has the claim.
	ErrHeld = errors.New("claimed by another runner")
	// ErrLost means that a lease is over: it was taken over, released, or deleted with its closed PR.
	ErrLost = errors.New("the claim is no longer this runner's")
)

// Options say who claims.
type Options struct {
	Holder string // for people to read
	Log    zerolog.Logger
	Tick   time.Duration // between the heartbeat's looks at the claim; zero is a minute

	Abandoned *Abandoned // for a runner that claims again and again
}

// Acquire takes a claim, or fails with ErrHeld. The caller must Release the lease, whose context
// descends from ctx.
func Acquire(ctx context.Context, gh *github.Client, key Key, o Options) (*Lease, error) {
	l := &Lease{
		gh:        gh,
		key:       key,
		abandoned: o.Abandoned,
		record:    record{Holder: text.Head(text.Line(o.Holder), 200), Lease: rand.Text()},
	}
	if err := l.acquire(ctx); err != nil {
		return nil, fmt.Errorf("claim %s: %w", key.PR, err)
	}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.beating.Go(func() { l.heartbeat(o) })
	return l, nil
}

func (l *Lease) acquire(ctx context.Context) error {
	repo := l.key.PR.Repo
	refs, last, err := l.generations(ctx)
	if err != nil {
		return err
	}
	vacant := last == 0
	if !vacant {
		vacant, err = l.mayTakeOver(ctx, refs[last])
	}
	if err != nil {
		return err
	}
	l.tip, err = l.gh.CreateCommit(ctx, repo, l.record.message(), github.EmptyTree)
	if err != nil {
		return err
	}

	// A stop signal from here on would leave a claim that nobody knows of.
	ctx, done := CleanupContext(ctx)
	defer done()
	l.generation = last + 1
	createErr := l.gh.CreateRef(ctx, repo, l.ref(l.tip))
	if createErr == nil && vacant {
		return nil
	}
	// The refs say who won, also when the reply to the write was lost.
	after, _, err := l.generations(ctx)
	switch winner := after[l.generation]; {
	case winner == l.tip.SHA && (vacant || after[last] == refs[last]):
		return nil
	case winner != "", errors.Is(createErr, github.ErrRefExists):
		// A rival won, or the holder woke up and may be about to act. The new generation is then left
		// to expire, which keeps everybody else out meanwhile.
		return ErrHeld
	}
	if vacant { // otherwise the holder may have woken up, and the new generation has to expire
		l.abandoned.add(l.record)
	}
	return cmp.Or(createErr, err, ErrHeld)
}

// mayTakeOver fails with ErrHeld unless the claim at a commit was released or has expired, and says which.
func (l *Lease) mayTakeOver(ctx context.Context, sha string) (released bool, err error) {
	commit, err := l.gh.Commit(ctx, l.key.PR.Repo, sha)
	if err != nil {
		return false, err
	}
	holder := parseRecord(commit.Message)
	holder.Released = holder.Released || l.abandoned.has(holder)
	if silent := l.gh.Now().Sub(commit.Committer.Date); !holder.Released && silent.Abs() < Expiry {
		return false, fmt.Errorf("%w: %s, last heard %s ago",
			ErrHeld, text.Head(text.Line(holder.Holder), 200), text.Span(silent))
	}
	return holder.Released, nil
}

// generations lists the commit of each generation, and says which is the highest. That is zero with none.
func (l *Lease) generations(ctx context.Context) (commits map[int]string, last int, err error) {
	prefix := l.key.prefix()
	refs, err := l.gh.Refs(ctx, l.key.PR.Repo, prefix)
	commits = map[int]string{}
	for _, ref := range refs {
		if n := number(ref.Name, prefix); n > 0 {
			commits[n] = ref.SHA
			last = max(last, n)
		}
	}
	return commits, last, err
}

func (l *Lease) ref(at github.Commit) github.GitRef {
	return github.GitRef{Name: l.key.prefix() + strconv.Itoa(l.generation), SHA: at.SHA}
}

// CleanupContext is for tidying up: it ends half a minute after ctx does. Until then it has no deadline, as a rate
// limit may have to be waited out.
func CleanupContext(ctx context.Context) (context.Context, context.CancelFunc) {
	lingering, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = loop.Sleep(lingering, 30*time.Second) // cut short once the caller is done
		cancel()
	})
	return lingering, func() {
		stop()
		cancel()
	}
}
