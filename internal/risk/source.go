package risk

import (
	"slices"
	"sort"
	"strings"
)

// A source is one version of a file. Its three texts have one length, so an offset means the same in each.
type source struct {
	path     string
	language language
	isTest   bool
	isNew    bool // the change adds the file
	lines    []line
	other    *source // the file's other version

	trigrams *trigrams // of lower

	text  string
	lower string // text in lower case
	code  string // text with spaces for comments and for the breaks in continued lines; all spaces for prose
}

type line struct {
	span       // without the line break
	number int // in the file
	block  int // which run of added and removed lines it is part of, in both versions; 0 if it is unchanged
}

// A span is a range of bytes in a source.
type span struct{ start, end int }

func (p span) of(text string) string { return text[p.start:p.end] }

// newProse returns a text that is no file. It has no lines, and its offsets are the text's own.
func newProse(text string) *source {
	lower := lowerASCII(text)
	return &source{language: prose, text: text, lower: lower, trigrams: trigramsOf(lower)}
}

// lowerASCII keeps every offset, which strings.ToLower does not.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if 'A' <= c && c <= 'Z' {
			lower[i] = c + 'a' - 'A'
		}
	}
	return string(lower)
}

// lineAt returns the index of the line that holds an offset.
func (s *source) lineAt(offset int) int {
	return sort.Search(len(s.lines)-1, func(i int) bool { return s.lines[i].end >= offset })
}

// lookAround is how far a detector reads on either side of a match. A bound keeps a very long line cheap.
const lookAround = 240

// lineBefore returns the code on the line before an offset.
func (s *source) lineBefore(offset int) string {
	text := s.code[max(0, offset-lookAround):offset]
	return text[strings.LastIndexByte(text, '\n')+1:]
}

// lineAfter returns the code on the line from an offset on.
func (s *source) lineAfter(offset int) string {
	text, _, _ := strings.Cut(following(s.code, offset, lookAround), "\n")
	return text
}

func following(text string, offset, length int) string {
	return text[offset:min(len(text), offset+length)]
}

func (s *source) isChanged(p span) bool {
	for _, l := range s.lines[s.lineAt(p.start) : s.lineAt(p.end)+1] {
		if l.block != 0 {
			return true
		}
	}
	return false
}

func (s *source) keyOf(h hit) string {
	if h.key != "" {
		return h.key
	}
	return stripFormatting(s.lineBefore(h.start) + h.of(s.code) + s.lineAfter(h.end))
}

// stripFormatting removes what a formatter changes: spaces, quotes, commas and semicolons.
func stripFormatting(code string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(" \t\n\"',;", r) {
			return -1
		}
		return r
	}, code)
}

func (s *source) finding(signal Signal, h hit) Finding {
	// A match can start with the blank lines above it.
	start := h.end - len(strings.TrimLeft(h.of(s.text), " \t\n"))
	return Finding{Signal: signal, Path: s.path, Line: s.lines[s.lineAt(start)].number, What: h.what}
}

func indentOf(text string) int {
	return len(text) - len(strings.TrimLeft(text, " \t"))
}

// blockFrom returns a line with the more deeply indented ones after it: in most languages, a function's body.
func (s *source) blockFrom(first int) span {
	block := s.lines[first].span
	depth := indentOf(block.of(s.text))
	inString := togglesString(block.of(s.code))
	for _, l := range s.lines[first+1:] {
		code := strings.TrimSpace(l.of(s.code))
		opensBody := code != "" && strings.ContainsRune("{)", rune(code[0])) && !strings.HasSuffix(code, ";")
		if code != "" && !opensBody && !inString && indentOf(l.of(s.text)) <= depth {
			break
		}
		inString = inString != togglesString(code)
		block.end = l.end
	}
	return block
}

// togglesString reports whether code opens or closes a string of several lines.
func togglesString(code string) bool {
	return (strings.Count(code, "`")+strings.Count(code, `"""`)+strings.Count(code, "'''"))%2 == 1
}

// around returns the text on both sides of an offset, in lower case.
func (s *source) around(offset int) string {
	return s.lower[max(0, offset-reach):min(len(s.lower), offset+reach)]
}

// overlaps reports whether p shares a byte with one of the spans, which are in order and apart.
func overlaps(spans []span, p span) bool {
	i := sort.Search(len(spans), func(i int) bool { return spans[i].end > p.start })
	return i < len(spans) && spans[i].start < p.end
}

// inOrder sorts spans, and joins those that overlap.
func inOrder(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return a.start - b.start })
	var joined []span
	for _, p := range spans {
		if last := len(joined) - 1; last >= 0 && p.start < joined[last].end {
			joined[last].end = max(joined[last].end, p.end)
		} else {
			joined = append(joined, p)
		}
	}
	return joined
}
