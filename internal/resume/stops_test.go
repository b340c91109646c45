package resume_test

import (
	"net/http"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/queue"
	"felipe/internal/sandbox"
)

func TestAStopTakesAPROutOfTheMergeQueueAndItJoinsAgain(t *testing.T) {
	w := newWorld(t)
	w.cfg.SubmitReview = true
	w.app.SetRules("main", sandbox.Rules{MergeQueue: true, Approvals: 1})
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	pr.Label("owner", "hold")
	w.resume()
	w.hub.Advance(30 * 24 * time.Hour)
	w.resume()
	w.expect(pr, issue, "open: decision queued waiting")
	if s := pr.State(); s.Queued || s.HasLabel("human-approved") || s.Reviews[0].Verdict != sandbox.Dismissed {
		t.Fatalf("the stop left %+v", s)
	}
	pr.Unlabel("owner", "hold")
	w.resume()
	w.app.RunQueue()
	w.resume()
	w.expect(pr, issue, "merged: decision queued waiting queued done")
}

func TestAStopWithholdsTheLabelThatStandsForAMerge(t *testing.T) {
	w := newWorld(t)
	w.cfg.Merge = false
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	pr.Retitle("owner", "[WIP] A change")
	w.resume()
	w.expect(pr, issue, "open: decision waiting")
	if pr.State().HasLabel("human-approved") {
		t.Error("it is labelled")
	}
}

func TestTimeUnderAStopIsNoGroundToDeny(t *testing.T) {
	w := newWorld(t)
	w.model = always("CEO: deny")
	pr, issue := w.stuck(sandbox.PRSpec{})
	pr.Label("owner", "blocked")
	w.hub.Advance(20 * 24 * time.Hour)
	w.decide()
	w.expect(pr, issue, "open: ")
	pr.Unlabel("owner", "blocked")
	w.decide()
	w.expect(pr, issue, "open: defer")
	w.hub.Advance(6 * 24 * time.Hour)
	w.decide()
	pr.Label("owner", "blocked")
	w.resume()
	w.expect(pr, issue, "open: defer decision waiting")
}

func TestAnOverrideOnThePRIsOnRecordOnceTheIssueHasClosed(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	pr.Review("owner", sandbox.Commented, "", sandbox.LineComment{Path: "part1.go", Line: 1, Body: "Why?"})
	w.resume()
	w.resume()
	pr.Review("owner", sandbox.Commented, "CEO: deny - not needed")
	w.resume()
	w.expect(pr, issue, "closed: decision held done")

	closed, err := queue.New(w.hub.MemoryClient("felipe"), w.cfg).Closed(t.Context(), time.Time{})
	if err != nil || len(closed) != 1 || closed[0].Phase != hitl.Done || !closed[0].Rulings[0].Overridden() {
		t.Fatalf("%+v, %v", closed, err)
	}
	issue.Comment("owner", "CEO: undo")
	w.resume()
	w.expect(pr, issue, "open: decision held done undone")
}

func TestNothingMergesWhileAStopCannotBeRead(t *testing.T) {
	for _, op := range []string{"Conversation", "Acts", "GET git/matching-refs/{name}"} {
		w := newWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{})
		for range 60 { // more than the first request brings
			pr.Label("owner", "bug")
			pr.Unlabel("owner", "bug")
			pr.Comment("lint[bot]", "Fine.")
		}
		w.decide()
		lift := w.hub.Inject(sandbox.Fault{Op: op, Times: sandbox.Always, Status: http.StatusForbidden})
		w.hub.Advance(2 * w.cfg.Grace)
		_, resumer := w.loops()
		if items, err := resumer.Pass(t.Context()); err != nil || !loop.AnyFailed(items) {
			t.Errorf("%s: %+v, %v", op, items, err)
		}
		w.expect(pr, issue, "open: decision")
		lift()
		w.resume()
		w.expect(pr, issue, "merged: decision done")
	}
}

func TestAnIdlePassReadsConversationsInBatches(t *testing.T) {
	w := newWorld(t)
	for i := range 120 {
		pr, _ := w.stuck(sandbox.PRSpec{})
		pr.Comment([]string{"owner", "lint[bot]"}[i%2], "A remark.")
	}
	w.hub.ClearRequests()
	w.resume()
	count := map[string]int{}
	for _, r := range w.hub.Requests() {
		count[r.Op]++
	}
	if count["Conversations"] != 2 || count["Conversation"] != 0 {
		t.Errorf("the requests are %v", count)
	}
}
