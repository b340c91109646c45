// Package agent runs the coding agent of `felipe land`: claude, codex, or any command that reads a
// prompt from stdin, edits its working directory and prints a report.
//
// A turn that ends without an error proves only that the agent stopped. The caller looks at what
// changed, and commits it. The agent gets none of Felipe's credentials in its environment or prompt,
// but it runs as the same user: only the presets limit what it can touch.
package agent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"
	"time"

	"felipe/internal/proc"
	"felipe/internal/text"
)

// MaxReport is the most bytes that an agent may print on stdout in one turn.
const MaxReport = 1 << 20

const (
	defaultTimeout = 30 * time.Minute
	checkTimeout   = 30 * time.Second
)

// editFlags let a preset change the files in its directory. claude gets no shell; codex's has no network.
var editFlags = map[proc.Preset][]string{
	proc.Claude: {"--tools=Read,Edit,Write,Glob,Grep", "--permission-mode", "acceptEdits", "--max-turns", "50"},
	proc.Codex: {"--sandbox", "workspace-write", "-c", "shell_environment_policy.inherit=core",
		"-c", "sandbox_workspace_write.exclude_slash_tmp=true"}, // a clone's hooks and config may lie there
}

// ownProvider matches the flags that sign a preset in by a way that its status command does not see.
var ownProvider = regexp.MustCompile(`model_provider|--oss\b|--local-provider|--settings`)

// noSandbox matches the flags that turn codex's sandbox off.
var noSandbox = regexp.MustCompile(`danger-full-access|--dangerously-bypass|--yolo\b`)

// Options choose the agent.
type Options struct {
	Command string        // "claude" or "codex" with any further flags, or any command
	Timeout time.Duration // of one turn; zero means 30 minutes
	Secrets text.Secrets
	Environ []string // what the agent's environment is chosen from; nil means this process's
}

// An Agent can take turns in several directories at once.
type Agent struct {
	tool    proc.Tool
	timeout time.Duration
	secrets text.Secrets
}

// New reads the command and runs nothing.
func New(o Options) (*Agent, error) {
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	tool, err := proc.NewTool(o.Command, o.Environ, o.Secrets)
	if err != nil {
		return nil, fmt.Errorf("FELIPE_AGENT (--agent): %w", err)
	}
	return &Agent{tool: tool, timeout: cmp.Or(o.Timeout, defaultTimeout), secrets: o.Secrets}, nil
}

// Name is the agent's program, without its folder or arguments.
func (a *Agent) Name() string { return a.tool.Name() }

// RunsTools reports whether the agent may be able to run a package manager: the presets have no shell or no network.
func (a *Agent) RunsTools() bool {
	return a.tool.Preset == "" || a.tool.Preset == proc.Codex && noSandbox.MatchString(strings.Join(a.tool.Args, " "))
}

// Check finds an agent that is missing, a preset that is signed out, and a codex whose sandbox cannot start.
// It spends no tokens, so it cannot tell that a key is wrong, and it never runs a command of the user's own.
func (a *Agent) Check(ctx context.Context) error {
	path, err := proc.Find(a.tool.Program, a.tool.Env)
	if err != nil {
		return fmt.Errorf("FELIPE_AGENT (--agent): %w", err)
	}
	var argv []string
	fix := "install it again"
	switch {
	case a.tool.Preset == "":
		return nil
	case ownProvider.MatchString(strings.Join(a.tool.Args, " ")), proc.Getenv(a.tool.Env, "CODEX_API_KEY") != "":
		argv = []string{path, "--version"}
	case a.tool.Preset == proc.Claude:
		argv = []string{path, "auth", "status", "--text"}
		fix = "sign in with `claude auth login`, or set ANTHROPIC_API_KEY"
	default:
		argv, fix = []string{path, "login", "status"}, "sign in with `codex login`, or set CODEX_API_KEY"
	}
	if err := a.try(ctx, argv, fix); err != nil {
		return a.tool.Explain(err)
	}
	if a.tool.Preset != proc.Codex || noSandbox.MatchString(strings.Join(a.tool.Args, " ")) {
		return nil
	}
	// Without its sandbox codex still ends each turn with exit 0, having changed nothing.
	return a.try(ctx, []string{path, "sandbox", "--", "true"}, "its sandbox does not start, so it could edit nothing. "+
		"It needs user namespaces, which on Ubuntu take "+
		"the AppArmor profile bwrap-userns-restrict (see docs/models.md)")
}

// try runs one of a preset's own commands. fix says what to do if it fails.
func (a *Agent) try(ctx context.Context, argv []string, fix string) error {
	// Felipe's own directory may be a checkout, whose settings the agent must not load.
	dir, err := os.MkdirTemp("", "felipe-agent-")
	if err != nil {
		return fmt.Errorf("check agent %s: %w", a.Name(), err)
	}
	defer func() { _ = os.RemoveAll(dir) }()
	command := proc.Cmd{Argv: argv, Dir: dir, Env: a.tool.Env, Timeout: checkTimeout, Secrets: a.secrets}
	if _, err := proc.Run(ctx, command); err != nil {
		return fmt.Errorf("agent %s is not ready: %s: %w", a.Name(), fix, err)
	}
	return nil
}

// Run gives the agent one turn in dir and returns its report, which may be empty. When Run returns, the
// agent's whole process group has ended. An agent that fails still has its report returned, as far as it got.
// If it hangs or floods, the error wraps [proc.ErrTimeout] or [proc.ErrTooMuchOutput].
func (a *Agent) Run(ctx context.Context, dir, prompt string) (report string, err error) {
	if dir == "" {
		return "", fmt.Errorf("agent %s: no directory to work in", a.Name()) // it would edit the user's own
	}
	run := proc.Cmd{Argv: editFlags[a.tool.Preset], Dir: dir, Timeout: a.timeout, MaxOutput: MaxReport}
	if a.tool.Preset == proc.Codex {
		// Its sandbox may write to TMPDIR, so that must hold nothing else.
		scratch, err := os.MkdirTemp("", "felipe-agent-")
		if err != nil {
			return "", fmt.Errorf("agent %s: %w", a.Name(), err)
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		run.Env = []string{"TMPDIR=" + scratch}
	}
	answer, err := a.tool.Answer(ctx, run, prompt)
	// Dropping invisible characters could put a secret back together.
	report = a.secrets.Redact(text.Printable(answer.Text))
	if err != nil {
		return report, fmt.Errorf("agent %w", err)
	}
	return report, nil
}
