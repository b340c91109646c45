// Package proc runs child processes: with no shell, a deadline, bounded output, and nothing left behind.
//
// [Run] starts one program. [Split] and [Find] turn a setting into its words and its file. [Env] is
// the environment for a program that must not hold Felipe's credentials. A [Tool] joins them for a
// model command or a coding agent, and knows the flags that keep claude and codex from obeying the
// directory they run in.
package proc

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	"felipe/internal/text"
)

var (
	// ErrTimeout means that the command was ended at its deadline.
	ErrTimeout = errors.New("timed out")
	// ErrTooMuchOutput means that the command was ended because it printed more than its limit.
	ErrTooMuchOutput = errors.New("printed too much")
)

const (
	defaultMaxOutput = 4 << 20
	stderrKept       = 16 << 10
	// maxStderr is far more than any progress log, and ends a flood long before a deadline would.
	maxStderr = 64 << 20
	// pipeGrace is how long a finished command's children may hold its output open.
	pipeGrace = time.Second
)

// A Cmd is one run of a program.
type Cmd struct {
	Argv      []string
	Dir       string
	Env       []string // the whole environment: nothing is inherited
	Stdin     io.Reader
	Timeout   time.Duration // zero leaves it to the context
	MaxOutput int           // bytes of stdout; zero means 4 MiB
	Tethered  bool          // it ends with Felipe, even if that is killed, and so do children that leave its group
	Secrets   text.Secrets  // removed from the error before it is shortened, which could cut one in two
}

// A Result is what a command printed, also when it failed.
type Result struct {
	Stdout []byte
	Stderr []byte // its end
	Code   int    // -1 if it did not exit by itself
}

// Run runs c in a process group of its own, and ends the whole group before it returns.
func Run(ctx context.Context, c Cmd) (Result, error) {
	if len(c.Argv) == 0 {
		return Result{Code: -1}, errEmpty
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if c.Timeout > 0 {
		timer := time.AfterFunc(c.Timeout, func() { stop(fmt.Errorf("%w after %s", ErrTimeout, c.Timeout)) })
		defer timer.Stop()
	}
	limit := cmp.Or(c.MaxOutput, defaultMaxOutput)
	stdout := &headBuffer{limit: limit, full: func() { stop(fmt.Errorf("%w: over %d bytes", ErrTooMuchOutput, limit)) }}
	stderr := &tailBuffer{full: func() { stop(fmt.Errorf("%w: over %d bytes on stderr", ErrTooMuchOutput, maxStderr)) }}

	cmd := exec.CommandContext(ctx, c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.Env = c.Dir, append([]string{}, c.Env...) // never nil, which would inherit
	cmd.Stdin, cmd.Stdout, cmd.Stderr = c.Stdin, stdout, stderr
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // also no terminal to prompt on
	tag := newTag()
	if c.Tethered {
		cmd.Env = append(cmd.Env, tag)
	}
	endGroup := func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	cmd.Cancel = func() error {
		if c.Tethered {
			tree{cmd.Process.Pid, tag}.endAll()
		}
		return endGroup()
	}
	cmd.WaitDelay = pipeGrace

	err := cmd.Start()
	if err == nil {
		if c.Tethered {
			defer tether(cmd.Process.Pid)()
			defer tree{cmd.Process.Pid, tag}.endSession()
		}
		err = cmd.Wait()
		_ = endGroup() // the group is usually empty by now
	}
	result := Result{Stdout: stdout.buf.Bytes(), Stderr: stderr.kept, Code: cmd.ProcessState.ExitCode()}
	name := filepath.Base(c.Argv[0])
	switch {
	case ctx.Err() != nil:
		return result, fmt.Errorf("%s: %w", name, context.Cause(ctx))
	case err == nil, errors.Is(err, exec.ErrWaitDelay):
		return result, nil
	case len(bytes.TrimSpace(result.Stderr)) > 0:
		return result, fmt.Errorf("%s: %w: %s", name, err,
			text.Tail(c.Secrets.Redact(text.Line(string(result.Stderr))), 600))
	}
	return result, fmt.Errorf("%s: %w", name, err)
}

// tetherScript waits for its input to end. It then kills the group $0, and what /proc shows of that session.
const tetherScript = `read line; kill -s KILL -- "-$0"
for file in /proc/[0-9]*/stat; do
	read -r stat <"$file" && set -- ${stat##*) } && [ "$4" = "$0" ] && kill -s KILL "${stat%% *}"
done`

// tether has a shell end a command's processes once Felipe's end of a pipe closes: a Felipe that is killed, or
// loses its terminal, enforces no deadline. Where no shell starts, the group goes without.
func tether(group int) (untie func()) {
	guard := exec.CommandContext(context.Background(), "/bin/sh", "-c", tetherScript, strconv.Itoa(group))
	guard.Env, guard.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	if _, err := guard.StdinPipe(); err != nil || guard.Start() != nil {
		return func() {}
	}
	return func() {
		_ = guard.Process.Kill()
		_ = guard.Wait() // closes the pipe
	}
}

// headBuffer keeps the start of a stream, and calls full when there is more.
type headBuffer struct {
	buf   bytes.Buffer
	limit int
	full  func()
}

func (c *headBuffer) Write(p []byte) (int, error) {
	room := c.limit - c.buf.Len()
	c.buf.Write(p[:min(len(p), room)])
	if len(p) > room {
		c.full()
	}
	return len(p), nil
}

// tailBuffer keeps the end of a stream, where errors are, and calls full when the stream is a flood.
type tailBuffer struct {
	kept []byte
	seen int
	full func()
}

func (e *tailBuffer) Write(p []byte) (int, error) {
	e.kept = append(e.kept, p...)
	e.kept = e.kept[max(0, len(e.kept)-stderrKept):]
	e.seen += len(p)
	if e.seen > maxStderr {
		e.full()
	}
	return len(p), nil
}
