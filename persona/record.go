package persona

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"felipe/hitl"
)

const (
	brakeWindow = 10
	brakeAt     = 3
)

// A Brake is what operators made of Felipe's last ten approvals in one repository.
type Brake struct {
	Overridden int // how many of them were overridden or undone
	Agreements int // how many recommendations operators must now agree with to lift it
}

// On reports whether Felipe may only recommend approval.
func (b Brake) On() bool {
	return b.Overridden >= brakeAt
}

// BrakeFor weighs one repository's rulings, oldest first. A recommendation counts only once an operator
// has answered it, so that silence does not lift the brake.
func BrakeFor(rulings []hitl.Ruling) Brake {
	var wrong []bool
	for _, r := range rulings {
		if r.Verb.Approves() && (r.Kind == hitl.KindDecision || r.Overridden() || r.Answer.Verb.Approves()) {
			wrong = append(wrong, r.Overridden())
		}
	}
	var b Brake
	for age := range min(len(wrong), brakeWindow) {
		if wrong[len(wrong)-1-age] {
			if b.Overridden++; b.Overridden == brakeAt {
				b.Agreements = brakeWindow - age
			}
		}
	}
	return b
}

// Precedents picks at most n of the overridden rulings: those on the same PR, then in the same
// repository, then those whose words are closest to about, then the newest.
func Precedents(rulings []hitl.Ruling, target hitl.Target, about string, n int) []hitl.Ruling {
	type scored struct {
		hitl.Ruling
		score float64
	}
	wanted := keywords(about)
	var found []scored
	for _, r := range rulings {
		if !r.Overridden() {
			continue
		}
		theirs, shared := keywords(r.Reason+" "+r.Remark+" "+r.Answer.Detail), 0
		for word := range theirs {
			if wanted[word] {
				shared++
			}
		}
		s := scored{r, float64(shared) / float64(shared+2)}
		if r.InRepoOf(target) {
			s.score++
		}
		if r.SamePR(target) {
			s.score++
		}
		found = append(found, s)
	}
	slices.SortStableFunc(found, func(a, b scored) int {
		return cmp.Or(cmp.Compare(b.score, a.score), b.At.Compare(a.At))
	})
	var picked []hitl.Ruling
	for _, s := range found[:min(n, len(found))] {
		picked = append(picked, s.Ruling)
	}
	return picked
}

func keywords(s string) map[string]bool {
	const shortest = 4 // drops most words that say nothing, with no list to keep
	words := map[string]bool{}
	for word := range strings.FieldsFuncSeq(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) }) {
		if stem := strings.TrimSuffix(word, "s"); len(stem) >= shortest {
			words[stem] = true
		}
	}
	return words
}
