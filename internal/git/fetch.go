package git

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ErrUnknownCommit means that neither the cache nor the repository has a commit.
var ErrUnknownCommit = errors.New("no such commit")

// missing returns those of ids that the clone lacks.
func (c *clone) missing(ctx context.Context, ids []string) ([]string, error) {
	ids = distinct(ids)
	if len(ids) == 0 || len(children(filepath.Join(c.dir, "objects", "pack"))) == 0 {
		return ids, nil
	}
	out, err := c.run(ctx, command{
		args:  []string{"cat-file", "--buffer", "--batch-check=%(objectname)"},
		stdin: lines(ids),
	})
	var absent []string
	for line := range strings.Lines(out) {
		if id, ok := strings.CutSuffix(line, " missing\n"); ok {
			absent = append(absent, id)
		}
	}
	return absent, err
}

var refusedObject = regexp.MustCompile(`(?:not our ref|unadvertised object) ([0-9a-f]{40})`)

// fetch gets, in one request, those of ids that the clone lacks. It returns those that the server lacks too.
func (c *clone) fetch(ctx context.Context, negotiation string, ids []string) (unknown []string, err error) {
	ids, err = c.missing(ctx, ids)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	select {
	case c.repo.fetching <- struct{}{}:
	default:
		if err := c.repo.fetching.enter(ctx); err != nil {
			return nil, err
		}
		ids, err = c.missing(ctx, ids) // whoever was fetching may have brought them
	}
	defer c.repo.fetching.leave()

	for err == nil && len(ids) > 0 {
		// With nothing but SHAs to fetch, and no tags, git does not ask for the list of refs.
		err = c.repo.cache.retry(ctx, func() error {
			_, err := c.run(ctx, command{online: true, stdin: lines(ids), args: []string{
				"-c", "fetch.negotiationAlgorithm=" + negotiation,
				"fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--no-auto-gc",
				"--recurse-submodules=no", "--filter=blob:none", "--stdin", "origin",
			}})
			return err
		})
		// One unknown object fails the whole request, so ask again without it.
		var f *failure
		if !errors.As(err, &f) {
			break
		}
		match := refusedObject.FindStringSubmatch(f.stderr)
		if match == nil || !slices.Contains(ids, match[1]) {
			break
		}
		err = nil
		unknown = append(unknown, match[1])
		ids = slices.DeleteFunc(ids, func(id string) bool { return id == match[1] })
	}
	return unknown, err
}

// fetchCommits gets commits with their history and trees. Later fetches start from the tips.
func (c *clone) fetchCommits(ctx context.Context, tips, others []string) (unknown []string, err error) {
	unknown, err = c.fetch(ctx, "skipping", slices.Concat(tips, others))
	if err != nil {
		return nil, err
	}
	for _, tip := range distinct(tips) {
		if !slices.Contains(unknown, tip) {
			if err := c.remember(tip); err != nil {
				return nil, err
			}
		}
	}
	return unknown, nil
}

// remember points one of 16 refs at a commit, so that git can tell the server what it has. A rename
// does that with no lock file for a killed process to leave behind.
func (c *clone) remember(commit string) error {
	f, err := os.CreateTemp(filepath.Join(c.dir, "objects", "pack"), "tmp_ref")
	if err != nil {
		return err
	}
	_, err = f.WriteString(commit + "\n")
	if err := errors.Join(err, f.Close()); err != nil {
		return err
	}
	dir := filepath.Join(c.dir, "refs", "tips")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	return os.Rename(f.Name(), filepath.Join(dir, commit[:1]))
}

// need gets one commit.
func (c *clone) need(ctx context.Context, commit string) error {
	if err := checkSHAs(commit); err != nil {
		return err
	}
	unknown, err := c.fetchCommits(ctx, []string{commit}, nil)
	if len(unknown) > 0 {
		return fmt.Errorf("%w: %s", ErrUnknownCommit, commit)
	}
	return err
}

// fetchBlobs offers the server no commits, or it would take their blobs for present.
func (c *clone) fetchBlobs(ctx context.Context, ids []string) error {
	_, err := c.fetch(ctx, "noop", ids) // an unknown one fails the command that reads it
	return err
}
