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
//
// Each change is a few sparse vectors, one for each signal. A look-up walks the postings of its own
// features and sums the products, which gives its dot products with every change that has a feature
// in common with it and touches no other.
type Index struct {
	entries  []entry
	byNumber map[int]int32
	postings []posting // in order of key
}

type entry struct {
	number   int
	identity identity
	features []feature // in order of key, so that both sides of a pair add up in one order
	size     vector
}

type posting struct {
	key    key
	weight float32
	entry  int32
}

// NewIndex indexes changes. It keeps hashes of them, and none of their text.
// Of two changes with one number, the first counts.
func NewIndex(changes []Change) *Index {
	x := &Index{byNumber: make(map[int]int32, len(changes))}
	total := 0
	for _, c := range changes {
		if _, seen := x.byNumber[c.Number]; seen {
			continue
		}
		id := newIdentity(c.Files)
		e := entry{number: c.Number, identity: id, features: sketchOf(c, id).features()}
		e.size = sizeOf(e.features)
		x.byNumber[c.Number] = int32(len(x.entries))
		x.entries = append(x.entries, e)
		total += len(e.features)
	}
	x.postings = make([]posting, 0, total)
	for i, e := range x.entries {
		for _, f := range e.features {
			x.postings = append(x.postings, posting{key: f.key, weight: f.weight, entry: int32(i)})
		}
	}
	slices.SortFunc(x.postings, func(a, b posting) int { return cmp.Compare(a.key, b.key) })
	return x
}

// LookAlikes returns the changes that look like the one with this number: the most alike first,
// then by number. It is safe for concurrent use.
func (x *Index) LookAlikes(number int) []Match {
	own, ok := x.byNumber[number]
	if !ok {
		return nil
	}
	var matches []Match
	for i, shared := range x.overlaps(own) {
		other := &x.entries[i]
		score := comparison{shared, x.entries[own].size, other.size}.score()
		switch {
		case other.number == number:
		case shared[samePatch] > 0 && other.identity.same(x.entries[own].identity):
			matches = append(matches, Match{Number: other.number, Identical: true, Score: 1})
		case score >= lookAlikeScore:
			matches = append(matches, Match{Number: other.number, Score: score})
		}
	}
	slices.SortFunc(matches, func(a, b Match) int {
		return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Number, b.Number))
	})
	return matches
}

// overlaps returns what one entry has in common with each of the entries.
func (x *Index) overlaps(own int32) []vector {
	all := make([]vector, len(x.entries))
	for _, f := range x.entries[own].features {
		first, _ := slices.BinarySearchFunc(x.postings, f.key, func(p posting, k key) int {
			return cmp.Compare(p.key, k)
		})
		for _, p := range x.postings[first:] {
			if p.key != f.key {
				break
			}
			all[p.entry][f.key.signal()] += float64(f.weight) * float64(p.weight)
		}
	}
	return all
}
