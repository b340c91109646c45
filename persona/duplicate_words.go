package persona

import (
	"iter"
	"strings"
	"unicode"
)

// shortestWord is the least number of bytes in a word that counts.
const shortestWord = 3

// commonWords are keywords of widespread languages, the boilerplate of tests, and English glue.
var commonWords = setOf(`
	and are args assert async await bool boolean break but can case catch class const continue def defer does elif
	else elsif end equal err error except expect export extends false final finally for from func function get has
	have if import instance int interface into isinstance its kwargs len let list new nil none not null only package
	pass private protected public raise range require return self set should static str string struct super switch
	test than that the then this throw true try type undefined unless use used value var void when which while will
	with yield`)

func setOf(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// words yields the words of a text in lower case, less the common and the very short. It yields
// an identifier both whole and in parts, so retryCount and retry_count give the same three.
func words(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		offer := func(word string) bool {
			word = strings.ToLower(word)
			return len(word) < shortestWord || commonWords[word] || yield(word)
		}
		separates := func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }
		for name := range strings.FieldsFuncSeq(text, separates) {
			parts := nameParts(name)
			if len(parts) > 1 && !offer(strings.Join(parts, "")) {
				return
			}
			for _, part := range parts {
				if !offer(part) {
					return
				}
			}
		}
	}
}

// nameParts splits an identifier at its underscores and where lower case turns to upper.
func nameParts(name string) []string {
	var parts []string
	for piece := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' }) {
		start, afterLower := 0, false
		for i, r := range piece {
			if afterLower && unicode.IsUpper(r) {
				parts, start = append(parts, piece[start:i]), i
			}
			afterLower = unicode.IsLower(r)
		}
		parts = append(parts, piece[start:])
	}
	return parts
}
