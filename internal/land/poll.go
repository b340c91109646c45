package land

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/queue"
	"felipe/internal/trust"
)

// rolesLast is how long a person's role is remembered for looks on which nothing is written.
const rolesLast = 10 * time.Minute

// A poll is what all PRs share of one reading of GitHub.
type poll struct {
	self    string
	queue   *queue.Queue
	open    []*queue.Thread
	closed  []*queue.Thread // lately
	history queue.History   // of those
}

// knownRoles spares each poll a request for everybody who has commented. The look before a write takes newRoles.
func (l *Lander) knownRoles() *trust.Roles {
	l.rolesMu.Lock()
	defer l.rolesMu.Unlock()
	if now := l.GitHub.Now(); l.roles == nil || now.Sub(l.rolesAt).Abs() > rolesLast {
		l.roles, l.rolesAt = l.newRoles(), now
	}
	return l.roles
}

func (l *Lander) newRoles() *trust.Roles { return trust.New(l.GitHub, l.Settings) }

func (l *Lander) poll(ctx context.Context, roles *trust.Roles) (p poll, err error) {
	p.queue = queue.New(l.GitHub, l.Settings)
	p.queue.Roles, p.queue.Archive = roles, &l.archive
	p.self, err = l.GitHub.Login(ctx)
	if err != nil || l.Settings.QueueRepo == "" {
		return p, err
	}
	p.open, err = p.queue.Open(ctx)
	if slices.ContainsFunc(p.open, func(t *queue.Thread) bool { return errors.Is(t.Err, github.ErrPaused) }) {
		return p, github.ErrPaused // the list is from before the pause
	}
	closed, recentErr := p.queue.Recent(ctx)
	p.closed, p.history = closed, queue.NewHistory(closed)
	return p, cmp.Or(err, recentErr)
}

// Oldest finds the oldest PR by FELIPE_AUTHORS that is no draft and is left to nobody else. It returns the
// zero Ref if there is none.
func (l *Lander) Oldest(ctx context.Context, repo string) (hitl.Ref, error) {
	p, err := l.poll(ctx, l.knownRoles())
	if err != nil {
		return hitl.Ref{}, err
	}
	open := l.GitHub.PullSummaries(ctx, []string{repo})[repo]
	if open.Err != nil {
		return hitl.Ref{}, open.Err
	}
	for _, listed := range open.Value {
		if !p.picksUp(listed) {
			continue
		}
		pr, err := l.GitHub.Snapshot(ctx, listed.PR)
		if err != nil {
			return hitl.Ref{}, err
		}
		if isAuthorsDraft(pr) {
			continue
		}
		said, err := l.readConversation(ctx, p, pr)
		v := view{pr: pr, said: said}
		if err == nil {
			v.heard, err = l.readStopFacts(ctx, p, v)
		}
		if err != nil || v.mayWorkOn() {
			return pr.PR, err
		}
	}
	return hitl.Ref{}, nil
}
