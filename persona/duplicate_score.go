package persona

import "math"

// A signal is one respect in which two changes can be alike.
type signal uint8

const (
	samePatch    signal = iota // the digest of the whole patch
	sameFiles                  // paths
	sameRewrites               // paths of the files that lose lines
	sameAnchors                // the text removed and the text around it, which hold when the base moves
	sameWords                  // the words of the changed lines
	sameEdits                  // those of them that are only added or only removed, each with its sign
	sameTitle                  // the whole title
	sameIssue                  // the issues that the change says it closes
	signals
)

// A vector holds one number for each signal.
type vector [signals]float64

const (
	// lookAlikeScore is the least score of a look-alike. docs/duplicates.md says how it was chosen.
	lookAlikeScore = 0.46
	// bestScore keeps every look-alike below an identical patch.
	bestScore = 0.99
)

// A comparison holds the dot products of two changes with each other, and of each with itself.
type comparison struct{ shared, a, b vector }

// cosine says how alike the two changes are in one respect, from 0 to 1.
func (c comparison) cosine(s signal) float64 {
	if c.shared[s] == 0 {
		return 0
	}
	return c.shared[s] / math.Sqrt(c.a[s]*c.b[s])
}

// contained says how much of the smaller change the larger has too, as one fix is often part of another.
// A change with only minor features is not wholly in every other that has them.
func (c comparison) contained(s signal) float64 {
	return min(1, c.shared[s]/max(1, min(c.a[s], c.b[s])))
}

// focus is 1 when either change is to one file, and falls as both spread over more.
// Two wide changes meet somewhere by chance, so they need more in common.
func (c comparison) focus() float64 {
	files := min(c.a[sameFiles], c.b[sameFiles])
	return 1 / math.Sqrt(max(1, files))
}

func (c comparison) score() float64 {
	score := 0.0
	// Unrelated additions meet at the end of a file or in a list, so their place counts only with a word in common.
	if c.shared[sameRewrites] > 0 || c.shared[sameFiles] > 0 && c.shared[sameWords] > 0 {
		// The roots make the first thing in common count for more than the tenth.
		samePlace := 0.35*math.Sqrt(c.cosine(sameAnchors)) +
			0.2*math.Sqrt(c.contained(sameAnchors)) +
			0.15*math.Sqrt(c.cosine(sameEdits)) +
			0.1*math.Sqrt(c.contained(sameEdits)) +
			0.2*c.focus()
		// The same code can also be added in two places. A few minor words are too little to show that.
		sameCode := 0.7 * min(c.cosine(sameEdits), c.contained(sameEdits))
		score = max(samePlace, sameCode)
	}
	// The authors say that they do one job, however differently they do it.
	if c.shared[sameIssue] > 0 || c.shared[sameTitle] > 0 && c.shared[sameFiles] > 0 {
		score = max(score+0.05*(1-score), lookAlikeScore)
	}
	return min(score, bestScore)
}
