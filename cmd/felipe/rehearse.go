package main

import (
	"cmp"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"felipe/internal/loop"
	"felipe/internal/rehearse"
)

func newRehearseCmd(a *app) *cobra.Command {
	var repoFlag string
	cmd := &cobra.Command{
		Use:   "rehearse --repo OWNER/SCRATCH",
		Short: "Try your credentials on real pull requests, in a scratch repository",
		Long: "Rehearse opens a few PRs in a repository that holds only a README, and has the real loops claim,\n" +
			"hold, close, split, merge, rebase and undo them. It says what GitHub answered, and cleans up.\n" +
			"It needs no model, touches no other repository, and can be interrupted and run again.",
		Example: "  gh repo create acme/scratch --private --add-readme\n  felipe rehearse --repo acme/scratch",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if strings.TrimSpace(repoFlag) == "" { // the current directory's is never meant
				return usagef("name a scratch repository with --repo OWNER/NAME")
			}
			s, err := a.load()
			if err != nil {
				return err
			}
			repo, err := s.repo(repoFlag)
			if err != nil {
				return err
			}
			// Not even signing in may go by another repository.
			s.cfg.QueueRepo = repo
			s.cfg.Repos = []string{repo}
			if err := s.connect(false); err != nil {
				return err
			}
			release, err := loop.Lock(s.cfg.StateDir, "rehearse --repo "+strings.ToLower(repo))
			if err != nil {
				return err
			}
			defer release()
			printer := &findingPrinter{out: s.stdout}
			err = rehearse.Run(cmd.Context(), rehearse.Options{
				Repo: repo, GitHub: s.gh, Git: s.git, Settings: s.cfg, Log: s.log, Report: printer.print,
			})
			if errors.Is(err, rehearse.ErrNotScratch) {
				return usageError{err}
			}
			return cmp.Or(printer.result, err)
		},
	}
	cmd.Flags().StringVar(&repoFlag, "repo", "", "the scratch repository, as `owner/name`")
	return cmd
}
