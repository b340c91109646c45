package main

import (
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"felipe/internal/report"
	"felipe/internal/text"
)

const reportHelp = "" +
	"Report counts the decisions by kind, the share handled without a person, overrides, time in the queue\n" +
	"and tokens. It reads the queue's issues, so it needs no journal, and asks no model."

func newReportCmd(a *app) *cobra.Command {
	var since, repo string
	var asHTML, asJSON bool
	cmd := &cobra.Command{
		Use:     "report",
		Short:   "Sum up Felipe's decisions, and what operators made of them",
		Long:    reportHelp,
		Example: "  felipe report\n  felipe report --since 2w --html > report.html",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			period, err := report.ParsePeriod(since, time.Now())
			if err != nil {
				return usagef("--since %q %w", since, err)
			}
			s, err := a.openQueue(true)
			if err != nil {
				return err
			}
			repo, err := s.repoFilter(repo, cmd.Flags().Changed("repo"))
			if err != nil {
				return err
			}
			r, err := report.Load(cmd.Context(), s.gh, s.cfg, period, repo)
			if err != nil {
				return err
			}
			return s.printReport(r, asHTML, asJSON)
		},
	}
	cmd.Flags().StringVar(&since, "since", "30d", "where the period starts: 12h, 30d, 2w, or a date such as 2026-01-31")
	cmd.Flags().BoolVar(&asHTML, "html", false, "print one self-contained page, with charts and every decision")
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object, with every decision")
	cmd.Flags().StringVar(&repo, "repo", "", repoFilterUsage)
	cmd.MarkFlagsMutuallyExclusive("html", "json")
	return cmd
}

func (s *session) printReport(r report.Report, asHTML, asJSON bool) (err error) {
	for i, why := range r.Unread {
		r.Unread[i] = s.secrets.Redact(why) // before the page's escapes disguise a secret
		s.log.Error().Msg("left out: " + text.Line(why))
	}
	for i := range r.Decisions {
		r.Decisions[i].Remark = s.secrets.Redact(r.Decisions[i].Remark)
	}
	switch {
	case asJSON:
		err = printJSON(s.stdout, []report.Report{r})
	case asHTML:
		var page string
		page, err = r.HTML()
		if err == nil {
			_, err = fmt.Fprint(s.stdout, page)
		}
	default:
		_, err = fmt.Fprint(s.stdout, r.Text())
	}
	if err == nil && len(r.Unread) > 0 {
		return errReported
	}
	return err
}
