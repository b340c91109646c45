// Felipe takes pull requests that coding agents wrote from opened to merged or closed, and calls their
// owner only for those that need a person.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"

	"felipe/internal/text"
)

func main() {
	os.Exit(run(os.Args[1:], os.Stdout, os.Stderr))
}

// A usageError is bad usage or a bad setting, which exits 2.
type usageError struct{ err error }

func (e usageError) Error() string { return e.err.Error() }
func (e usageError) Unwrap() error { return e.err }

func usagef(format string, args ...any) error {
	return usageError{fmt.Errorf(format, args...)}
}

// errReported exits 1 with nothing more to say: the results have shown what failed.
var errReported = errors.New("some items failed")

func run(args []string, stdout, stderr io.Writer) int {
	ctx, stop := signal.NotifyContext(context.Background(), syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second signal ends the process at once

	a := &app{stdout: stdout, stderr: stderr, environ: os.Environ()}
	started := false
	root := newRootCmd(a)
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := errors.Join(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.SetArgs(args)
	root.SetOut(stdout)
	root.SetErr(stderr)
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.stderr, "felipe:", text.Printable(err.Error()))
	}
	if !started {
		fmt.Fprintf(a.stderr, "See '%s --help'.\n", cmd.CommandPath())
	}
	if _, usage := errors.AsType[usageError](err); usage || !started {
		return 2
	}
	return 1
}

const rootHelp = "" +
	"Felipe decides on stuck pull requests, lets you override it by replying, and carries the decisions out.\n" +
	"Start with 'felipe demo', which needs no account."

func newRootCmd(a *app) *cobra.Command {
	root := &cobra.Command{
		Use:           "felipe",
		Short:         "Take coding agents' pull requests from opened to merged or closed",
		Long:          rootHelp,
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.PersistentFlags().StringVar(&a.configPath, "config", "",
		"read settings from this `file` (default $XDG_CONFIG_HOME/felipe/config.env)")
	root.PersistentFlags().BoolVarP(&a.verbose, "verbose", "v", false, "log in more detail")
	for _, group := range commandGroups(a) {
		root.AddGroup(&cobra.Group{ID: group.title, Title: group.title})
		for _, cmd := range group.commands {
			cmd.GroupID = group.title
			root.AddCommand(cmd)
		}
	}
	return root
}
