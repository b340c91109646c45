// Package commitmsg writes commit messages that keep to a repository's conventions. It does no I/O.
package commitmsg

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Style is the conventions that all of a PR's commits follow, and so Felipe's must.
type Style struct {
	SignedOff    bool
	Conventional bool   // https://www.conventionalcommits.org
	Type         string // of the first commit, such as "feat", if Conventional
}

var (
	conventional = regexp.MustCompile(
		`^(?i)(build|chore|ci|deps|docs|feat|fix|perf|refactor|revert|style|test)(\([^()]+\))?!?: \S`)
	// Git and GitHub write these subjects, and linters of commit messages let them pass.
	generated = regexp.MustCompile(`^(Revert "|Merge |(fixup|squash|amend)! |Apply suggestions? from )`)
	signOff   = regexp.MustCompile(`(?mi)^signed-off-by: *\S`)
)

// StyleOf returns what the messages have in common. Leave out those of merges and of empty commits.
func StyleOf(messages []string) Style {
	written := slices.DeleteFunc(slices.Clone(messages), generated.MatchString)
	if len(written) == 0 {
		return Style{SignedOff: all(messages, signOff)}
	}
	style := Style{SignedOff: all(written, signOff), Conventional: all(written, conventional)}
	if style.Conventional {
		style.Type = strings.ToLower(conventional.FindStringSubmatch(written[0])[1])
	}
	return style
}

func all(messages []string, pattern *regexp.Regexp) bool {
	lacks := func(message string) bool { return !pattern.MatchString(message) }
	return len(messages) > 0 && !slices.ContainsFunc(messages, lacks)
}

// Apply returns a message in the style. A subject that needs a type gets kind, such as "fix". The signer
// is "Name <address>". A message that is in the style already stays as it is.
func (s Style) Apply(message, kind, signer string) string {
	message = s.Subject(message, kind)
	if line := "Signed-off-by: " + signer; s.SignedOff && !slices.Contains(Trailers(message), line) {
		message = withTrailer(message, line)
	}
	return message
}

// Subject is Apply for a title, or the first line of a message.
func (s Style) Subject(subject, kind string) string {
	if !s.Conventional || conventional.MatchString(subject) {
		return subject
	}
	return kind + ": " + uncapitalize(cmp.Or(strings.TrimLeftFunc(subject, unicode.IsSpace), "update"))
}

// uncapitalize leaves a name such as "README" or "GitHub" alone.
func uncapitalize(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	restOfWord, _, _ := strings.Cut(s[size:], " ")
	if strings.ContainsFunc(restOfWord, unicode.IsUpper) {
		return s
	}
	return string(unicode.ToLower(first)) + s[size:]
}

func withTrailer(message, line string) string {
	message = strings.TrimSpace(message)
	start := strings.LastIndex(message, "\n\n")
	if start < 0 || !isTrailerBlock(message[start+2:]) {
		message += "\n"
	}
	return message + "\n" + line + "\n"
}
