package main

import (
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"felipe/internal/doctor"
	"felipe/internal/text"
)

func newDoctorCmd(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the token, the queue, git and the model",
		Long:  "Doctor tries everything that Felipe depends on, with one real model call, and says how to fix what fails.\nIt writes nothing to GitHub.",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.load()
			if err != nil {
				return err
			}
			if err := s.cfg.NeedQueue(); err != nil {
				return usageError{err}
			}
			var result error
			report := func(f doctor.Finding) {
				fmt.Fprintf(s.stdout, "%-5s %s: %s\n", f.Level, f.Check, text.Line(f.Found))
				if f.Fix != "" {
					fmt.Fprintf(s.stdout, "      fix: %s\n", f.Fix)
				}
				if f.Level == doctor.Fail {
					result = errReported
				}
			}
			report(settingsFinding(s.cfg.ConfigFile))
			noToken := s.signIn(true)
			(&doctor.Doctor{GitHub: s.gh, NoToken: noToken, Git: s.git, Model: s.model, Settings: s.cfg, Secrets: s.secrets, Report: report}).Run(cmd.Context())
			return result
		},
	}
}

func settingsFinding(file string) doctor.Finding {
	f := doctor.Finding{Check: "settings", Level: doctor.OK, Found: file}
	if info, err := os.Stat(file); err != nil {
		f.Found = "from the environment alone; the timers would read " + file
	} else if info.Mode().Perm()&0o077 != 0 {
		f.Level, f.Found, f.Fix = doctor.Note, "other accounts can read "+file, "chmod 600 it"
	}
	return f
}
