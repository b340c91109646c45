package review

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/text"
)

// maxParts bounds the model calls for one head.
const maxParts = 12

// A place is a line in the new version of a file.
type place struct {
	path string
	line int
}

// A file is one file's change, as the model will read it.
type file struct {
	git.File
	hunks []*gitdiff.TextFragment
	whole []string // its lines at the head, if they were read
}

// A change is a PR's diff, cut into parts that each fit one prompt.
type change struct {
	parts  []string
	unread []facts.Cut
	inDiff map[place]bool // the lines on which GitHub takes a comment
}

// parseFiles separates the files that can be read as text from the rest.
func parseFiles(all []git.File, secrets text.Secrets) (files []file, unread []facts.Cut) {
	for _, f := range all {
		if secrets.In(f.Patch) { // the model misses the worst thing about the file
			f.Patch, unread = secrets.Redact(f.Patch), append(unread, facts.Cut{Path: f.Path, Why: "it holds a real token or key"})
		}
		if cuts := facts.Fit([]git.File{f}, len(f.Patch)).Cuts; len(cuts) > 0 {
			unread = append(unread, cuts...)
		} else if parsed, _, err := gitdiff.Parse(strings.NewReader(f.Patch)); err != nil || len(parsed) != 1 {
			unread = append(unread, facts.Cut{Path: f.Path, Why: "its patch cannot be parsed"})
		} else {
			files = append(files, file{File: f, hunks: parsed[0].TextFragments})
		}
	}
	return files, unread
}

// divide packs the files into parts of at most budget bytes, with as much of the code around each hunk
// as costs no further part.
func divide(files []file, budget int) change {
	c := pack(files, budget, 0)
	for _, around := range []int{60, 20, 7} {
		if wide := pack(files, budget, around); len(wide.parts) == len(c.parts) && len(wide.unread) == 0 {
			c = wide
			break
		}
	}
	c.inDiff = map[place]bool{}
	for _, f := range files {
		for _, h := range f.hunks {
			for n := range h.NewLines {
				c.inDiff[place{f.Path, int(h.NewPosition + n)}] = true
			}
		}
	}
	return c
}

func pack(files []file, budget, around int) change {
	var c change
	var part strings.Builder
	flush := func() {
		if part.Len() > 0 {
			c.parts = append(c.parts, part.String())
			part.Reset()
		}
	}
	for _, f := range files {
		header, rows := f.header(), f.rows(around)
		// A file that fits in one part is not spread over two.
		if size := len(header) + len(strings.Join(rows, "")); size <= budget && part.Len()+size > budget {
			flush()
		}
		lead, why := header, ""
		for _, row := range rows {
			if len(header)+len(row) > budget {
				why = "a line is too long to show"
				continue
			}
			if part.Len()+len(lead)+len(row) > budget {
				flush()
				lead = header
			}
			if len(c.parts) == maxParts {
				why = "too large to show"
				break
			}
			part.WriteString(lead + row)
			lead = ""
		}
		if why != "" {
			c.unread = append(c.unread, facts.Cut{Path: f.Path, Why: why})
		}
	}
	flush()
	return c
}

func (f file) header() string {
	about := string(f.Status)
	if f.OldPath != "" {
		about += " from " + text.Line(f.OldPath)
	}
	if f.NewMode != "" && f.NewMode != cmp.Or(f.OldMode, git.ModeFile) {
		about += ", new mode " + string(f.NewMode)
	}
	return fmt.Sprintf("File: %s (%s)\n", text.Line(f.Path), about)
}

// rows numbers the lines, because a model that has to count from a hunk's header miscounts.
func (f file) rows(around int) []string {
	var rows []string
	next := 1 // the first line that has not been shown
	skipTo := func(n int) {
		if n > next {
			rows, next = append(rows, "...\n"), n
		}
	}
	showUntil := func(end int) {
		for ; next < end && next <= len(f.whole); next++ {
			rows = append(rows, fmt.Sprintf("%d  %s\n", next, spell(f.whole[next-1])))
		}
	}
	for i, h := range f.hunks {
		start := int(h.NewPosition)
		if len(f.whole) > 0 {
			skipTo(start - around)
			showUntil(start)
		}
		skipTo(start)
		for _, l := range h.Lines {
			line := l.Op.String() + spell(strings.TrimSuffix(l.Line, "\n")) + "\n"
			if l.New() {
				rows, next = append(rows, fmt.Sprintf("%d %s", next, line)), next+1
			} else {
				rows = append(rows, "  "+line)
			}
		}
		end := next + around
		if i+1 < len(f.hunks) {
			end = min(end, int(f.hunks[i+1].NewPosition))
		}
		showUntil(end)
	}
	return append(rows, "\n")
}

// spell writes out what a line holds that is invisible or breaks it. After a lone CR, which many languages
// take for a line's end, added code could otherwise pass for a removed row.
func spell(line string) string {
	var b strings.Builder
	for i, r := range line {
		if r != '\t' && line[i:] != "\r" && unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) {
			fmt.Fprintf(&b, "<%U>", r)
		} else {
			b.WriteRune(r)
		}
	}
	return b.String()
}
