package main

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"felipe/internal/decide"
	"felipe/internal/loop"
	"felipe/internal/notify"
)

func newDecideCmd(a *app) *cobra.Command {
	var f passFlags
	cmd := &cobra.Command{
		Use:   "decide [ISSUE...]",
		Short: "Post a decision on each queue issue that needs one",
		Long: "Decide reads each stuck PR's diff, checks and merge state, has the model choose among the decisions\n" +
			"that the policy allows, and posts it as a comment. It applies nothing: 'felipe resume' does.\n" +
			"Given issues, it makes one pass over just those.",
		Example: "  felipe decide --dry-run\n  felipe decide --once --json\n  felipe decide 41 42",
		RunE: func(cmd *cobra.Command, args []string) error {
			s, err := a.openQueue(f.dryRun)
			if err != nil {
				if s != nil {
					s.notify(cmd.Context(), f, nil, err)
				}
				return err
			}
			only, err := s.issues(args)
			if err != nil {
				return err
			}
			f.once = f.once || len(only) > 0
			return s.decide(cmd.Context(), f, only)
		},
	}
	f.add(cmd, "FELIPE_DECIDE_SCHEDULE")
	return cmd
}

// decide runs the loop, with a digest after each pass, or if none could start.
func (s *session) decide(ctx context.Context, f passFlags, only []int) error {
	started := false
	err := s.runLoop(ctx, "decide", s.cfg.DecideSchedule, f, func(ctx context.Context) ([]loop.Item, error) {
		started = true
		d := s.decider(f.dryRun)
		show, wipe := s.progress("deciding:")
		d.Progress = show
		items, err := d.Run(ctx, only...)
		wipe()
		s.notify(ctx, f, items, err)
		return items, err
	})
	if !started && !errors.Is(err, loop.ErrRunning) { // the copy that runs sends its own
		s.notify(ctx, f, nil, err)
	}
	return err
}

func (s *session) decider(dryRun bool) *decide.Decider {
	return &decide.Decider{GitHub: s.gh, Git: s.git, Model: s.model, Settings: s.cfg, DryRun: dryRun, Record: s.record}
}

// notify only logs its own failure: the decisions are posted either way.
func (s *session) notify(ctx context.Context, f passFlags, items []loop.Item, err error) {
	if f.dryRun {
		return
	}
	digest := notify.Digest{Queue: s.cfg.QueueRepo, Items: items}
	if ctx.Err() == nil { // being told to stop is no failure
		digest.Err = err
	}
	options := notify.Options{URL: s.cfg.WebhookURL, Format: s.cfg.WebhookFormat, Secrets: s.secrets}
	if err := notify.Send(context.WithoutCancel(ctx), options, digest); err != nil {
		s.log.Warn().Err(err).Msg("the digest was not delivered")
	}
}
