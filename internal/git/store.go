package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"felipe/internal/commitmsg"
)

// ErrNeedsLFS means that an agent wrote a file that belongs in Git LFS. It is an ErrBadWork too.
var ErrNeedsLFS = errors.New("Felipe cannot upload to Git LFS")

// normalize makes the commits after start fit to push, and returns the new head. Files are stored as the
// base's .gitattributes says, and messages are harmless and in the PR's style. A commit that is fit
// already keeps its id.
func (c *clone) normalize(ctx context.Context, pr Pair, head string, paths []string) (string, error) {
	commits, err := c.commits(ctx, pr.Head, head)
	if err != nil {
		return "", err
	}
	style, err := c.style(ctx, pr)
	if err != nil {
		return "", err
	}
	byBase, err := c.attributes(ctx, pr.Base, paths)
	if err != nil {
		return "", err
	}
	byHead, err := c.attributes(ctx, head, paths) // the PR itself may be what brings in Git LFS
	if err != nil {
		return "", err
	}

	became := map[string]string{}
	for _, old := range commits {
		files, err := c.written(ctx, pr.Head, old.ID)
		if err != nil {
			return "", err
		}
		if err := cmp.Or(checkLFS(files, byBase), checkLFS(files, byHead)); err != nil {
			return "", err
		}
		commit := old
		commit.Tree, err = c.storeAs(ctx, byBase, old.Tree, files)
		if err != nil {
			return "", err
		}
		commit.Message = style.Apply(commitmsg.Harmless(old.Message), "fix", c.repo.who.String())
		commit.Parents = nil
		for _, parent := range old.Parents {
			commit.Parents = append(commit.Parents, cmp.Or(became[parent], parent))
		}
		if commit.Tree == old.Tree && commit.Message == old.Message && slices.Equal(commit.Parents, old.Parents) {
			continue
		}
		became[old.ID], err = c.writeCommit(ctx, commit, time.Now())
		if err != nil {
			return "", err
		}
	}
	return cmp.Or(became[head], head), nil
}

// written lists the regular files to which a commit gives new content. One that only moved is not among them.
func (c *clone) written(ctx context.Context, start, commit string) ([]File, error) {
	changes, err := c.changes(ctx, []step{{start, commit}})
	if err != nil {
		return nil, err
	}
	files := changes[step{start, commit}]
	known := map[string]bool{}
	for _, f := range files {
		known[f.OldID] = true
	}
	return slices.DeleteFunc(files, func(f File) bool { return !f.NewMode.regular() || known[f.NewID] }), nil
}

// emptyBlob is an empty file, which Git LFS stores as it is.
const emptyBlob = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391"

func checkLFS(files []File, attributes Attributes) error {
	for _, f := range files {
		if attributes.InLFS(f.Path) && f.NewID != emptyBlob {
			return fmt.Errorf("%w: .gitattributes puts %q in Git LFS, and %w", ErrBadWork, f.Path, ErrNeedsLFS)
		}
	}
	return nil
}

// storeAs returns a tree in which the files have the encoding and the line ends that git would store.
func (c *clone) storeAs(ctx context.Context, attributes Attributes, tree string, files []File) (string, error) {
	var entries []Entry
	for _, f := range files {
		if len(attributes[f.Path]) == 0 {
			continue
		}
		before, after, err := c.versions(ctx, f)
		if err != nil {
			return "", err
		}
		stored := asStored(attributes[f.Path], before, after)
		if stored == after {
			continue
		}
		id, err := c.write(ctx, "blob", stored)
		if err != nil {
			return "", err
		}
		entries = append(entries, Entry{Path: f.Path, Mode: f.NewMode, ID: id})
	}
	if len(entries) == 0 {
		return tree, nil
	}
	return c.editTree(ctx, tree, entries)
}

// versions returns a changed file's old content, or nothing if that is over maxWork, and its new content.
func (c *clone) versions(ctx context.Context, f File) (before, after string, err error) {
	ids := []string{f.NewID}
	if f.OldMode.regular() {
		ids = append(ids, f.OldID)
	}
	contents, err := c.objects(ctx, ids, 2*maxWork)
	return contents[f.OldID], contents[f.NewID], err
}

// asStored follows gitattributes(5). Git itself would obey the worktree's files, which are the PR's.
func asStored(attributes map[string]string, before, content string) string {
	if strings.HasPrefix(strings.ToUpper(attributes["working-tree-encoding"]), "UTF-16") {
		// The checkout has such a file in UTF-8, so only one with a byte order mark is in UTF-16.
		if decoded, _, err := transform.String(unicode.BOMOverride(transform.Nop), content); err == nil {
			content = decoded
		}
	}
	withLF := strings.ReplaceAll(content, "\r\n", "\n")
	switch cmp.Or(attributes["text"], attributes["crlf"]) {
	case "set", "input":
		return withLF
	case "auto":
		if !strings.ContainsAny(withLF, "\x00\r") && !strings.Contains(before, "\r\n") {
			return withLF
		}
	case "":
		if attributes["eol"] == "lf" || attributes["eol"] == "crlf" {
			return withLF
		}
	}
	return content
}

// A line of equals signs is left out, as it also underlines headings.
var leftoverMarker = regexp.MustCompile(`(?m)^(<{7}|>{7}|\|{7})( |\r?$)`)

// checkMarkers refuses a file that has more conflict markers than it had.
func (c *clone) checkMarkers(ctx context.Context, start, head string) error {
	files, err := c.written(ctx, start, head)
	if err != nil {
		return err
	}
	var ids []string
	for _, f := range files {
		ids = append(ids, f.NewID)
	}
	contents, err := c.objects(ctx, distinct(ids), 2*maxWork)
	if err != nil {
		return err
	}
	count := func(content string) int { return len(leftoverMarker.FindAllStringIndex(content, -1)) }
	for _, f := range files {
		if content := contents[f.NewID]; strings.Contains(content, "\x00") || !leftoverMarker.MatchString(content) {
			continue
		}
		before, after, err := c.versions(ctx, f)
		if err != nil {
			return err
		}
		if count(after) > count(before) {
			return fmt.Errorf("%w: it left conflict markers in %q", ErrBadWork, f.Path)
		}
	}
	return nil
}
