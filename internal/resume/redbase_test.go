package resume_test

import (
	"testing"
	"time"

	"felipe/internal/sandbox"
)

// failedWithBase opens a PR on a red base, which has those rules.
func (w *world) failedWithBase(rules sandbox.Rules) (sandbox.PR, sandbox.Issue) {
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"bug": "x\n"}, Checks: sandbox.Red, Age: 72 * time.Hour})
	w.app.SetRules("main", rules)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: sandbox.Red})
	w.checksPassOnEachHead()
	return pr, issue
}

func (w *world) mendBase() {
	w.hub.Advance(time.Minute)
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"bug": sandbox.Deleted}, Checks: sandbox.Green})
	w.hub.Advance(time.Minute)
}

var ciRequired = sandbox.Rules{Checks: []string{"ci"}}

func TestAnOperatorsApprovalWaitsOutARedBase(t *testing.T) {
	for _, order := range []string{"approve", "approve rebase"} {
		t.Run(order, func(t *testing.T) {
			w := newWorld(t)
			pr, issue := w.failedWithBase(ciRequired)
			issue.Comment("owner", "CEO: "+order)
			w.resume()
			w.expect(pr, issue, "open: waiting")
			w.mendBase()
			w.resume()
			w.resume()
			w.expect(pr, issue, "merged: waiting rebase done")
		})
	}
}

func TestAHeadThatStillFailsOnTheMendedBaseDoesNotMerge(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.failedWithBase(ciRequired)
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check {
		return []sandbox.Check{{Name: "ci", Result: sandbox.Success}, {Name: "lint", Result: sandbox.Failure}}
	})
	issue.Comment("owner", "CEO: approve")
	w.mendBase()
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: rebase failed")
}

func TestApproveRebaseMergesNothingRedThoughGitHubWould(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.failedWithBase(sandbox.Rules{})
	issue.Comment("owner", "CEO: approve rebase")
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: waiting")
}

func TestAnOperatorWhoApprovesAfterTheRepairIsAskedForTheRebase(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.failedWithBase(ciRequired)
	w.mendBase()
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.expect(pr, issue, "open: failed")
	w.insist(pr, issue)
}

func TestAnOptionalCheckIsNoReasonToRebaseWhatAnOperatorApproved(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.failedWithBase(sandbox.Rules{Approvals: 1})
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.mendBase()
	w.resume()
	w.expect(pr, issue, "open: waiting")
}
