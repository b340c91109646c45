// Package text handles words that come from outside Felipe: it decodes them, shortens them, makes
// them inert for GitHub's Markdown and removes secrets from them.
package text

import (
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	xunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Decode turns a file or reply, as an editor saved it, into UTF-8 with LF line ends and no BOM.
func Decode(raw []byte) string {
	// The decoder replaces what it cannot read, so it has no error to report.
	decoded, _, _ := transform.Bytes(xunicode.BOMOverride(xunicode.UTF8.NewDecoder()), raw)
	return lineEnds.Replace(string(decoded))
}

// Head returns s if it fits in limit bytes, and otherwise its start and an ellipsis.
func Head(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	for limit > 0 && !utf8.RuneStart(s[limit]) {
		limit--
	}
	return s[:limit] + "…"
}

// Tail returns s if it fits in limit bytes, and otherwise an ellipsis and its end.
func Tail(s string, limit int) string {
	if len(s) <= limit {
		return s
	}
	from := len(s) - limit
	for from < len(s) && !utf8.RuneStart(s[from]) {
		from++
	}
	return "…" + s[from:]
}

// Line folds s into one line, with nothing in it that could steer a terminal.
func Line(s string) string {
	return strings.Join(strings.Fields(Printable(s)), " ")
}

// Printable drops control and invisible formatting characters, other than tabs and line feeds.
func Printable(s string) string {
	return strings.Map(func(r rune) rune {
		if r != '\n' && r != '\t' && (unicode.IsControl(r) || unicode.Is(unicode.Cf, r)) {
			return -1
		}
		return r
	}, lineEnds.Replace(s))
}

var terminalCode = regexp.MustCompile(`\x1b\[[\d;]*[A-Za-z]`)

// NoColour drops the codes with which a program colours its output.
func NoColour(s string) string { return terminalCode.ReplaceAllString(s, "") }

// Count writes a number with its noun: "1 file", "2 files".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

// List names the first few items and counts the rest.
func List(items []string, most int) string {
	if len(items) <= most {
		return strings.Join(items, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
}

// Span writes a duration as a person would, rounded down: "5 minutes", "3 hours", "8 days".
func Span(d time.Duration) string {
	switch {
	case d >= 48*time.Hour:
		return Count(int(d.Hours()/24), "day")
	case d >= 2*time.Hour, d == time.Hour:
		return Count(int(d.Hours()), "hour")
	case d >= time.Minute:
		return Count(int(d.Minutes()), "minute")
	}
	return Count(int(max(d, 0).Seconds()), "second")
}
