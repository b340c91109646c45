package git

import (
	"context"
	"errors"
	"slices"

	"felipe/internal/proc"
)

// Blobs returns the contents of files that a Diff has listed, by their IDs. It stops after limit bytes.
func (r *Repo) Blobs(ctx context.Context, ids []string, limit int) (map[string]string, error) {
	ids = slices.DeleteFunc(slices.Clone(ids), func(id string) bool { return id == "" })
	if len(ids) == 0 {
		return nil, nil
	}
	return use(ctx, r, "read files", func(c *clone) (map[string]string, error) { return c.objects(ctx, ids, limit) })
}

// Patches returns those of a Diff's files whose patches fit in limit bytes, now with them.
func (r *Repo) Patches(ctx context.Context, p Pair, files []File, limit int) ([]File, error) {
	if len(files) == 0 {
		return nil, nil
	}
	return use(ctx, r, "diff "+p.String(), func(c *clone) ([]File, error) {
		s, err := c.span(ctx, p)
		if err != nil {
			return nil, err
		}
		args := []string{"diff-tree", "-r", "-z", "-M", "--raw", "--numstat", "--patch", s.mergeBase, p.Head, "--"}
		for _, f := range files {
			args = append(args, f.Paths()...)
		}
		out, err := c.run(ctx, command{
			args: args, online: true, env: literalPaths,
			limit: s.files*listingPerFile + 2*s.pathBytes + limit + readPast,
		})
		cut := errors.Is(err, proc.ErrTooMuchOutput)
		if err != nil && !cut {
			return nil, err
		}
		read, err := parseDiff(out, cut)
		files = withoutPatches(files)
		keepPatches(files, read, limit)
		return slices.DeleteFunc(files, func(f File) bool { return f.Patch == "" }), err
	})
}
