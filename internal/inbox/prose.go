package inbox

import (
	"regexp"
	"slices"
	"strings"
)

var misgiving = regexp.MustCompile(`(?i)` + firstWord + `(?:please,? )?(?:no|wait|stop|hold|do not|don['’]?t)\b`)

// prose is the text around a reply's decisions, which may limit them.
type prose struct {
	lines  []string // empty where a decision stands, so that it ends a paragraph
	size   int
	saysNo bool // and not to which issue
}

func newProse(lines []string) prose {
	p := prose{lines: slices.Clone(lines)}
	for i, s := range lines {
		if decisionLine.MatchString(s) || slip.MatchString(s) {
			p.lines[i] = ""
			p.saysNo = p.saysNo || misgiving.MatchString(s) && !named.MatchString(s)
		}
		p.size += len(p.lines[i]) + 1
	}
	return p
}

// with is the reply as if line i were its only decision.
func (p prose) with(i int, decision string) string {
	return strings.Join(slices.Concat(p.lines[:i], []string{decision}, p.lines[i+1:]), "\n")
}

// restOfParagraph belongs to the remark of line i, as mail programs wrap lines.
func (p prose) restOfParagraph(i int) string {
	rest := p.lines[i+1:]
	if end := slices.Index(rest, ""); end >= 0 {
		rest = rest[:end]
	}
	return strings.Join(rest, " ")
}
