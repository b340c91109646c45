package proc_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"felipe/internal/proc"
)

func TestAChildThatStraysEndsToo(t *testing.T) {
	const child = `sh -c 'echo >&3; exec sleep 120'`
	for name, script := range map[string]string{
		"in a group of its own":              "timeout 120 " + child + "; true",
		"in a session of its own":            "setsid env -i " + child + " & wait",
		"as a daemon":                        "(setsid " + child + " &); sleep 120",
		"in its own group, after a good end": "timeout 120 " + child + ` & while [ ! -e "$SEEN" ]; do sleep 0.01; done`,
	} {
		t.Run(name, func(t *testing.T) {
			pipe, seen := filepath.Join(t.TempDir(), "pipe"), filepath.Join(t.TempDir(), "seen")
			if err := syscall.Mkfifo(pipe, 0o600); err != nil {
				t.Fatal(err)
			}
			ctx, cancel := context.WithCancel(t.Context())
			defer cancel()
			c := shell("exec 3>'" + pipe + "'; " + script)
			c.Tethered, c.Env = true, append(c.Env, "SEEN="+seen)
			ended := make(chan error)
			go func() { _, err := proc.Run(ctx, c); ended <- err }()

			// The child holds the pipe open, so the pipe's end is the child's.
			f, err := os.Open(pipe)
			if err != nil {
				t.Fatal(err)
			}
			defer func() { _ = f.Close() }()
			_, _ = f.Read(make([]byte, 1))
			var want error
			if name == "in its own group, after a good end" {
				err = os.WriteFile(seen, nil, 0o600)
			} else {
				want = context.Canceled
				cancel()
			}
			if got := <-ended; err != nil || !errors.Is(got, want) {
				t.Errorf("got %v, %v", got, err)
			}
			if err := f.SetReadDeadline(time.Now().Add(time.Minute)); err != nil {
				t.Fatal(err)
			}
			if _, err := io.Copy(io.Discard, f); err != nil {
				t.Errorf("the child lives on: %v", err)
			}
		})
	}
}
