package hitl

import (
	"strings"

	"felipe/internal/text"
)

// instructionText is the comment that gives an instruction, with its code blocks and its layout. It lacks the "CEO:",
// and the quotes, which are somebody else's words.
func instructionText(body string, d Decision) string {
	var kept []string
	inCode := false
	for line := range strings.SplitSeq(text.Visible(cutEmail(text.Printable(body))), "\n") {
		switch start := strings.TrimSpace(line); {
		case strings.HasPrefix(start, "```"), strings.HasPrefix(start, "~~~"):
			inCode = !inCode
		case inCode:
		case strings.HasPrefix(start, ">"):
			continue
		case decisionLine.MatchString(line):
			line = d.Detail
		}
		kept = append(kept, line)
	}
	return strings.TrimSpace(htmlQuote.ReplaceAllString(strings.Join(kept, "\n"), ""))
}
