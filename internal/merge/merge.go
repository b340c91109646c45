// Package merge is the only path by which Felipe merges a pull request.
//
// It asks the gate itself, whatever its caller has worked out, and names the exact SHA. It makes one attempt per
// call, because between two attempts the caller has to look again at whatever allowed the merge.
package merge

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"
	"time"

	"felipe/hitl"
	"felipe/internal/commitmsg"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// maxRefusals is how often GitHub may refuse one head that it shows as mergeable. The first refusals are
// often passing ones, such as another merge moving the base.
const maxRefusals = 3

// refusalMemory is how long a refusal counts. Land keeps its Merger for weeks.
const refusalMemory = time.Hour

// An Outcome is what came of an attempt.
type Outcome int

// Only Merged and Queued changed anything.
const (
	LookAgain Outcome = iota // the PR or GitHub's view of it has changed; read it again and decide anew
	Blocked                  // by the gate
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
	gh        *github.Client
	enlisting sync.Mutex // changes of a watch list that are made side by side would only undo each other's work

	mu      sync.Mutex
	refused map[hitl.Target]refusals
}

type refusals struct {
	count   int
	last    time.Time
	methods []pull.Method // that turned out to be forbidden
}

// New makes a Merger.
func New(gh *github.Client) *Merger {
	return &Merger{gh: gh, refused: map[hitl.Target]refusals{}}
}

// Attempt merges the head in v, which the caller has just read, or puts it in the merge queue.
func (m *Merger) Attempt(ctx context.Context, v plan.View, by plan.Authority) (Result, error) {
	pr := v.PR
	switch blockers := plan.MergeBlockers(v, by); {
	case pr.Queued:
		return Result{Outcome: Queued}, nil
	case len(blockers) > 0:
		return Result{Blocked, blockers[0].Says}, nil
	case pr.MergeQueue:
		return m.settle(ctx, pr, Queued, "", m.gh.Enqueue(ctx, pr.Brief))
	}
	how, err := m.landing(ctx, v)
	if err != nil {
		return m.settle(ctx, pr, LookAgain, "", err)
	}
	if how.Method == "" {
		return Result{Refused, "the repository and the rules of " + pr.Base + " have no merge method in common"}, nil
	}
	return m.settle(ctx, pr, Merged, how.Method, m.gh.Merge(ctx, pr.Target, how))
}

// Arm has GitHub merge the head in v once the branch's rules hold. It does nothing if the gate is against that, or
// no method is allowed.
func (m *Merger) Arm(ctx context.Context, v plan.View) error {
	if len(plan.MergeBlockers(v, plan.AutoMerge)) > 0 {
		return nil
	}
	how, err := m.landing(ctx, v)
	if err != nil || how.Method == "" {
		return err
	}
	return m.gh.ArmAutoMerge(ctx, v.PR.Brief, how)
}

// Withdraw keeps GitHub from merging a PR by itself, whoever told it to: it switches auto-merge off, and takes the
// PR out of the merge queue.
func Withdraw(ctx context.Context, gh *github.Client, pr pull.Snapshot) (err error) {
	if pr.AutoMergeBy != "" || pr.Queued {
		// Without the note it is taken back all the same, and may then pass for an operator's stop.
		_ = gh.NoteDisarm(ctx, pr.Brief)
	}
	if pr.AutoMergeBy != "" {
		err = gh.DisarmAutoMerge(ctx, pr.Brief)
	}
	if pr.Queued {
		return errors.Join(err, gh.Dequeue(ctx, pr.Brief))
	}
	return err
}

// landing picks a way to merge the PR, and words its commit. It has no method if none is allowed.
func (m *Merger) landing(ctx context.Context, v plan.View) (how github.Landing, err error) {
	pr := v.PR
	rules, err := m.gh.KnownRules(ctx, pr)
	if err != nil {
		return how, err
	}
	m.mu.Lock()
	rules.Forbidden = append(rules.Forbidden, m.refused[pr.Target].methods...)
	m.mu.Unlock()
	how.Method, _ = pr.Method(rules, pull.Method(v.Policy.MergeMethod))
	switch how.Method {
	case pull.Squash:
		messages, err := m.gh.CommitMessages(ctx, pr.PR)
		if err != nil {
			return how, err
		}
		subject, trailers := commitmsg.Squash(pr.Title, pr.PR.Number, messages)
		// With no body GitHub would write one from the commits' messages, "[skip ci]" and all.
		how.Subject, how.Body = subject, cmp.Or(trailers, "PR-URL: "+pr.URL)
	case pull.MergeCommit:
		how.Body, _ = commitmsg.Squash(pr.Title, pr.PR.Number, nil)
	case pull.Rebase:
	}
	return how, nil
}

func (m *Merger) settle(
	ctx context.Context, pr pull.Snapshot, success Outcome, method pull.Method, err error,
) (Result, error) {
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
	if m.gh.Now().Sub(r.last) > refusalMemory {
		r.count = 0
	}
	r.count++
	r.last = m.gh.Now()
	says = strings.ToLower(says)
	if strings.Contains(says, string(method)) && strings.Contains(says, "are not allowed") {
		r.methods = append(r.methods, method)
	}
	m.refused[t] = r
	return r.count
}
