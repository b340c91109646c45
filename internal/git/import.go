package git

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
)

// maxWork bounds the new commits, trees and files of one turn, uncompressed.
const maxWork = 64 << 20

// A sizeTally adds up new content, to refuse too much of it before any is read.
type sizeTally struct {
	total       int64
	largest     int64
	largestName string
}

func (t *sizeTally) add(name string, size int64) {
	t.total += size
	if size > t.largest {
		t.largest = size
		t.largestName = name
	}
}

func (t *sizeTally) check() error {
	if t.total <= maxWork {
		return nil
	}
	return fmt.Errorf("%w: it is over the limit of %d MiB, and its largest file is %q, of %.1f MiB",
		ErrBadWork, maxWork>>20, t.largestName, float64(t.largest)/(1<<20))
}

// checkNewFiles spares git from compressing, say, a core dump of many gigabytes.
func (w *Worktree) checkNewFiles(ctx context.Context, own string) error {
	out, err := w.git(ctx, own, "", "ls-files", "-z", "--others", "--exclude-standard")
	if err != nil {
		return err
	}
	var sizes sizeTally
	for _, name := range fields(out).all() {
		if info, err := os.Lstat(filepath.Join(w.Dir, name)); err == nil {
			sizes.add(name, info.Size())
		}
	}
	return sizes.check()
}

// newObjects returns the ids of the objects that head adds, one on a line, unless they are too large.
func (w *Worktree) newObjects(ctx context.Context, own, head string) (string, error) {
	named, err := w.git(ctx, own, "", "rev-list", "--objects", head, "^"+w.start, "--")
	if err != nil {
		return "", err
	}
	const format = "%(objectname) %(objectsize) %(rest)"
	out, err := w.git(ctx, own, named+"\n", "cat-file", "--buffer", "--batch-check="+format)
	if err != nil {
		return "", err
	}
	var ids strings.Builder
	var sizes sizeTally
	for line := range strings.SplitSeq(out, "\n") {
		id, rest, _ := strings.Cut(line, " ")
		digits, name, _ := strings.Cut(rest, " ")
		if size, err := strconv.ParseInt(digits, 10, 64); err == nil {
			ids.WriteString(id + "\n")
			sizes.add(name, size)
		}
	}
	return ids.String(), sizes.check()
}

// importObjects brings head's new objects into the cache, and returns their content. Git computes each name
// anew there, so a forged object cannot pass for another.
func (w *Worktree) importObjects(ctx context.Context, c *clone, own, head string) (string, error) {
	ids, err := w.newObjects(ctx, own, head)
	if err != nil {
		return "", err
	}
	onObjects := func(args ...string) (string, error) {
		return c.run(ctx, command{args: args, stdin: strings.NewReader(ids), env: w.in(own), limit: 2 * maxWork})
	}
	content, err := onObjects("cat-file", "--buffer", "--batch")
	if err != nil {
		return "", err
	}
	// The caller looks for secrets before it pushes, but the token must not even stay in the cache.
	if c.repo.cache.secrets.In(content) {
		return "", fmt.Errorf("%w: it holds a secret, Felipe's GitHub token", ErrBadWork)
	}
	pack, err := onObjects("pack-objects", "--quiet", "--stdout")
	if err != nil {
		return "", err
	}
	if err := c.markWritten(); err != nil {
		return "", err
	}
	_, err = c.run(ctx, command{args: []string{"index-pack", "--strict", "--stdin"}, stdin: strings.NewReader(pack)})
	if err != nil {
		return "", err
	}
	_, err = c.git(ctx, "merge-base", "--is-ancestor", w.start, head)
	if exited(err, 1) {
		return "", fmt.Errorf("%w: it rewrote commits that were already pushed", ErrBadWork)
	}
	return content, err
}
