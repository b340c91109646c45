package main

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/status"
	"felipe/internal/text"
)

func newQueueCmd(a *app) *cobra.Command {
	var asJSON bool
	var repo string
	cmd := &cobra.Command{
		Use:   "queue",
		Short: "List what is waiting, for how long, and on whom",
		Long: "Queue lists the open queue issues, oldest first, one line for each PR. After them come the PRs\n" +
			"that are still open though their issue is closed, such as those that were sent back, and those\n" +
			"that only land has worked on. It only reads, and asks no model.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.openQueue(true)
			if err != nil {
				return err
			}
			repo, err := s.repoFilter(repo, cmd.Flags().Changed("repo"))
			if err != nil {
				return err
			}
			all, err := s.status().Queue(cmd.Context(), repo)
			if err != nil {
				return err
			}
			return s.printQueue(all, repo, asJSON || !forPeople())
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object per issue and line, as for a pipe")
	cmd.Flags().StringVar(&repo, "repo", "", repoFilterUsage)
	return cmd
}

func (s *session) status() *status.Reader {
	return &status.Reader{GitHub: s.gh, Git: s.git, Settings: s.cfg, Journal: s.journal(), Log: s.log}
}

func (s *session) printQueue(all []status.Standing, repo string, asJSON bool) error {
	var rows [][]string
	var failed error
	on := map[plan.Party]int{}
	for _, t := range all {
		on[t.WaitsOn]++
		due := "-"
		if !t.NextAt.IsZero() {
			due = "in " + text.Span(t.NextAt.Sub(s.gh.Now()))
		}
		issue := "-"
		if t.Issue != 0 {
			issue = "#" + strconv.Itoa(t.Issue)
		}
		rows = append(rows, []string{
			issue, cmp.Or(t.PR, "-"), t.Age(), string(t.Outcome), cmp.Or(t.Decision, "-"),
			string(t.WaitsOn), due, s.secrets.Redact(t.Next),
		})
		if t.Outcome == loop.Failed {
			s.log.Error().Int("issue", t.Issue).Msg(text.Line(t.Reason))
			failed = errReported
		}
	}
	if asJSON {
		return cmp.Or(printJSON(s.stdout, all), failed)
	}
	total := fmt.Sprintf("%d waiting: %d on an operator, %d on Felipe, %d on GitHub",
		len(all), on[plan.OnOperator], on[plan.OnFelipe], on[plan.OnGitHub])
	if on[plan.OnAuthor] > 0 {
		total += fmt.Sprintf(", %d on an author", on[plan.OnAuthor])
	}
	if len(all) == 0 && repo != "" {
		total = "Nothing is waiting in " + repo + "."
	} else if len(all) == 0 {
		total = fmt.Sprintf("Nothing is waiting: %s has no open issue with the label %s.",
			s.cfg.QueueRepo, s.cfg.QueueLabel)
	}
	err := printTable(s.stdout, []string{"ISSUE", "PR", "WAITED", "STATE", "DECISION", "WAITS ON", "DUE", "NEXT"}, rows)
	if err == nil {
		_, err = fmt.Fprintln(s.stdout, total)
	}
	return cmp.Or(err, failed)
}
