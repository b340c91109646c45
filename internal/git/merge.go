package git

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// A Trial is the outcome of a merge that moved no branch.
type Trial struct {
	Clean     bool
	InBase    bool   // merging changes nothing
	Tree      string // the result; where it conflicts, it holds markers
	Conflicts []Conflict
}

// A Conflict is one file that does not merge.
type Conflict struct {
	Path  string
	Kind  string // git's name for it, such as "content", "add/add", "modify/delete" or "binary"
	Hunks []Hunk // none where it is not about lines, or the file is too large to read
	// Textual means that choosing lines for each of the Hunks settles all of it.
	Textual bool
	Mode    Mode
	Tail    string // the merged text after the last hunk
	// NoFinalNewline means that the merged file should end without a line end. Hunks always have one.
	NoFinalNewline bool
}

// A Hunk is one place where the two sides disagree. Each text is whole lines, with their line ends.
type Hunk struct {
	Base, Head string
	Ancestor   string // what both started from
	Before     string // the merged text since the previous hunk
	// Both sides have these lines before and after their own, so they count as merged text too.
	Lead, Trail string
}

// maxConflictBytes bounds what is read of one merge's conflicting files, all versions together.
const maxConflictBytes = 16 << 20

// TrialMerge merges a pair in the cache, with no checkout.
func (r *Repo) TrialMerge(ctx context.Context, p Pair) (Trial, error) {
	return use(ctx, r, "merge "+p.String(), func(c *clone) (Trial, error) { return c.trialMerge(ctx, p) })
}

func (c *clone) trialMerge(ctx context.Context, p Pair) (Trial, error) {
	s, err := c.span(ctx, p)
	switch {
	case err != nil:
		return Trial{}, err
	case s.mergeBase == p.Head:
		return Trial{Clean: true, InBase: true, Tree: s.baseTree}, nil
	case s.mergeBase == p.Base:
		return Trial{Clean: true, InBase: s.headTree == s.baseTree, Tree: s.headTree}, nil
	}
	t, err := c.merge(ctx, p.Base, p.Head)
	t.InBase = t.Clean && t.Tree == s.baseTree
	if err == nil {
		c.memo.merges.put(p, t.outline())
	}
	return t, err
}

// An outline is the little of a trial merge that is worth remembering.
type outline struct {
	tree      string
	conflicts []string // paths
}

func (t Trial) outline() outline {
	o := outline{tree: t.Tree}
	for _, conflict := range t.Conflicts {
		o.conflicts = append(o.conflicts, conflict.Path)
	}
	return o
}

// MergePaths returns, sorted, the paths in the base that merging a pair would change or conflict in. They
// are not those of the PR's diff where the base has since renamed a file or a folder.
func (r *Repo) MergePaths(ctx context.Context, p Pair) ([]string, error) {
	return use(ctx, r, "merge "+p.String(), func(c *clone) ([]string, error) {
		if paths, ok := c.memo.mergePaths.get(p); ok {
			return slices.Clone(paths), nil
		}
		merged, known := c.memo.merges.get(p)
		if !known {
			trial, err := c.trialMerge(ctx, p)
			if err != nil {
				return nil, err
			}
			merged = trial.outline()
		}
		out, err := c.run(ctx, command{args: []string{
			"diff-tree", "-r", "-z", "--name-only", "--no-renames", p.Base, merged.tree, "--",
		}})
		if err != nil {
			return nil, err
		}
		paths := slices.Clone(merged.conflicts)
		for rest := fields(out); rest != ""; {
			paths = append(paths, rest.next())
		}
		paths = distinct(paths)
		c.memo.mergePaths.put(p, paths)
		return slices.Clone(paths), nil
	})
}

func (c *clone) merge(ctx context.Context, base, head string) (Trial, error) {
	var out string
	clean := true
	err := c.repo.cache.retry(ctx, func() (err error) {
		out, err = c.run(ctx, command{args: []string{"merge-tree", "--write-tree", "-z", base, head}, online: true})
		// Git carries on past an object that it cannot read or write, and calls the result a conflict.
		if exited(err, 1) && out != "" && !errorMatches(err, unreadable) && !errorMatches(err, outside) {
			clean = false
			return nil
		}
		return err
	})
	if err != nil {
		return Trial{}, err
	}
	rest := fields(out)
	t := Trial{Clean: clean, Tree: strings.Clone(rest.next())}
	if err := checkSHAs(t.Tree); err != nil {
		return Trial{}, fmt.Errorf("git merge-tree: %w", err)
	}
	if !clean {
		t.Conflicts, err = c.conflicts(ctx, t.Tree, parseUnmerged(rest))
	}
	return t, err
}

func (c *clone) conflicts(ctx context.Context, tree string, files []*unmerged) ([]Conflict, error) {
	merged := func(u *unmerged) string { return tree + ":" + u.path }
	var names []string
	for _, u := range files {
		// A name with a line end in it cannot be asked for, so it goes without hunks.
		if u.hasLines() && !strings.ContainsAny(u.path, "\r\n") {
			names = append(names, merged(u))
			for _, stage := range u.stages {
				if stage.ID != "" {
					names = append(names, stage.ID)
				}
			}
		}
	}
	contents, err := c.objects(ctx, names, maxConflictBytes)
	if err != nil {
		return nil, err
	}
	conflicts := make([]Conflict, len(files))
	for i, u := range files {
		conflicts[i] = Conflict{Path: strings.Clone(u.path), Kind: u.kind()}
		text, complete := contents[merged(u)]
		var versions [3]string
		for n, stage := range u.stages {
			version, ok := contents[stage.ID]
			versions[n] = version
			complete = complete && (ok || stage.ID == "")
		}
		if complete && !slices.ContainsFunc(versions[:], hasMarker) {
			u.describe(&conflicts[i], strings.Clone(text), versions)
		}
	}
	return conflicts, nil
}
