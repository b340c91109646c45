package review

import (
	"fmt"
	"strings"
	"testing"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func goSum(modules int, version string) string {
	var b strings.Builder
	for i := range modules {
		fmt.Fprintf(&b, "example.com/team/module%d %s h1:%043d=\n", i, version, i)
	}
	return b.String()
}

// docs/lock-files.md gives the figure that this logs.
func TestALongLockFileCostsOneShortPrompt(t *testing.T) {
	w := newWorld(t)
	w.repo.Push("main", sandbox.Change{Files: sandbox.Files{"go.sum": goSum(5000, "v1.0.0")}})
	pr := w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"go.sum": goSum(5000, "v1.1.0"), "a.go": lines(30, "a")}})
	w.holds(w.review(pr, loop.Reviewed).Reason, "Approved")
	asked := strings.Join(w.model.asked, "")
	w.holds(asked, "5000 changed")
	w.holds(asked, "30 +a 30")
	t.Logf("%d bytes", len(asked))
	if len(w.model.asked) != 1 || len(asked) > 12000 {
		t.Errorf("%d prompts of %d bytes", len(w.model.asked), len(asked))
	}

	pr = w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"go.sum": "<<<<<<< ours\n"}})
	w.holds(w.review(pr, loop.Reviewed).Reason, "A person must approve: the change to go.sum (an unread lock file")
}
