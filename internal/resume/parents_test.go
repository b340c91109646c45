package resume_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/sandbox"
)

func (w *world) squash(pr sandbox.PR) {
	w.Helper()
	if err := pr.Merge("owner"); err != nil {
		w.Fatal(err)
	}
	w.hub.Advance(time.Minute)
}

// openParent opens a PR from the branch work, with a file to keep and one for its child to delete.
func (w *world) openParent() sandbox.PR {
	w.checksPassOnEachHead()
	files := sandbox.Files{"kept": "k\n", "debug": "d\n"}
	return w.app.OpenPR(sandbox.PRSpec{Branch: "work", Age: 72 * time.Hour, Files: files})
}

var childFiles = sandbox.Files{"debug": sandbox.Deleted, "own": "o\n"}

func (w *world) expectOnMain(names string) {
	w.Helper()
	if got := strings.Join(slices.Sorted(maps.Keys(w.app.Files("main"))), " "); got != names {
		w.Errorf("main has %q, want %q", got, names)
	}
}

func TestAParentIsFoundThoughItsBranchWasUsedAgain(t *testing.T) {
	w := newWorld(t)
	w.app.Configure(sandbox.Settings{DeleteOnMerge: true})
	parent := w.openParent()
	w.stuck(sandbox.PRSpec{Base: "work", Files: childFiles})
	w.squash(parent)
	w.squash(w.app.OpenPR(sandbox.PRSpec{Branch: "work", Files: sandbox.Files{"other": "o\n"}}))
	w.day()
	w.expectOnMain("README.md kept other own")
}

func TestAParentIsFoundThoughItsChildWasAlwaysOnMain(t *testing.T) {
	w := newWorld(t)
	parent := w.openParent()
	w.stuck(sandbox.PRSpec{From: "work", Files: childFiles})
	parent.Push(sandbox.Change{Files: sandbox.Files{"more": "m\n"}})
	w.squash(parent)
	w.day()
	w.expectOnMain("README.md kept more own")
}

func TestAPRThatWentToAnotherBranchIsNoParent(t *testing.T) {
	w := newWorld(t)
	w.app.SetRef("owner", "refs/heads/stable", w.app.Tip("main"))
	backport := w.openParent()
	backport.Retarget("owner", "stable")
	w.stuck(sandbox.PRSpec{From: "work", Files: childFiles})
	w.squash(backport)
	w.day()
	w.expectOnMain("README.md kept own")
}

func TestASecondTryAtARevertedChangeBringsAllOfIt(t *testing.T) {
	w := newWorld(t)
	first := w.openParent()
	w.squash(first)
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"kept": sandbox.Deleted, "debug": sandbox.Deleted}})
	w.hub.Advance(72 * time.Hour)
	w.stuck(sandbox.PRSpec{From: first.Head(), Files: sandbox.Files{"fix": "f\n"}})
	w.day()
	w.expectOnMain("README.md debug fix kept")
}

func TestACommitThatTheBaseLacksIsKeptThoughAMergedPRSharedIt(t *testing.T) {
	takeBack := sandbox.Change{Files: sandbox.Files{"debug": sandbox.Deleted}}
	for name, merge := range map[string]func(*world, sandbox.PR){
		"taken back before the merge": func(w *world, sibling sandbox.PR) {
			sibling.Push(takeBack)
			w.squash(sibling)
		},
		"reverted after it": func(w *world, sibling sandbox.PR) {
			w.squash(sibling)
			w.app.Push("main", takeBack)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			sibling := w.openParent()
			w.stuck(sandbox.PRSpec{From: "work", Files: sandbox.Files{"own": "o\n"}})
			merge(w, sibling)
			w.day()
			w.expectOnMain("README.md debug kept own")
		})
	}
}

func TestAParentIsFoundThoughTheBaseHasChangedItsFileSince(t *testing.T) {
	w := newWorld(t)
	parent := w.openParent()
	w.stuck(sandbox.PRSpec{From: "work", Files: childFiles})
	w.squash(parent)
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"kept": "k\nmore\n"}})
	w.day()
	w.expectOnMain("README.md kept own")
}

func TestAPRDoesNotUndoTheOneThatWasBuiltOnItAndMergedFirst(t *testing.T) {
	w := newWorld(t)
	lower := w.openParent()
	issue := w.enqueue(lower, 0)
	w.squash(w.app.OpenPR(sandbox.PRSpec{From: "work", Files: childFiles}))
	w.day()
	w.expectOnMain("README.md kept own")
	w.lastSays(issue, "merged as part of PR 2")
}
