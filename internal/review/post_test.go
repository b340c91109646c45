package review

import (
	"context"
	"testing"
	"time"

	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func TestAChangeDuringTheReviewPostsNothing(t *testing.T) {
	w := newWorld(t)
	w.repo.Push("release", sandbox.Change{Files: sandbox.Files{"r": "r\n"}})
	pr := w.open()
	w.model.answer = func(string) (string, error) {
		pr.Retarget("owner", "release")
		return clean, nil
	}
	w.review(pr, loop.Postponed)
	w.expect(pr, "ERROR")
}

func TestAPushThatSlipsInAtTheLastMomentIsNotApproved(t *testing.T) {
	w := newWorld(t)
	pr, r := w.open(), w.reviewer()
	pr.RequestReview("bea")
	w.hub.Inject(sandbox.Fault{Op: postReview, Before: func(sandbox.Request) { pr.Push(sandbox.Change{Files: sandbox.Files{"a.go": lines(5, "unread")}}) }})
	w.pass(r)
	w.expect(pr, "", sandbox.Dismissed)
	w.model.says(found("high", "It wipes the ledger."))
	w.pass(r)
	w.expect(pr, sandbox.Failure, sandbox.Dismissed, sandbox.ChangesRequested)
}

func TestASlowHolderThatWasReplacedWritesNothing(t *testing.T) {
	w := newWorld(t)
	pr := w.open()
	w.model.answer = func(string) (string, error) {
		w.hub.Advance(claim.Expiry + time.Minute)
		w.model.says(found("high", "Off by one."))
		w.review(pr, loop.Reviewed)
		return clean, nil
	}
	w.review(pr, loop.Waiting)
	w.expect(pr, sandbox.Failure, sandbox.ChangesRequested)
}

func TestAnApprovalThatLandedUnseenAfterAPushIsTakenBack(t *testing.T) {
	w := newWorld(t)
	pr := w.open()
	w.hub.Inject(sandbox.Fault{Op: postReview, Perform: true, Status: 502, Before: func(sandbox.Request) {
		pr.Push(sandbox.Change{Files: sandbox.Files{"a.go": lines(5, "unread")}})
	}})
	w.hub.Inject(sandbox.Fault{Op: "GET pulls/{n}/reviews", Status: 403})
	w.review(pr, loop.Failed)
	w.expect(pr, "", sandbox.Dismissed)
}

func TestAfterARateLimitTheHeadIsLookedAtAgain(t *testing.T) {
	w := newWorld(t)
	pr := w.open()
	w.hub.Inject(sandbox.Fault{Op: postReview, Limit: sandbox.Secondary, After: func(sandbox.Request) {
		pr.Push(sandbox.Change{Files: sandbox.Files{"a.go": lines(5, "unread")}})
	}})
	w.review(pr, loop.Postponed)
	w.expect(pr, "")
}

func TestARateLimitAtAnyStepOnlyDelaysTheReview(t *testing.T) {
	for name, faults := range map[string][]sandbox.Fault{
		"claim":     {{Op: "POST git/refs"}},
		"last look": {{Op: "Conversation", Skip: 2}},
		"post":      {{Op: postReview}},
		"read-back": {{Op: "GET pulls/{n}/reviews"}, {Op: postReview, Perform: true, Status: 502}},
		"status":    {{Op: "POST statuses/{id}", Skip: 1}},
		"release":   {{Op: "PATCH git/refs/{name}"}},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pr, r, options := w.open(), w.reviewer(), w.hub.Options("bea")
			options.Sleep = func(ctx context.Context, d time.Duration) error {
				if deadline, ok := ctx.Deadline(); ok && time.Until(deadline) < d {
					t.Errorf("a pause of %s outlasts the deadline", d)
				}
				return w.hub.Sleep(ctx, d)
			}
			var err error
			if r.GitHub, err = github.New(options); err != nil {
				t.Fatal(err)
			}
			faults[0].Limit, faults[0].Wait = sandbox.Secondary, 2*time.Minute
			for _, fault := range faults {
				w.hub.Inject(fault)
			}
			w.one(r, pr, loop.Reviewed)
			w.expect(pr, sandbox.Success, sandbox.Approved)
			w.expectCalls(1)
		})
	}
}
