// Package change prepares a pull request's diff for a model.
//
// [Read] says what each file is, and puts summaries in the place of generated ones. [Change.Size] then counts the
// lines, [Change.Fit] fills one prompt, and [Change.Divide] spreads everything over several. Both of those name each
// file that their reader will not see in full, so that nothing is approved as read that was not.
package change

import (
	"cmp"
	"context"
	"regexp"
	"slices"

	"felipe/internal/filekind"
	"felipe/internal/git"
	"felipe/internal/plan"
	"felipe/internal/text"
)

// A Change is a diff, sorted out.
type Change struct {
	Repo  *git.Repo
	Pair  git.Pair
	Files []File
	Options
}

// Options say how a change is read.
type Options struct {
	Budget    int // bytes of diff in one prompt
	Uncounted plan.Uncounted
	Secrets   text.Secrets // removed from all that is shown
}

// A File is the change to one file. Its Patch has no secret and no invisible character.
type File struct {
	git.File
	Kind      filekind.Kind
	Generated bool

	picture bool     // in the documentation, and no text
	summary string   // stands for the patch of a generated file or a picture
	unread  string   // why no reader can know the change, however much they are shown
	whole   []string // its lines at the head, from LoadContext
}

// A Cut is a file whose change a reader does not see in full.
type Cut struct {
	Path string
	Why  string
}

var (
	// Blob ids cost tokens and tell a reader nothing.
	indexLine  = regexp.MustCompile(`(?m)^index [0-9a-f]+\.\.[0-9a-f]+.*\n`)
	lfsPointer = regexp.MustCompile(`(?m)^[ +-]` + regexp.QuoteMeta(git.LFSPointerStart))
)

// Of sorts out files by their paths alone, and summarises none. It is for a reader who approves nothing.
func Of(files []git.File, o Options) *Change {
	c := &Change{Options: o, Files: make([]File, len(files))}
	for i, f := range files {
		c.Files[i] = c.newFile(f)
	}
	return c
}

// Read reads a pull request's change.
func Read(ctx context.Context, repo *git.Repo, pair git.Pair, o Options) (*Change, error) {
	diff, err := repo.Diff(ctx, pair, maxParts*o.Budget)
	if err != nil {
		return nil, err
	}
	c := Of(diff.Files, o)
	c.Repo, c.Pair = repo, pair
	if err := c.markGenerated(ctx); err != nil {
		return nil, err
	}
	// First those that surely fit together, then those that might.
	for _, bytesPerLine := range []int{80, 2} {
		if err := c.readCrowdedOut(ctx, bytesPerLine); err != nil {
			return nil, err
		}
	}
	return c, c.summarise(ctx)
}

func (c *Change) newFile(from git.File) File {
	f := File{File: from, Kind: filekind.Of(from.Path)}
	if from.OldPath != "" && filekind.Of(from.OldPath) != f.Kind {
		f.Kind = filekind.Code // or moving code among the tests would hide what is done to it
	}
	f.Generated = f.Kind == filekind.Lock || f.Kind == filekind.Snapshot
	c.setPatch(&f, from.Patch)
	return f
}

func (c *Change) setPatch(f *File, patch string) {
	opaque := f.Binary || lfsPointer.MatchString(patch)
	picture := f.Kind == filekind.Documentation && filekind.IsImage(f.Path) && f.NewMode != git.ModeExecutable
	switch {
	case f.LinkOrSubmodule():
		f.unread = "a link or submodule"
	case opaque && picture:
		f.picture = true
		f.weighPicture(c.Uncounted)
	case opaque:
		f.unread = "binary"
	case c.Secrets.In(patch): // a reader misses the worst thing about the file
		f.unread = "it holds a real token or key, shown as REDACTED"
	}
	f.Patch = c.clean(indexLine.ReplaceAllString(patch, ""))
}

func (f *File) weighPicture(uncounted plan.Uncounted) {
	f.summary, f.unread = "", "binary"
	if uncounted.Docs {
		f.summary, f.unread = "a picture in the documentation", ""
	}
}

// WithUncounted is the same change with other kinds of file left uncounted.
func (c *Change) WithUncounted(uncounted plan.Uncounted) *Change {
	other := *c
	other.Uncounted, other.Files = uncounted, slices.Clone(c.Files)
	for i, f := range other.Files {
		if f.picture {
			other.Files[i].weighPicture(uncounted)
		}
	}
	return &other
}

func (c *Change) clean(s string) string { return text.Spell(c.Secrets.Redact(s)) }

// markGenerated goes by the base's .gitattributes, as the head's are the pull request's own word.
func (c *Change) markGenerated(ctx context.Context) error {
	attributes, err := c.Repo.Attributes(ctx, c.Pair.Base, c.Paths())
	for i, f := range c.Files {
		marked, unmarked := 0, 0
		for _, path := range f.Paths() {
			switch attributes[path]["linguist-generated"] {
			case "set", "true":
				marked++
			case "unset", "false":
				unmarked++
			}
		}
		// Owners unmark a lock file to have GitHub unfold it, which makes it no easier to read.
		c.Files[i].Generated = marked == len(f.Paths()) || f.Kind == filekind.Lock || f.Generated && unmarked == 0
	}
	return err
}

// readCrowdedOut asks again for the smallest of the patches that larger or generated ones left no room for.
func (c *Change) readCrowdedOut(ctx context.Context, bytesPerLine int) error {
	const maxFiles = 500
	var missing []git.File
	for _, f := range c.Files {
		if f.Patch == "" && (!f.Generated || f.lines()*bytesPerLine < c.summaryBudget()) {
			missing = append(missing, f.File)
		}
	}
	slices.SortStableFunc(missing, func(a, b git.File) int { return cmp.Compare(a.Added+a.Deleted, b.Added+b.Deleted) })
	room, fitting := maxParts*c.Budget, 0
	for _, f := range missing[:min(len(missing), maxFiles)] {
		room -= (f.Added + f.Deleted) * bytesPerLine
		if room >= 0 {
			fitting++
		}
	}
	found, err := c.Repo.Patches(ctx, c.Pair, missing[:fitting], maxParts*c.Budget)
	for _, read := range found {
		c.setPatch(&c.Files[slices.IndexFunc(c.Files, func(f File) bool { return f.Path == read.Path })], read.Patch)
	}
	return err
}

// Paths lists the changed paths, with both names of a renamed file.
func (c *Change) Paths() []string {
	var paths []string
	for _, f := range c.Files {
		paths = append(paths, f.Paths()...)
	}
	return paths
}

func (f File) lines() int { return f.Added + f.Deleted }

// name is the file's path on one line.
func (f File) name() string { return showPath(f.Path) }

func showPath(path string) string { return text.Line(text.Spell(path)) }
