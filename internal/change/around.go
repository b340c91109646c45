package change

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"felipe/internal/filekind"
	"felipe/internal/git"
)

const (
	// The code around the hunks is read for this many files, and this many bytes in all.
	maxWholeFiles = 100
	maxWholeBytes = 8 << 20
	// nearby is how many lines stand in for a function that is too long, or for none.
	nearby = 12
	// maxDataBlock bounds a block in a file of settings or data, which says less than a function.
	maxDataBlock = 1500
)

var dataFiles = strings.Fields(".json .jsonc .yaml .yml .toml .xml .props .csproj .resx .xlf .csv .po .svg .md .mdx")

// LoadContext reads the files of which the diff shows only a part, for Fit and Divide to show more of them.
func (c *Change) LoadContext(ctx context.Context) error {
	var ids []string
	for _, f := range c.Files {
		edited := f.Status != git.Added && f.Status != git.Deleted && f.lines() > 0
		if edited && !f.Generated && f.unread == "" && f.Patch != "" && len(ids) < maxWholeFiles {
			ids = append(ids, f.NewID)
		}
	}
	blobs, err := c.Repo.Blobs(ctx, ids, maxWholeBytes)
	for i, f := range c.Files {
		raw := blobs[f.NewID] // not decoded: the lines must be numbered as git numbers them
		cleaned := c.clean(raw)
		if raw != "" && slices.Contains(ids, f.NewID) && strings.Count(cleaned, "\n") == strings.Count(raw, "\n") {
			c.Files[i].whole = strings.Split(strings.TrimSuffix(cleaned, "\n"), "\n")
		}
	}
	return err
}

func (f File) hunks() ([]*gitdiff.TextFragment, bool) {
	// Only the hunks are parsed, as a secret or an invisible character may have been taken out of the header.
	_, body, found := strings.Cut(f.Patch, "\n@@ ")
	if !found {
		return nil, true
	}
	parsed, _, err := gitdiff.Parse(strings.NewReader("--- a/file\n+++ b/file\n@@ " + body))
	if err != nil || len(parsed) != 1 {
		return nil, false
	}
	return parsed[0].TextFragments, true
}

// A row is a line of the new file, or one that was removed.
type row struct {
	gitdiff.Line
	old, new int    // the number that it has, or that the next line has, on each side
	heading  string // of the hunk that it starts
	shown    bool
}

// A markedFile is a whole file with its change marked in it.
type markedFile struct {
	File
	rows  []row
	rowOf []int // by the index of a line of the new file
}

func newMarkedFile(f File) (*markedFile, bool) {
	hunks, ok := f.hunks()
	s := &markedFile{File: f}
	old := 1
	add := func(r row) {
		r.old, r.new = old, len(s.rowOf)+1
		if r.New() {
			s.rowOf = append(s.rowOf, len(s.rows))
		}
		if r.Old() {
			old++
		}
		s.rows = append(s.rows, r)
	}
	fillTo := func(lines int) {
		for len(s.rowOf) < min(lines, len(f.whole)) {
			add(row{Line: gitdiff.Line{Op: gitdiff.OpContext, Line: f.whole[len(s.rowOf)] + "\n"}})
		}
	}
	for _, h := range hunks {
		fillTo(int(h.NewPosition) - 1)
		heading := h.Comment
		for _, line := range h.Lines {
			add(row{Line: line, heading: heading, shown: true})
			heading = ""
		}
	}
	fillTo(len(f.whole))
	return s, ok && len(s.rowOf) == len(f.whole)
}

// edits lists the index of a line of the new file for each place where something changes.
func (s *markedFile) edits() []int {
	var at []int
	for i, r := range s.rows {
		if r.Op != gitdiff.OpContext && (i == 0 || s.rows[i-1].Op == gitdiff.OpContext) {
			at = append(at, min(r.new, len(s.whole))-1)
		}
	}
	return at
}

// show adds lines if that takes at most limit bytes, and returns what it took.
func (s *markedFile) show(lines span, limit int) (cost int, ok bool) {
	rows := s.rows[s.rowOf[max(lines.from, 0)] : s.rowOf[min(lines.to, len(s.rowOf))-1]+1]
	for _, r := range rows {
		if !r.shown {
			cost += len(r.Line.Line) + 1
		}
	}
	if cost > limit {
		return 0, false
	}
	for i := range rows {
		rows[i].shown = true
	}
	return cost, true
}

// patch writes the rows that are shown as a unified diff.
func (s *markedFile) patch() string {
	header, _, _ := strings.Cut(s.Patch, "\n@@ ")
	var b, body strings.Builder
	b.WriteString(header + "\n")
	for i := 0; i < len(s.rows); i++ {
		if !s.rows[i].shown {
			continue
		}
		first, olds, news := s.rows[i], 0, 0
		body.Reset()
		for ; i < len(s.rows) && s.rows[i].shown; i++ {
			r := s.rows[i]
			body.WriteString(r.String())
			if r.NoEOL() {
				body.WriteString("\n\\ No newline at end of file\n")
			}
			if r.Old() {
				olds++
			}
			if r.New() {
				news++
			}
		}
		heading := fmt.Sprintf("@@ -%d,%d +%d,%d @@ %s", first.old, olds, first.new, news, first.heading)
		b.WriteString(strings.TrimSpace(heading) + "\n" + body.String())
	}
	return b.String()
}

// widen spends room on the function around each hunk of the files that are shown whole. Short functions come
// first, so that one long one does not take it all, and code comes before tests.
func (c *Change) widen(texts []string, room int) {
	const maxEdits = 200 // in one file; finding a block takes time in proportion to the file
	sheets := map[int]*markedFile{}
	for i, f := range c.Files {
		if len(f.whole) > 0 && texts[i] == f.Patch && f.Kind != filekind.Documentation {
			if s, ok := newMarkedFile(f); ok && len(s.edits()) <= maxEdits {
				sheets[i] = s
			}
		}
	}
	for _, turn := range []struct {
		kind filekind.Kind
		most int
	}{{filekind.Code, c.Budget / 24}, {filekind.Code, c.Budget / 6}, {filekind.Test, c.Budget / 12}} {
		for i, f := range c.Files {
			if s := sheets[i]; s != nil && f.Kind == turn.kind {
				room -= s.showFunctions(turn.most, room)
			}
		}
	}
	for i := range c.Files {
		if s := sheets[i]; s != nil {
			wide := s.patch()
			if grown := len(wide) - len(texts[i]); len(strings.Join(texts, ""))+grown <= c.Budget {
				texts[i] = wide
			}
		}
	}
}

// showFunctions shows the largest block around each edit that has at most most bytes. It returns what that took.
func (s *markedFile) showFunctions(most, room int) (spent int) {
	if slices.Contains(dataFiles, strings.ToLower(path.Ext(s.Path))) {
		most = min(most, maxDataBlock)
	}
	for _, at := range s.edits() {
		if importing.MatchString(s.whole[at]) {
			continue
		}
		blocks := blocksAround(s.whole, at)
		whole := len(blocks) > 0
		for _, block := range blocks {
			if s.size(block) <= most {
				if cost, ok := s.show(block, room-spent); ok {
					spent += cost
					break
				}
			}
			whole = false
		}
		if !whole {
			cost, _ := s.show(span{at - nearby, at + nearby + 1}, min(most, room-spent))
			spent += cost
		}
	}
	return spent
}

func (s *markedFile) size(lines span) (bytes int) {
	for _, line := range s.whole[lines.from:lines.to] {
		bytes += len(line) + 1
	}
	return bytes
}
