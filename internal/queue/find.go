package queue

import (
	"context"
	"slices"

	"felipe/internal/github"
	"felipe/internal/pull"
)

// InRepo keeps the threads whose PRs are in the repositories that a glob matches. An empty one keeps all.
func InRepo(threads []*Thread, glob string) []*Thread {
	return slices.DeleteFunc(slices.Clone(threads), func(t *Thread) bool { return !matchesRepo(glob, t.PR.PR.Repo) })
}

func matchesRepo(glob, repo string) bool {
	return glob == "" || pull.MatchRepo(glob, repo)
}

// Unqueued is the thread that a PR would have if it were queued now. Call [Queue.Open] first.
func (q *Queue) Unqueued(ctx context.Context, pr pull.Brief) (*Thread, error) {
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, err
	}
	t := newThread(github.Issue{Open: true, CreatedAt: q.gh.Now()})
	t.PR, t.box = pr, q.box
	q.fold(ctx, self, t)
	return t, t.Err
}
