package github_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

const (
	name   = "acme/cli"
	self   = "felipe"
	marked = "Some words.\n<!-- marker -->"
)

// A world is a repository with one green PR, and a client that notes its pauses.
type world struct {
	*github.Client
	t    *testing.T
	ctx  context.Context
	hub  *sandbox.Sandbox
	repo *sandbox.Repo
	pr   sandbox.PR

	mu     sync.Mutex
	pauses []time.Duration
}

func newWorld(t *testing.T, changes ...func(*github.Options)) *world {
	t.Helper()
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	ok(t, err)
	t.Cleanup(func() {
		equal(t, hub.Errors(), nil)
		hub.Close()
	})
	w := &world{t: t, ctx: t.Context(), hub: hub}
	w.repo = hub.AddRepo(name, sandbox.RepoSpec{Roles: sandbox.Roles{self: sandbox.Write, "ann": sandbox.Admin, "tri": sandbox.Triage}})
	w.pr = w.repo.OpenPR(sandbox.PRSpec{Title: "Add notes", Body: "Why.", Branch: "notes", Files: sandbox.Files{"a.md": "a\nb\n"}, Checks: sandbox.Green})
	w.Client = w.client(self, changes...)
	return w
}

func (w *world) client(login string, changes ...func(*github.Options)) *github.Client {
	o := w.hub.Options(login)
	o.Sleep = func(ctx context.Context, d time.Duration) error {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.pauses = append(w.pauses, d)
		return w.hub.Sleep(ctx, d)
	}
	for _, change := range changes {
		change(&o)
	}
	return must(github.New(o))(w.t)
}

func (w *world) snapshot() pull.Snapshot {
	w.t.Helper()
	return must(w.Snapshot(w.ctx, w.pr.Ref()))(w.t)
}

func (w *world) count(op string) int {
	n := 0
	for _, r := range w.hub.Requests() {
		if r.Op == op {
			n++
		}
	}
	return n
}

type transportFunc func(*http.Request) (*http.Response, error)

func (f transportFunc) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

// answering makes a client whose every request goes to handler.
func answering(t *testing.T, handler http.HandlerFunc) *github.Client {
	t.Helper()
	return must(github.New(github.Options{
		Host: sandbox.Host, Token: "token", Unpaced: true, Sleep: func(context.Context, time.Duration) error { return nil },
		Transport: transportFunc(func(r *http.Request) (*http.Response, error) {
			recorder := httptest.NewRecorder()
			handler(recorder, r)
			return recorder.Result(), nil
		}),
	}))(t)
}

func saying(t *testing.T, body string) *github.Client {
	t.Helper()
	return answering(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) })
}

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](v T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		ok(t, err)
		return v
	}
}

func errOf[T any](_ T, err error) error { return err }

func is(t *testing.T, err, want error) {
	t.Helper()
	if !errors.Is(err, want) {
		t.Errorf("got the error %v, want %v", err, want)
	}
}

func says(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}
