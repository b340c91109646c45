package main

import (
	"os"

	"github.com/spf13/cobra"

	"felipe/internal/demo"
)

const demoHelp = "" +
	"Demo runs Felipe's real loops against a stand-in GitHub and real git repositories in a temporary folder.\n" +
	"It uses your model if one is configured, and the rules if not."

func newDemoCmd(a *app) *cobra.Command {
	return &cobra.Command{
		Use:   "demo",
		Short: "Watch Felipe work a queue, with no account, key or network",
		Long:  demoHelp,
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.load()
			if err != nil {
				return err
			}
			if err := needGit(); err != nil {
				return err
			}
			dir, err := os.MkdirTemp("", "felipe-demo-")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			return demo.Run(cmd.Context(), demo.Options{
				Dir: dir, Model: s.model, Concurrency: s.cfg.Concurrency, Out: s.stdout, Progress: s.progress,
				Table: func(header []string, rows [][]string) error { return printTable(s.stdout, header, rows) },
			})
		},
	}
}
