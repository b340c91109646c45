package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// A Worked is an open PR that land has reported on.
type Worked struct {
	pull.Brief
	First, Last time.Time // of land's comments
}

// WorkedOn lists the PRs that land has reported on and that none of the threads is about, oldest first. glob is as
// for [InRepo]. With an error, it still returns what it could find.
func (q *Queue) WorkedOn(ctx context.Context, glob string, threads []*Thread) ([]Worked, error) {
	self, err := q.gh.Login(ctx)
	if err != nil {
		return nil, err
	}
	discussed, err := q.discussed(ctx, glob, threads)
	errs := []error{err}
	var refs []hitl.Ref
	var comments [][]pull.Comment
	for i, said := range q.gh.Conversations(ctx, discussed) {
		errs = append(errs, said.Err)
		byLand := slices.DeleteFunc(said.Value.Comments, func(c pull.Comment) bool {
			m, _ := c.Marker(self)
			return m.Kind != pull.KindTurn && m.Kind != hitl.KindBotRebase
		})
		if len(byLand) > 0 {
			refs, comments = append(refs, discussed[i]), append(comments, byLand)
		}
	}
	var all []Worked
	for i, found := range q.gh.Briefs(ctx, refs) {
		errs = append(errs, found.Err)
		if own := comments[i]; found.Err == nil && found.Value.State == pull.Open {
			all = append(all, Worked{Brief: found.Value, First: own[0].At, Last: own[len(own)-1].At})
		}
	}
	slices.SortStableFunc(all, func(a, b Worked) int { return a.First.Compare(b.First) })
	return all, cmp.Or(errs...)
}

// discussed lists the open PRs that have comments, and that none of the threads is about.
func (q *Queue) discussed(ctx context.Context, glob string, threads []*Thread) ([]hitl.Ref, error) {
	repos, err := q.gh.ExpandRepos(ctx, q.cfg.Repos)
	repos = slices.DeleteFunc(repos, func(repo string) bool { return !matchesRepo(glob, repo) })
	found := q.gh.PullSummaries(ctx, repos)
	var refs []hitl.Ref
	for _, repo := range repos {
		if !errors.Is(found[repo].Err, github.ErrNotFound) {
			err = cmp.Or(err, found[repo].Err)
		}
		for _, pr := range found[repo].Value {
			if pr.Comments > 0 && q.cfg.InRepos(pr.PR.Repo) &&
				!Holds(threads, pr.Target) && !slices.Contains(refs, pr.PR) {
				refs = append(refs, pr.PR)
			}
		}
	}
	return refs, err
}
