package git

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"felipe/internal/proc"
	"felipe/internal/text"
)

// ErrBadWork means that what an agent left in a worktree cannot be taken: it rewrote history, broke the
// repository, put another inside it, left conflict markers, or wrote too much.
var ErrBadWork = errors.New("the agent's work cannot be used")

// Work is what an agent did in a worktree, as commits in the cache.
type Work struct {
	Head  string   // the worktree's start if nothing changed
	Paths []string // touched by any new commit, even if a later one undid it

	content string // every new object as git stores it
	ignored []ignoredFile
}

// Holds reports whether a secret is in any new file, name, message or author, in any new commit.
func (w Work) Holds(secrets text.Secrets) bool { return secrets.In(w.content) }

// Collect keeps the commits that an agent made, commits what else it changed, except for ignored files,
// and brings the result into the cache, ready for Push.
//
// The agent's .git is data. Its objects and refs are copied to a new git directory, and nothing else
// of it is read. The cache takes only objects that the result needs, and that git has checked.
func (w *Worktree) Collect(ctx context.Context, message string) (Work, error) {
	work, err := w.collect(ctx, message)
	if err != nil {
		return Work{}, fmt.Errorf("collect the work on %.7s: %w", w.start, err)
	}
	return work, nil
}

func (w *Worktree) collect(ctx context.Context, message string) (Work, error) {
	scratch, err := w.clone.repo.cache.scratch(ctx)
	if err != nil {
		return Work{}, err
	}
	defer func() { _ = scratch.remove() }() // or the next sweep does
	own := filepath.Join(scratch.dir, "git")
	if err := w.initAlternate(own, ""); err != nil {
		return Work{}, err
	}
	if err := w.copyData(own); err != nil {
		return Work{}, err
	}
	head, ignored, err := w.commitRest(ctx, own, message)
	if err != nil {
		return Work{}, asAgentFault(err)
	}
	work := Work{Head: w.start}
	if head != w.start {
		work, err = w.importCommits(ctx, own, head)
	}
	work.ignored = ignored
	return work, err
}

// importCommits brings the commits up to head from own into the cache, checked and fit to push.
func (w *Worktree) importCommits(ctx context.Context, own, head string) (Work, error) {
	// The clone that the worktree borrows from may have been retired, and Push looks in the current one.
	c, err := w.clone.repo.open(ctx)
	if err != nil {
		return Work{}, err
	}
	defer c.release()
	if c.dir != w.clone.dir {
		if err := c.fetchCheckout(ctx, w.start); err != nil {
			return Work{}, err
		}
	}
	content, err := w.importObjects(ctx, c, own, head)
	if err != nil {
		return Work{}, asAgentFault(err)
	}
	paths, err := c.touched(ctx, w.start, head)
	if err != nil {
		return Work{}, err
	}
	if err := c.checkMarkers(ctx, w.start, head); err != nil {
		return Work{}, err
	}
	head, err = c.normalize(ctx, Pair{Base: w.base, Head: w.start}, head, paths)
	if err != nil {
		return Work{}, err
	}
	paths, err = c.touched(ctx, w.start, head) // a file may have changed in its line ends alone
	if err != nil || len(paths) == 0 {         // empty commits are no change
		return Work{Head: w.start}, err
	}
	return Work{Head: head, Paths: paths, content: content}, nil
}

// asAgentFault puts git's complaints about the agent's objects and files down to the agent.
func asAgentFault(err error) error {
	var f *failure
	if errors.As(err, &f) && (f.cause == nil && !errorMatches(err, outside) || errors.Is(err, proc.ErrTooMuchOutput)) {
		return fmt.Errorf("%w: %w", ErrBadWork, err)
	}
	return err
}

var gitData = regexp.MustCompile(
	`^(HEAD|packed-refs|refs/heads/.+|objects/[0-9a-f]{2}/[0-9a-f]{38}|objects/pack/pack-[0-9a-f]+\.(pack|idx))$`)

// copyData copies the plain files that hold the agent's objects and branches.
func (w *Worktree) copyData(to string) error {
	from := filepath.Join(w.Dir, ".git")
	for _, dir := range []string{w.Dir, from} {
		if info, err := os.Lstat(dir); err != nil || !info.IsDir() {
			return fmt.Errorf("%w: it removed or replaced %s", ErrBadWork, filepath.Base(dir))
		}
	}
	return fs.WalkDir(os.DirFS(from), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() || !gitData.MatchString(name) {
			return err
		}
		return copyFile(filepath.Join(from, name), filepath.Join(to, name))
	})
}

func copyFile(from, to string) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.Create(to)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// commitRest commits the files as they are on top of the agent's last commit, if they differ from it.
func (w *Worktree) commitRest(ctx context.Context, own, message string) (string, []ignoredFile, error) {
	out, err := w.git(ctx, own, "", "rev-parse", "HEAD^{commit}", "HEAD^{tree}")
	if err != nil {
		return "", nil, err
	}
	head, headTree, _ := strings.Cut(out, "\n")
	if _, err := w.git(ctx, own, "", "read-tree", head); err != nil {
		return "", nil, err
	}
	if err := w.checkNewFiles(ctx, own); err != nil {
		return "", nil, err
	}
	tracked, err := w.addAll(ctx, own)
	if err != nil {
		return "", nil, err
	}
	out, err = w.git(ctx, own, "", "ls-files", "-z", "--others", "--ignored", "--exclude-standard")
	if err != nil && !errors.Is(err, proc.ErrTooMuchOutput) { // so many can only be a tool's
		return "", nil, err
	}
	ignored := ignoredFiles(fields(out).all(), tracked)

	tree, err := w.git(ctx, own, "", "write-tree")
	if err != nil || tree == headTree {
		return head, ignored, err
	}
	message = strings.TrimSpace(strings.ReplaceAll(message, "\x00", "")) + "\n"
	head, err = w.git(ctx, own, message, "commit-tree", "-p", head, tree)
	return head, ignored, err
}

// addAll stages every change but a submodule's, and returns the paths that were tracked before.
func (w *Worktree) addAll(ctx context.Context, own string) ([]string, error) {
	staged, err := w.git(ctx, own, "", "ls-files", "-z", "--stage")
	if err != nil {
		return nil, err
	}
	var tracked []string
	pathspec := ".\x00"
	for _, line := range fields(staged).all() {
		record, name, _ := strings.Cut(line, "\t")
		tracked = append(tracked, name)
		// To add a submodule, git would run git inside it, with whatever configuration is there.
		if strings.HasPrefix(record, string(ModeSubmodule)) {
			pathspec += ":(exclude,literal)" + name + "\x00"
		}
	}
	_, err = w.git(ctx, own, pathspec, "add", "--all", "--pathspec-from-file=-", "--pathspec-file-nul")
	return tracked, err
}

// touched lists the paths that the new commits change against each of their parents.
func (c *clone) touched(ctx context.Context, start, head string) ([]string, error) {
	commits, err := c.commits(ctx, start, head)
	if err != nil {
		return nil, err
	}
	for _, commit := range commits {
		if len(commit.Parents) == 0 {
			return nil, fmt.Errorf("%w: it merged an unrelated history", ErrBadWork)
		}
	}
	changes, err := c.changes(ctx, stepsOf(commits))
	if err != nil {
		return nil, err
	}
	var paths []string
	for _, files := range changes {
		for _, f := range files {
			if f.NewMode == ModeSubmodule && f.OldMode != ModeSubmodule {
				return nil, fmt.Errorf("%w: it put another repository at %q", ErrBadWork, f.Path)
			}
			paths = append(paths, f.Path)
		}
	}
	return distinct(paths), nil
}
