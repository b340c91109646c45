package resume_test

import (
	"net/http"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/queue"
	"felipe/internal/sandbox"
	"felipe/internal/watchlist"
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

func TestOnlyAHoldOnAnUnlabelledIssueBindsTheNextIssue(t *testing.T) {
	for by, want := range map[string]string{"owner": "open: defer", "stranger": "merged: decision done"} {
		w := newWorld(t)
		pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a": "a\n"}, Checks: sandbox.Green})
		w.hub.Advance(2 * time.Hour)
		w.escalate(time.Hour)
		first := w.queue.Issues()[0]
		w.decide()
		first.Comment(by, "wait, I will look at this myself")
		first.Unlabel("owner", w.cfg.QueueLabel)
		w.hub.Advance(time.Hour)
		pr.Comment("owner", "Thanks for the update.")

		next := w.enqueue(pr, 0)
		w.decide()
		w.resume()
		w.expect(pr, next, want)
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

func TestTakingAPROutOfTheMergeQueueStopsLaterHeads(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{MergeQueue: true})
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	pr.Dequeue("owner")
	w.resume()
	pr.Push(sandbox.Change{Files: sandbox.Files{"more.go": "more\n"}})
	pr.SetChecks(sandbox.Green...)
	for range 2 {
		w.decide()
		w.resume()
	}
	if pr.State().Queued {
		t.Fatal("it is queued again")
	}
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.resume()
	issue.Comment("owner", "CEO: approve") // the first may be for the old head
	w.resume()
	if !pr.State().Queued {
		t.Errorf("it is not queued after %s", said(issue))
	}
}

func TestResumeTakesBackWhatALandThatHasEndedLeftToGitHub(t *testing.T) {
	for name, c := range map[string]struct {
		say    func(sandbox.PR)
		advise bool
		stands bool
	}{
		"a label":    {say: func(pr sandbox.PR) { pr.Label("owner", "hold") }},
		"a comment":  {say: func(pr sandbox.PR) { pr.Comment("owner", "Do not merge yet.") }},
		"a person":   {say: func(pr sandbox.PR) { pr.Label("owner", "needs-human-review") }},
		"a stranger": {say: func(pr sandbox.PR) { pr.Comment("eve", "Do not merge yet.") }, stands: true},
		"ADVISE":     {say: func(sandbox.PR) {}, advise: true},
	} {
		for way, handOver := range map[watchlist.Way]func(sandbox.PR, string){
			watchlist.AutoMerge: sandbox.PR.ArmAutoMerge, watchlist.Queue: sandbox.PR.Enqueue,
		} {
			w := newWorld(t)
			w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}, MergeQueue: way == watchlist.Queue})
			pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a.go": "a\n"}, Checks: sandbox.Running})
			listed := watchlist.Merge{PR: pr.Ref().Number, Head: pr.Head(), Base: "main", Way: way, At: w.hub.Now()}
			list := func(l *watchlist.List) { l.Add(listed) }
			if err := w.hub.MemoryClient("felipe").UpdateWatchlist(t.Context(), w.app.Name(), list); err != nil {
				t.Fatal(err)
			}
			handOver(pr, "felipe")
			w.hub.Advance(time.Minute)
			c.say(pr)
			w.cfg.Advise = c.advise
			w.resume()
			if s := pr.State(); (s.Queued || s.AutoMergeBy != "") != c.stands {
				t.Errorf("%s, %s: %+v", name, way, s)
			}
		}
	}
}

func TestANewNoInTheTitleIsLaterThanAnApproval(t *testing.T) {
	for title, merges := range map[string]bool{"WIP: more paging": true, "DO NOT MERGE: it loses rows": false} {
		w := newWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{Title: "WIP: paging"})
		issue.Comment("owner", "CEO: approve")
		w.hub.Advance(time.Minute)
		pr.Retitle("owner", title)
		w.resume()
		if pr.State().Merged != merges {
			t.Errorf("%s: %s", title, said(issue))
		}
	}
}
