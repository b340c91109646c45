package commitmsg

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

var (
	trailer = regexp.MustCompile(`^(BREAKING CHANGE|[A-Za-z][A-Za-z0-9-]*): +\S`)
	// A squash of a squash has these in the middle of its message, and they still count.
	credit = regexp.MustCompile(`(?i)^((co-authored|signed-off)-by|BREAKING[ -]CHANGE): +\S`)
	skipCI = regexp.MustCompile(
		`(?im) ?(\[(skip[ -]ci|ci[ -]skip|no ci|skip actions|actions skip)\]|^skip-checks: *true\b.*\n?)`)
	mention = regexp.MustCompile(`(\[bot\]|^|\W)@\w`)
)

// Trailers returns a message's lines such as "Co-authored-by: Name <address>". One that is folded over
// several lines comes as one.
func Trailers(message string) []string {
	var found []string
	paragraphs := strings.Split(strings.TrimSpace(text.Decode([]byte(message))), "\n\n")
	for i, paragraph := range paragraphs[1:] {
		isLast := i == len(paragraphs)-2
		block := isLast && isTrailerBlock(paragraph)
		for _, line := range unfolded(paragraph) {
			if block || credit.MatchString(line) {
				found = append(found, line)
			}
		}
	}
	return found
}

func isTrailerBlock(paragraph string) bool { return all(unfolded(paragraph), trailer) }

var fold = regexp.MustCompile(`\n[ \t]+`)

func unfolded(paragraph string) []string {
	lines := strings.Split(fold.ReplaceAllString(strings.TrimSpace(paragraph), " "), "\n")
	for i, line := range lines {
		lines[i] = strings.TrimSpace(line)
	}
	return lines
}

// Harmless keeps a message from closing an issue, mentioning anybody or skipping the checks.
func Harmless(message string) string {
	return mention.ReplaceAllStringFunc(text.NoClosing(withoutSkips(message)), func(match string) string {
		if strings.HasPrefix(match, "[bot]") { // an App's address
			return match
		}
		return strings.ReplaceAll(match, "@", "@\u2060")
	})
}

func withoutSkips(message string) string {
	for skipCI.MatchString(message) { // taking one out can join the halves of another
		message = strings.TrimLeft(skipCI.ReplaceAllString(message, ""), " ")
	}
	return message
}

// Squash returns the subject and the body of the one commit that a PR becomes: its title, and each of its
// commits' trailers once. Neither tells GitHub to skip the base's checks.
func Squash(title string, number int, messages []string) (subject, body string) {
	subject = strings.TrimSpace(withoutSkips(text.Line(title)))
	if reference := fmt.Sprintf("(#%d)", number); !strings.HasSuffix(subject, reference) {
		subject = strings.TrimSpace(subject + " " + reference)
	}
	var kept []string
	for _, message := range messages {
		for _, line := range Trailers(message) {
			line = withoutSkips(text.Line(line))
			repeats := func(earlier string) bool { return strings.EqualFold(earlier, line) }
			if trailer.MatchString(line) && !slices.ContainsFunc(kept, repeats) {
				kept = append(kept, line)
			}
		}
	}
	return subject, strings.Join(kept, "\n")
}
