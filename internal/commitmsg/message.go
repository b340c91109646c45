package commitmsg

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

var (
	skipCI = regexp.MustCompile(
		`(?im) ?(\[(skip[ -]ci|ci[ -]skip|no ci|skip actions|actions skip)\]|^skip-checks: *true\b.*\n?)`)
	mention = regexp.MustCompile(`(\[bot\]|^|\W)@\w`)
)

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
			line, ok := asTrailer(withoutSkips(text.Line(line)))
			repeats := func(earlier string) bool { return strings.EqualFold(earlier, line) }
			if ok && !slices.ContainsFunc(kept, repeats) {
				kept = append(kept, line)
			}
		}
	}
	return subject, strings.Join(kept, "\n")
}
