package risk

import (
	"slices"
	"strings"
)

const (
	shortestSecret = 8
	// piece is the length from which a part of a secret is recognised, as in a text that was cut or wrapped.
	piece = 12
)

// A secretSet holds each run of piece bytes in some secrets, and the shorter secrets whole.
type secretSet struct {
	pieces  map[string]bool
	lengths []int // that the pieces have
}

func (set *secretSet) add(value string) {
	length := min(len(value), piece)
	if length < shortestSecret {
		return
	}
	if !slices.Contains(set.lengths, length) {
		set.lengths = append(set.lengths, length)
	}
	for end := length; end <= len(value); end++ {
		set.pieces[value[end-length:end]] = true
	}
}

// find returns where text holds pieces. A nil set finds none.
func (set *secretSet) find(text string) []span {
	if set == nil {
		return nil
	}
	var found []span
	for _, length := range set.lengths {
		for end := length; end <= len(text); end++ {
			if set.pieces[text[end-length:end]] {
				found = append(found, span{end - length, end})
			}
		}
	}
	return found
}

// Redact is the function [Redact], and also hides the credentials of the scanned files wherever they are quoted,
// whole or in part. That includes those that the change only keeps or removes.
func (r Report) Redact(text string) string {
	hidden := r.secrets.find(text)
	// What the text alone shows to be a credential is hidden only there. Otherwise a description could name a
	// piece of code as one, and so keep it from the reader.
	for _, h := range findSecrets(newProse(text)) {
		hidden = append(hidden, h.span)
	}
	var shown strings.Builder
	done := 0
	for _, p := range inOrder(hidden) {
		shown.WriteString(text[done:p.start] + "REDACTED")
		done = p.end
	}
	return shown.String() + text[done:]
}

// Redact replaces the credentials that a text shows to be such, by their form or their name.
func Redact(text string) string { return Report{}.Redact(text) }
