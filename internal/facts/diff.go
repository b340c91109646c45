package facts

import (
	"context"
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/git"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// ReadChange reads a PR's change, as pair has it, under its repository's rules.
func (g *Gatherer) ReadChange(ctx context.Context, pr pull.Brief, pair git.Pair) (*change.Change, error) {
	c, err := change.Read(ctx, g.git.Repo(pr.CloneURL), pair, change.Options{
		Budget: g.cfg.DiffBudget, Uncounted: g.cfg.For(pr.PR.Repo).Uncounted, Secrets: g.gh.Secrets().Certain(),
	})
	if err != nil {
		return nil, fmt.Errorf("diff of %s: %w", pr.PR, err)
	}
	return c, nil
}

// Weigh sets all that follows from the change and the policy: its size, its paths, and what cannot be read of it.
func (e *Evidence) Weigh(c *change.Change, policy plan.Policy) {
	e.Change, e.Size, e.Diff = c, c.Size(), c.Fit()
	f := &e.Facts
	f.Lines, f.Paths = e.Size.Counted, c.Paths()
	f.Unseen, f.Overflow = change.Paths(e.Diff.Unread), change.Paths(e.Diff.Cuts)
	f.Unusual = slices.ContainsFunc(c.Files, func(file change.File) bool {
		return file.NewMode == git.ModeExecutable || file.Status == git.Deleted
	})
	switch {
	case len(c.Files) == 0:
		f.Unseen = []string{"an empty diff"}
	case policy.NeedsReview(*f, hitl.Approve): // which has its own bounds
		f.Unseen = change.Paths(c.Divide().Unread)
	}
}

// AddModelContext adds what only a model reads: the code around the hunks, the commits, the issues that the PR
// closes, and what was said on it. In a backtest that last could tell how the PR ended, so it is left out.
func (s *Survey) AddModelContext(ctx context.Context, e *Evidence) (err error) {
	if err := e.Change.LoadContext(ctx); err != nil {
		return err
	}
	e.Diff = e.Change.Fit()
	e.Commits, err = e.Change.Commits(ctx)
	if err != nil {
		return err
	}
	e.Linked, err = s.linked(ctx, e.PR)
	if err != nil || !s.asOf.IsZero() {
		return err
	}
	e.Discussion, err = s.discussion(ctx, e.PR.Brief, e.Said)
	return err
}
