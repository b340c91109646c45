package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"felipe/internal/agent"
	"felipe/internal/land"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
)

type landFlags struct {
	land.Options
	repo, agent   string
	watch, json   bool
	dryRun        bool
	noCreateIssue bool
	pollSeconds   int
}

var (
	reviewerLogin = regexp.MustCompile(`^\w[\w-]*(\[bot])?$`)
	localeName    = regexp.MustCompile(`^[\w.@-]{0,40}$`)
)

const landHelp = "" +
	"Land waits for the checks, gives failures and findings to a coding agent, pushes what it changed, and\n" +
	"repeats until the PR merges. What it cannot finish goes to the queue. It never touches your own checkout.\n" +
	"PR is a number, a URL or OWNER/NAME#N. With none, it takes the oldest by FELIPE_AUTHORS."

func newLandCmd(a *app) *cobra.Command {
	var f landFlags
	cmd := &cobra.Command{
		Use:   "land [PR]",
		Short: "Have a coding agent fix a PR's failed checks and review findings, then merge it",
		Long:  landHelp,
		Example: "  felipe land 12 --agent claude\n" +
			"  felipe land --watch --repo acme/app --request-review ann --auto-merge\n" +
			"  felipe land --watch --fix-only",
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if len(args) == 1 && args[0] == "watch" { // as Autoland spells it
				f.watch, args = true, nil
			}
			if err := f.check(args, cmd.Flags().Changed("polling-interval")); err != nil {
				return err
			}
			s, err := a.open(f.dryRun)
			if err != nil {
				return err
			}
			if f.watch {
				return s.watchAndLand(cmd.Context(), f)
			}
			return s.land(cmd.Context(), f, args)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.repo, "repo", "",
		"the repository, as `owner/name`, or with --watch a glob (default: the current directory's)")
	flags.BoolVar(&f.watch, "watch", false, "serve all PRs by FELIPE_AUTHORS side by side, until stopped")
	flags.BoolVar(&f.FixOnly, "fix-only", false, "mend PRs and never merge; with --watch, in all of FELIPE_REPOS")
	flags.StringVar(&f.agent, "agent", "", "claude, codex or a `command` (default FELIPE_AGENT)")
	flags.IntVar(&f.MaxTurns, "max-turns", 10, "how many turns the agent gets on one PR, over all runs")
	flags.StringSliceVar(&f.Reviewers, "request-review", nil,
		"ask this `login` to review each head, and wait for it; can be repeated")
	flags.BoolVar(&f.AutoMerge, "auto-merge", false, "arm GitHub's auto-merge while that is safe")
	flags.BoolVar(&f.CreateIssue, "create-issue", false,
		"open issues for the problems that the agent finds outside the PR's scope")
	flags.BoolVar(&f.noCreateIssue, "no-create-issue", false, "the default")
	flags.StringVar(&f.Locale, "locale", "", "have the agent report in the language of this `locale`, such as ja_JP")
	flags.IntVar(&f.pollSeconds, "polling-interval", 0, "`seconds` between polls (default FELIPE_POLL_INTERVAL)")
	flags.Int("watch-interval", 0, "ignored: every poll looks for new PRs")
	flags.BoolVar(&f.dryRun, "dry-run", false, "print the next step, and take none")
	flags.BoolVar(&f.json, "json", false, "print each result as a JSON object on one line, as for a pipe")
	flags.Lookup("no-create-issue").Hidden, flags.Lookup("watch-interval").Hidden = true, true
	cmd.MarkFlagsMutuallyExclusive("create-issue", "no-create-issue")
	return cmd
}

func (f *landFlags) check(args []string, pollGiven bool) error {
	switch {
	case f.watch && len(args) > 0:
		return usagef("--watch serves all of a repository's PRs; leave out either it or the PR")
	case f.watch && f.dryRun:
		return usagef("--dry-run looks at one PR; leave out either it or --watch")
	case f.FixOnly && f.AutoMerge:
		return usagef("--fix-only leaves merging to the queue; leave out either it or --auto-merge")
	case !f.watch && isGlob(f.repo):
		return usagef("--repo %q is a glob, which only --watch takes", f.repo)
	case f.MaxTurns < 1:
		return usagef("--max-turns must be at least 1")
	case pollGiven && (f.pollSeconds < 1 || f.pollSeconds > 86400):
		return usagef("--polling-interval must be from 1 to 86400 seconds")
	case !localeName.MatchString(f.Locale):
		return usagef("--locale %q is not a locale, such as ja_JP", f.Locale)
	}
	var logins []string
	for _, given := range f.Reviewers {
		login := strings.TrimPrefix(strings.TrimSpace(given), "@")
		if !reviewerLogin.MatchString(login) {
			return usagef("--request-review %q is not the login of a person or an App", given)
		}
		if !pull.Has(logins, login) {
			logins = append(logins, login)
		}
	}
	f.Reviewers = logins
	return nil
}

func (s *session) land(ctx context.Context, f landFlags, args []string) error {
	ref, err := s.target(args, f.repo)
	if err != nil {
		return err
	}
	if err := s.allow(ref.Repo); err != nil {
		return err
	}
	l, err := s.lander(ctx, f)
	if err != nil {
		return err
	}
	if ref.Number == 0 {
		repo := ref.Repo
		ref, err = l.Oldest(ctx, repo)
		if err != nil {
			return err
		} else if ref.Number == 0 {
			s.log.Info().Msg("nothing to land: " + repo + " has no open PR by FELIPE_AUTHORS " +
				"that is ready for review and out of the queue")
			return nil
		}
	}
	if f.dryRun {
		item, err := l.Plan(ctx, ref)
		return s.endLanding(ctx, item, err, f.json)
	}
	release, err := loop.Lock(s.cfg.StateDir, "land "+strings.ToLower(ref.String()))
	if err != nil {
		return err
	}
	defer release()
	item, err := l.Land(ctx, ref)
	return s.endLanding(ctx, item, err, f.json)
}

// endLanding prints one PR's result, and returns the error for its exit code.
func (s *session) endLanding(ctx context.Context, item loop.Item, err error, asJSON bool) error {
	s.printLanded(item, asJSON)
	switch {
	case errors.Is(err, land.ErrSetup):
		return usageError{err}
	case err != nil && ctx.Err() == nil:
		return err
	case item.Outcome == loop.Failed, item.Outcome == loop.Escalated, item.Outcome == loop.Closed:
		return errReported
	}
	return nil
}

// lander finds a missing or signed-out agent now, and not in the night when it is first needed.
func (s *session) lander(ctx context.Context, f landFlags) (*land.Lander, error) {
	if f.pollSeconds > 0 {
		s.cfg.PollInterval = time.Duration(f.pollSeconds) * time.Second
	}
	command := cmp.Or(strings.TrimSpace(f.agent), s.cfg.Agent)
	if command == "" {
		return nil, usagef("there is no coding agent: give --agent, or set FELIPE_AGENT, to claude, codex or a command")
	}
	if command == "gemini" { // Autoland's third choice. Without these it may not edit in a new directory.
		command += " --approval-mode auto_edit --skip-trust"
	}
	coder, err := agent.New(agent.Options{
		Command: command,
		Timeout: s.cfg.AgentTimeout,
		Secrets: s.secrets,
		Environ: s.cfg.Environ,
	})
	if err == nil {
		err = coder.Check(ctx)
	}
	if err != nil {
		return nil, usageError{err}
	}
	return &land.Lander{
		Options:  f.Options,
		GitHub:   s.gh,
		Git:      s.git,
		Agent:    coder,
		Model:    s.model,
		Settings: s.cfg,
		Secrets:  s.secrets,
		Log:      s.log,
		Holder:   claimHolder(),
	}, nil
}

func (s *session) printLanded(item loop.Item, asJSON bool) {
	item.Reason = text.Line(s.secrets.Redact(item.Reason))
	line := fmt.Sprintf("%s %s: %s", item.PR, item.Outcome, item.Reason)
	if item.Outcome == loop.Merged {
		line = item.PR + " " + item.Reason
	}
	if item.Outcome == loop.Escalated {
		line += fmt.Sprintf(" (%s#%d)", s.cfg.QueueRepo, item.Issue)
	}
	if !asJSON && forPeople() {
		fmt.Fprintln(s.stdout, line)
	} else if err := printJSON(s.stdout, []loop.Item{item}); err != nil {
		s.log.Error().Err(err).Msg(line)
	}
}

// claimHolder names this process in its claims. Only people read it.
func claimHolder() string {
	host, _ := os.Hostname()
	return fmt.Sprintf("process %d on %s", os.Getpid(), host)
}
