package change

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/bluekeyes/go-gitdiff/gitdiff"

	"felipe/internal/git"
)

// maxParts bounds the model calls for one head.
const maxParts = 12

// A Place is a line in the new version of a file.
type Place struct {
	Path string
	Line int
}

func (p Place) String() string {
	if p.Line <= 0 {
		return p.Path
	}
	return fmt.Sprintf("%s:%d", p.Path, p.Line)
}

// Divided is a change cut into parts that each fit one prompt.
type Divided struct {
	Parts     []string
	Summaries string // of the files that are in no part, and count as read
	Unread    []Cut
	InDiff    map[Place]bool // the lines on which GitHub takes a comment
}

// A parsed file is one that is read line by line.
type parsed struct {
	File
	hunks []*gitdiff.TextFragment
}

// Divide packs the files into parts, with as much of the code around each hunk as costs no further part.
func (c *Change) Divide() Divided {
	files, summarised, unread := c.partition()
	d := pack(files, c.Budget, 0)
	for _, around := range []int{60, 20, 7} {
		if wide := pack(files, c.Budget, around); len(wide.Parts) == len(d.Parts) && len(wide.Unread) == 0 {
			d = wide
			break
		}
	}
	d.Summaries, d.Unread, d.InDiff = summaries(summarised), append(unread, d.Unread...), map[Place]bool{}
	if len(d.Parts) == 0 && d.Summaries != "" {
		d.Parts = []string{""}
	}
	for _, f := range files {
		for _, h := range f.hunks {
			for n := range h.NewLines {
				d.InDiff[Place{f.Path, int(h.NewPosition + n)}] = true
			}
		}
	}
	return d
}

// partition separates the files that are read line by line from the rest.
func (c *Change) partition() (files []parsed, summarised []File, unread []Cut) {
	spare := c.summaryBudget() // for the lock files that have no summary
	for _, f := range c.Files {
		if f.unread != "" {
			unread = append(unread, Cut{f.Path, f.unread})
		}
		why := ""
		switch hunks, ok := f.hunks(); {
		case f.Binary && f.summary == "", f.LinkOrSubmodule():
		case f.summary != "":
			summarised = append(summarised, f)
		case f.Patch == "", f.Generated && len(f.Patch) > spare:
			why = tooLarge
		case !ok:
			why = "its patch cannot be parsed"
		case f.Generated:
			spare -= len(f.Patch)
			fallthrough
		default:
			files = append(files, parsed{f, hunks})
		}
		if why != "" && f.unread == "" {
			unread = append(unread, Cut{f.Path, why})
		}
	}
	return files, summarised, unread
}

func pack(files []parsed, budget, around int) Divided {
	var d Divided
	var part strings.Builder
	flush := func() {
		if part.Len() > 0 {
			d.Parts = append(d.Parts, part.String())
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
			if len(d.Parts) == maxParts {
				why = tooLarge
				break
			}
			part.WriteString(lead + row)
			lead = ""
		}
		if why != "" {
			d.Unread = append(d.Unread, Cut{f.Path, why})
		}
	}
	flush()
	return d
}

func (f File) header() string { return fmt.Sprintf("File: %s (%s)\n", f.name(), f.about()) }

// about says what becomes of the file.
func (f File) about() string {
	about := string(f.Status)
	if f.OldPath != "" {
		about += " from " + showPath(f.OldPath)
	}
	if f.NewMode != "" && f.NewMode != cmp.Or(f.OldMode, git.ModeFile) {
		about += ", new mode " + string(f.NewMode)
	}
	return about
}

// rows numbers the lines, because a model that has to count from a hunk's header miscounts.
func (f parsed) rows(around int) []string {
	var rows []string
	next := 1 // the first line that has not been shown
	skipTo := func(n int) {
		if n > next {
			rows, next = append(rows, "...\n"), n
		}
	}
	showUntil := func(end int) {
		for ; next < end && next <= len(f.whole); next++ {
			rows = append(rows, fmt.Sprintf("%d  %s\n", next, f.whole[next-1]))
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
			line := l.Op.String() + strings.TrimSuffix(l.Line, "\n") + "\n"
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
