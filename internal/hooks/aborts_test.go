package hooks

import (
	"testing"

	"felipe/internal/github"
)

// The name is stored on GitHub, so later versions have to read it, and to find the same hook by it.
func TestTheNameOfAnAbortStaysReadable(t *testing.T) {
	const sample = "refs/felipe/aborts/v1/187ed684570b/1798518000-0"
	a, ok := parseAbort(github.GitRef{Name: sample})
	guard := Hook{Name: "guard", Event: LoopStart}
	if !ok || a.key != guard.key() || a.since != 1798518000 || a.until != 0 || a.name() != sample {
		t.Errorf("got %+v, %v", a, ok)
	}
}
