package resume_test

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

const mergeOp = "PUT pulls/{n}/merge"

func (w *world) count(op string) int {
	return len(slices.DeleteFunc(w.hub.Requests(), func(r sandbox.Request) bool { return r.Op != op }))
}

func TestMergeQueue(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{MergeQueue: true, Checks: []string{"ci"}})
	merged, mergedIssue := w.stuck(sandbox.PRSpec{})
	held, heldIssue := w.stuck(sandbox.PRSpec{})
	dropped, droppedIssue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	heldIssue.Comment("owner", "wait")
	w.resume()
	if s := held.State(); s.Queued || s.HasLabel("human-approved") {
		t.Errorf("a hold left %+v", s)
	}
	dropped.SetChecks(sandbox.Red...)
	w.app.RunQueue()
	dropped.SetChecks(sandbox.Green...)
	w.resume()
	w.expect(merged, mergedIssue, "merged: decision queued done")
	w.expect(held, heldIssue, "open: decision queued held")
	w.expect(dropped, droppedIssue, "open: decision queued failed")
}

func TestAStackedPRWaitsForTheOneUnderneath(t *testing.T) {
	w := newWorld(t)
	under := w.app.OpenPR(sandbox.PRSpec{Branch: "under", Files: sandbox.Files{"under.go": "x\n"}, Checks: sandbox.Green, Stacked: true})
	pr, issue := w.stuck(sandbox.PRSpec{Base: "under", Stacked: true})
	w.decide()
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: decision waiting")
	w.hub.Advance(7 * 24 * time.Hour)
	w.resume()
	w.expect(pr, issue, "open: decision waiting failed")
	if under.State().Merged || pr.State().HasLabel("human-approved") {
		t.Error("the PR underneath was merged, or the label was left on")
	}
}

func TestRefusedMergesAreBounded(t *testing.T) {
	for times, want := range map[int]string{2: "merged: decision done", sandbox.Always: "open: decision failed"} {
		w := newWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{})
		w.hub.Inject(sandbox.Fault{Op: mergeOp, Status: http.StatusMethodNotAllowed, Message: "Base branch was modified", Times: times})
		for range 3 {
			w.decide()
			w.resume()
		}
		if w.expect(pr, issue, want); w.count(mergeOp) != 3 {
			t.Errorf("%d merge requests", w.count(mergeOp))
		}
	}
}

func TestAHoldDuringARateLimitStopsTheMerge(t *testing.T) {
	for _, op := range []string{mergeOp, "GET pulls/{n}"} {
		w := newWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{})
		w.decide()
		w.hub.Inject(sandbox.Fault{Op: op, Limit: sandbox.Secondary, After: func(sandbox.Request) { issue.Comment("owner", "CEO: hold") }})
		w.resume()
		w.expect(pr, issue, "open: decision held")
	}
}

func TestRulesNarrowTheMergeMethod(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{Methods: []pull.Method{pull.Rebase}})
	pr, _ := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	if got := pr.State().Merge.Method; got != pull.Rebase {
		t.Errorf("merged by %q", got)
	}
}

func TestAnOperatorPassesOverOnlyWhatWasRedAtTheTime(t *testing.T) {
	w := newWorld(t)
	known, knownIssue := w.stuck(sandbox.PRSpec{Checks: sandbox.Red})
	later, laterIssue := w.stuck(sandbox.PRSpec{Checks: sandbox.Running})
	knownIssue.Comment("owner", "CEO: approve")
	laterIssue.Comment("owner", "CEO: approve")
	w.resume()
	later.SetChecks(sandbox.Red...)
	w.resume()
	w.expect(known, knownIssue, "merged: done")
	w.expect(later, laterIssue, "open: waiting question")
}

func TestUpToDateRulesRebaseOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.model = always("CEO: approve rebase")
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}, Strict: true})
	w.cfg.Grace = time.Minute
	for range 3 {
		w.stuck(sandbox.PRSpec{})
	}
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"news": "x\n"}})
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
	w.decide()
	for range 4 {
		w.resume()
	}
	for n := 1; n <= 3; n++ {
		w.expect(w.app.PR(n), w.queue.Issue(n), "merged: decision rebase done")
	}
}

func TestAFailedPushIsFinishedByTheNextPass(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	old := pr.Head()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"news": "x\n"}})
	issue.Comment("owner", "CEO: approve rebase")
	remove := w.hub.Inject(sandbox.Fault{Op: "git push", Status: http.StatusUnauthorized, Times: sandbox.Always})
	_, r := w.loops()
	if items, _ := r.Pass(t.Context()); !loop.AnyFailed(items) || pr.Head() != old {
		t.Fatalf("%+v", items)
	}
	remove()
	w.resume()
	if w.expect(pr, issue, "open: rebase"); pr.Head() == old {
		t.Error("it was not pushed")
	}
}

func TestAClosedDuplicateComesBackWhenItsSurvivorIsDropped(t *testing.T) {
	w := newWorld(t)
	patch := sandbox.Files{"retry.go": lines(5, "retry")}
	survivor := w.app.OpenPR(sandbox.PRSpec{Files: patch, Checks: sandbox.Green, Age: 96 * time.Hour})
	pr, issue := w.stuck(sandbox.PRSpec{Files: patch})
	w.decide()
	w.resume()
	w.expect(pr, issue, "closed: decision done")
	survivor.Close("owner")
	w.resume()
	w.decide()
	w.resume()
	w.expect(pr, issue, "merged: decision done revived decision done")
}

func TestFelipeDoesNotSplitAStrangersFork(t *testing.T) {
	w := newWorld(t)
	w.model = always("CEO: split into a and b")
	pr, issue := w.stuck(sandbox.PRSpec{Author: "stranger", Fork: true, Files: sandbox.Files{"a": lines(150, "a"), "b": lines(150, "b")}})
	w.decide()
	w.resume()
	w.expect(pr, issue, "open: decision failed")
}

func TestADecisionOutlivesARenamedRepository(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.app.Rename("acme/renamed")
	w.queue.Rename("acme/inbox")
	w.resume()
	w.expect(pr, issue, "merged: decision done")
}

func TestAStrangerCannotRedirectAnIssueThatAnOperatorLabelled(t *testing.T) {
	w := newWorld(t)
	pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a": "a\n"}, Checks: sandbox.Green})
	issue := w.queue.OpenIssue(sandbox.IssueSpec{Title: "Harmless", Author: "stranger"})
	issue.Label("owner", w.cfg.QueueLabel)
	issue.Retitle("stranger", pr.Ref().String())
	w.decide()
	w.expect(pr, issue, "open: ")
}

func TestAReplyCountsThoughItsIssueIsClosed(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	twin := w.enqueue(pr, 0)
	twin.Comment("owner", "CEO: deny")
	twin.Close("owner")
	w.resume()
	w.expect(pr, issue, "closed: decision done")

	twin.Comment("owner", "CEO: udno")
	w.resume()
	twin.Comment("owner", "CEO: undo, my mistake")
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: decision done question undone")
}

func TestFelipesOwnApprovalMustStillPassThePolicy(t *testing.T) {
	for title, change := range map[string]func(*world, sandbox.PR){
		"a check fails":        func(_ *world, pr sandbox.PR) { pr.SetChecks(sandbox.Red...) },
		"changes requested":    func(_ *world, pr sandbox.PR) { pr.Review("owner", sandbox.ChangesRequested, "") },
		"the limit is lowered": func(w *world, _ sandbox.PR) { w.cfg.ApproveMaxLines = 2 },
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			pr, issue := w.stuck(sandbox.PRSpec{})
			w.decide()
			change(w, pr)
			w.resume()
			w.expect(pr, issue, "open: decision void")
		})
	}
}

func TestAReplyThatComesTooLateIsAnswered(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	issue.Comment("owner", "CEO: approve - good call")
	w.resume()
	w.expect(pr, issue, "merged: decision done")

	issue.Comment("owner", "CEO: deny")
	w.resume()
	w.resume()
	w.expect(pr, issue, "merged: decision done question")
}

func TestANewIssueDoesNotWipeAnOperatorsWord(t *testing.T) {
	w := newWorld(t)
	pr, first := w.stuck(sandbox.PRSpec{})
	first.Comment("owner", "CEO: Add a test first")
	w.resume()
	second := w.enqueue(pr, 0)
	w.decide()
	w.expect(pr, second, "open: defer")
	pr.Push(sandbox.Change{Files: sandbox.Files{"a_test.go": "x\n"}, Checks: sandbox.Green})
	w.decide()
	w.resume()
	w.expect(pr, second, "merged: defer decision done")
}

func TestAutoMergeNeverTakesAResolvedConflictOrAHeldPR(t *testing.T) {
	w := newWorld(t)
	w.model = always(`{"resolved":true,"text":"both\n"}`)
	resolved, resolvedIssue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"README.md": "ours\n"}})
	held, heldIssue := w.stuck(sandbox.PRSpec{Checks: sandbox.Running})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"README.md": "theirs\n"}})
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}})
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
	resolved.ArmAutoMerge(sandbox.DefaultAuthor)
	held.ArmAutoMerge(sandbox.DefaultAuthor)
	resolvedIssue.Comment("owner", "CEO: approve rebase")
	heldIssue.Comment("owner", "CEO: hold")
	w.resume()
	held.SetChecks(sandbox.Green...)
	w.expect(resolved, resolvedIssue, "open: rebase")
	w.expect(held, heldIssue, "open: held")
}

func TestFelipeDoesNotMergeIntoTheBranchOfAFinishedPR(t *testing.T) {
	w := newWorld(t)
	under := w.app.OpenPR(sandbox.PRSpec{Branch: "under", Files: sandbox.Files{"under.go": "x\n"}, Age: 72 * time.Hour})
	pr, issue := w.stuck(sandbox.PRSpec{Base: "under"})
	w.decide()
	if err := under.Merge("owner"); err != nil {
		t.Fatal(err)
	}
	w.resume()
	w.expect(pr, issue, "open: decision void")
	if base := pr.State().Base; base != "main" {
		t.Errorf("it was left on %s", base)
	}
}

func TestTheLabelIsTakenBackHoweverTheApprovalEnds(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{Approvals: 1})
	repeated, repeatedIssue := w.stuck(sandbox.PRSpec{})
	abandoned, abandonedIssue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	w.hub.Advance(time.Minute)
	repeatedIssue.Comment("owner", "CEO: approve")
	abandonedIssue.Close("owner")
	w.resume()
	repeatedIssue.Comment("owner", "CEO: hold")
	w.resume()
	w.expect(repeated, repeatedIssue, "open: decision waiting waiting held")
	w.expect(abandoned, abandonedIssue, "open: decision waiting void")
	if repeated.State().HasLabel("human-approved") || abandoned.State().HasLabel("human-approved") {
		t.Error("a label was left on")
	}
}

func TestARepeatedSplitReusesItsParts(t *testing.T) {
	w := newWorld(t)
	w.model = always(`{"parts":[{"title":"A","files":["a"]},{"title":"B","files":["b"]}]}`)
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"a": "a\n", "b": "b\n"}})
	w.hub.Inject(sandbox.Fault{Op: "POST pulls", Skip: 1, Status: http.StatusUnprocessableEntity})
	for range 2 {
		issue.Comment("owner", "CEO: split into a and b")
		w.resume()
	}
	if w.expect(pr, issue, "closed: plan failed done"); len(w.app.PRs()) != 3 {
		t.Errorf("%d PRs", len(w.app.PRs()))
	}
}

func TestTheBrakeEngagesAndLifts(t *testing.T) {
	w := newWorld(t)
	round := func(reply, want string) {
		t.Helper()
		pr, issue := w.stuck(sandbox.PRSpec{})
		w.decide()
		issue.Comment("owner", reply)
		w.resume()
		w.expect(pr, issue, want)
	}
	for range 3 {
		round("CEO: deny - not without a test", "closed: decision done")
	}
	for range 8 {
		round("CEO: approve", "merged: defer done")
	}
	round("CEO: approve", "merged: decision done")
}

func TestAnIdlePassCostsFewRequests(t *testing.T) {
	w := newWorld(t)
	for range 250 {
		w.stuck(sandbox.PRSpec{})
	}
	if items := w.resume(); len(items) > 0 || len(w.hub.Requests()) > 11 {
		t.Errorf("%d items, %d requests", len(items), len(w.hub.Requests()))
	}
}
