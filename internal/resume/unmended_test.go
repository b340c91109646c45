package resume_test

import (
	"slices"
	"testing"
	"time"

	"felipe/internal/plan"
	"felipe/internal/sandbox"
	"felipe/internal/status"
	"felipe/internal/watchlist"
)

// testsOnMain has main run these checks on each new tip, after it has passed them all.
func (w *world) testsOnMain(results map[string]sandbox.Result) {
	var passed, next []sandbox.Check
	for name, result := range results {
		passed = append(passed, sandbox.Check{Name: name, Status: true, Result: sandbox.Success})
		next = append(next, sandbox.Check{Name: name, Status: true, Result: result})
	}
	w.app.SetChecks(w.app.Tip("main"), passed...)
	w.app.OnTip("main", func(string) []sandbox.Check { return next })
}

func TestASlowCheckIsStillWatchedAfterAnotherHasPassedAgain(t *testing.T) {
	w := newWorld(t)
	w.testsOnMain(map[string]sandbox.Result{"quick": sandbox.Failure, "slow": sandbox.Pending})
	w.mergePoison()
	first := w.alarm(1)
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "quick", Status: true, Result: sandbox.Success})
	w.resume()
	if first.State().Open {
		t.Fatal("the first break has not ended")
	}
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "slow", Status: true, Result: sandbox.Failure})
	next, nextIssue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	w.expect(next, nextIssue, "open: decision waiting")
	issues := w.queue.Issues()
	w.contains(issues[len(issues)-1].State().Body, "`slow`", "is broken")
	if reverts := w.reverts(); len(reverts) != 1 || !reverts[0].State().Open {
		t.Errorf("the one revert is not open again:\n%s", issues[len(issues)-1].State().Body)
	}
}

func TestABaseIsListedForAsLongAsItIsBroken(t *testing.T) {
	w := watchedWorld(t)
	w.mergePoison()
	w.resume()
	alarm := w.alarm(1)
	alarm.Comment("owner", "CEO: deny")
	w.resume()
	w.hub.Advance(10 * 24 * time.Hour)
	w.cfg.Inbox = true
	w.contains(w.announce().State().Comments[0].Body, "1 needs you", "A broken base", "smoke fails")
	broken := func(s status.Standing) bool { return s.Outcome == "broken base" && s.WaitsOn == plan.OnOperator }
	if alarm.State().Open || !slices.ContainsFunc(w.listed(), broken) {
		t.Errorf("the queue is %+v", w.listed())
	}
	w.mend()
	w.resume()
	w.contains(w.announce().State().Comments[1].Body, "Nothing needs you")
	if len(w.listed()) > 0 {
		t.Errorf("once it is mended, the queue is %+v", w.listed())
	}
}

func TestAMergeByLandOnAnotherAccountIsWatched(t *testing.T) {
	w := watchedWorld(t)
	pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{poison: "x\n"}, Checks: sandbox.Green})
	listed := watchlist.Merge{
		PR: pr.Ref().Number, Head: pr.Head(), Base: "main", Way: watchlist.Direct, By: "owner", At: w.hub.Now(),
	}
	list := func(l *watchlist.List) { l.Add(listed) }
	if err := w.hub.MemoryClient("owner").UpdateWatchlist(t.Context(), w.app.Name(), list); err != nil {
		t.Fatal(err)
	}
	if err := pr.Merge("owner"); err != nil {
		t.Fatal(err)
	}
	w.resume()
	w.resume()
	w.alarm(1)
}

func TestABaseNeedsNobodyWhileItsRevertIsTested(t *testing.T) {
	w := watchedWorld(t)
	w.mergePoison()
	w.resume()
	w.app.OnTip("main", func(string) []sandbox.Check { return sandbox.Running })
	w.reverts()[0].SetChecks(sandbox.Green...)
	alarm := w.alarm(1)
	alarm.Comment("owner", "CEO: approve")
	w.resume()
	w.expect(w.reverts()[0], alarm, "merged: done")
	broken := func(s status.Standing) bool { return s.Outcome == "broken base" }
	if slices.ContainsFunc(w.listed(), broken) {
		t.Errorf("at once, the queue is %+v", w.listed())
	}
	w.hub.Advance(plan.Patience)
	if !slices.ContainsFunc(w.listed(), broken) {
		t.Errorf("a day later, the queue is %+v", w.listed())
	}
}

func TestARevertThatTheOwnerClosedStaysClosed(t *testing.T) {
	w := newWorld(t)
	w.testsOnMain(map[string]sandbox.Result{"quick": sandbox.Failure, "slow": sandbox.Pending})
	w.mergePoison()
	revert := w.reverts()[0]
	revert.Close("owner")
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "quick", Status: true, Result: sandbox.Success})
	w.resume()
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "slow", Status: true, Result: sandbox.Failure})
	w.resume()
	issues := w.queue.Issues()
	w.contains(issues[len(issues)-1].State().Body, "`slow`", "is no longer open")
	if revert.State().Open {
		t.Error("it is open again")
	}
}

func TestARevertThatTheOwnerClosedAfterAnUndoStaysClosed(t *testing.T) {
	w := newWorld(t)
	w.testsOnMain(map[string]sandbox.Result{"quick": sandbox.Failure, "slow": sandbox.Pending})
	_, issue := w.mergePoison()
	issue.Comment("owner", "CEO: undo")
	w.resume()
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "quick", Status: true, Result: sandbox.Success})
	w.resume()
	revert := w.reverts()[0]
	if !revert.State().Open {
		t.Fatal("the undo did not keep it open")
	}
	revert.Close("owner")
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "slow", Status: true, Result: sandbox.Failure})
	w.resume()
	if revert.State().Open {
		t.Error("it is open again")
	}
}
