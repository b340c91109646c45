package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"felipe/internal/status"
	"felipe/internal/text"
)

func newExplainCmd(a *app) *cobra.Command {
	var asJSON bool
	var repo string
	cmd := &cobra.Command{
		Use:   "explain ISSUE|PR",
		Short: "Show the facts, rules and decisions about a PR, and what happens next",
		Long: "Explain takes a queue issue, open or closed, or a PR, queued or not. A bare number is a queue issue,\n" +
			"unless --repo is given. It only reads, and asks no model. On the machine that\n" +
			"decided, the journal adds the facts and the model's reply as they were at the time.",
		Example: "  felipe explain 41\n  felipe explain acme/app#370\n" +
			"  felipe explain 41 --json | jq -r .journal.prompt",
		Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.openQueue(true)
			if err != nil {
				return err
			}
			ref, err := s.ref(args[0])
			if repo != "" {
				ref, err = s.pull(args[0], repo)
			}
			if err != nil {
				return err
			}
			e, err := s.status().Explain(cmd.Context(), ref)
			if err != nil {
				return err
			}
			if e.JournalErr != nil {
				s.log.Warn().Err(e.JournalErr).Msg("the journal is left out")
			}
			if asJSON {
				err = printJSON(s.stdout, []status.Explanation{e})
			} else {
				_, err = fmt.Fprint(s.stdout, e.Text())
			}
			if err == nil && e.Err != "" {
				return fmt.Errorf("the facts are left out: %s", text.Line(e.Err))
			}
			return err
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print one JSON object")
	cmd.Flags().StringVar(&repo, "repo", "", "the repository, as `owner/name`, of a PR that is given by its number")
	return cmd
}
