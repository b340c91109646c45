package risk

import (
	"iter"
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"sync"
)

// expression compiles alternatives on first use, as most commands scan nothing. In them, ^ and $ are a line's
// ends, and ‹q› is any of the three quotes.
func expression(alternatives ...string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp {
		joined := "(?m:" + strings.Join(alternatives, ")|(?m:") + ")"
		return regexp.MustCompile(strings.ReplaceAll(joined, "‹q›", "[\"'`]"))
	})
}

// A pattern is a set of expressions for searching whole files. Each is tried only where the literal texts that it
// needs stand close together, as looking for those is far quicker than running it.
type pattern []func() search

type search struct {
	regexp *regexp.Regexp
	needs  []choice
}

func newPattern(alternatives ...string) pattern {
	var p pattern
	for _, alternative := range alternatives {
		p = append(p, sync.OnceValue(func() search {
			compiled := expression(alternative)()
			parsed, _ := syntax.Parse(compiled.String(), syntax.Perl) // it has just compiled
			return search{regexp: compiled, needs: requiredChoices(parsed)}
		}))
	}
	return p
}

const (
	// reach is how far a match may extend from its most telling literal text.
	reach = 400
	// maxWindow bounds the text of one search, since finding all matches can take quadratic time.
	maxWindow = 8000
)

// A match is where a pattern matched, and where the first of its groups that took part did.
type match struct {
	span
	group span
}

// find returns the matches in text, in order and apart. text is the source's, with some of it blanked or lowered.
func (p pattern) find(s *source, text string) []match {
	if text == "" {
		return nil
	}
	var matches []match
	for _, compile := range p {
		matches = append(matches, compile().find(s, text)...)
	}
	slices.SortStableFunc(matches, func(a, b match) int { return a.start - b.start })
	done := 0
	return slices.DeleteFunc(matches, func(m match) bool {
		if m.start < done {
			return true
		}
		done = m.end
		return false
	})
}

func (q search) find(s *source, text string) []match {
	var matches []match
	for _, window := range q.windows(s) {
		for _, at := range q.regexp.FindAllStringSubmatchIndex(window.of(text), -1) {
			m := match{span: span{window.start + at[0], window.start + at[1]}}
			if m.start == window.start && m.start > 0 { // the cut only looks like the start of a word or a line
				continue
			}
			m.group = m.span
			if i := slices.IndexFunc(at[2:], func(offset int) bool { return offset >= 0 }); i >= 0 {
				m.group = span{window.start + at[2+i], window.start + at[3+i]}
			}
			if m.end < window.end || m.end == len(text) || m.end-m.start >= reach {
				matches = append(matches, m)
			}
		}
	}
	return matches
}

// windows returns the parts of a source that hold all that the search needs.
func (q search) windows(s *source) []span {
	for _, need := range q.needs {
		if !slices.ContainsFunc(need, s.trigrams.mayHold) {
			return nil
		}
	}
	var windows []span
	for _, offset := range s.offsetsOf(q.needs[0]) {
		next := span{max(0, offset-reach), min(len(s.lower), offset+reach)}
		last := len(windows) - 1
		if last >= 0 && next.start <= windows[last].end && next.end-windows[last].start <= maxWindow {
			windows[last].end = next.end
		} else {
			windows = append(windows, next)
		}
	}
	return slices.DeleteFunc(windows, func(window span) bool {
		isMissing := func(need choice) bool { return !containsAny(window.of(s.lower), need...) }
		return slices.ContainsFunc(q.needs[1:], isMissing)
	})
}

func (s *source) offsetsOf(texts choice) []int {
	var offsets []int
	for _, text := range texts {
		if !s.trigrams.mayHold(text) {
			continue
		}
		for from := 0; ; {
			i := strings.Index(s.lower[from:], text)
			if i < 0 {
				break
			}
			offsets = append(offsets, from+i)
			from += i + len(text)
		}
	}
	slices.Sort(offsets)
	return offsets
}

// A rule makes a hit of each match in a file's code, unless the match is harmless where it stands.
type rule struct {
	what     string
	pattern  pattern
	harmless func(*source, match) bool // may be nil
}

func applyRules(s *source, rules []rule) []hit {
	if s.language == prose {
		return nil
	}
	var hits []hit
	for _, r := range rules {
		for _, m := range r.pattern.find(s, s.code) {
			if !isInMessage(s, m.start) && (r.harmless == nil || !r.harmless(s, m)) {
				hits = append(hits, hit{span: m.span, what: r.what})
			}
		}
	}
	return hits
}

var (
	messageStart = expression(
		`(?:\b(?:echo|printf|puts|Write-Host|raise \w+)\s+|\b(?i:e?print\w*!?|fatal\w*|warn\w*|info|debug|log|`+
			`\w*errorf?|errors\.new|\w*exception)\(\s*f?)(?:"[^"$]*|'[^']*)$`,
		`["'][A-Z][a-z]+(?: \w+)*: $`) // as in "Install it with: "
	// What a shell prints into a pipe or a file is no message.
	passedOn = expression(`["']\s*(?:\||>+\s*[^&\s])`)
)

// isInMessage reports whether an offset is in a string that the program only shows, such as advice on installing.
func isInMessage(s *source, offset int) bool {
	before := s.lineBefore(offset)
	return containsAny(before, `"`, "'") && messageStart().MatchString(before) &&
		!passedOn().MatchString(s.lineAfter(offset))
}

func containsAny(text string, words ...string) bool {
	return slices.ContainsFunc(words, func(word string) bool { return strings.Contains(text, word) })
}

func isWordByte(c byte) bool {
	return c == '_' || '0' <= c && c <= '9' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
}

// words yields where each name or number in text stands.
func words(text string) iter.Seq[span] {
	return func(yield func(span) bool) {
		for start := 0; start < len(text); start++ {
			end := start
			for end < len(text) && isWordByte(text[end]) {
				end++
			}
			if end > start && !yield(span{start, end}) {
				return
			}
			start = end
		}
	}
}
