package persona

import (
	"encoding/binary"
	"hash/fnv"
	"strings"
)

const lookAlikeScore = 0.3

type hash uint64

func hashOf(s string) hash {
	h := fnv.New64a()
	h.Write([]byte(s))
	return hash(h.Sum64())
}

type sketch struct {
	number   int
	identity identity
	files    []hash
	lines    map[hash]bool
}

func newSketch(c Change) *sketch {
	s := &sketch{number: c.Number, identity: newIdentity(c.Files), lines: map[hash]bool{}}
	for _, f := range c.Files {
		if !Telling(f.Path) {
			continue
		}
		s.files = append(s.files, hashOf(f.Path))
		_, hunks, _ := strings.Cut(f.Patch, "\n@@")
		for line := range strings.Lines(hunks) {
			if line = strings.TrimSpace(line); len(line) > 4 && !supporting(f.Path) {
				s.lines[hashOf(line)] = true
			}
		}
	}
	return s
}

func (s *sketch) keys() []hash {
	return append([]hash{hash(binary.BigEndian.Uint64(s.identity.digest[:]))}, s.files...)
}

func likeness(a, b *sketch) float64 {
	shared := 0
	for h := range a.lines {
		if b.lines[h] {
			shared++
		}
	}
	return float64(shared) / float64(min(len(a.lines), len(b.lines))+1)
}
