package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"felipe/internal/status"
	"felipe/internal/text"
)

func newExplainCmd(a *app) *cobra.Command {
	var asJSON bool
	cmd := &cobra.Command{
		Use:   "explain ISSUE",
		Short: "Show an issue's facts, rules and decisions, and what happens next",
		Long: "Explain works on any queue issue, open or closed. It only reads, and asks no model. On the machine that\n" +
			"decided, the journal adds the facts and the model's reply as they were at the time.",
		Example: "  felipe explain 41\n  felipe explain 41 --json | jq -r .journal.prompt",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.openQueue(true)
			if err != nil {
				return err
			}
			numbers, err := s.issues(args)
			if err != nil {
				return err
			}
			e, err := s.status().Explain(cmd.Context(), numbers[0])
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
	return cmd
}
