// Package doctor tries each thing that Felipe depends on, the way Felipe uses it, and says how to mend
// what fails. It writes nothing to GitHub.
package doctor

import (
	"context"
	"fmt"
	"os"

	"felipe/internal/agent"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// A Level is how a check came out.
type Level string

// Only Fail keeps Felipe from working.
const (
	OK   Level = "ok"
	Note Level = "note"
	Fail Level = "FAIL"
)

// A Finding is the result of one check.
type Finding struct {
	Check string
	Level Level
	Found string
	Fix   string
}

// A Doctor runs the checks.
type Doctor struct {
	GitHub   *github.Client // nil if there is no token, with NoToken saying why
	NoToken  error
	Git      *git.Cache
	Model    llm.Model // nil if there is none
	Settings *config.Settings
	Secrets  text.Secrets
	Report   func(Finding) // called as each check ends

	self string // the login, once signed in
}

// Run runs every check that the earlier ones leave possible.
func (d *Doctor) Run(ctx context.Context) {
	d.check("folders", "make them writable, or set XDG_CACHE_HOME and XDG_STATE_HOME", d.folders)
	d.check("git", "install git 2.39 or later", func() (string, error) { return git.Version(ctx) })
	if d.signIn(ctx) {
		d.queue(ctx)
		d.repos(ctx)
	}
	if d.Model == nil {
		d.Report(Finding{"model", Note, "none, so the rules decide alone and approve only documentation",
			"set FELIPE_LLM_BASE_URL and FELIPE_LLM_MODEL, or FELIPE_LLM_COMMAND"})
	} else {
		const fix = "check FELIPE_LLM_BASE_URL (it often ends in /v1), FELIPE_LLM_MODEL and FELIPE_LLM_API_KEY, " +
			"or FELIPE_LLM_COMMAND"
		d.check("model", fix, func() (string, error) { return d.model(ctx) })
	}
	if d.Settings.Agent != "" {
		d.check("agent", "install the agent and sign in, or correct FELIPE_AGENT",
			func() (string, error) { return d.agent(ctx) })
	}
}

func (d *Doctor) check(name, fix string, try func() (string, error)) bool {
	found, err := try()
	if err != nil {
		d.Report(Finding{name, Fail, err.Error(), fix})
	} else {
		d.Report(Finding{Check: name, Level: OK, Found: found})
	}
	return err == nil
}

func (d *Doctor) folders() (string, error) {
	for _, dir := range []string{d.Settings.CacheDir, d.Settings.StateDir} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			return "", err
		}
		probe, err := os.MkdirTemp(dir, "doctor-")
		if err != nil {
			return "", err
		}
		_ = os.Remove(probe)
	}
	return d.Settings.CacheDir + " and " + d.Settings.StateDir, nil
}

func (d *Doctor) queue(ctx context.Context) {
	cfg := d.Settings
	if cfg.QueueRepo == "" {
		d.Report(Finding{"queue", Note, "none, so only land and review can run", "set FELIPE_QUEUE_REPO"})
		return
	}
	const fix = "correct FELIPE_QUEUE_REPO, turn on its issues, and give Felipe write access to it"
	readable := d.check("queue", fix, func() (string, error) {
		repo, err := QueueAccess(ctx, d.GitHub, cfg.QueueRepo)
		if err != nil {
			return "", err
		}
		threads, err := queue.New(d.GitHub, cfg).Open(ctx)
		return fmt.Sprintf("%s, with %s waiting", repo.Name, text.Count(len(threads), "thread")), err
	})
	if !readable {
		return
	}
	create := fmt.Sprintf("gh label create '%s' --repo %s", cfg.QueueLabel, cfg.QueueRepo)
	d.check("label", "correct FELIPE_QUEUE_LABEL, or run: "+create, func() (string, error) {
		exists, err := d.GitHub.HasLabel(ctx, cfg.QueueRepo, cfg.QueueLabel)
		if err == nil && !exists {
			err = fmt.Errorf("%s has no label %s", cfg.QueueRepo, cfg.QueueLabel)
		}
		return cfg.QueueLabel, err
	})
}

// QueueAccess is Access for a repository that is to hold a queue.
func QueueAccess(ctx context.Context, gh *github.Client, name string) (github.Repo, error) {
	repo, err := Access(ctx, gh, name)
	if err == nil && !repo.HasIssues {
		err = fmt.Errorf("%s has issues turned off", repo.Name)
	}
	return repo, err
}

func (d *Doctor) agent(ctx context.Context) (string, error) {
	a, err := agent.New(agent.Options{Command: d.Settings.Agent, Secrets: d.Secrets, Environ: d.Settings.Environ})
	if err != nil {
		return "", err
	}
	return a.Name(), a.Check(ctx)
}
