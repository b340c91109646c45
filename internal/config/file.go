package config

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/joho/godotenv"
)

var (
	assignment  = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)[\s\p{Zs}]*[=:](.*)$`)
	leadingName = regexp.MustCompile(`^(?:export\s+)?(FELIPE_[A-Z_]+)`)
	// secondSetting is valid in a shell, and is what `echo >>` makes of a file with no last line end.
	secondSetting = regexp.MustCompile(`(FELIPE_[A-Z_]+)=`)
	envPrefix     = regexp.MustCompile(`^\S*\benv(?:\s+(?:-\S+|\w+=\S*))+\s`) // a command's own variables
	comment       = regexp.MustCompile(`[\s\p{Zs}]#.*`)
	quoted        = regexp.MustCompile(`^('[^']*'|"(?:[^"\\]|\\.)*")[\s\p{Zs}]*(?:#.*)?$`)
	// godotenv replaces $NAME by nothing, and a reader would expect more of ${name} and $(command).
	expansion = regexp.MustCompile(`(^|[^\\])\$[A-Z0-9_({]`)
	// Between double quotes it drops a backslash before most letters, and a final escaped quote.
	lostEscape = regexp.MustCompile(`^(?:[^\\]|\\["\\$n])*\\(?:[^"\\$n]|""$)`)
)

// parseFile gives godotenv one line at a time. Its own errors name no line and quote the rest of the
// file, secrets included, and a missing quote would swallow the settings after it.
func (l *loader) parseFile(content string) {
	for i, line := range strings.Split(content, "\n") {
		// Joining two files leaves the second one's BOM at the start of a line.
		line = strings.TrimSpace(strings.TrimPrefix(line, "\uFEFF"))
		if line == "" || line[0] == '#' {
			continue
		}
		m := assignment.FindStringSubmatch(line)
		if m == nil {
			subject := "this line"
			if m := leadingName.FindStringSubmatch(line); m != nil && lookup(m[1]).known() {
				subject = "the line for " + m[1]
			}
			l.addProblemAt(i+1, subject+" is not NAME=value or a # comment")
			continue
		}
		name := m[1]
		value, problem := parseValue(m[2])
		// The example's empty lines are placeholders, which people leave in when they add their own.
		if first := l.vars[name]; problem == "" && first.value != "" && first.value != value {
			if value == "" {
				continue
			}
			problem = fmt.Sprintf("has another value on line %d: keep one", first.line)
		}
		if problem != "" {
			l.addProblemAt(i+1, shownName(name)+" "+problem)
			l.reported[name] = true
		}
		l.vars[name] = variable{value: value, line: i + 1}
	}
}

// parseValue reads what follows the "=". A problem never quotes it.
func parseValue(raw string) (value, problem string) {
	written := strings.TrimSpace(raw)
	switch m := quoted.FindStringSubmatch(written); {
	case m != nil:
		written = m[1]
	case strings.IndexAny(written, `'"`) == 0:
		return "", "has a quote that does not close at the end of its value: " +
			"put the whole value, on one line, inside one pair of the other kind"
	case strings.IndexAny(written, "“”„‘’`") == 0:
		return "", `starts with a curly quote or a backtick: use ' or "`
	default:
		// godotenv would cut at the last " #", and keep a comment that follows an empty value.
		written = strings.TrimSpace(comment.ReplaceAllString(raw, ""))
		m := secondSetting.FindStringSubmatch(envPrefix.ReplaceAllString(written, ""))
		if m != nil && lookup(m[1]).known() {
			return "", "has " + m[1] + " on the same line: give each its own line, or put the value in quotes"
		}
	}
	if !strings.HasPrefix(written, "'") && expansion.MatchString(written) {
		return "", "has a $, and nothing is expanded in this file: " +
			"write the value out, in single quotes if the $ is part of it"
	}
	if strings.HasPrefix(written, `"`) && lostEscape.MatchString(written) {
		return "", "has a backslash that double quotes would lose: use single quotes"
	}
	parsed, err := godotenv.Unmarshal("V=" + written)
	if err != nil {
		return "", "has a backslash before its closing quote: leave the quotes out"
	}
	return parsed["V"], ""
}
