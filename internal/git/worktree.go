package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

// A Worktree is a checkout with a repository of its own, which borrows the cache's objects and knows
// no remote and no token. Once Checkout has returned, Felipe never runs git in that repository.
type Worktree struct {
	Dir string

	start   string
	base    string // of the PR; the start if there is none
	clone   *clone // held, so that the borrowed objects stay
	scratch *lease
	close   func() error
}

// recentCommits is how far back `git show` and `git log -p` work in a worktree.
const recentCommits = 20

// Checkout makes a worktree at a commit. The caller closes it.
func (r *Repo) Checkout(ctx context.Context, commit string) (*Worktree, error) {
	return r.CheckoutPR(ctx, Pair{Base: commit, Head: commit})
}

// CheckoutPR makes a worktree at a PR's head. Collect then follows the base's .gitattributes, and the
// conventions of the PR's commits. The caller closes it.
func (r *Repo) CheckoutPR(ctx context.Context, p Pair) (*Worktree, error) {
	commit := p.Head
	return use(ctx, r, fmt.Sprintf("check out %.7s", commit), func(c *clone) (*Worktree, error) {
		if err := c.fetchCheckout(ctx, commit); err != nil {
			return nil, err
		}
		own, err := hold(c.dir) // needs no guard while c is held
		if err != nil {
			return nil, err
		}
		scratch, err := r.cache.scratch(ctx)
		if err != nil {
			own.release()
			return nil, err
		}
		w := &Worktree{
			Dir:     filepath.Join(scratch.dir, "tree"),
			start:   commit,
			base:    p.Base,
			clone:   &clone{lease: own, repo: r, memo: c.memo},
			scratch: scratch,
			close: sync.OnceValue(func() error {
				defer own.release()
				return scratch.remove()
			}),
		}
		if err := w.populate(ctx); err != nil {
			return nil, errors.Join(err, w.Close())
		}
		return w, nil
	})
}

// Close deletes the worktree. Commits that Collect returned stay in the cache.
func (w *Worktree) Close() error { return w.close() }

// fetchCheckout gets a commit with all its files, and those of the commits just before it.
func (c *clone) fetchCheckout(ctx context.Context, commit string) error {
	if err := c.need(ctx, commit); err != nil {
		return err
	}
	depth := "--max-count=" + strconv.Itoa(recentCommits+1)
	out, err := c.git(ctx, "rev-list", "--quiet", "--objects", "--missing=print", depth, commit, "--")
	if err != nil {
		return err
	}
	return c.fetchBlobs(ctx, strings.Fields(strings.ReplaceAll(out, "?", "")))
}

const borrowerConfig = `[core]
	bare = false
	fsync = none
	precomposeUnicode = true
	bigFileThreshold = 16m
[gc]
	auto = 0
[maintenance]
	auto = false
`

// initAlternate makes a git directory that reads the clone's objects and writes its own.
func (w *Worktree) initAlternate(dir, config string) error {
	return writeGitDir(dir, map[string]string{
		"HEAD":                    "ref: refs/heads/work\n",
		"config":                  borrowerConfig + config,
		"info/attributes":         attributes + "\n",
		"objects/info/alternates": filepath.Join(w.clone.dir, "objects") + "\n",
	})
}

// in is the environment of a command on the worktree's files with that git directory.
func (w *Worktree) in(gitDir string) []string {
	return []string{"GIT_DIR=" + gitDir, "GIT_WORK_TREE=" + w.Dir}
}

func (w *Worktree) populate(ctx context.Context) error {
	who, gitDir := w.clone.repo.who, filepath.Join(w.Dir, ".git")
	quote := strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace
	user := fmt.Sprintf("[user]\n\tname = \"%s\"\n\temail = \"%s\"\n", quote(who.Name), quote(who.Email))
	if err := w.initAlternate(gitDir, user+"[commit]\n\tgpgSign = false\n"); err != nil {
		return err
	}
	if err := os.WriteFile(filepath.Join(gitDir, "refs", "heads", "work"), []byte(w.start+"\n"), 0o600); err != nil {
		return err
	}
	_, err := w.git(ctx, gitDir, "", "read-tree", "--reset", "-u", w.start)
	return err
}

// git runs a command on the worktree's files with that git directory, and trims the last line end.
func (w *Worktree) git(ctx context.Context, gitDir, stdin string, args ...string) (string, error) {
	who := w.clone.repo.who
	env := w.in(gitDir)
	for _, role := range []string{"GIT_AUTHOR_", "GIT_COMMITTER_"} {
		env = append(env, role+"NAME="+who.Name, role+"EMAIL="+who.Email)
	}
	env = append(env, "TZ=UTC")
	out, err := w.clone.run(ctx, command{args: args, stdin: strings.NewReader(stdin), env: env, dir: w.Dir})
	return strings.TrimSuffix(out, "\n"), err
}
