// Package queue loads the queue's issues as threads, one per pull request, and writes on them.
//
// Who counts is for package trust, what the comments mean for hitl, and what follows from them for plan.
package queue

import (
	"context"

	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/hooks"
	"felipe/internal/inbox"
	"felipe/internal/loop"
	"felipe/internal/trust"
)

// A Queue is a view of the queue for one pass. It remembers people's roles, so it is not for keeping.
type Queue struct {
	Roles   *trust.Roles
	Archive *Archive
	gh      *github.Client
	cfg     *config.Settings
	recent  []github.Issue            // the closed ones that Open read
	box     *inbox.Box                // likewise
	folded  loop.Memo[[]*Thread]      // recent and the lately unlabelled ones, as threads
	aborts  loop.Memo[hooks.Aborts]   // by repository
	own     loop.Memo[[]github.Issue] // Felipe's issues, among which is an inbox that has lost its label
}

// New makes a Queue.
func New(gh *github.Client, cfg *config.Settings) *Queue {
	return &Queue{Roles: trust.New(gh, cfg), Archive: &Archive{}, gh: gh, cfg: cfg, box: &inbox.Box{}}
}

// admits reports whether an issue belongs in the queue. A template lets anyone apply the label, and a
// stranger whose issue an operator labelled can afterwards edit it to name another PR.
func (q *Queue) admits(ctx context.Context, repo, self string, issue github.Issue) (bool, error) {
	if ok, err := q.Roles.MayEnqueue(ctx, repo, self, issue.Author); ok || err != nil || len(issue.Labellers) == 0 {
		return ok, err
	}
	labelled := issue.Labellers[len(issue.Labellers)-1]
	for _, act := range append([]github.Act{labelled}, issue.Edits...) {
		if act.At.Before(labelled.At) {
			continue
		}
		if ok, err := q.Roles.MayEnqueue(ctx, repo, self, act.By); !ok {
			return false, err
		}
	}
	return true, nil
}
