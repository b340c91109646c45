package land

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"felipe/internal/pull"
	"felipe/internal/text"
)

var (
	// pleaWords are the words that the prompt asks for, and those that agents write in their place.
	pleaWords = regexp.MustCompile(`(?i)(?:\b|_)(?:(?:needs?|requires?)[\s_*-]*(?:an?[\s_-]+)?humans?(?:\b|_)|` +
		`an? (?:human|person) (?:needs to|has to|must|should) (?:decide|choose|confirm)|` +
		`human(?:[\s_-]+(?:input|help|review|decision|intervention|attention|` +
		`judge?ment))?(?: is)?[\s_-]+(?:needed|required))`)
	// wrapped is those words with a line break between them.
	wrapped = regexp.MustCompile(`(?i)\b(needs?) *\n *(human)`)
	// notAPlea is what can follow them in other senses: "needs human-readable names", and the label's name.
	notAPlea = regexp.MustCompile("(?i)^(?:[ -](?:readable|friendly)|-review[`\"' ]+label)")
	// negation is what denies them, just before.
	negation = regexp.MustCompile("(?i)(?:\\b(?:no|not|nothing|none|never|without|neither|nor)|n['’]t)" +
		"(?: (?:here|else|that|which|of (?:this|it|them)|longer|further|really|need for an?))*[\\s*_`\"']*$")
	noReason = regexp.MustCompile(`(?i)^\(?(?:none|no|n/a|false|nothing|not needed)\)?[.,;}\s]*$|` +
		`^(?:none|n/a|nothing) [-–—(]`)
)

const pleaOrnament = " \t\r*_`#>:：\"'()[]|.,!=-–—"

// findPlea returns the reason for which a report asks for a person, or nothing. It looks in code fences too: a false
// alarm costs less than a merge.
func findPlea(report string) string {
	lines := strings.Split(wrapped.ReplaceAllString(plainSpaces(report), "$1 $2"), "\n")
	for i, line := range lines {
		for _, at := range pleaWords.FindAllStringIndex(line, -1) {
			before, after := line[:at[0]], line[at[1]:]
			reason := strings.Trim(after, pleaOrnament)
			heading := reason == "" && strings.Trim(before, pleaOrnament+"0123456789") == ""
			if heading {
				reason = firstWords(lines[i+1:])
			}
			denied := negation.MatchString(before) && !strings.HasPrefix(line[at[0]:], "NEEDS HUMAN:")
			if denied || notAPlea.MatchString(after) || noReason.MatchString(reason) {
				continue
			}
			if !heading && (reason == "" || !strings.ContainsAny(text.Head(after, 12), ":：-–—")) {
				reason = strings.Trim(line, pleaOrnament) // they are part of a sentence
			}
			return text.Head(text.Line(cmp.Or(reason, "see its report")), 300)
		}
	}
	return ""
}

func plainSpaces(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Zs, r) {
			return ' '
		}
		return r
	}, text.Printable(s))
}

func firstWords(lines []string) string {
	if i := slices.IndexFunc(lines, func(line string) bool { return strings.Trim(line, pleaOrnament) != "" }); i >= 0 {
		return strings.Trim(lines[i], pleaOrnament)
	}
	return ""
}

// plea is the reason that a turn's record keeps if the agent asked for a person, or nothing.
func (a attempt) plea() string {
	if a.report.needsHuman == "" {
		return ""
	}
	return pull.PleaSays + a.report.needsHuman
}

// withPlea lets the agent's request for a person decide how a turn ended, whatever else it did.
func (a attempt) withPlea() attempt {
	if a.plea() == "" {
		return a
	}
	why := a.plea()
	if a.ending == blocked {
		why += "; and " + a.why
	}
	return attempt{ending: blocked, why: why, report: a.report}
}
