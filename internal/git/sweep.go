package git

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"
)

const (
	sweepEvery = time.Hour
	// A clone is retired at this age or number of packs, which is what bounds the cache.
	maxAge   = 14 * 24 * time.Hour
	maxPacks = 500
	// unpushedFor is how long commits that were made in a clone may be waiting for their push.
	unpushedFor = 30 * time.Minute

	leaseFile = "felipe-lease" // as old as its directory
	wroteFile = "felipe-wrote" // as old as the newest object made here
)

// A lease keeps a directory from being swept. The kernel ends it with its process.
type lease struct {
	dir  string
	lock *flock.Flock
}

// hold takes a lease, beside any others. The caller has the guard.
func hold(dir string) (*lease, error) {
	lock := flock.New(filepath.Join(dir, leaseFile))
	if err := lock.RLock(); err != nil {
		return nil, err
	}
	return &lease{dir: dir, lock: lock}, nil
}

// holdNew makes a directory in parent and holds it. The caller has the guard.
func holdNew(parent string) (*lease, error) {
	if err := os.MkdirAll(parent, 0o700); err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(parent, "")
	if err != nil {
		return nil, err
	}
	return hold(dir)
}

func (l *lease) release() { _ = l.lock.Close() }

func (l *lease) remove() error {
	defer l.release()
	return removeAll(l.dir)
}

// scratch returns a directory for one job.
func (c *Cache) scratch(ctx context.Context) (held *lease, err error) {
	err = c.guarded(ctx, func() error {
		held, err = holdNew(filepath.Join(c.root, "work"))
		return err
	})
	return held, err
}

// guarded runs f, which is brief, while no other process takes a lease or picks what to delete.
func (c *Cache) guarded(ctx context.Context, f func() error) error {
	if err := c.guard.enter(ctx); err != nil {
		return err
	}
	defer c.guard.leave()
	if err := os.MkdirAll(c.root, 0o700); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	lock := flock.New(filepath.Join(c.root, "guard"))
	if _, err := lock.TryLockContext(ctx, 2*time.Millisecond); err != nil {
		return err
	}
	defer lock.Close()
	return f()
}

func (c *Cache) sweepIfDue(ctx context.Context) {
	c.mu.Lock()
	due := time.Since(c.swept) > sweepEvery
	if due {
		c.swept = time.Now()
	}
	c.mu.Unlock()
	if due {
		c.sweep(ctx)
	}
}

// sweep retires worn clones, and deletes the retired clones and the worktrees that nobody holds.
// What it cannot delete waits for the next sweep.
func (c *Cache) sweep(ctx context.Context) {
	var garbage []string
	err := c.guarded(ctx, func() error {
		unused := children(filepath.Join(c.root, "work"))
		for _, repo := range children(filepath.Join(c.root, "repos")) {
			if os.Remove(repo) != nil { // it is neither empty nor a stray file
				unused = append(unused, retired(repo, time.Now())...)
			}
		}
		for _, dir := range unused {
			if !held(dir) {
				garbage = append(garbage, dir)
			}
		}
		return nil
	})
	// Nothing leads to these any more, so the slow part needs no guard.
	for _, dir := range garbage {
		if failed := removeAll(dir); failed != nil {
			err = failed
		}
	}
	if err != nil {
		c.log.Warn().Err(err).Msg("could not tidy the git cache")
	}
}

// retired lists a repository's clones other than the current one, which it retires if that is worn.
func retired(repo string, now time.Time) (dirs []string) {
	link := filepath.Join(repo, current)
	name, _ := os.Readlink(link)
	live := filepath.Join(repo, name)
	if name != "" && shouldRetire(live, now) && os.Remove(link) == nil {
		live = ""
	}
	for _, dir := range children(repo) {
		switch {
		case dir == link:
		case dir != live:
			dirs = append(dirs, dir)
		case !held(dir): // so these are from a fetch that was killed
			partial, _ := fs.Glob(os.DirFS(dir), "objects/pack/tmp_*")
			for _, name := range partial {
				dirs = append(dirs, filepath.Join(dir, name))
			}
		}
	}
	return dirs
}

func shouldRetire(dir string, now time.Time) bool {
	age := func(name string) time.Duration {
		info, err := os.Stat(filepath.Join(dir, name))
		if err != nil {
			return 2 * maxAge
		}
		return now.Sub(info.ModTime())
	}
	allowance := 1
	if age(wroteFile) < unpushedFor {
		allowance = 2
	}
	packs, _ := fs.Glob(os.DirFS(dir), "objects/pack/*.pack")
	return age(leaseFile) > time.Duration(allowance)*maxAge || len(packs) > allowance*maxPacks
}

func held(dir string) bool {
	lock := flock.New(filepath.Join(dir, leaseFile), flock.SetFlag(os.O_RDONLY))
	defer lock.Close()
	free, err := lock.TryLock()
	return err == nil && !free
}

func children(dir string) (paths []string) {
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		paths = append(paths, filepath.Join(dir, entry.Name()))
	}
	return paths
}

// removeAll also removes read-only directories, which build tools leave in a worktree.
func removeAll(dir string) error {
	if os.RemoveAll(dir) == nil {
		return nil
	}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	return os.RemoveAll(dir)
}
