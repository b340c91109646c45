// Package git is the only code in Felipe that runs git.
//
// A Cache holds one bare, blobless clone per repository. Commits are fetched by SHA, many at once,
// and then just the blobs that their diffs and merges read. Should git need another, it fetches it.
//
// Git only ever adds objects to a clone: it moves no ref and keeps no index there. So any number of
// processes share a clone without waiting for each other, and a killed one leaves no lock behind.
// A clone is never repaired or collected. One that is damaged or old is retired: new work gets a new
// clone, and the old one is deleted when its last user lets go.
//
// Git runs with an environment built here, so the user's configuration has no say. The token is in
// that environment alone, as a header for the repository's host.
package git

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"felipe/internal/proc"
	"felipe/internal/text"
)

// layout versions what is on disk. Another layout gets another directory.
const layout = "v1"

// maxProcesses bounds the git commands of one Cache that run at once.
const maxProcesses = 32

// Options configure a Cache.
type Options struct {
	Dir   string // made when it is first needed
	Token string
	// TokenFor, if set, takes the place of Token. It is asked before each command that may reach owner/name.
	TokenFor func(ctx context.Context, repo string) (string, error)
	Environ  []string // only PATH and the proxy and CA variables are taken; nil means this process's
	Log      zerolog.Logger
}

// A Cache is a directory of clones and worktrees. It is safe for concurrent use, by processes too.
type Cache struct {
	root      string
	tokenFor  func(ctx context.Context, repo string) (string, error)
	secrets   text.Secrets
	env       []string
	log       zerolog.Logger
	pauses    []time.Duration // between attempts at a transfer
	processes gate
	guard     gate // keeps goroutines from polling for the guard file

	mu    sync.Mutex
	repos map[string]*Repo
	swept time.Time
}

// NewCache touches neither the disk nor the network.
func NewCache(o Options) *Cache {
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	if o.TokenFor == nil {
		o.TokenFor = func(context.Context, string) (string, error) { return o.Token, nil }
	}
	root := filepath.Join(o.Dir, layout)
	if abs, err := filepath.Abs(root); err == nil {
		root = abs
	}
	return &Cache{
		root: root, tokenFor: o.TokenFor, secrets: text.NewSecrets(o.Token), log: o.Log,
		env:       baseEnv(o.Environ),
		pauses:    []time.Duration{250 * time.Millisecond, time.Second, 3 * time.Second},
		processes: make(gate, maxProcesses), guard: make(gate, 1),
		repos: map[string]*Repo{},
	}
}

// A Repo is one remote repository and its clone. It is safe for concurrent use.
type Repo struct {
	*origin
	who Identity
}

// An origin is what all the Repos for one URL share.
type origin struct {
	cache    *Cache
	url      string
	dir      string
	invalid  error
	address  *url.URL
	fetching gate // so that two goroutines do not download the same objects

	mu   sync.Mutex
	memo *memo
}

var unsafeInName = regexp.MustCompile(`[^A-Za-z0-9_-]+`)

// Repo returns the repository at a clone URL. A bad URL fails the calls on it.
func (c *Cache) Repo(cloneURL string) *Repo {
	c.mu.Lock()
	defer c.mu.Unlock()
	if r := c.repos[cloneURL]; r != nil {
		return r
	}
	r := &Repo{origin: &origin{cache: c, url: cloneURL, fetching: make(gate, 1)}, who: anonymous}
	c.repos[cloneURL] = r
	u, err := parseURL(cloneURL)
	if err != nil {
		r.invalid = err
		return r
	}
	name := unsafeInName.ReplaceAllString(strings.TrimSuffix(path.Base(u.Path), ".git"), "_")
	sum := sha256.Sum256([]byte(cloneURL))
	r.dir = filepath.Join(c.root, "repos", fmt.Sprintf("%.40s-%x", name, sum[:8]))
	r.address = u
	return r
}

func parseURL(raw string) (*url.URL, error) {
	u, err := url.Parse(raw)
	switch {
	case err != nil, u.User != nil:
		return nil, fmt.Errorf("a clone URL is malformed or holds credentials")
	case strings.HasPrefix(raw, "file://"),
		u.Host != "" && (strings.HasPrefix(raw, "https://") || strings.HasPrefix(raw, "http://")):
		return u, nil
	}
	return nil, fmt.Errorf("clone URL %q is not http, https or file", raw)
}

// Version returns the installed git's version, and an error if there is none or it is too old.
func Version(ctx context.Context) (string, error) {
	cmd := proc.Cmd{Argv: []string{"git", "version"}, Env: baseEnv(os.Environ()), Timeout: localTimeout}
	out, err := proc.Run(ctx, cmd)
	if err != nil {
		return "", fmt.Errorf("install git 2.39 or newer: %w", err)
	}
	return checkVersion(string(out.Stdout))
}

func checkVersion(said string) (string, error) {
	version := strings.TrimSpace(strings.TrimPrefix(said, "git version "))
	var major, minor int
	if _, err := fmt.Sscanf(version, "%d.%d", &major, &minor); err != nil || major < 2 || major == 2 && minor < 39 {
		return version, fmt.Errorf("install git 2.39 or newer: this one is %q", version)
	}
	return version, nil
}

// A gate admits as many goroutines as its capacity. Unlike a mutex, waiting for it can be cancelled.
type gate chan struct{}

func (g gate) enter(ctx context.Context) error {
	select {
	case g <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (g gate) leave() { <-g }
