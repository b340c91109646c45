// Package merge is the only path by which Felipe merges a pull request.
//
// Its caller has decided that a head may merge. This package holds what no decision passes over: the
// exact SHA, GitHub's own rules even for an admin's token, a method that the repository allows, the PR
// underneath, and the merge queue. It makes one attempt per call, because between two attempts the
// caller has to look again at whatever allowed the merge.
package merge

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// maxRefusals is how often GitHub may refuse one head that it shows as mergeable. The first refusals are
// often passing ones, such as another merge moving the base.
const maxRefusals = 3

// An Outcome is what came of an attempt.
type Outcome int

// Only Merged and Queued changed anything.
const (
	LookAgain Outcome = iota // the PR or GitHub's view of it has changed; read it again and decide anew
	Blocked                  // see the snapshot's Blockers
	Refused                  // for good: say so once, and stop trying
	Queued
	Merged
)

// A Result is an outcome with its cause.
type Result struct {
	Outcome Outcome
	Says    string // plain text
}

// A Merger counts refusals by head. It is safe for concurrent use.
type Merger struct {
	gh *github.Client

	mu      sync.Mutex
	refused map[hitl.Target]refusals
}

type refusals struct {
	count   int
	methods []pull.Method // that turned out to be forbidden
}

// New makes a Merger.
func New(gh *github.Client) *Merger {
	return &Merger{gh: gh, refused: map[hitl.Target]refusals{}}
}

// Attempt merges the head in pr, which the caller has just read, or puts it in the merge queue.
func (m *Merger) Attempt(ctx context.Context, pr pull.Snapshot) (Result, error) {
	ctx = github.Promptly(ctx)
	switch blockers := pr.Blockers(); {
	case pr.State != pull.Open:
		return Result{Outcome: LookAgain}, nil
	case pr.Queued:
		return Result{Outcome: Queued}, nil
	case len(blockers) > 0:
		return Result{Blocked, blockers[0].Says}, nil
	case pr.MergeQueue:
		return m.settle(ctx, pr, Queued, "", m.gh.Enqueue(ctx, pr.Brief))
	}
	method, allowed, err := m.Method(ctx, pr)
	if err != nil {
		return m.settle(ctx, pr, LookAgain, "", err)
	}
	if !allowed {
		return Result{Refused, "the repository and the rules of " + pr.Base + " have no merge method in common"}, nil
	}
	return m.settle(ctx, pr, Merged, method, m.gh.Merge(ctx, pr.Target, method))
}

// Method picks a way to merge the PR, if any is allowed.
func (m *Merger) Method(ctx context.Context, pr pull.Snapshot) (pull.Method, bool, error) {
	rules, err := m.gh.Rules(ctx, pr.PR.Repo, pr.Base)
	if err != nil && !github.Refused(err) { // rules that cannot be read still make GitHub refuse
		return "", false, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	method, allowed := pr.Method(rules.And(pull.Rules{Forbidden: m.refused[pr.Target].methods}))
	return method, allowed, nil
}

func (m *Merger) settle(ctx context.Context, pr pull.Snapshot, success Outcome, method pull.Method, err error) (Result, error) {
	_, inBackground := errors.AsType[*github.Refusal](err)
	switch {
	case err == nil:
		return Result{Outcome: success}, nil
	case errors.Is(err, github.ErrPaused), errors.Is(err, github.ErrMerged):
		return Result{Outcome: LookAgain}, nil
	case !github.Refused(err) && !inBackground:
		return Result{}, err
	}
	says := github.Message(err)
	if m.count(pr.Target, method, says) >= maxRefusals {
		return Result{Refused, "GitHub refuses the merge: " + says}, nil
	}
	// A moved head shows at once. Anything else may need a moment to clear, or to show in the snapshot.
	pause := time.Second
	if github.Status(err) == http.StatusConflict {
		pause /= 4
	}
	return Result{LookAgain, says}, m.gh.Sleep(ctx, pause)
}

func (m *Merger) count(t hitl.Target, method pull.Method, says string) int {
	m.mu.Lock()
	defer m.mu.Unlock()
	r := m.refused[t]
	r.count++
	if says = strings.ToLower(says); strings.Contains(says, string(method)) && strings.Contains(says, "are not allowed") {
		r.methods = append(r.methods, method)
	}
	m.refused[t] = r
	return r.count
}
