// Package sandbox is a stand-in GitHub over real git repositories, for tests and `felipe demo`.
//
//	hub, err := sandbox.New(dir)
//	repo := hub.AddRepo("acme/cli", sandbox.RepoSpec{Roles: sandbox.Roles{"ann": sandbox.Admin}})
//	pr := repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a.md": "a\n"}, Checks: sandbox.Green})
//	pr.Ago(time.Hour).Comment("ann", "Why?")
//	snapshot, err := hub.Client("ann").Snapshot(ctx, pr.Ref())
//
// A scenario acts through Repo, Issue and PR, which check no permission and panic when the scenario
// itself is wrong. Felipe acts through the API, which refuses what GitHub is documented or reported to
// refuse. An account exists once it is named, and a login that ends in [bot] is an App's.
//
// One lock guards all state, and callbacks run outside it, so they may act on the scenario. Git objects
// and refs live in memory until git itself needs them: for a fetch, a push, a line comment, or a merge
// in which both sides changed one file.
package sandbox

import (
	"context"
	"crypto/rand"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"felipe/internal/github"
	"felipe/internal/text"
)

// Host is the one name for which go-gh speaks plain HTTP.
const Host = "github.localhost"

// A Sandbox is one GitHub. It is safe for concurrent use.
type Sandbox struct {
	dir, git, addr string
	server         *http.Server
	wire           *http.Transport

	mu        sync.Mutex
	ahead     time.Duration // of this machine's clock
	frozen    time.Time
	lastID    int64
	tokens    map[string]string // by login in lower case
	logins    map[string]string // by token
	apps      map[string]*App   // by id
	grants    map[string]*grant // by token
	budgets   map[budgetKey]budget
	repos     map[string]*Repo // by name in lower case, former names too
	byID      map[int64]*Repo
	armed     []*item            // PRs that have had auto-merge armed
	conflicts map[[3]string]bool // merges of trees that git could not do, in any repository
	callbacks []func()           // to run once the lock is free
	faults    []*Fault
	log       []Request
	errs      []string
}

// New starts a sandbox on a loopback port. It keeps its repositories in a folder of its own under dir.
func New(dir string) (*Sandbox, error) {
	git, err := exec.LookPath("git")
	if err != nil {
		return nil, fmt.Errorf("the sandbox needs git: %w", err)
	}
	dir, err = os.MkdirTemp(dir, "sandbox")
	if err == nil {
		dir, err = filepath.Abs(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("make the sandbox's folder: %w", err)
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		_ = os.Remove(dir)
		return nil, fmt.Errorf("start the sandbox: %w", err)
	}
	s := &Sandbox{
		dir:       dir,
		git:       git,
		addr:      listener.Addr().String(),
		lastID:    1 << 32,
		tokens:    map[string]string{},
		logins:    map[string]string{},
		repos:     map[string]*Repo{},
		byID:      map[int64]*Repo{},
		conflicts: map[[3]string]bool{},
		apps:      map[string]*App{},
		grants:    map[string]*grant{},
		budgets:   map[budgetKey]budget{},
	}
	dial := func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", s.addr)
	}
	s.wire = &http.Transport{MaxIdleConnsPerHost: 32, DialContext: dial}
	s.server = &http.Server{Handler: s, ReadHeaderTimeout: time.Minute}
	go func() { _ = s.server.Serve(listener) }() // until Close
	return s, nil
}

// Close stops the server and deletes the repositories.
func (s *Sandbox) Close() {
	s.wire.CloseIdleConnections()
	_ = s.server.Close()
	_ = os.RemoveAll(s.dir)
}

// lock is used as `defer s.lock()()`. What GitHub does in the background happens as it is released.
func (s *Sandbox) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		s.autoMerge()
		callbacks := s.callbacks
		s.callbacks = nil
		s.mu.Unlock()
		for _, call := range callbacks {
			call()
		}
	}
}

func (s *Sandbox) newID() int64 {
	s.lastID++
	return s.lastID
}

func (s *Sandbox) now() time.Time {
	base := s.frozen
	if base.IsZero() {
		base = time.Now()
	}
	return base.Add(s.ahead).UTC().Truncate(time.Second)
}

// Now is the sandbox's time, in whole seconds. It starts as this machine's, and runs.
func (s *Sandbox) Now() time.Time {
	defer s.lock()()
	return s.now()
}

// Advance moves the clock on. A client learns of it from its next reply.
func (s *Sandbox) Advance(d time.Duration) {
	defer s.lock()()
	s.ahead += d
}

// Freeze sets the clock, which then moves only by Advance, so that times and SHAs repeat from run to run.
// A client's estimate of it still runs, so use each client for less than a second.
func (s *Sandbox) Freeze(at time.Time) {
	defer s.lock()()
	s.frozen, s.ahead = at, 0
}

// Sleep advances the clock and returns at once.
func (s *Sandbox) Sleep(ctx context.Context, d time.Duration) error {
	s.Advance(d)
	return ctx.Err()
}

// Token is a login's token.
func (s *Sandbox) Token(login string) string {
	defer s.lock()()
	key := strings.ToLower(login)
	if s.tokens[key] == "" {
		s.tokens[key] = "sandbox_" + rand.Text()
		s.logins[s.tokens[key]] = login
	}
	return s.tokens[key]
}

// Revoke ends a login's token. Token then makes a new one.
func (s *Sandbox) Revoke(login string) {
	defer s.lock()()
	delete(s.logins, s.tokens[strings.ToLower(login)])
	delete(s.tokens, strings.ToLower(login))
}

// URL is the server's loopback address.
func (s *Sandbox) URL() string { return "http://" + s.addr }

// Env points a process at the sandbox, as that login. Other loopback servers stay within its reach.
func (s *Sandbox) Env(login string) []string {
	return []string{
		"GH_HOST=" + Host, "GH_TOKEN=" + s.Token(login),
		"HTTP_PROXY=" + s.URL(), "http_proxy=" + s.URL(), "NO_PROXY=127.0.0.1", "no_proxy=127.0.0.1",
	}
}

// Options are those of Client, for a caller that wants to change some.
func (s *Sandbox) Options(login string) github.Options {
	token := s.Token(login)
	return github.Options{
		Host:      Host,
		Token:     token,
		Secrets:   text.NewSecrets(token),
		Transport: s.wire,
		Sleep:     s.Sleep,
		Unpaced:   true,
	}
}

// Client talks to the sandbox over HTTP. It is unpaced, and its pauses only advance the sandbox's clock.
func (s *Sandbox) Client(login string) *github.Client {
	return must(github.New(s.Options(login)))
}

// MemoryClient is Client with no socket: the sandbox itself is its transport.
func (s *Sandbox) MemoryClient(login string) *github.Client {
	o := s.Options(login)
	o.Transport = s
	return must(github.New(o))
}

// Errors lists the requests that the sandbox did not understand. A test should end with none.
func (s *Sandbox) Errors() []string {
	defer s.lock()()
	return slices.Clone(s.errs)
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(fmt.Errorf("sandbox: %w", err))
	}
}

func isApp(login string) bool { return strings.HasSuffix(login, "[bot]") }

func indexFold(list []string, name string) int {
	return slices.IndexFunc(list, func(s string) bool { return strings.EqualFold(s, name) })
}

// An act is who does something, and when.
type act struct {
	by string
	at time.Time
}
