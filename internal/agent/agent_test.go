package agent_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"felipe/internal/agent"
	"felipe/internal/proc"
	"felipe/internal/text"
)

const key = "sk-felipes-own-key"

// program returns options that run a shell script under that command's name.
func program(t *testing.T, command, script string, env ...string) agent.Options {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, strings.Fields(command)[0]), "#!/bin/sh\n"+script)
	return agent.Options{Command: command, Secrets: text.NewSecrets(key), Environ: append(env, "PATH="+dir+":/usr/bin:/bin")}
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o700)); err != nil {
		t.Fatal(err)
	}
}

func newAgent(t *testing.T, o agent.Options) *agent.Agent {
	t.Helper()
	a, err := agent.New(o)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestRunEditsAndReports(t *testing.T) {
	dir := t.TempDir()
	a := newAgent(t, program(t, "fixer", `cat > prompt; printf 'Fixed\r\n%s%s\n' "$GH_TOKEN" `+key, "GH_TOKEN=token"))
	report, err := a.Run(t.Context(), dir, "Fix "+key)
	prompt, _ := os.ReadFile(filepath.Join(dir, "prompt"))
	if err != nil || report != "Fixed\nREDACTED" || string(prompt) != "Fix REDACTED" {
		t.Errorf("got %q, %v from the prompt %q", report, err, prompt)
	}
}

func TestRunFailures(t *testing.T) {
	for _, c := range []struct {
		script, report, want string
		timeout              time.Duration
	}{
		{script: "echo Out of credit.; exit 3", report: "Out of credit.", want: "exit status 3: Out of credit."},
		{script: "echo NEEDS HUMAN; yes | tr -d '\\n'", report: "NEEDS HUMAN", want: proc.ErrTooMuchOutput.Error()},
		{script: `printf '\033[1mNEEDS HUMAN\033[0m'; exit 1`, report: "NEEDS HUMAN", want: "exit status 1"},
		{script: "sleep 600", want: proc.ErrTimeout.Error(), timeout: 50 * time.Millisecond},
	} {
		o := program(t, "fixer", c.script)
		o.Timeout = c.timeout
		if report, err := newAgent(t, o).Run(t.Context(), t.TempDir(), "Fix"); err == nil || !strings.Contains(err.Error(), c.want) || report != c.report {
			t.Errorf("%s: got %q, %v", c.script, report, err)
		}
	}
}

func TestCheck(t *testing.T) {
	const (
		signedOut   = `[ "$1" = --version ] || [ "$1" = sandbox ]`
		noNamespace = `[ "$1" != sandbox ] || { echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1; }`
	)
	for name, c := range map[string]struct {
		o    agent.Options
		want string
	}{
		"missing":             {agent.Options{Command: "no-such-agent"}, "no-such-agent is not in PATH"},
		"own command not run": {program(t, "fixer", "exit 1"), ""},
		"signed in":           {program(t, "claude", `[ "$1 $2" = "auth status" ]`), ""},
		"claude signed out":   {program(t, "claude", signedOut), "claude auth login"},
		"codex signed out":    {program(t, "codex", signedOut), "codex login"},
		"codex with a key":    {program(t, "codex", signedOut, "CODEX_API_KEY=its-own"), ""},
		"codex, own provider": {program(t, "codex -c model_provider=mine", signedOut), ""},
		"no sandbox":          {program(t, "codex", noNamespace), "bwrap-userns-restrict"},
		"no sandbox wanted":   {program(t, "codex --sandbox danger-full-access", noNamespace), ""},
		"Felipe's key":        {program(t, "claude", `[ "$ANTHROPIC_API_KEY" ]`, "ANTHROPIC_API_KEY="+key), "not given ANTHROPIC_API_KEY"},
	} {
		if err := newAgent(t, c.o).Check(t.Context()); (err == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v", name, err)
		}
	}
}
