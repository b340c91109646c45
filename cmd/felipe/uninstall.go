package main

import (
	"github.com/spf13/cobra"

	"felipe/internal/install"
)

func newUninstallCmd(a *app) *cobra.Command {
	var flags unitFlags
	cmd := &cobra.Command{
		Use:   "uninstall [land|review]",
		Short: "Stop and remove the systemd units",
		Long: `Stop and remove every unit that felipe install wrote, or with land or review just
that service. The settings, the journal and the clones stay.`,
		Example: `  felipe uninstall
  felipe uninstall land --repo acme/app`,
		ValidArgs: []string{"land", "review"},
		RunE: func(cmd *cobra.Command, args []string) error {
			choice, err := flags.watcher(args)
			if err != nil {
				return usageError{err}
			}
			return flags.run(cmd, a, install.Uninstall, "", choice)
		},
	}
	flags.register(cmd, "only delete the units, from `DIR`")
	return cmd
}
