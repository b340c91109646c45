package resume_test

import (
	"testing"

	"felipe/internal/sandbox"
)

func retestWorld(t *testing.T) *world {
	t.Helper()
	w := watchedWorld(t)
	w.cfg.Retest = true
	return w
}

func TestRetestMergesOnlyOneOfTwoThatFailTogether(t *testing.T) {
	w := retestWorld(t)
	size := w.cfg.RebaseMaxLines + 1
	first, firstIssue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"rename.go": lines(size, "rename")}})
	second, secondIssue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"caller.go": lines(size, "caller")}})
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Red })
	w.decide()
	w.resume()
	w.resume()
	w.expect(first, firstIssue, "merged: decision done")
	w.expect(second, secondIssue, "open: decision rebase void")
}

func TestRetestLeavesAnOperatorsApprovalAsItIs(t *testing.T) {
	w := retestWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"newer.go": "x\n"}})
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.expect(pr, issue, "merged: done")
}

func TestRetestComesBeforeTheLabelThatStandsForAMerge(t *testing.T) {
	w := retestWorld(t)
	w.cfg.Merge = false
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"newer.go": "x\n"}})
	w.decide()
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: decision rebase done")
}
