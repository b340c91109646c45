package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/internal/proc"
)

// ErrTooLarge means that a file is over the limit that the caller gave.
var ErrTooLarge = errors.New("file is too large")

// An Entry is a file in a tree. With no Mode it is the absence of one.
type Entry struct {
	Path string
	Mode Mode
	ID   string
}

func (e Entry) hasBlob() bool { return e.Mode.regular() || e.Mode == ModeLink }

type fileAt struct{ commit, path string }

const (
	maxLinks    = 4
	maxLinkSize = 4096
)

// ReadFile returns a file as a commit has it, following links that stay inside the commit. The error
// is fs.ErrNotExist if there is no such file, and ErrTooLarge if it has more than limit bytes.
func (r *Repo) ReadFile(ctx context.Context, commit, name string, limit int) ([]byte, error) {
	return use(ctx, r, fmt.Sprintf("read %q at %.7s", name, commit), func(c *clone) ([]byte, error) {
		at := fileAt{commit, name}
		if _, known := c.memo.entries.get(at); !known {
			if err := c.need(ctx, commit); err != nil {
				return nil, err
			}
		}
		for range maxLinks {
			entry, err := c.entry(ctx, at)
			if err != nil {
				return nil, err
			}
			if entry.Mode.regular() {
				content, err := c.blob(ctx, entry.ID, limit)
				return []byte(content), err
			}
			if entry.Mode != ModeLink {
				break
			}
			target, err := c.blob(ctx, entry.ID, maxLinkSize)
			if err != nil {
				return nil, err
			}
			if path.IsAbs(target) {
				break
			}
			at.path = path.Join(path.Dir(at.path), target)
		}
		return nil, fs.ErrNotExist
	})
}

func (c *clone) entry(ctx context.Context, at fileAt) (Entry, error) {
	entries, err := c.entries(ctx, at.commit, []string{at.path})
	return entries[at.path], err
}

// entries looks up paths in a commit with at most one process. A path with no file has the zero Entry.
func (c *clone) entries(ctx context.Context, commit string, paths []string) (map[string]Entry, error) {
	found := map[string]Entry{}
	var unknown []string
	for _, name := range paths {
		if entry, known := c.memo.entries.get(fileAt{commit, name}); known {
			found[name] = entry
		} else if fs.ValidPath(strings.ToValidUTF8(name, "?")) && !strings.ContainsRune(name, 0) {
			unknown = append(unknown, name)
		}
	}
	if len(unknown) == 0 {
		return found, nil
	}
	args := append([]string{"ls-tree", "-z", commit, "--"}, unknown...)
	out, err := c.run(ctx, command{args: args, env: literalPaths})
	if err != nil {
		return nil, err
	}
	for _, line := range fields(out).all() {
		record, name, _ := strings.Cut(line, "\t")
		if words := strings.Fields(record); len(words) == 3 && slices.Contains(unknown, name) {
			found[name] = Entry{Path: name, Mode: Mode(words[0]), ID: words[2]}
		}
	}
	for _, name := range unknown {
		c.memo.entries.put(fileAt{commit, name}, found[name])
	}
	return found, nil
}

func (c *clone) blob(ctx context.Context, id string, limit int) (out string, err error) {
	err = c.repo.cache.retry(ctx, func() error {
		out, err = c.run(ctx, command{
			args:   []string{"cat-file", "blob", id},
			online: true, limit: min(max(limit, 0), 1<<30) + 1,
		})
		return err
	})
	if len(out) > limit {
		return "", fmt.Errorf("%w: over %d bytes", ErrTooLarge, limit)
	}
	if err != nil {
		return "", err
	}
	return out, nil
}

// objects returns the content of each object that is there, by the name that it was asked for under.
// It stops without an error after limit bytes.
func (c *clone) objects(ctx context.Context, names []string, limit int) (map[string]string, error) {
	found := map[string]string{}
	if len(names) == 0 {
		return found, nil
	}
	out, err := c.run(ctx, command{
		args:  []string{"cat-file", "--buffer", "--batch=%(objectsize)"},
		stdin: lines(names), online: true, limit: limit,
	})
	if err != nil && !errors.Is(err, proc.ErrTooMuchOutput) {
		return nil, err
	}
	for _, name := range names {
		header, rest, _ := strings.Cut(out, "\n")
		out = rest
		if size, err := strconv.Atoi(header); err == nil {
			if size >= len(rest) {
				break
			}
			found[name] = rest[:size]
			out = rest[size+1:]
		}
	}
	return found, nil
}

// CommitAt returns the newest commit on the first-parent line of tip that was committed by then.
// The error is ErrUnknownCommit if the history starts later.
func (r *Repo) CommitAt(ctx context.Context, tip string, then time.Time) (string, error) {
	what := fmt.Sprintf("find %.7s as of %s", tip, then.Format(time.RFC3339))
	return use(ctx, r, what, func(c *clone) (string, error) {
		if err := c.need(ctx, tip); err != nil {
			return "", err
		}
		minAge := fmt.Sprintf("--min-age=%d", max(then.Unix(), 0))
		commit, err := c.git(ctx, "rev-list", "--first-parent", "-1", minAge, tip, "--")
		if err == nil && commit == "" {
			err = ErrUnknownCommit
		}
		return commit, err
	})
}

// FirstParents returns at most n commits of the first-parent line of tip, starting with tip.
func (r *Repo) FirstParents(ctx context.Context, tip string, n int) ([]Commit, error) {
	return use(ctx, r, fmt.Sprintf("read the history of %.7s", tip), func(c *clone) ([]Commit, error) {
		if err := c.need(ctx, tip); err != nil {
			return nil, err
		}
		return c.listCommits(ctx, "--first-parent", "--max-count="+strconv.Itoa(n), tip)
	})
}
