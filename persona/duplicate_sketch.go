package persona

import (
	"cmp"
	"hash/fnv"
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

// features returns the sketch in order of key.
func (s sketch) features() []feature {
	var bySignal [signals][]feature
	for k, weight := range s {
		bySignal[k.signal()] = append(bySignal[k.signal()], feature{k, float32(weight)})
	}
	for of, fs := range bySignal {
		if len(fs) > maxFeatures && signal(of) != sameFiles {
			// Choosing by hash makes two huge changes keep the same sample of what they share.
			slices.SortFunc(fs, func(a, b feature) int {
				return cmp.Or(cmp.Compare(b.weight, a.weight), cmp.Compare(a.key, b.key))
			})
			fs = fs[:maxFeatures]
		}
		slices.SortFunc(fs, func(a, b feature) int { return cmp.Compare(a.key, b.key) })
		bySignal[of] = fs
	}
	return slices.Concat(bySignal[:]...)
}

// sizeOf returns the dot product of features with themselves.
func sizeOf(features []feature) vector {
	var size vector
	for _, f := range features {
		size[f.key.signal()] += float64(f.weight) * float64(f.weight)
	}
	return size
}
