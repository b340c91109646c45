package persona

import (
	"cmp"
	"hash/fnv"
	"math"
	"slices"
)

// maxFeatures bounds the memory that one signal of a huge change takes.
const maxFeatures = 400

// key is the hash of a feature, with its signal in the top byte.
type key uint64

func keyOf(s signal, parts ...string) key {
	h := fnv.New64a()
	for _, part := range parts {
		_, _ = h.Write([]byte(part))
		_, _ = h.Write([]byte{0})
	}
	return key(s)<<56 | key(h.Sum64()>>8)
}

func (k key) signal() signal { return signal(k >> 56) }

type feature struct {
	key    key
	weight float32
}

// sketch gathers the features of a change. One that occurs twice has the greater of its weights.
type sketch map[key]float64

func (s sketch) add(weight float64, of signal, parts ...string) {
	if k := keyOf(of, parts...); weight > s[k] {
		s[k] = weight
	}
}

// features returns the sketch in order of key, with each signal scaled to unit length.
func (s sketch) features() []feature {
	var bySignal [signals][]feature
	for k, weight := range s {
		bySignal[k.signal()] = append(bySignal[k.signal()], feature{k, float32(weight)})
	}
	for of, fs := range bySignal {
		if len(fs) > maxFeatures && signal(of) != sameFiles {
			// Choosing by hash makes two huge changes keep the same sample of what they share.
			slices.SortFunc(fs, func(a, b feature) int { return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.key, b.key)) })
			fs = fs[:maxFeatures]
		}
		slices.SortFunc(fs, func(a, b feature) int { return cmp.Compare(a.key, b.key) })
		squares := 0.0
		for _, f := range fs {
			squares += float64(f.weight) * float64(f.weight)
		}
		if signal(of) == sameWords {
			// A change with only minor words is not wholly like every other that has them.
			squares = max(squares, 1)
		}
		for i := range fs {
			fs[i].weight /= float32(math.Sqrt(squares))
		}
		bySignal[of] = fs
	}
	return slices.Concat(bySignal[:]...)
}
