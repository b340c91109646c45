package persona_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"felipe/persona"
)

// anyChanges draws changes from few enough parts that they often meet, with broken lines among them.
func anyChanges() *rapid.Generator[[]persona.Change] {
	line := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{
		"@@ -1,3 +1,4 @@", "@@ -9 +9 @@ func upload() {", "@@ -80,2 +80,2 @@", "@@ -99999999999999999999 +1 @@", "@@", "",
		"+retryCount++", "+close(socket)", "-close(socket)", "-flush()", " socket := dial()", "+", `\ No newline at end of file`,
		"index 1..2 100644", "Binary files a and b differ", "rename to b.go",
	}))
	file := rapid.Custom(func(t *rapid.T) persona.FileChange {
		return persona.FileChange{
			Path:    rapid.SampledFrom([]string{"a.go", "a_test.go", "go.sum", ""}).Draw(t, "path"),
			OldPath: rapid.SampledFrom([]string{"", "", "a.go"}).Draw(t, "old path"),
			Patch:   rapid.SampledFrom([]string{"@@ -1 +1 @@\n", ""}).Draw(t, "start") + strings.Join(rapid.SliceOfN(line, 0, 12).Draw(t, "lines"), "\n"),
		}
	})
	change := rapid.Custom(func(t *rapid.T) persona.Change {
		return persona.Change{
			Number: rapid.Int().Draw(t, "number"),
			Title:  rapid.SampledFrom([]string{"", "Close the socket", "Count every retry"}).Draw(t, "title"),
			Body:   rapid.OneOf(rapid.String(), rapid.Just("Fixes #1")).Draw(t, "body"),
			Files:  rapid.SliceOfN(file, 0, 3).Draw(t, "files"),
		}
	})
	return rapid.SliceOfNDistinct(change, 2, 6, func(c persona.Change) int { return c.Number })
}

func matchOf(x *persona.Index, from, to int) persona.Match {
	matches := x.LookAlikes(from)
	if i := slices.IndexFunc(matches, func(m persona.Match) bool { return m.Number == to }); i >= 0 {
		return persona.Match{Identical: matches[i].Identical, Score: matches[i].Score}
	}
	return persona.Match{}
}

func TestAVerdictDependsOnThePairAlone(t *testing.T) {
	matched := 0
	for seed := range 300 {
		changes := anyChanges().Example(seed)
		a, b := changes[0], changes[1]
		all := persona.NewIndex(changes)
		want := matchOf(all, a.Number, b.Number)
		if want.Score > 0 {
			matched++
		}
		if !(want.Score >= 0 && want.Score <= 1) || want.Identical != (want.Score == 1) {
			t.Errorf("seed %d: match %+v", seed, want)
		}
		if got := matchOf(all, b.Number, a.Number); got != want {
			t.Errorf("seed %d: %+v one way and %+v the other", seed, want, got)
		}
		slices.Reverse(a.Files)
		if got := matchOf(persona.NewIndex([]persona.Change{b, a, a}), a.Number, b.Number); got != want {
			t.Errorf("seed %d: %+v among others and %+v alone, in another order", seed, want, got)
		}
		if got := matchOf(all, a.Number, a.Number); got.Score > 0 {
			t.Errorf("seed %d: a change looks like itself", seed)
		}
	}
	if matched < 30 {
		t.Errorf("only %d pairs matched, which tests too little", matched)
	}
}

// crowd is count changes to one file of 5,000 lines, each of which rewrites 20 lines.
func crowd(count int) []persona.Change {
	random := rand.New(rand.NewPCG(1, 2))
	vocabulary := rand.NewZipf(random, 1.1, 10, 5000)
	changes := make([]persona.Change, count)
	for n := range changes {
		var patch strings.Builder
		for range 4 {
			at := 1 + random.IntN(5000)
			fmt.Fprintf(&patch, "@@ -%d,5 +%[1]d,5 @@\n", at)
			for i := range 5 {
				fmt.Fprintf(&patch, "-total = old%d(total)\n+total = name%d(name%d)\n", at+i, vocabulary.Uint64(), vocabulary.Uint64())
			}
		}
		changes[n] = persona.Change{Number: n, Files: []persona.FileChange{{Path: "main.go", Patch: patch.String()}}}
	}
	return changes
}

func TestConcurrentLookUpsAgree(t *testing.T) {
	changes := crowd(50)
	x, reference := persona.NewIndex(changes), persona.NewIndex(changes)
	var wg sync.WaitGroup
	for _, c := range changes {
		want := reference.LookAlikes(c.Number)
		wg.Go(func() {
			if got := x.LookAlikes(c.Number); !slices.Equal(got, want) {
				t.Errorf("change %d: %v, want %v", c.Number, got, want)
			}
		})
	}
	wg.Wait()
}

// BenchmarkLookAlikes builds the index and looks up every change in it.
func BenchmarkLookAlikes(b *testing.B) {
	for _, count := range []int{100, 1000} {
		changes := crowd(count)
		b.Run(fmt.Sprint(count), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				x := persona.NewIndex(changes)
				for _, c := range changes {
					x.LookAlikes(c.Number)
				}
			}
		})
	}
}
