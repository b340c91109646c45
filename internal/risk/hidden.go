package risk

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf8"

	"felipe/internal/filekind"
)

const (
	blackFlag      = '\U0001F3F4'
	firstTag       = '\U000E0000'
	cancelTag      = '\U000E007F'
	longestFlagTag = 7 // a region's code and the cancel tag, as in the flag of Scotland
	longestRow     = 7 // of invisible characters that an editor or a script may leave; more are data
)

var (
	encodedAndRun = flow{
		what: "runs a long encoded string", origins: encodedStrings, sinks: findRuns, life: math.MaxInt,
	}

	decodedByShell = newPattern(
		`(?:base64\s+(?:-\w*[dD]\w*|--decode)|xxd\s+-r|openssl\s[^\n|]*-d)[^\n;&]*?\|\s*`+interpreter,
		`(?:eval|sh\s+-c|source|sh)\s+"?[$<]\([^\n]*base64\s+(?:-\w*[dD]|--decode)`)
	decodedToFile  = newPattern(`base64\s+(?:-\w*[dD]|--decode)[^\n;&|]*`)
	encodedCommand = newPattern(`(?i)\b(?:powershell|pwsh)\b[^\n]*?\s-e(?:nc\w*|c)?\s+"?[\w+/]{40}`)
	escapedBytes   = newPattern(
		`(?:\\x[0-9a-fA-F]{2}){24}`, `(?:\\u00[0-9a-fA-F]{2}){24}`, `fromCharCode\((?:\s*\w+\s*,){24}`,
		`[ab]85decode\(\s*b?["'][^\s"']{48}`)

	digest = expression(`^(?:\w+=)?[0-9a-f]{64}$`)

	translationPath = expression(
		`(?i)(?:^|/)(?:locales?|i18n|l10n|lang|translations?|values-[\w-]+|[\w-]+\.lproj)/.*\.(?:json|ya?ml|xml|`+
			`properties)$`,
		`\.(?:po|xlf|xliff|arb|resx|strings|xcstrings|ftl)$`)
)

func findHiddenText(s *source) []hit {
	hits := append(findInvisible(s), encodedAndRun.find(s)...)
	if s.language == prose {
		return hits
	}
	shell := decodedByShell.find(s, s.code)
	for _, m := range decodedToFile.find(s, s.code) {
		if isRunAfterSaving(s, m) {
			shell = append(shell, m)
		}
	}
	if len(shell) > 0 && len(encodedStrings(s)) == 0 {
		shell = nil
	}
	for _, m := range append(shell, encodedCommand.find(s, s.code)...) {
		hits = append(hits, hit{span: m.span, what: encodedAndRun.what})
	}
	return hits
}

func encodedStrings(s *source) []span {
	const shortest = 48
	found := spansOf(escapedBytes.find(s, s.code))
	if !containsAny(s.lower, "64", "atob", "hex", "xxd", "decode", "pack(", "openssl") {
		return found
	}
	for _, run := range encodedRuns(s.code, shortest) {
		start := following(run.of(s.code), 0, lookAround)
		if !isWords(start) && !digest().MatchString(start) {
			found = append(found, run)
		}
	}
	return inOrder(found)
}

func findInvisible(s *source) []hit {
	forPeople := filekind.IsDocumentation(s.path)
	isTranslation := translationPath().MatchString(s.path)
	var hits []hit
	for _, l := range s.lines {
		text := l.of(s.text)
		if at := firstInvisible(text, forPeople, isTranslation); at >= 0 {
			hits = append(hits, hit{
				span: span{l.start + at, l.start + at},
				what: "adds invisible characters or a direction override",
				key:  stripFormatting(text),
			})
		}
	}
	return hits
}

// firstInvisible returns the offset of the first character in a line that hides something, or -1.
// Many scripts and emoji need invisible characters, so their neighbours decide.
func firstInvisible(text string, forPeople, isTranslation bool) int {
	var previous rune
	flagTags, row := 0, 0
	hasRightToLeft := strings.ContainsFunc(text, func(r rune) bool {
		return r >= utf8.RuneSelf && unicode.IsLetter(r) && unicode.In(r, unicode.Arabic, unicode.Hebrew)
	})
	for i, r := range text {
		if r < utf8.RuneSelf {
			previous = r
			flagTags, row = 0, 0
			continue
		}
		row++
		if !isInvisible(r) {
			row = 0
		}
		hides := false
		switch {
		case r == blackFlag:
			flagTags = longestFlagTag
		case firstTag <= r && r <= cancelTag:
			flagTags--
			hides = flagTags < 0
		case unicode.Is(unicode.Variation_Selector, r): // one picks a glyph, and a row of them is data
			isRow := unicode.Is(unicode.Variation_Selector, previous) && previous != r
			hides = isRow || r > 0xFFFF && !isForeign(previous)
		case row > longestRow:
			hides = true
		case forPeople:
		case r == '\u202D' || r == '\u202E': // the overrides
			hides = true
		case isTranslation:
		case r == '\u200E' || r == '\u200F' || r == '\u061C': // the direction marks
			hides = !hasRightToLeft
		case r == '\u200B' || r == '\u200C' || r == '\u200D':
			next, _ := utf8.DecodeRuneInString(text[i+utf8.RuneLen(r):])
			hides = !isForeign(previous) && !isForeign(next)
		default:
			hides = isInvisible(r)
		}
		if hides {
			return i
		}
		previous = r
	}
	return -1
}

func isInvisible(r rune) bool {
	return unicode.In(r, unicode.Cf, unicode.Zl, unicode.Zp, unicode.Other_Default_Ignorable_Code_Point) &&
		!unicode.Is(unicode.Prepended_Concatenation_Mark, r)
}

// isForeign reports whether a character is an emoji, or part of a script that may need joiners.
func isForeign(r rune) bool {
	return r >= utf8.RuneSelf && r != utf8.RuneError && !isInvisible(r) && !unicode.Is(unicode.Latin, r)
}
