package main

import (
	"cmp"
	"fmt"
	"io"
	"os"

	"github.com/spf13/cobra"

	"felipe/internal/doctor"
	"felipe/internal/text"
)

func newDoctorCmd(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Check the settings, the token, the queue, each repository, git and the model",
		Long: "Doctor tries everything that Felipe depends on, with one real model call, and says how to fix what\n" +
			"fails. It tries each repository in FELIPE_REPOS, and writes nothing to GitHub.",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.load()
			if err != nil {
				return err
			}
			if err := s.cfg.NeedQueue(); err != nil && len(s.cfg.Repos) == 0 { // land and review need none
				return usageError{err}
			}
			printer := &findingPrinter{out: s.stdout}
			printer.print(settingsFinding(s.cfg.ConfigFile))
			noToken := s.signIn(true)
			d := &doctor.Doctor{
				GitHub: s.gh, NoToken: noToken, Git: s.git, Model: s.model, Settings: s.cfg, Secrets: s.secrets,
				Report: printer.print,
			}
			d.Run(cmd.Context())
			return cmp.Or(cmd.Context().Err(), printer.result)
		},
	}
}

// A findingPrinter prints findings as they come, and remembers whether any was a failure.
type findingPrinter struct {
	out    io.Writer
	result error
}

func (p *findingPrinter) print(f doctor.Finding) {
	fmt.Fprintf(p.out, "%-5s %s: %s\n", f.Level, f.Check, text.Line(f.Found))
	if f.Fix != "" {
		fmt.Fprintf(p.out, "      fix: %s\n", text.Line(f.Fix))
	}
	if f.Level == doctor.Fail {
		p.result = errReported
	}
}

func settingsFinding(file string) doctor.Finding {
	f := doctor.Finding{Check: "settings", Level: doctor.OK, Found: file}
	if _, err := os.Stat(file); err != nil {
		f.Found = "from the environment alone; the timers would read " + file
	} else if doctor.OthersCanRead(file) {
		f.Level = doctor.Note
		f.Found = "other accounts can read " + file
		f.Fix = "chmod 600 it"
	}
	return f
}
