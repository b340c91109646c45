package persona

import (
	"cmp"
	"slices"
)

// Change is one pull request, as far as finding its duplicates needs it.
type Change struct {
	Number      int
	Title, Body string
	Files       []FileChange
}

// FileChange is what a pull request does to one file.
type FileChange struct {
	// OldPath is the path before a rename, and otherwise empty or the same as Path.
	Path, OldPath string
	// Patch is the file's whole unified diff as `git diff --full-index` prints it, from its
	// "diff --git" line on. It is empty when the diff was too large to read.
	Patch string
}

// Match is another change that may do the same job.
type Match struct {
	Number int
	// Identical means the same patch, line numbers aside.
	Identical bool
	// Score ranks matches, from 0 to 1. It is not a probability. Only an identical patch scores 1.
	Score float64
}

// Index finds look-alikes among the open pull requests of one repository and base branch.
// Its verdict on a pair is symmetric and does not depend on the other changes that it holds.
type Index struct {
	sketches []*sketch
	byNumber map[int]int32
	byKey    map[hash][]int32
}

// NewIndex indexes changes. It keeps hashes of them, and none of their text.
// Of two changes with one number, the first counts.
func NewIndex(changes []Change) *Index {
	x := &Index{byNumber: make(map[int]int32, len(changes)), byKey: map[hash][]int32{}}
	for _, c := range changes {
		if _, seen := x.byNumber[c.Number]; seen {
			continue
		}
		s, at := newSketch(c), int32(len(x.sketches))
		x.sketches = append(x.sketches, s)
		x.byNumber[c.Number] = at
		for _, key := range s.keys() {
			x.byKey[key] = append(x.byKey[key], at)
		}
	}
	return x
}

// LookAlikes returns the changes that look like the one with this number: the most alike first,
// then by number. It is safe for concurrent use.
func (x *Index) LookAlikes(number int) []Match {
	at, ok := x.byNumber[number]
	if !ok {
		return nil
	}
	own := x.sketches[at]
	seen := make([]bool, len(x.sketches))
	seen[at] = true
	var matches []Match
	for _, key := range own.keys() {
		for _, i := range x.byKey[key] {
			if seen[i] {
				continue
			}
			seen[i] = true
			other := x.sketches[i]
			if own.identity.same(other.identity) {
				matches = append(matches, Match{Number: other.number, Identical: true, Score: 1})
			} else if score := likeness(own, other); score >= lookAlikeScore {
				matches = append(matches, Match{Number: other.number, Score: score})
			}
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Number, b.Number))
	})
	return matches
}
