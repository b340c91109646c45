package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
)

// A clone is a git directory that nobody deletes until it is released.
type clone struct {
	*lease
	repo *Repo
	memo *memo
}

// Redirects are off because git would send the token's header after them. Nothing is synced to disk,
// because a clone that a power cut has damaged is rebuilt.
const cloneConfig = `[core]
	repositoryFormatVersion = 1
	bare = true
	hooksPath = /dev/null
	quotePath = false
	bigFileThreshold = 16m
	fsync = none
[gc]
	auto = 0
[maintenance]
	auto = false
[protocol]
	version = 2
[fetch]
	unpackLimit = 1
[merge]
	conflictStyle = diff3
[pack]
	writeReverseIndex = false
[http]
	followRedirects = false
	lowSpeedLimit = 1
	lowSpeedTime = 60
`

// attributes outrank a repository's own, so files pass through git byte for byte.
const attributes = "* -text -ident -filter -working-tree-encoding"

// skeleton is what `git init` would make, for less than the cost of a process.
var skeleton = map[string]string{
	"HEAD":            "ref: refs/heads/none\n",
	"config":          cloneConfig,
	"info/attributes": attributes + " conflict-marker-size=" + strconv.Itoa(markerSize) + "\n",
}

func writeGitDir(dir string, files map[string]string) error {
	for _, sub := range []string{"objects/pack", "objects/info", "refs/heads", "info"} {
		if err := os.MkdirAll(filepath.Join(dir, sub), 0o700); err != nil {
			return err
		}
	}
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600); err != nil {
			return err
		}
	}
	return nil
}

// pristine reports whether all that could change git's answers in dir is as Felipe wrote it.
func pristine(dir string) bool {
	for name, want := range skeleton {
		if got, err := os.ReadFile(filepath.Join(dir, name)); err != nil || string(got) != want {
			return false
		}
	}
	for _, name := range []string{"shallow", "commondir", "info/grafts", "objects/info/alternates"} {
		if _, err := os.Lstat(filepath.Join(dir, name)); !errors.Is(err, fs.ErrNotExist) {
			return false
		}
	}
	info, err := os.Stat(filepath.Join(dir, "objects", "pack"))
	return err == nil && info.IsDir()
}

// current is the link, in a repository's directory, to the clone that new work uses.
const current = "current"

// open returns the current clone, which it makes if there is none or it was tampered with.
func (r *Repo) open(ctx context.Context) (*clone, error) {
	if r.invalid != nil {
		return nil, r.invalid
	}
	r.cache.sweepIfDue(ctx)
	var held *lease
	err := r.cache.guarded(ctx, func() (err error) {
		link := filepath.Join(r.dir, current)
		if name, err := os.Readlink(link); err == nil && pristine(filepath.Join(r.dir, name)) {
			held, err = hold(filepath.Join(r.dir, name))
			if err == nil {
				return nil
			}
		}
		if err := os.RemoveAll(link); err != nil {
			return err
		}
		held, err = holdNew(r.dir)
		if err != nil {
			return err
		}
		err = writeGitDir(held.dir, skeleton)
		if err == nil {
			err = os.Symlink(filepath.Base(held.dir), link)
		}
		if err != nil {
			_ = held.remove() // or the next sweep does
		}
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("open the git cache: %w", err)
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.memo == nil || r.memo.dir != held.dir {
		r.memo = &memo{dir: held.dir}
	}
	return &clone{lease: held, repo: r, memo: r.memo}, nil
}

// use runs work on the clone, and once more on a new one if the first proves damaged.
func use[T any](ctx context.Context, r *Repo, what string, work func(*clone) (T, error)) (result T, err error) {
	for range 2 {
		var c *clone
		c, err = r.open(ctx)
		if err != nil {
			return result, fmt.Errorf("%s: %w", what, err)
		}
		result, err = work(c)
		c.release()
		if err == nil {
			return result, nil
		}
		if !damaged(err) {
			break
		}
		r.cache.log.Warn().Err(err).Str("repo", r.url).Msg("rebuilding a damaged clone")
		c.retire(ctx)
	}
	return result, fmt.Errorf("%s in %s: %w", what, r.url, err)
}

func (c *clone) retire(ctx context.Context) {
	link := filepath.Join(c.repo.dir, current)
	_ = c.repo.cache.guarded(ctx, func() error { // if this fails, so does the next attempt, and says why
		if name, _ := os.Readlink(link); name != filepath.Base(c.dir) {
			return nil // somebody else was first
		}
		return os.Remove(link)
	})
	c.repo.cache.sweep(ctx)
}

// A memo is what this process has learnt about one clone. Objects never change, so neither does it.
type memo struct {
	dir            string
	spans          table[Pair, span]
	entries        table[fileAt, Entry]
	attributeFiles table[string, []File] // by commit
	merges         table[Pair, outline]
	mergePaths     table[Pair, []string]

	listing sync.Mutex // so that the PRs of one base list its attribute files once
}

// A table is a map for concurrent use that forgets everything when it is full.
type table[K comparable, V any] struct {
	mu sync.Mutex
	m  map[K]V
}

const maxTable = 20_000

func (t *table[K, V]) get(key K) (V, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	value, ok := t.m[key]
	return value, ok
}

func (t *table[K, V]) put(key K, value V) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.m == nil || len(t.m) >= maxTable {
		t.m = map[K]V{}
	}
	t.m[key] = value
}
