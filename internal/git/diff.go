package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"felipe/internal/proc"
)

// A Status says what a change does to a file, in GitHub's words.
type Status string

// The statuses.
const (
	Added       Status = "added"
	Deleted     Status = "removed"
	Modified    Status = "modified"
	Renamed     Status = "renamed"
	TypeChanged Status = "changed" // between file, link and submodule
)

var statuses = map[byte]Status{'A': Added, 'D': Deleted, 'M': Modified, 'R': Renamed, 'T': TypeChanged}

// A Mode is git's file mode in octal, such as "100644". It is empty where there is no file.
type Mode string

// The modes.
const (
	ModeFile       Mode = "100644"
	ModeExecutable Mode = "100755"
	ModeLink       Mode = "120000"
	ModeSubmodule  Mode = "160000"
)

func (m Mode) regular() bool { return m == ModeFile || m == ModeExecutable }

// A Diff is a pull request's change: from the merge base to the head, with renames.
type Diff struct {
	MergeBase string
	Files     []File // always complete
	Truncated bool   // some file has no Patch
}

// A File is the change to one file.
type File struct {
	Path             string
	OldPath          string // set for a rename
	Status           Status
	OldMode, NewMode Mode
	OldID, NewID     string // of the content; empty where there is no file
	Added, Deleted   int    // lines
	Binary           bool   // or over 16 MiB
	Patch            string // whole, from its "diff --git" line, or empty if it did not fit
}

// LinkOrSubmodule reports whether the file is, or was, a symbolic link or a submodule.
func (f File) LinkOrSubmodule() bool {
	return f.OldMode != "" && !f.OldMode.regular() || f.NewMode != "" && !f.NewMode.regular()
}

// Paths returns the file's name, and its old one if it was renamed.
func (f File) Paths() []string {
	if f.OldPath != "" {
		return []string{f.Path, f.OldPath}
	}
	return []string{f.Path}
}

func (f File) blobs() (ids []string) {
	for _, side := range []Entry{{Mode: f.OldMode, ID: f.OldID}, {Mode: f.NewMode, ID: f.NewID}} {
		if side.hasBlob() {
			ids = append(ids, side.ID)
		}
	}
	return ids
}

const (
	// readPast is how much of patches that do not fit is read, to reach later ones that do.
	readPast = 1 << 20
	// After a patch longer than that, git is asked again for some of the files that follow it.
	maxDiffPasses  = 3
	maxLaterFiles  = 200
	listingPerFile = 160 // bytes, besides its name
)

// Diff returns a pair's change. The patches hold at most limit bytes together; one that does not fit is
// left out, and later ones may still.
func (r *Repo) Diff(ctx context.Context, p Pair, limit int) (Diff, error) {
	return r.diff(ctx, p, limit, "--patch")
}

// WholeDiff is Diff with all of each changed file as the context of one hunk.
func (r *Repo) WholeDiff(ctx context.Context, p Pair, limit int) (Diff, error) {
	return r.diff(ctx, p, limit, "--unified=100000000")
}

func (r *Repo) diff(ctx context.Context, p Pair, limit int, format string) (Diff, error) {
	return use(ctx, r, "diff "+p.String(), func(c *clone) (Diff, error) {
		s, err := c.span(ctx, p)
		if err != nil || s.files == 0 {
			return Diff{MergeBase: s.mergeBase}, err
		}
		return c.diff(ctx, s, p.Head, min(max(limit, 0), 1<<30), format)
	})
}

func (c *clone) diff(ctx context.Context, s span, head string, room int, format string) (Diff, error) {
	d := Diff{MergeBase: s.mergeBase}
	var only []string
	for pass := range maxDiffPasses {
		args := []string{"diff-tree", "-r", "-z", "-M", "--raw", "--numstat"}
		if room > 0 {
			args = append(args, format)
		}
		out, err := c.run(ctx, command{
			args: slices.Concat(args, []string{s.mergeBase, head, "--"}, only), online: true, env: literalPaths,
			limit: s.files*listingPerFile + 2*s.pathBytes + room + readPast,
		})
		cut := errors.Is(err, proc.ErrTooMuchOutput)
		if err != nil && !cut {
			return Diff{}, err
		}
		files, err := parseDiff(out, cut)
		if err != nil {
			return Diff{}, err
		}
		if pass == 0 {
			d.Files = withoutPatches(files)
		}
		room = keepPatches(d.Files, files, room)
		only = afterCut(files, room)
		if len(only) == 0 {
			break
		}
	}
	d.Truncated = slices.ContainsFunc(d.Files, func(f File) bool { return f.Patch == "" })
	return d, nil
}

var literalPaths = []string{"GIT_LITERAL_PATHSPECS=1"}

func withoutPatches(files []File) []File {
	files = slices.Clone(files)
	for i := range files {
		files[i].Patch = ""
	}
	return files
}

// keepPatches copies the patches that fit to the same changes in all, and returns the room that is left.
func keepPatches(all, read []File, room int) int {
	patches := map[[2]string]string{}
	for _, f := range read {
		if f.Patch != "" {
			patches[[2]string{f.OldPath, f.Path}] = f.Patch
		}
	}
	for i, f := range all {
		if patch := patches[[2]string{f.OldPath, f.Path}]; len(patch) <= room && f.Patch == "" {
			all[i].Patch = strings.Clone(patch)
			room -= len(patch)
		}
	}
	return room
}

// afterCut names files that might fit, from those behind the one at which git's output was cut.
func afterCut(files []File, room int) (paths []string) {
	cut := slices.IndexFunc(files, func(f File) bool { return f.Patch == "" })
	if cut < 0 {
		return nil
	}
	for _, f := range files[cut+1:] {
		if least := 2*(f.Added+f.Deleted) + 2*len(f.Path); least < room && len(paths) < maxLaterFiles {
			paths = append(paths, f.Paths()...)
			room -= least
		}
	}
	return paths
}

// A step leads from one commit to another.
type step struct{ from, to string }

// changes lists the files that each step changes, without renames or lines, so it reads no blob.
func (c *clone) changes(ctx context.Context, steps []step) (map[step][]File, error) {
	changes := map[step][]File{}
	var asked []step
	var input []string
	for _, s := range steps {
		if _, seen := changes[s]; !seen && s.from != s.to {
			changes[s] = nil
			asked = append(asked, s)
			input = append(input, s.to+" "+s.from)
		}
	}
	if len(asked) == 0 {
		return changes, nil
	}
	out, err := c.run(ctx, command{
		args:  []string{"diff-tree", "--stdin", "--always", "-r", "-z", "--raw", "--no-renames"},
		stdin: lines(input),
	})
	if err != nil {
		return nil, err
	}
	rest := fields(out)
	for _, s := range asked {
		if rest.next() != s.to {
			return nil, fmt.Errorf("git diff-tree: no answer for %s", s.to)
		}
		changes[s], err = parseRaw(&rest)
		if err != nil {
			return nil, err
		}
	}
	return changes, nil
}
