package claim

import (
	"context"
	"errors"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
)

// A Listing is a repository's claims at one moment: held, released and expired ones alike.
type Listing struct {
	repo string
	refs map[int][]string // by the number of their PR
}

// List reads a repository's claims in one request.
func List(ctx context.Context, gh *github.Client, repo string) (Listing, error) {
	refs, err := gh.Refs(ctx, repo, namespace)
	l := Listing{repo, map[int][]string{}}
	for _, ref := range refs {
		if n := number(ref.Name, namespace); n > 0 {
			l.refs[n] = append(l.refs[n], ref.Name)
		}
	}
	return l, err
}

// Has reports whether anybody has ever claimed the key.
func (l Listing) Has(key Key) bool {
	return slices.ContainsFunc(l.refs[key.PR.Number], func(ref string) bool {
		return strings.HasPrefix(ref, key.prefix())
	})
}

// Sweep deletes the claims on a repository's closed and merged pull requests, whoever made them.
func Sweep(ctx context.Context, gh *github.Client, repo string) error {
	l, err := List(ctx, gh, repo)
	if err != nil {
		return err
	}
	return l.Sweep(ctx, gh, nil)
}

// Sweep is the function of that name, for a caller that has the listing and knows some PRs to be open.
func (l Listing) Sweep(ctx context.Context, gh *github.Client, open map[int]bool) error {
	var prs []hitl.Ref
	for n := range l.refs {
		if !open[n] {
			prs = append(prs, hitl.Ref{Repo: l.repo, Number: n})
		}
	}
	var unread error
	for i, found := range gh.Briefs(ctx, prs) {
		switch {
		case found.Err != nil && !errors.Is(found.Err, github.ErrNotFound):
			unread = found.Err
		case found.Value.State != pull.Open:
			for _, name := range l.refs[prs[i].Number] {
				if err := gh.DeleteRef(ctx, l.repo, name); err != nil {
					return err
				}
			}
		}
	}
	return unread
}
