package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"felipe/internal/loop"
	"felipe/internal/review"
	"felipe/internal/text"
)

const maxReviewerName = 64

type reviewFlags struct {
	passFlags
	repo, as         string
	watch, ci, again bool
}

const reviewHelp = "" +
	"Review has the model read a PR's diff, and posts the findings as one review with a status. High and medium\n" +
	"findings request changes. With no PR, it serves those where its account's review is requested.\n" +
	"It needs an account of its own that can push: GitHub lets nobody approve their own PR."

func newReviewCmd(a *app) *cobra.Command {
	var f reviewFlags
	cmd := &cobra.Command{
		Use:   "review [PR]",
		Short: "Review pull requests, once for each head",
		Long:  reviewHelp,
		Example: "  felipe review 12 --repo acme/app --as bea --dry-run\n" +
			"  felipe review --repo acme/app --as bea --watch",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			f.as = strings.TrimSpace(f.as)
			if err := f.check(len(args) > 0); err != nil {
				return usageError{err}
			}
			s, err := a.open(f.dryRun)
			if err != nil {
				return err
			}
			return s.review(cmd.Context(), f, args)
		},
	}
	cmd.Flags().StringVar(&f.repo, "repo", "", "the repository, as `owner/name` (default: the current directory's)")
	cmd.Flags().StringVar(&f.as, "as", "", "the reviewer's `NAME`; its status is room-review/NAME")
	cmd.Flags().BoolVar(&f.watch, "watch", false, "keep serving review requests until stopped")
	cmd.Flags().BoolVar(&f.ci, "ci", false, "be the reviewer in GitHub Actions, whose status is semantic-review")
	cmd.Flags().BoolVar(&f.again, "again", false, "review the PR even if the review of its head was dismissed")
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print the findings, and write nothing to GitHub")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object per PR and line")
	return cmd
}

func (f reviewFlags) check(named bool) error {
	switch {
	case f.ci && (!named || f.as != "" || f.watch):
		return errors.New("--ci takes one PR, and neither --as nor --watch")
	case !f.ci && f.as == "":
		return errors.New("give the reviewer a name with --as NAME")
	case len(f.as) > maxReviewerName || f.as != text.Line(f.as):
		return fmt.Errorf("--as must be one line of at most %d bytes", maxReviewerName)
	case f.watch && (named || f.dryRun):
		return errors.New("--watch serves a whole repository: it takes no PR and no --dry-run")
	case f.again && !named:
		return errors.New("--again needs a PR")
	}
	return nil
}

func (s *session) review(ctx context.Context, f reviewFlags, args []string) error {
	if f.ci && f.repo == "" {
		f.repo = os.Getenv("GITHUB_REPOSITORY")
	}
	ref, err := s.target(args, f.repo)
	if err == nil {
		err = s.allowNamed(ref.Repo)
	}
	if err != nil {
		return err
	}
	if s.model == nil {
		return usagef("a review needs a model: set FELIPE_LLM_BASE_URL and FELIPE_LLM_MODEL, or FELIPE_LLM_COMMAND")
	}
	if !f.ci && !f.dryRun { // jobs for different PRs may share a runner
		release, err := loop.Lock(s.cfg.StateDir, "review --as "+strings.ToLower(f.as))
		if err != nil {
			return err
		}
		defer release()
	}
	r := &review.Reviewer{
		GitHub:   s.gh,
		Git:      s.git,
		Model:    s.model,
		Settings: s.cfg,
		Log:      s.log,
		Repo:     ref.Repo,
		Name:     f.as,
		Holder:   claimHolder(),
		Watch:    f.watch,
		DryRun:   f.dryRun,
	}
	var items []loop.Item
	switch {
	case f.watch:
		return s.watchReviews(ctx, r, f.passFlags)
	case ref.Number != 0:
		items, err = r.One(ctx, ref.Number, f.again)
	default:
		items, err = r.Pass(ctx)
	}
	if err != nil {
		return err
	}
	for _, item := range items {
		if f.dryRun && !f.json && forPeople() && item.Detail != "" {
			fmt.Fprintf(s.stdout, "%s\n%s\n\n", item.PR, item.Detail)
		}
	}
	return s.printItems(items, f.passFlags, s.used().Total())
}

// watchReviews prints only what it does, and outlasts every failure once it has started.
func (s *session) watchReviews(ctx context.Context, r *review.Reviewer, f passFlags) error {
	if err := r.Start(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	s.log.Info().Str("repo", r.Repo).Msg("waiting for review requests")
	reported := 0 // tokens
	r.Serve(ctx, func(item loop.Item) {
		if !item.Outcome.Acted() && (item.Outcome != loop.Failed || ctx.Err() != nil) {
			return
		}
		used := s.used().Total()
		if err := s.printItems([]loop.Item{item}, f, used-reported); err != nil && !errors.Is(err, errReported) {
			s.log.Error().Err(err).Msg("the result cannot be printed")
		}
		reported = used
	})
	return nil
}

// allowNamed lets the user name any repository, unless FELIPE_REPOS, or a queue as its default, says otherwise.
func (s *session) allowNamed(repo string) error {
	if len(s.cfg.Repos) > 0 && !s.cfg.InRepos(repo) {
		return usagef("%s is outside FELIPE_REPOS: add it there", repo)
	}
	return nil
}
