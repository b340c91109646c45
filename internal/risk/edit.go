package risk

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"felipe/internal/filekind"
)

// An edit is one file before and after the change, as far as its patch shows it.
type edit struct {
	File
	before, after *source
}

var hunkHeader = regexp.MustCompile(`^@@ -(\d+)(?:,\d+)? \+(\d+)`)

func parseEdit(file File) edit {
	var before, after sourceBuilder
	inHunk := false
	block := 1
	for row := range strings.Lines(file.Patch) {
		switch {
		case row[0] == '@':
			if header := hunkHeader.FindStringSubmatch(row); header != nil {
				inHunk = true
				before.number, _ = strconv.Atoi(header[1])
				after.number, _ = strconv.Atoi(header[2])
				block++
			}
		case row[0] == 'd': // "diff --git": a change of type has two patches
			inHunk = false
		case !inHunk || row[0] == '\\':
		case row[0] == '+':
			after.add(row[1:], block)
		case row[0] == '-':
			before.add(row[1:], block)
		default:
			before.add(row[1:], 0)
			after.add(row[1:], 0)
			block++
		}
	}
	e := edit{File: file, before: before.build(cmp.Or(file.OldPath, file.Path)), after: after.build(file.Path)}
	e.after.isNew = file.Added
	e.before.other, e.after.other = e.after, e.before
	e.markCommentedLines()
	return e
}

// markCommentedLines counts a line as changed if a comment now starts or ends above it.
func (e edit) markCommentedLines() {
	before, after := e.before.lines, e.after.lines
	block := 0
	for len(before) > 0 && len(after) > 0 {
		switch {
		case before[0].block != 0:
			block, before = before[0].block, before[1:]
		case after[0].block != 0:
			block, after = after[0].block, after[1:]
		default:
			if before[0].of(e.before.code) != after[0].of(e.after.code) {
				before[0].block, after[0].block = block, block
			}
			before, after = before[1:], after[1:]
		}
	}
}

// nearLines is the context that serves the detectors which read a few statements at most.
const nearLines = 20

// near returns the edit without the lines that are far from every change, which saves most of a scan's time.
func (e edit) near() edit {
	// Both versions have the same unchanged lines, so those are counted to say where a change is.
	var changes []int
	for _, s := range []*source{e.before, e.after} {
		unchanged := 0
		for _, l := range s.lines {
			if l.block == 0 {
				unchanged++
			} else {
				changes = append(changes, unchanged)
			}
		}
	}
	slices.Sort(changes)
	e.before, e.after = e.before.near(changes), e.after.near(changes)
	return e
}

func (s *source) near(changes []int) *source {
	near := *s
	near.lines = nil
	var text, code strings.Builder
	unchanged := 0
	for _, l := range s.lines {
		for len(changes) > 0 && changes[0]+nearLines < unchanged {
			changes = changes[1:]
		}
		isNear := len(changes) > 0 && changes[0]-nearLines <= unchanged
		if l.block == 0 {
			unchanged++
		}
		if isNear {
			start := text.Len()
			text.WriteString(s.text[l.start : l.end+1])
			code.WriteString(s.code[l.start : l.end+1])
			l.span = span{start, text.Len() - 1}
			near.lines = append(near.lines, l)
		}
	}
	if len(near.lines) == len(s.lines) {
		return s
	}
	near.text, near.code = text.String(), code.String()
	near.lower = lowerASCII(near.text)
	near.trigrams = trigramsOf(near.lower)
	return &near
}

type sourceBuilder struct {
	text   strings.Builder
	lines  []line
	number int
}

func (b *sourceBuilder) add(text string, block int) {
	text = strings.TrimRight(text, "\r\n")
	if b.number == 1 {
		text = strings.TrimPrefix(text, "\uFEFF")
	}
	start := b.text.Len()
	b.text.WriteString(text)
	b.lines = append(b.lines, line{span: span{start, b.text.Len()}, number: b.number, block: block})
	b.text.WriteByte('\n')
	b.number++
}

func (b *sourceBuilder) build(path string) *source {
	s := &source{
		path:     path,
		language: languageOf(path),
		isTest:   filekind.IsTest(path) || filekind.IsSnapshot(path),
		lines:    b.lines,
		text:     b.text.String(),
	}
	s.lower = lowerASCII(s.text)
	s.trigrams = trigramsOf(s.lower)
	s.code = withoutComments(s)
	return s
}
