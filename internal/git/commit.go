package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A Commit is what a rewrite keeps of one. Its committer and signature cannot survive.
type Commit struct {
	ID       string
	Tree     string
	Parents  []string
	Author   string // as git stores it: "Name <address> seconds zone"; empty means Felipe
	Encoding string // of the message; empty means UTF-8
	Message  string
}

// Person returns the author without the date.
func (c Commit) Person() string {
	return c.Author[:strings.LastIndexByte(c.Author, '>')+1]
}

// Commits returns the commits that the head has and the base has not, parents first.
func (r *Repo) Commits(ctx context.Context, p Pair) ([]Commit, error) {
	return use(ctx, r, "list the commits of "+p.String(), func(c *clone) ([]Commit, error) {
		if _, err := c.span(ctx, p); err != nil {
			return nil, err
		}
		return c.commits(ctx, p.Base, p.Head)
	})
}

// Subjects lists the pair's own commits, oldest first, each as "author: subject".
func (r *Repo) Subjects(ctx context.Context, p Pair) ([]string, error) {
	return use(ctx, r, "list the commits of "+p.String(), func(c *clone) ([]string, error) {
		if _, err := c.span(ctx, p); err != nil {
			return nil, err
		}
		out, err := c.git(ctx,
			"rev-list", "--topo-order", "--reverse", "--no-commit-header", "--format=%an: %s", p.Head, "^"+p.Base, "--")
		return strings.FieldsFunc(out, func(r rune) bool { return r == '\n' }), err
	})
}

func (c *clone) commits(ctx context.Context, from, to string) ([]Commit, error) {
	return c.listCommits(ctx, "--topo-order", "--reverse", to, "^"+from)
}

func (c *clone) listCommits(ctx context.Context, args ...string) ([]Commit, error) {
	out, err := c.git(ctx, slices.Concat([]string{"rev-list"}, args, []string{"--"})...)
	if err != nil {
		return nil, err
	}
	ids := strings.Fields(out)
	raw, err := c.objects(ctx, ids, maxListing)
	if err != nil {
		return nil, err
	}
	commits := make([]Commit, len(ids))
	for i, id := range ids {
		commits[i] = parseCommit(id, raw[id])
		if commits[i].Tree == "" {
			return nil, fmt.Errorf("commit %s is too large to read", id)
		}
	}
	return commits, nil
}

func parseCommit(id, raw string) Commit {
	header, message, _ := strings.Cut(raw, "\n\n")
	c := Commit{ID: id, Message: message}
	for line := range strings.SplitSeq(header, "\n") {
		switch key, value, _ := strings.Cut(line, " "); key {
		case "tree":
			c.Tree = cmp.Or(c.Tree, value)
		case "parent":
			if c.Author == "" { // git ignores later ones
				c.Parents = append(c.Parents, value)
			}
		case "author":
			c.Author = cmp.Or(c.Author, value)
		case "encoding":
			c.Encoding = value
		}
	}
	return c
}

// WriteCommit stores a commit with Felipe as its committer. The same input gives the same SHA.
func (r *Repo) WriteCommit(ctx context.Context, commit Commit, at time.Time) (string, error) {
	return use(ctx, r, "write a commit", func(c *clone) (string, error) { return c.writeCommit(ctx, commit, at) })
}

func (c *clone) writeCommit(ctx context.Context, commit Commit, at time.Time) (string, error) {
	if err := checkSHAs(append([]string{commit.Tree}, commit.Parents...)...); err != nil {
		return "", err
	}
	if strings.ContainsAny(commit.Author+commit.Encoding, "\n\x00") {
		return "", errors.New("its author or encoding is more than one line")
	}
	felipe := fmt.Sprintf("%s %d +0000", c.repo.who, max(at.Unix(), 0))
	raw := "tree " + commit.Tree + "\n"
	for _, parent := range commit.Parents {
		raw += "parent " + parent + "\n"
	}
	raw += "author " + cmp.Or(commit.Author, felipe) + "\ncommitter " + felipe + "\n"
	if commit.Encoding != "" {
		raw += "encoding " + commit.Encoding + "\n"
	}
	return c.write(ctx, "commit", raw+"\n"+commit.Message)
}

// WriteBlob stores a file's content.
func (r *Repo) WriteBlob(ctx context.Context, content string) (string, error) {
	return use(ctx, r, "write a file", func(c *clone) (string, error) { return c.write(ctx, "blob", content) })
}

func (c *clone) write(ctx context.Context, kind, content string) (string, error) {
	if err := c.markWritten(); err != nil {
		return "", err
	}
	out, err := c.run(ctx, command{
		args:  []string{"hash-object", "-w", "-t", kind, "--stdin"},
		stdin: strings.NewReader(content),
	})
	return strings.TrimSpace(out), err
}

// markWritten puts off the clone's retirement, as it now holds something that the server does not.
func (c *clone) markWritten() error {
	return os.WriteFile(filepath.Join(c.dir, wroteFile), []byte("\n"), 0o600)
}

// EditTree returns the tree of a commit, or a tree, with entries put in or taken out.
func (r *Repo) EditTree(ctx context.Context, from string, entries []Entry) (string, error) {
	return use(ctx, r, "write a tree", func(c *clone) (string, error) { return c.editTree(ctx, from, entries) })
}

func (c *clone) editTree(ctx context.Context, from string, entries []Entry) (string, error) {
	if err := errors.Join(checkSHAs(from), c.markWritten()); err != nil {
		return "", err
	}
	scratch, err := c.repo.cache.scratch(ctx)
	if err != nil {
		return "", err
	}
	defer func() { _ = scratch.remove() }() // or the next sweep does
	return c.runAll(ctx, []string{"GIT_INDEX_FILE=" + filepath.Join(scratch.dir, "index")},
		command{args: []string{"read-tree", from}},
		updateIndex(entries),
		command{args: []string{"write-tree", "--missing-ok"}})
}

func updateIndex(entries []Entry) command {
	var edits strings.Builder
	for _, e := range entries {
		fmt.Fprintf(&edits, "%s %s\t%s\x00", cmp.Or(e.Mode, "0"), cmp.Or(e.ID, strings.Repeat("0", 40)), e.Path)
	}
	return command{args: []string{"update-index", "-z", "--index-info"}, stdin: strings.NewReader(edits.String())}
}

// runAll runs commands in order, with more variables, and returns what the last one printed.
func (c *clone) runAll(ctx context.Context, env []string, commands ...command) (out string, err error) {
	for _, cmd := range commands {
		cmd.env = env
		out, err = c.run(ctx, cmd)
		if err != nil {
			return "", err
		}
	}
	return strings.TrimSpace(out), nil
}

// Pick applies the change that a commit makes to its first parent on top of a tree. In the result's
// hunks, Base is the tree's side.
func (r *Repo) Pick(ctx context.Context, commit Commit, onto string) (Trial, error) {
	return use(ctx, r, fmt.Sprintf("replay %.7s", commit.ID), func(c *clone) (Trial, error) {
		if err := checkSHAs(commit.ID); err != nil {
			return Trial{}, err
		}
		if len(commit.Parents) == 0 {
			return Trial{}, ErrUnrelated
		}
		// Git 2.39 cannot be told the merge base, so give the tree a commit that has it as its parent.
		standIn, err := c.writeCommit(ctx, Commit{Tree: onto, Parents: commit.Parents[:1]}, time.Time{})
		if err != nil {
			return Trial{}, err
		}
		t, err := c.merge(ctx, standIn, commit.ID)
		t.InBase = t.Clean && t.Tree == onto
		return t, err
	})
}

// Absorb returns a stand-in for base, into which a squash or a rebase has brought the heads. It has the
// base's tree, and the heads among its ancestors. So in a Pair with a PR that was stacked on one of them,
// only that PR's own commits count. It is never pushed.
func (r *Repo) Absorb(ctx context.Context, base string, heads ...string) (string, error) {
	if len(heads) == 0 {
		return base, nil
	}
	return use(ctx, r, fmt.Sprintf("read what was merged into %.7s", base), func(c *clone) (string, error) {
		parents := append([]string{base}, heads...)
		for _, commit := range parents {
			if err := c.need(ctx, commit); err != nil {
				return "", err
			}
		}
		tree, err := c.git(ctx, "rev-parse", base+"^{tree}")
		if err != nil {
			return "", err
		}
		return c.writeCommit(ctx, Commit{Tree: tree, Parents: parents}, time.Time{})
	})
}

// BaseTree returns the tree of a pair's base.
func (r *Repo) BaseTree(ctx context.Context, p Pair) (string, error) {
	return use(ctx, r, "read "+p.String(), func(c *clone) (string, error) {
		s, err := c.span(ctx, p)
		return s.baseTree, err
	})
}

// Changes returns the entries that turn one commit's tree into another's. Both are in the cache.
func (r *Repo) Changes(ctx context.Context, from, to string) ([]Entry, error) {
	return use(ctx, r, fmt.Sprintf("compare %.7s with %.7s", from, to), func(c *clone) (entries []Entry, err error) {
		if err := checkSHAs(from, to); err != nil {
			return nil, err
		}
		changes, err := c.changes(ctx, []step{{from, to}})
		for _, f := range changes[step{from, to}] {
			entries = append(entries, Entry{Path: f.Path, Mode: f.NewMode, ID: f.NewID})
		}
		return entries, err
	})
}
