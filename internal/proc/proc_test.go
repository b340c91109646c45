package proc_test

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"felipe/internal/proc"
	"felipe/internal/text"
)

const key = "sk-felipes-own-key"

var secrets = text.NewSecrets(key)

func shell(script string) proc.Cmd {
	return proc.Cmd{Argv: []string{"/bin/sh", "-c", script}, Env: []string{"PATH=/usr/bin:/bin"}, Secrets: secrets}
}

func TestRunInheritsNothing(t *testing.T) {
	t.Setenv("INHERITED", "yes")
	if result, err := proc.Run(t.Context(), proc.Cmd{Argv: []string{"env"}}); err != nil || strings.Contains(string(result.Stdout), "INHERITED") {
		t.Errorf("got %s, %v", result.Stdout, err)
	}
}

func TestRunFailure(t *testing.T) {
	// The key lies across the point where the message is cut.
	result, err := proc.Run(t.Context(), shell("echo out; echo "+key+strings.Repeat("x", 590)+" >&2; exit 3"))
	if result.Code != 3 || string(result.Stdout) != "out\n" || err == nil || !strings.Contains(err.Error(), "exit status 3: REDACTEDx") {
		t.Errorf("got %+v, %v", result, err)
	}
}

func TestRunLimits(t *testing.T) {
	slow := shell("sleep 600")
	slow.Timeout = 50 * time.Millisecond
	for want, cmds := range map[error][]proc.Cmd{proc.ErrTimeout: {slow}, proc.ErrTooMuchOutput: {shell("yes"), shell("yes >&2")}} {
		for _, c := range cmds {
			if _, err := proc.Run(t.Context(), c); !errors.Is(err, want) {
				t.Errorf("%s: %.200v", c.Argv[2], err)
			}
		}
	}
}

func TestRunLeavesNoChild(t *testing.T) {
	for ending, want := range map[string]error{"exit": nil, "wait": context.Canceled} {
		// The child holds a pipe open, so the pipe's end is the child's.
		pipe := filepath.Join(t.TempDir(), "pipe")
		if err := syscall.Mkfifo(pipe, 0o600); err != nil {
			t.Fatal(err)
		}
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		ended := make(chan error, 1)
		go func() {
			f, err := os.Open(pipe)
			if err == nil {
				_, _ = f.Read(make([]byte, 1))
				if want != nil {
					cancel()
				}
				_, err = io.Copy(io.Discard, f)
				_ = f.Close()
			}
			ended <- err
		}()
		if _, err := proc.Run(ctx, shell("exec 3>'"+pipe+"'; sleep 120 & echo >&3; "+ending)); !errors.Is(err, want) {
			t.Errorf("%s: %v", ending, err)
		}
		select {
		case err := <-ended:
			if err != nil {
				t.Error(err)
			}
		case <-time.After(time.Minute):
			t.Errorf("%s: the child lives on", ending)
		}
	}
}

func TestATetheredGroupEndsWithFelipe(t *testing.T) {
	if pipe := os.Getenv("TETHERED_PIPE"); pipe != "" { // this is the Felipe that gets killed
		c := shell("exec 3>'" + pipe + "'; sleep 120 & timeout 120 sleep 120 & sleep 1; echo >&3; wait")
		c.Tethered = true
		_, _ = proc.Run(t.Context(), c)
		return
	}
	pipe := filepath.Join(t.TempDir(), "pipe")
	felipe := exec.CommandContext(t.Context(), os.Args[0], "-test.run="+t.Name())
	felipe.Env = []string{"TETHERED_PIPE=" + pipe}
	if err := errors.Join(syscall.Mkfifo(pipe, 0o600), felipe.Start()); err != nil {
		t.Fatal(err)
	}
	f, err := os.Open(pipe)
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = f.Close() }()
	_, _ = f.Read(make([]byte, 1))
	_, _ = felipe.Process.Kill(), felipe.Wait()
	killed := time.Now()
	if _, err := io.Copy(io.Discard, f); err != nil || time.Since(killed) > time.Minute {
		t.Errorf("the group lived on for %s: %v", time.Since(killed), err)
	}
}

func TestSplit(t *testing.T) {
	for command, want := range map[string][]string{
		" a  'b c' \"d $HOME\" '' \r\n": {"a", "b c", "d $HOME", ""},
		"a `id` $(id) ~ * #x":           {"a", "`id`", "$(id)", "~", "*", "#x"},
		`a '|' "b;c" {prompt_file}`:     {"a", "|", "b;c", "{prompt_file}"},
		"":                              nil, " ": nil, "''": nil, "a | b": nil, "a;": nil, "|a": nil, "a && b": nil, "a 2>f": nil, "a <f": nil, "a 'b": nil,
	} {
		if got, err := proc.Split(command); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %q, %v", command, got, err)
		}
	}
}

func TestFind(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	if err := errors.Join(os.WriteFile("tool", nil, 0o700), os.WriteFile("data", nil, 0o600)); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ program, path, want string }{
		{"tool", "/nowhere:" + dir, filepath.Join(dir, "tool")},
		{"./tool", "", filepath.Join(dir, "tool")},
		{"tool", ".:", "not in PATH"},
		{"./data", "", "permission denied"},
		{"A=b", dir, "put `env` in front"},
	} {
		if got, err := proc.Find(c.program, []string{"PATH=" + c.path}); got != c.want && (err == nil || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
