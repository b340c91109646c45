package land

import (
	"strings"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"

	"felipe/hitl"
)

// maxFirst is how long the PRs on a base wait for one that was rebased.
const maxFirst = time.Hour

// A lane orders this process's work on the PRs of one base branch.
type lane struct {
	// merging is held from the look before a merge's hooks to the merge. Each merge changes what the hooks would
	// say of the next, and can leave that PR behind its base, which an admin's token would merge.
	merging *semaphore.Weighted

	mu    sync.Mutex
	first hitl.Ref // was rebased in order to merge. Rebasing another now would be in vain
	since time.Time
}

func (l *Lander) laneOf(t hitl.Target) *lane {
	found, _ := l.lanes.LoadOrStore(strings.ToLower(t.PR.Repo)+" "+t.Base, &lane{merging: semaphore.NewWeighted(1)})
	return found.(*lane)
}

// ahead is the PR that another has to wait for, or the zero Ref.
func (l *lane) ahead(of hitl.Ref, now time.Time) hitl.Ref {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.aheadLocked(of, now)
}

func (l *lane) aheadLocked(of hitl.Ref, now time.Time) hitl.Ref {
	if l.first.Is(of) || now.Sub(l.since) >= maxFirst {
		return hitl.Ref{}
	}
	return l.first
}

// enter puts a PR first, unless another is, which it returns.
func (l *lane) enter(pr hitl.Ref, now time.Time) (ahead hitl.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	ahead = l.aheadLocked(pr, now)
	if ahead.Number == 0 {
		l.first, l.since = pr, now
	}
	return ahead
}

func (l *lane) leave(pr hitl.Ref) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.first.Is(pr) {
		l.first = hitl.Ref{}
	}
}
