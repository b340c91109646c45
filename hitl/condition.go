package hitl

import (
	"regexp"
	"slices"
	"strings"
)

// Felipe cannot check a condition, and to carry out a decision without its condition is to do what nobody
// asked for. These patterns are for text in lower case. A false alarm costs one question.
var (
	condition = regexp.MustCompile(`^[^\pL\pN]*(?:if|but|unless|when|once|after|until|provided|providing|` +
		`assuming|only|except|however|pending|` +
		`subject to|not|as long as|as soon as|on condition)\b`)
	// restraint is a limit wherever it stands.
	restraint = regexp.MustCompile(`\b(?:only (?:if|when|after|once)|as long as|provided that|on condition|` +
		`not (?:before|until|yet)|` +
		`(?:don't|dont|do not|never) (?:merge|land|ship|close)|` +
		`(?:merge|land|ship|close)(?: it| this)? (?:once|after|when|if|tomorrow|later)|` +
		`wait (?:for|until|till)|hold off)\b`)
	closeLater = regexp.MustCompile(`^only (?:if|when|after|once)\b|` +
		`\bclose(?: it| this)?(?: only)? (?:once|after|when|if|tomorrow|later)\b`)
	conditionalSplit = regexp.MustCompile(`\s(?:if|unless)\s`)
	clauseEnd        = regexp.MustCompile(`[.,;!(]`)
	secondThoughts   = regexp.MustCompile(`^[^\pL\pN]*(?:(?:actually|sorry|oops|hmm*),? )?` +
		`(?:wait|stop|hold|hang on|cancel|abort|no(?:\W*$|[,.!])|not this|don't\W*$)`)
)

// conditional reports whether a remark takes back part of its decision. The reasons for a denial are full
// of "but" and "not", and limit nothing.
func conditional(verb Verb, remark string) bool {
	clauses, limit := clauseEnd.Split(remark, -1), restraint
	if verb == Deny {
		clauses, limit = clauses[:1], closeLater
	}
	return limit.MatchString(remark) || slices.ContainsFunc(clauses, func(clause string) bool {
		clause = strings.TrimSpace(clause)
		return condition.MatchString(clause) &&
			!strings.HasPrefix(clause, "not ") && !strings.HasPrefix(clause, "only ")
	})
}

// hedged reports whether the text around a decision's line limits it. The rest of its paragraph counts as
// its remark, since mail programs wrap lines. Further off, an "if" is more often a mail's footer.
func hedged(verb Verb, before, paragraph, after string) bool {
	before, after = plainWords(before), plainWords(after)
	_, wrapped, _ := strings.Cut(paragraph, "\n")
	leadsIn := strings.HasSuffix(before, ":") || strings.HasSuffix(before, ",")
	return conditional(verb, plainWords(paragraph)) || conditional(verb, plainWords(wrapped)) ||
		leadsIn && conditional(Approve, before) ||
		verb.Approves() && (restraint.MatchString(before+" . "+after) ||
			strings.HasPrefix(after, "but ") || strings.HasPrefix(after, "unless "))
}
