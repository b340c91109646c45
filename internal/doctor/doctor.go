// Package doctor tries each thing that Felipe depends on, the way Felipe uses it, and says how to mend
// what fails. It writes nothing to GitHub.
package doctor

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"felipe/internal/agent"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// maxRepos is how many of the queue's repositories are tried.
const maxRepos = 5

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
}

// Run runs every check that the earlier ones leave possible.
func (d *Doctor) Run(ctx context.Context) {
	d.check("folders", "make them writable, or set XDG_CACHE_HOME and XDG_STATE_HOME", d.folders)
	d.check("git", "install git 2.39 or later", func() (string, error) { return git.Version(ctx) })
	if d.check("token", "see docs/permissions.md for what a token needs", func() (string, error) { return d.token(ctx) }) {
		d.queue(ctx)
	}
	if d.Model == nil {
		d.Report(Finding{"model", Note, "none, so the rules decide alone and approve only documentation",
			"set FELIPE_LLM_BASE_URL and FELIPE_LLM_MODEL, or FELIPE_LLM_COMMAND"})
	} else {
		d.check("model", "check FELIPE_LLM_BASE_URL (it often ends in /v1), FELIPE_LLM_MODEL and FELIPE_LLM_API_KEY, or FELIPE_LLM_COMMAND",
			func() (string, error) { return d.model(ctx) })
	}
	if d.Settings.Agent != "" {
		d.check("agent", "install the agent and sign in, or correct FELIPE_AGENT", func() (string, error) { return d.agent(ctx) })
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

func (d *Doctor) token(ctx context.Context) (string, error) {
	if d.GitHub == nil {
		return "", d.NoToken
	}
	login, err := d.GitHub.Login(ctx)
	return login + " on " + d.GitHub.Host(), err
}

func (d *Doctor) queue(ctx context.Context) {
	cfg := d.Settings
	var threads []*queue.Thread
	if !d.check("queue", "correct FELIPE_QUEUE_REPO, turn on its issues, and give the token's account write access to it", func() (string, error) {
		repo, err := d.rights(ctx, cfg.QueueRepo)
		if err == nil && !repo.HasIssues {
			err = fmt.Errorf("%s has issues turned off", repo.Name)
		}
		if err == nil {
			threads, err = queue.New(d.GitHub, cfg).Open(ctx)
		}
		return fmt.Sprintf("%s, with %s waiting", repo.Name, text.Count(len(threads), "thread")), err
	}) {
		return
	}
	d.check("label", fmt.Sprintf("correct FELIPE_QUEUE_LABEL, or run: gh label create '%s' --repo %s", cfg.QueueLabel, cfg.QueueRepo), func() (string, error) {
		exists, err := d.GitHub.HasLabel(ctx, cfg.QueueRepo, cfg.QueueLabel)
		if err == nil && !exists {
			err = fmt.Errorf("%s has no label %s", cfg.QueueRepo, cfg.QueueLabel)
		}
		return cfg.QueueLabel, err
	})
	var tried []string
	for _, t := range threads {
		if name := t.PR.PR.Repo; !t.Stranger && (t.Err != nil || t.PR.State == pull.Open) && !slices.Contains(tried, name) && len(tried) < maxRepos {
			tried = append(tried, name)
			d.check(name, "give the token the rights in docs/permissions.md on this repository", func() (string, error) { return d.pull(ctx, t) })
		}
	}
}

// rights checks what can be known without a write. GitHub does not tell an App's rights.
func (d *Doctor) rights(ctx context.Context, name string) (github.Repo, error) {
	repo, err := d.GitHub.Repo(ctx, name)
	login, _ := d.GitHub.Login(ctx) // known by now
	switch {
	case err != nil:
	case repo.Archived:
		err = fmt.Errorf("%s is archived", name)
	case !repo.Permissions.Push && !pull.IsApp(login):
		err = fmt.Errorf("%s cannot write to %s", login, name)
	case repo.Scopes != nil && !slices.Contains(repo.Scopes, "repo") && !slices.Contains(repo.Scopes, "public_repo"):
		err = fmt.Errorf("the token lacks the scope repo; it has: %s", strings.Join(repo.Scopes, ", "))
	}
	return repo, err
}

// pull reads a queued PR as decide would.
func (d *Doctor) pull(ctx context.Context, t *queue.Thread) (string, error) {
	if t.Err != nil {
		return "", t.Err
	}
	if _, err := d.rights(ctx, t.PR.PR.Repo); err != nil {
		return "", err
	}
	pr, err := d.GitHub.Snapshot(ctx, t.PR.PR)
	if err == nil && !pr.Checks.Read {
		err = errors.New("the token cannot read checks, so nothing here can be approved; a fine-grained token cannot on a private repository")
	}
	if err == nil {
		_, err = d.Git.Repo(pr.CloneURL).MergeBase(ctx, git.Pair{Base: pr.BaseTip, Head: pr.Head})
	}
	return "its checks can be read and its commits fetched", err
}

func (d *Doctor) agent(ctx context.Context) (string, error) {
	a, err := agent.New(agent.Options{Command: d.Settings.Agent, Secrets: d.Secrets, Environ: d.Settings.Environ})
	if err != nil {
		return "", err
	}
	return a.Name(), a.Check(ctx)
}
