package commitmsg

import (
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

var (
	trailer = regexp.MustCompile(`^(BREAKING CHANGE|[A-Za-z0-9-]+)[ \t]*:[ \t]*(.*)`)
	// A squash of a squash has these in the middle of its message, and they still count.
	credit = regexp.MustCompile(`(?i)^((co-authored|signed-off)-by|BREAKING[ -]CHANGE): +\S`)
	// gitsOwn matches the lines that git itself adds among trailers.
	gitsOwn = regexp.MustCompile(`^(Signed-off-by: |\(cherry picked from commit )`)
	// Git passes over comments, and over the list of conflicts that it once put last.
	ignored    = regexp.MustCompile(`(?m)^#.*\n?|^Conflicts:(\n\t.*)+\s*\z`)
	blankLines = regexp.MustCompile(`\n\s*\n`)
	fold       = regexp.MustCompile(`\n[ \t]+`)
)

// Trailers returns a message's lines such as "Co-authored-by: Name <address>", found as git interpret-trailers
// finds them. One that is folded over several lines comes as one.
func Trailers(message string) []string {
	subject, body, _ := strings.Cut(strings.TrimSpace(text.Decode([]byte(message))), "\n")
	paragraphs := blankLines.Split(strings.TrimSpace(subject+"\n"+ignored.ReplaceAllString(body, "")), -1)[1:]
	var found []string
	for i, paragraph := range paragraphs {
		inBlock := i == len(paragraphs)-1 && isTrailerBlock(paragraph)
		for _, line := range unfolded(paragraph) {
			if normal, ok := asTrailer(line); ok && (inBlock || credit.MatchString(line)) {
				found = append(found, normal)
			}
		}
	}
	return found
}

// asTrailer writes a line as "Key: value". It fails for a line with no value, for an address, and for "std::vector".
func asTrailer(line string) (string, bool) {
	m := trailer.FindStringSubmatch(line)
	if m == nil || m[2] == "" || strings.HasPrefix(m[2], "//") || m[2][0] == ':' {
		return "", false
	}
	return m[1] + ": " + m[2], true
}

// isTrailerBlock follows git: every line is a trailer, or a quarter are and git wrote one of them.
func isTrailerBlock(paragraph string) bool {
	lines := unfolded(paragraph)
	trailers := 0
	for _, line := range lines {
		if trailer.MatchString(line) || gitsOwn.MatchString(line) {
			trailers++
		}
	}
	return trailers == len(lines) || 4*trailers >= len(lines) && slices.ContainsFunc(lines, gitsOwn.MatchString)
}

func unfolded(paragraph string) []string {
	lines := strings.Split(fold.ReplaceAllString(strings.TrimSpace(paragraph), " "), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}
