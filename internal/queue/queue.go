// Package queue loads the queue's issues as threads, one per pull request, and writes on them.
//
// It settles who counts: whose label puts an issue in the queue, and whose comments are an operator's.
// What the comments mean is for package hitl.
package queue

import (
	"context"
	"strings"
	"sync"

	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// A Queue is a view of the queue for one pass. It remembers people's roles, so it is not for keeping.
type Queue struct {
	gh     *github.Client
	cfg    *config.Settings
	roles  sync.Map       // "repo login" to func() (bool, error)
	recent []github.Issue // the closed ones that Open read
}

// New makes a Queue. IsOperator and PicksUp work without a queue repository too.
func New(gh *github.Client, cfg *config.Settings) *Queue {
	return &Queue{gh: gh, cfg: cfg}
}

// IsOperator reports whether a login's word counts in a repository.
func (q *Queue) IsOperator(ctx context.Context, repo, login string) (bool, error) {
	if len(q.cfg.Operators) > 0 || login == "" || pull.IsApp(login) {
		return pull.Has(q.cfg.Operators, login), nil
	}
	key := strings.ToLower(repo + " " + login)
	lookUp, _ := q.roles.LoadOrStore(key, sync.OnceValues(func() (bool, error) { return q.gh.CanWrite(ctx, repo, login) }))
	return lookUp.(func() (bool, error))()
}

// PicksUp reports whether Felipe takes up an author's PRs unasked. self is its own login.
func (q *Queue) PicksUp(self, author string) bool {
	if len(q.cfg.Authors) > 0 {
		return pull.Has(q.cfg.Authors, author)
	}
	return pull.IsApp(author) || strings.EqualFold(author, self)
}

// vouches reports whether a login may put an issue in the queue.
func (q *Queue) vouches(ctx context.Context, repo, self, login string) (bool, error) {
	if pull.IsApp(login) || strings.EqualFold(login, self) {
		return true, nil
	}
	return q.IsOperator(ctx, repo, login)
}

// admits reports whether an issue belongs in the queue. A template lets anyone apply the label, and a
// stranger whose issue an operator labelled can afterwards edit it to name another PR.
func (q *Queue) admits(ctx context.Context, repo, self string, issue github.Issue) (bool, error) {
	if ok, err := q.vouches(ctx, repo, self, issue.Author); ok || err != nil || len(issue.Labellers) == 0 {
		return ok, err
	}
	labelled := issue.Labellers[len(issue.Labellers)-1]
	for _, act := range append([]github.Act{labelled}, issue.Edits...) {
		if act.At.Before(labelled.At) {
			continue
		}
		if ok, err := q.vouches(ctx, repo, self, act.By); !ok {
			return false, err
		}
	}
	return true, nil
}
