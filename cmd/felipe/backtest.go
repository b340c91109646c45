package main

import (
	"cmp"
	"fmt"

	"github.com/spf13/cobra"

	"felipe/internal/backtest"
	"felipe/internal/loop"
	"felipe/internal/text"
)

const maxBacktest = 1000

const backtestHelp = "" +
	"Backtest puts each merged or closed PR back into its last moment of being open, decides on it with your\n" +
	"policy and model, and compares that with its outcome. It needs no queue and writes nothing to GitHub.\n" +
	"Most PRs cost one model call. It ends with the rules that kept PRs from approval, and the settings that would\n" +
	"change the most; that part needs no model."

func newBacktestCmd(a *app) *cobra.Command {
	var repoFlag string
	var limit int
	var asJSON bool
	cmd := &cobra.Command{
		Use:     "backtest",
		Short:   "Replay closed pull requests, and compare Felipe with what people did",
		Long:    backtestHelp,
		Example: "  felipe backtest --repo acme/cli\n  felipe backtest --repo acme/cli --limit 200 --json",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if limit < 1 || limit > maxBacktest {
				return usagef("--limit must be from 1 to %d", maxBacktest)
			}
			s, err := a.open(true)
			if err != nil {
				return err
			}
			repo, err := s.repo(repoFlag)
			if err != nil {
				return err
			}
			if s.model == nil {
				s.log.Info().Msg("no model is configured, so this measures the rules alone")
			}
			show, wipe := s.progress("replaying:")
			tester := &backtest.Tester{GitHub: s.gh, Git: s.git, Model: s.model, Settings: s.cfg, Progress: show}
			results, err := tester.Run(cmd.Context(), repo, limit)
			if wipe(); err != nil {
				return err
			}
			return s.printBacktest(results, asJSON)
		},
	}
	cmd.Flags().StringVar(&repoFlag, "repo", "", "the repository, as `OWNER/NAME` (default: the current clone's)")
	cmd.Flags().IntVar(&limit, "limit", 50, "how many of the newest PRs to replay")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object per PR and line, and the figures on stderr")
	return cmd
}

func (s *session) printBacktest(results []backtest.Result, asJSON bool) error {
	var rows [][]string
	var failed error
	for i := range results {
		r := &results[i]
		r.Reason = s.secrets.Redact(r.Reason) // before a table cuts a secret short
		rows = append(rows, []string{r.PR, r.Decision, r.Actual, string(r.Outcome), r.Reason})
		if r.Outcome == loop.Failed {
			s.log.Error().Str("pr", r.PR).Msg(text.Line(r.Reason))
			failed = errReported
		}
	}
	figures := backtest.Summary(results) + backtest.Advice(results, s.cfg.PolicyFile != "")
	var err error
	if asJSON {
		err = printJSON(s.stdout, results)
		fmt.Fprint(s.stderr, figures)
	} else {
		err = printTable(s.stdout, []string{"PR", "FELIPE", "PEOPLE", "OUTCOME", "REASON"}, rows)
		if err == nil {
			_, err = fmt.Fprint(s.stdout, "\n"+figures)
		}
	}
	return cmp.Or(err, failed)
}
