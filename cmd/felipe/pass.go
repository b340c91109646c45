package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"felipe/internal/loop"
)

// passFlags are those of the three loops.
type passFlags struct {
	once, dryRun, json bool
}

func (f *passFlags) add(cmd *cobra.Command, schedule string) {
	cmd.Flags().BoolVar(&f.once, "once", false, "make one pass and exit, instead of running on "+schedule)
	cmd.Flags().BoolVar(&f.dryRun, "dry-run", false, "print what one pass would do, and write nothing to GitHub")
	cmd.Flags().BoolVar(&f.json, "json", false, "print one JSON object per item and line, as for a pipe")
}

// runLoop makes one pass, or passes on a schedule until the process is told to stop.
func (s *session) runLoop(
	ctx context.Context, name, schedule string, f passFlags, pass func(context.Context) ([]loop.Item, error),
) error {
	if !f.dryRun {
		release, err := loop.Lock(s.cfg.StateDir, name)
		if err != nil {
			return err
		}
		defer release()
	}
	once := func(ctx context.Context) error {
		before := s.used().Total()
		items, err := pass(ctx)
		if err != nil && len(items) == 0 {
			return err
		}
		return cmp.Or(err, s.printItems(items, f, s.used().Total()-before))
	}
	if f.once || f.dryRun {
		return once(ctx)
	}
	return loop.Schedule(ctx, schedule, s.log, once)
}
