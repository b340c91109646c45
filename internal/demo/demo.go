// Package demo runs Felipe's real loops against the sandbox: over HTTP, on real git repositories, with no
// account, key or network. The pull requests are made up. What becomes of them is not.
package demo

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/rs/zerolog"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/sandbox"
)

// Options configure a run.
type Options struct {
	Dir         string    // an empty folder, which the caller removes
	Model       llm.Model // nil if none is configured
	Concurrency int
	Out         io.Writer
	Table       func(header []string, rows [][]string) error
	Progress    func(verb string) (show func(done, total int), wipe func())
}

// A demo is one run.
type demo struct {
	Options
	hub *sandbox.Sandbox
	cfg *config.Settings
	git *git.Cache
	log zerolog.Logger
}

func start(o Options) (*demo, error) {
	// The default policy, whatever the user's own settings say.
	cfg, err := config.Load("", []string{"HOME=" + o.Dir, "FELIPE_QUEUE_REPO=" + queueRepo})
	if err != nil {
		return nil, err
	}
	cfg.Concurrency = o.Concurrency
	hub, err := sandbox.New(o.Dir)
	if err != nil {
		return nil, err
	}
	populate(hub, cfg.QueueLabel)
	cache := git.NewCache(git.Options{Dir: filepath.Join(o.Dir, "git"), Token: hub.Token(self), Environ: onlyPath()})
	return &demo{Options: o, hub: hub, cfg: cfg, git: cache, log: zerolog.Nop()}, nil
}

// onlyPath is an environment with no proxy, which could not reach the sandbox.
func onlyPath() []string {
	return []string{"PATH=" + os.Getenv("PATH")}
}

// Run plays the whole demo.
func Run(ctx context.Context, o Options) error {
	d, err := start(o)
	if err != nil {
		return err
	}
	defer d.hub.Close()
	d.say("Felipe's own code is about to run against a stand-in GitHub on this machine, "+
		"with %d stuck pull requests.", len(stories()))
	if d.Model == nil {
		d.say("No model is configured, so the rules decide. " +
			"They approve only documentation; a model reads the code too.")
	} else {
		d.say("The model is %s.", d.Model.Name())
	}
	for i, act := range []struct {
		title string
		play  func(context.Context) error
	}{
		{"felipe escalate: queue the stuck PRs that the fleet has not", d.escalate},
		{"felipe decide: one comment on each issue", d.decide},
		{"The owner answers two of them, from a phone", d.override},
		{"felipe resume: the owner's word at once, Felipe's after an hour", d.resume},
		{"What became of the queue", d.tally},
		{"To the finish: a shared changelog, and a PR that is sent back", d.finish},
		{"A no is heard wherever it is said", d.stop},
		{"felipe review and felipe land: a PR that never gets stuck", d.flow},
		{"The inbox: all that needs the owner, in one message", d.inbox},
	} {
		d.say("\n== %d. %s\n", i+1, act.title)
		if err := act.play(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (d *demo) say(format string, args ...any) {
	fmt.Fprintf(d.Out, format+"\n", args...)
}

// helper is the model for jobs other than deciding.
func (d *demo) helper() llm.Model {
	if d.Model == nil {
		return standIn{}
	}
	return d.Model
}
