package main

import (
	"time"

	"github.com/spf13/cobra"

	"felipe/internal/escalate"
)

const escalateHelp = "" +
	"Escalate looks at the open PRs by FELIPE_AUTHORS in FELIPE_REPOS. It opens one queue issue for each head\n" +
	"that has had no push for a while, unfinished drafts aside. It also queues anybody's PR that is labelled\n" +
	"needs-human-review, or that was sent back and has a new head or no answer."

func newEscalateCmd(a *app) *cobra.Command {
	var f passFlags
	after := 24 * time.Hour
	cmd := &cobra.Command{
		Use:     "escalate",
		Short:   "Open a queue issue for each stuck pull request",
		Long:    escalateHelp,
		Example: "  felipe escalate --dry-run\n  felipe escalate --once --after 6h",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if after < 0 {
				return usagef("--after must not be negative")
			}
			s, err := a.openQueue(f.dryRun)
			if err != nil {
				return err
			}
			e := &escalate.Escalator{GitHub: s.gh, Settings: s.cfg, After: after, DryRun: f.dryRun}
			return s.runLoop(cmd.Context(), "escalate", s.cfg.EscalateSchedule, f, e.Pass)
		},
	}
	f.add(cmd, "FELIPE_ESCALATE_SCHEDULE")
	cmd.Flags().Var((*duration)(&after), "after", "how long a PR may go without a push, such as 6h or 3d")
	return cmd
}
