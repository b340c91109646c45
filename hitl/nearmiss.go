package hitl

import (
	"regexp"
	"strings"
	"unicode"
)

var (
	otherWords = regexp.MustCompile(`^(?:(?:please|i|yes|ok|okay),? )?(?:(?:do not|don't|dont|never) )?` +
		`(?:approved?|deny|denied|disapprove|accept(?:ed)?|reject(?:ed)?|decline|merge|ship|land|close|rebase|` +
		`revert|defer|hold|retry|undo|stop|wait|cancel|` +
		`looks good|go ahead|yes|no|ok|okay)(?:,? (?:it|this|this one|this pr|the pr|now|yet|please|not this one))*$`)
	// verdictFirst is a sentence that opens with a verdict on the PR itself, whatever follows.
	verdictFirst = regexp.MustCompile(`^(?:(?:please|just|i|go ahead and) )?(?:(?:do not|don't|dont) )?` +
		`(?:lgtm|rebase (?:and|then) merge|` +
		`(?:approve|merge|ship|land|close|reject|accept) (?:it|(?:this|the) (?:pr|pull request|change|one)|` +
		`(?:this )?(?:now|as is|anyway|without)))\b`)
)

func isLetter(r rune) bool {
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}

// nearMiss reports whether a phrase was probably meant as one of the fixed decisions. Passing such a
// phrase to a coding agent as an instruction would close the issue with the owner's wish undone.
func nearMiss(phrase string) bool {
	if otherWords.MatchString(phrase) || verdictFirst.MatchString(phrase) {
		return true
	}
	for _, verb := range []Verb{Approve, ApproveRebase, Deny, Split, Rerun, Hold, Retry, Undo} {
		slips := 1
		if verb.Approves() {
			slips = 2
		}
		if withinEdits(phrase, string(verb), slips) {
			return true
		}
	}
	words := strings.SplitN(phrase, " ", 3)
	first := strings.TrimRight(words[0], ",")
	return withinEdits(first, "approve", 1) || first == "denied" ||
		len(words) > 1 && withinEdits(first+" "+words[1], "split into", 2)
}

// withinEdits reports whether at most n slips of a finger turn a into b: a letter added, dropped or changed,
// or two swapped.
func withinEdits(a, b string, n int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	switch {
	case a == "" || b == "":
		return len(a)+len(b) <= n
	case n == 0:
		return false
	case len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0] && withinEdits(a[2:], b[2:], n-1):
		return true
	}
	return withinEdits(a[1:], b, n-1) || withinEdits(a, b[1:], n-1) || withinEdits(a[1:], b[1:], n-1)
}
