package main

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/spf13/cobra"

	"felipe/internal/install"
)

func newInstallCmd(a *app) *cobra.Command {
	var (
		flags  unitFlags
		only   []string
		binary string
	)
	cmd := &cobra.Command{
		Use:   "install [land|review]",
		Short: "Run Felipe under systemd",
		Long: `Write and enable the timers for decide (09:00 UTC), resume (every 5 minutes) and
escalate (every 15), and a settings file to fill in if there is none. If the settings
name an agent, add the service that repairs pull requests.

With land or review, add one service that watches a repository instead.`,
		Example: `  felipe install
  felipe install --only decide
  sudo felipe install --system
  felipe install land --repo acme/app
  felipe install review --repo acme/app --as second-opinion --config reviewer.env`,
		ValidArgs: []string{"land", "review"},
		RunE: func(cmd *cobra.Command, args []string) error {
			choice, err := flags.watcher(args)
			switch given := cmd.Flags().Changed("only"); {
			case err != nil:
			case given && (len(args) > 0 || len(only) == 0):
				err = errors.New("--only takes decide, resume, escalate or repair, and does not go with land or review")
			case len(args) == 0:
				choice, err = install.Standard(only)
			}
			if err != nil {
				return usageError{err}
			}
			if binary == "" {
				binary, err = os.Executable()
				if err != nil {
					return fmt.Errorf("find this program: %w: name it with --binary", err)
				}
			}
			return flags.run(cmd, a, install.Install, binary, choice)
		},
	}
	flags.register(cmd, "only write the units, into `DIR`")
	cmd.Flags().StringSliceVar(&only, "only", nil,
		"keep just these `units` (decide, resume, escalate, repair) and remove the others")
	cmd.Flags().StringVar(&binary, "binary", "", "absolute `path` of the felipe that the units run (default: this one)")
	return cmd
}

// unitFlags say which units install and uninstall are about.
type unitFlags struct {
	user, system  bool
	dir, repo, as string
}

func (f *unitFlags) register(cmd *cobra.Command, dirUsage string) {
	cmd.Flags().BoolVar(&f.user, "user", false, "your own units (the default)")
	cmd.Flags().BoolVar(&f.system, "system", false,
		"the machine's units, sandboxed under an account of their own; needs root")
	cmd.Flags().StringVar(&f.dir, "dir", "", dirUsage)
	cmd.Flags().StringVar(&f.repo, "repo", "", "the `owner/name` that land or review watches")
	cmd.Flags().StringVar(&f.as, "as", "", "the reviewer's `NAME`")
}

// watcher is the service that args name, or the zero Choice if they name none.
func (f *unitFlags) watcher(args []string) (install.Choice, error) {
	switch {
	case len(args) == 0 && f.repo == "" && f.as == "":
		return install.Choice{}, nil
	case len(args) == 1 && args[0] == "land" && f.as == "":
		return install.Land(f.repo)
	case len(args) == 1 && args[0] == "review":
		return install.Review(f.repo, f.as)
	case len(args) == 0 || len(args) == 1 && args[0] == "land":
		return install.Choice{}, errors.New("--repo goes with land or review, and --as with review")
	}
	return install.Choice{}, fmt.Errorf("the argument must be land or review, not %q; "+
		"install --only chooses among the other units", args)
}

type unitAction func(context.Context, install.Options, install.Choice) error

func (f *unitFlags) run(cmd *cobra.Command, a *app, act unitAction, binary string, choice install.Choice) error {
	switch {
	case f.user && f.system:
		return usageError{errors.New("give --user or --system, not both")}
	case f.dir == "" && cmd.Flags().Changed("dir"): // an unset shell variable must not mean the real installation
		return usageError{errors.New("--dir is empty")}
	}
	return act(cmd.Context(), install.Options{
		System: f.system, Dir: f.dir, Binary: binary, Config: a.configPath, Environ: a.environ, Out: a.stdout,
	}, choice)
}
