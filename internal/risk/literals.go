package risk

import (
	"regexp/syntax"
	"slices"
	"strings"
	"unicode"
)

// A choice is a set of texts in lower case, one of which a match must hold.
type choice []string

// mostSpellings bounds how far alternatives are multiplied out.
const mostSpellings = 48

// requiredChoices returns what every match of an expression holds, the most telling choice first.
func requiredChoices(re *syntax.Regexp) []choice {
	var choices []choice
	switch all := spellings(re); {
	case all != nil:
		choices = []choice{all}
	case re.Op == syntax.OpCapture, re.Op == syntax.OpPlus, re.Op == syntax.OpRepeat && re.Min > 0:
		return requiredChoices(re.Sub[0])
	case re.Op == syntax.OpAlternate:
		var union choice
		for _, sub := range re.Sub {
			required := requiredChoices(sub)
			if len(required) == 0 {
				return nil
			}
			union = append(union, required[0]...)
		}
		choices = []choice{union}
	case re.Op == syntax.OpConcat:
		run := choice{""}
		for _, sub := range re.Sub {
			if longer := product(run, spellings(sub)); longer != nil {
				run = longer
				continue
			}
			choices = append(append(choices, run), requiredChoices(sub)...)
			run = choice{""}
		}
		choices = append(choices, run)
	}
	choices = slices.DeleteFunc(choices, func(c choice) bool { return c.shortest() == 0 })
	slices.SortStableFunc(choices, func(a, b choice) int { return b.shortest() - a.shortest() })
	return choices
}

// spellings returns all the texts that an expression matches, or nil if there are many.
func spellings(re *syntax.Regexp) choice {
	var all choice
	//exhaustive:ignore // Every other operator of regexp/syntax has too many spellings.
	switch re.Op {
	case syntax.OpLiteral:
		return choice{strings.ToLower(string(re.Rune))}
	case syntax.OpEmptyMatch, syntax.OpWordBoundary, syntax.OpBeginLine, syntax.OpEndLine, syntax.OpBeginText:
		return choice{""}
	case syntax.OpCapture:
		return spellings(re.Sub[0])
	case syntax.OpCharClass:
		const mostCharacters = 4
		for bounds := range slices.Chunk(re.Rune, 2) {
			for r := bounds[0]; r <= bounds[1]; r++ {
				if len(all) == mostCharacters {
					return nil
				}
				all = append(all, string(unicode.ToLower(r)))
			}
		}
	case syntax.OpConcat:
		all = choice{""}
		for _, sub := range re.Sub {
			all = product(all, spellings(sub))
		}
	case syntax.OpQuest, syntax.OpAlternate:
		if re.Op == syntax.OpQuest {
			all = choice{""}
		}
		for _, sub := range re.Sub {
			more := spellings(sub)
			if more == nil || len(all)+len(more) > mostSpellings {
				return nil
			}
			all = append(all, more...)
		}
	}
	slices.Sort(all)
	return slices.Compact(all)
}

func product(heads, tails choice) choice {
	if len(heads)*len(tails) > mostSpellings {
		return nil
	}
	var all choice
	for _, head := range heads {
		for _, tail := range tails {
			all = append(all, head+tail)
		}
	}
	return all
}

func (c choice) shortest() int {
	return len(slices.MinFunc(c, func(a, b string) int { return len(a) - len(b) }))
}

// A trigrams is a hashed set of the runs of three bytes in a text. It rules out most words without a search.
type trigrams [1 << 10]uint64

func trigramsOf(text string) *trigrams {
	var set trigrams
	for i := 3; i <= len(text); i++ {
		bit := hashTrigram(text[i-3 : i])
		set[bit/64] |= 1 << (bit % 64)
	}
	return &set
}

func hashTrigram(three string) uint32 {
	const knuth = 2654435761
	return (uint32(three[0])<<16 | uint32(three[1])<<8 | uint32(three[2])) * knuth >> 16
}

func (set *trigrams) mayHold(word string) bool {
	for i := 3; i <= len(word); i++ {
		if bit := hashTrigram(word[i-3 : i]); set[bit/64]&(1<<(bit%64)) == 0 {
			return false
		}
	}
	return true
}
