package review

import (
	"testing"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func TestARepeatedFindingOpensNoSecondThread(t *testing.T) {
	w := newWorld(t)
	pr := w.open()
	again := func(words string, threads int) {
		t.Helper()
		pr.Push(sandbox.Change{Files: sandbox.Files{"other.go": words + "\n"}})
		w.model.says(found("medium", words))
		w.review(pr, loop.Reviewed)
		state := pr.State()
		if last := state.Reviews[len(state.Reviews)-1]; len(state.Threads) != threads || last.Verdict != sandbox.ChangesRequested {
			t.Errorf("%q: %d threads, and the review %+v", words, len(state.Threads), last)
		}
	}
	again("Off by one.", 1)
	again("It counts one too many.", 1)
	pr.SetResolved(pr.State().Threads[0].ID, true)
	again("Still off by one.", 2)
}
