package change

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"felipe/internal/filekind"
	"felipe/internal/lockfile"
	"felipe/internal/text"
)

// maxListed is how many summarised files are named one by one, lock files aside.
const maxListed = 40

// summaryBudget is the room in a prompt for the lock files' summaries, and again for the lines of generated files.
func (c *Change) summaryBudget() int { return min(lockfile.Budget, c.Budget/4) }

// summarise describes each generated file. A lock file that has no summary is left to be read line by line.
func (c *Change) summarise(ctx context.Context) error {
	var locks []*File
	for i := range c.Files {
		switch f := &c.Files[i]; {
		case !f.Generated || f.unread != "" || f.summary != "":
		case f.Kind != filekind.Lock:
			f.summary = "generated"
		case lockfile.Supported(f.Path):
			locks = append(locks, f)
		}
	}
	room := c.summaryBudget()
	for i, f := range locks {
		const limit = 3 * lockfile.MaxBytes // for both sides, as git calls a larger file binary
		blobs, err := c.Repo.Blobs(ctx, []string{f.OldID, f.NewID}, limit)
		if err != nil {
			return err
		}
		before, after := c.Secrets.Redact(blobs[f.OldID]), c.Secrets.Redact(blobs[f.NewID])
		summary, err := lockfile.Compare(f.Path, []byte(before), []byte(after))
		switch {
		case errors.Is(err, lockfile.ErrBroken):
			f.unread = "an unread lock file: " + err.Error()
		case err == nil:
			f.summary = "a lock file. " + strings.TrimSpace(summary.Text(room/(len(locks)-i)))
			room = max(room-len(f.summary), 0)
		}
	}
	return nil
}

// summaries describes the files that a reader is not given line by line.
func summaries(files []File) string {
	var b strings.Builder
	listed, more := 0, 0
	for _, f := range files {
		if f.Kind != filekind.Lock {
			listed++
		}
		if f.Kind != filekind.Lock && listed > maxListed {
			more++
			continue
		}
		fmt.Fprintf(&b, "%s (%s, +%d -%d): %s\n", text.Head(f.name(), 200), f.about(), f.Added, f.Deleted, f.summary)
	}
	if more > 0 {
		fmt.Fprintf(&b, "and %s\n", text.Count(more, "more file"))
	}
	return b.String()
}

// hasLines reports whether the patch tells a reader more than the summary.
func (f File) hasLines() bool {
	return f.summary == "" || f.Generated && f.Kind != filekind.Lock
}
