package main

import (
	"github.com/spf13/cobra"

	"felipe/internal/resume"
)

const resumeHelp = "" +
	"Resume merges, rebases, closes or splits the PRs whose queue issues have a decision, answers replies,\n" +
	"and closes the issues. It reads each PR again just before it acts. Idle issues are not listed.\n" +
	"It also watches the base after Felipe's own merges, and opens a revert if one breaks it."

func newResumeCmd(a *app) *cobra.Command {
	var f passFlags
	cmd := &cobra.Command{
		Use:     "resume",
		Short:   "Carry out decisions: operators' at once, Felipe's after the grace period",
		Long:    resumeHelp,
		Example: "  felipe resume --dry-run\n  felipe resume --once",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.openQueue(f.dryRun)
			if err != nil {
				return err
			}
			return s.runLoop(cmd.Context(), "resume", s.cfg.ResumeSchedule, f, s.resumer(f.dryRun).Pass)
		},
	}
	f.add(cmd, "FELIPE_RESUME_SCHEDULE")
	return cmd
}

func (s *session) resumer(dryRun bool) *resume.Resumer {
	return &resume.Resumer{
		GitHub:   s.gh,
		Git:      s.git,
		Model:    s.model,
		Settings: s.cfg,
		Log:      s.log,
		DryRun:   dryRun,
		Decide:   s.decider(dryRun).Pass,
	}
}
