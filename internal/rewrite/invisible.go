package rewrite

import (
	"strings"

	"felipe/internal/text"
)

// unspeller turns back the invisible characters of shown, which a prompt spells out and a model copies as spelt.
// It fails if shown also holds such a spelling as plain text, as nothing then tells the two apart.
func unspeller(shown string) (*strings.Replacer, bool) {
	var pairs []string
	seen := map[rune]bool{}
	for _, r := range shown {
		if seen[r] {
			continue
		}
		seen[r] = true
		switch spelt := text.Spell(string(r)); {
		case spelt == string(r):
		case strings.Contains(shown, spelt):
			return nil, false
		default:
			pairs = append(pairs, spelt, string(r))
		}
	}
	return strings.NewReplacer(pairs...), true
}
