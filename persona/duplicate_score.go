package persona

import "math"

// A signal is one respect in which two changes can be alike.
type signal uint8

const (
	samePatch    signal = iota // the digest of the whole patch
	sameFiles                  // paths
	sameRewrites               // paths of the files that lose lines
	sameLines                  // line numbers near the edits, which hold while the base is the same
	sameAnchors                // the text removed and the text around it, which hold when the base moves
	sameWords                  // the words of the changed lines
	sameTopic                  // the words of the title that the diff bears out
	sameTitle                  // the whole title
	sameIssue                  // the issues that the change says it closes
	signals
)

// overlap holds the cosine of two changes for each signal, from 0 to 1.
type overlap [signals]float64

const (
	// lookAlikeScore is the least score of a look-alike. docs/duplicates.md says how it was chosen.
	lookAlikeScore = 0.15
	// bestScore keeps every look-alike below an identical patch.
	bestScore = 0.99
)

func (o overlap) score() float64 {
	score := 0.0
	// Unrelated additions meet at the end of a file or in a list, so their place counts only with a word in common.
	if o[sameRewrites] > 0 || o[sameFiles] > 0 && o[sameWords] > 0 {
		place := max(o[sameLines], o[sameAnchors])
		score = (place + 2*o[sameWords]*math.Sqrt(o[sameFiles])) / 3
		score *= 1 + o[sameTopic]/2
	}
	// The authors say that they do one job, however differently they do it.
	if o[sameIssue] > 0 || o[sameTitle] > 0 && o[sameFiles] > 0 {
		score += lookAlikeScore
	}
	return min(score, bestScore)
}
