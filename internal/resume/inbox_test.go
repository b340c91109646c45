package resume_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/internal/inbox"
	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func newInboxWorld(t *testing.T) *world {
	t.Helper()
	w := newWorld(t)
	w.cfg.Inbox, w.cfg.Notify = true, []string{"owner"}
	return w
}

// forOwner is a stuck PR that Felipe may not approve.
func (w *world) forOwner() (sandbox.PR, sandbox.Issue) {
	name := fmt.Sprint("dir", w.serial)
	return w.stuck(sandbox.PRSpec{Files: sandbox.Files{name + "/CODEOWNERS": lines(3, name)}})
}

// announce runs decide as the command does, and returns the open inbox.
func (w *world) announce() sandbox.Issue {
	w.Helper()
	d, _ := w.loops()
	w.must(d.Run(w.Context()))
	w.hub.Advance(time.Minute)
	var open []sandbox.Issue
	for _, issue := range w.queue.Issues() {
		if s := issue.State(); s.Open && s.Author == "felipe" && s.HasLabel(inbox.Label) {
			open = append(open, issue)
		}
	}
	if len(open) != 1 {
		w.Fatalf("%d inboxes are open", len(open))
	}
	return open[0]
}

func lastComment(issue sandbox.Issue) string {
	comments := issue.State().Comments
	return comments[len(comments)-1].Body
}

func TestAReplyIsCarriedOutAndAnsweredOnceThoughTheAnswerFails(t *testing.T) {
	w := newInboxWorld(t)
	pr, issue := w.forOwner()
	box := w.announce()
	box.Comment("owner", fmt.Sprint("CEO: approve ", issue.Number()))
	inInbox := func(r sandbox.Request) bool {
		return r.Op == "POST issues/{n}/comments" && strings.Contains(r.Path, fmt.Sprintf("issues/%d/", box.Number()))
	}
	remove := w.hub.Inject(sandbox.Fault{When: inInbox, Status: http.StatusForbidden, Times: sandbox.Always})
	_, r := w.loops()
	if items, _ := r.Pass(w.Context()); !loop.AnyFailed(items) {
		t.Fatalf("nothing failed: %+v", items)
	}
	remove()
	w.resume()
	w.resume()
	w.expect(pr, issue, "merged: defer done")
	if said(box) != "list answer" || !strings.Contains(lastComment(box), fmt.Sprint("Merged: #", issue.Number())) {
		t.Errorf("the inbox has %s:\n%s", said(box), lastComment(box))
	}
}

func TestTheLastLookHearsTheInbox(t *testing.T) {
	for reply, want := range map[string]string{
		"CEO: hold 1": "open: decision held",
		"CEO: freeze": "open: decision waiting",
		"wait, not 1": "open: decision question",
	} {
		w := newInboxWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{})
		box := w.announce()
		replies := func(sandbox.Request) { box.Comment("owner", reply) }
		w.hub.Inject(sandbox.Fault{Op: "POST issues/{n}/labels", After: replies})
		w.resume()
		w.resume()
		w.expect(pr, issue, want)
		if pr.State().HasLabel(w.cfg.ApprovedLabel) || said(box) != "answer" {
			t.Errorf("%s: the label is left on, or the inbox has %q", reply, said(box))
		}
	}
}

func TestAnIssueWaitsWhileFelipeAsksAboutALinkToIt(t *testing.T) {
	for name, link := range map[string]func(sandbox.PR, sandbox.Issue) string{
		"the PR":       func(pr sandbox.PR, _ sandbox.Issue) string { return pr.Ref().String() },
		"the PR's URL": func(pr sandbox.PR, _ sandbox.Issue) string { return pr.URL() },
		"the issue":    func(_ sandbox.PR, issue sandbox.Issue) string { return issue.URL() },
	} {
		t.Run(name, func(t *testing.T) {
			w := newInboxWorld(t)
			w.forOwner()
			pr, issue := w.stuck(sandbox.PRSpec{})
			other, otherIssue := w.stuck(sandbox.PRSpec{})
			w.announce().Comment("owner", "CEO: hold "+link(pr, issue))
			w.resume()
			w.expect(pr, issue, "open: decision question")
			w.expect(other, otherIssue, "merged: decision done")
		})
	}
}

func TestAHoldInTheInboxReachesAPRThatWasSentBackSinceTheList(t *testing.T) {
	w := newInboxWorld(t)
	sentBack, first := w.forOwner()
	_, merged := w.forOwner()
	box := w.announce()
	first.Comment("owner", "CEO: Rename the flag.")
	merged.Comment("owner", "CEO: approve")
	w.resume()
	w.hub.Advance(time.Minute)
	box.Comment("owner", fmt.Sprintf("CEO: hold %d %d", first.Number(), merged.Number()))
	w.resume()
	w.contains(lastComment(box), fmt.Sprintf("Held: #%d\n", first.Number()), "is closed already")

	w.hub.Advance(time.Minute)
	next := w.enqueue(sentBack, 0)
	w.decide()
	w.contains(lastComment(next), "has held it")

	w.squash(sentBack)
	box.Comment("owner", fmt.Sprint("CEO: hold ", first.Number()))
	w.resume()
	w.contains(lastComment(box), "is closed already")
}

func TestAnIssueKeepsAnOrderWhenTheInboxIsGone(t *testing.T) {
	w := newInboxWorld(t)
	pr, issue := w.forOwner()
	box := w.announce()
	pr.SetChecks(sandbox.Running...)
	box.Comment("owner", fmt.Sprint("CEO: approve ", issue.Number()))
	w.resume()
	w.cfg.Inbox = false
	box.Unlabel("owner", inbox.Label)
	pr.SetChecks(sandbox.Green...)
	w.resume()
	w.expect(pr, issue, "merged: defer waiting done")
}

func TestAFreezeOutlivesInboxesAndMakesNothingStale(t *testing.T) {
	w := newInboxWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	box := w.announce()
	reply := box.Comment("owner", "CEO: freeze")
	w.resume()
	box.DeleteComment("owner", reply)
	for range 3 {
		box.Close("owner")
		w.hub.Advance(10 * 24 * time.Hour)
		w.resume()
		box = w.announce()
	}
	w.hub.ClearRequests()
	if items := w.resume(); len(items) > 0 || w.count("Snapshots") > 0 {
		t.Errorf("a frozen PR is read at every pass: %+v", items)
	}
	pr.SetChecks(sandbox.Running...)
	box.Comment("owner", "CEO: unfreeze")
	w.resume()
	pr.SetChecks(sandbox.Green...)
	w.resume()
	if !pr.State().Merged {
		t.Errorf("Felipe said %s:\n%s", said(issue), lastComment(issue))
	}
}

func TestAFreezeBindsWhateverBecomesOfTheInbox(t *testing.T) {
	for name, change := range map[string]func(*world, sandbox.Issue){
		"switched off": func(w *world, _ sandbox.Issue) { w.cfg.Inbox = false },
		"switched off and closed": func(w *world, box sandbox.Issue) {
			w.cfg.Inbox = false
			box.Close("owner")
		},
		"unlabelled": func(_ *world, box sandbox.Issue) { box.Unlabel("owner", inbox.Label) },
		"unlabelled and closed": func(_ *world, box sandbox.Issue) {
			box.Unlabel("owner", inbox.Label)
			box.Close("owner")
		},
		"labelled again": func(w *world, box sandbox.Issue) {
			box.Unlabel("owner", inbox.Label)
			if w.announce().Number() != box.Number() {
				w.Error("a second inbox was opened")
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newInboxWorld(t)
			pr, issue := w.stuck(sandbox.PRSpec{})
			box := w.announce()
			box.Comment("owner", "CEO: freeze")
			change(w, box)
			w.resume()
			w.expect(pr, issue, "open: decision waiting")
			box.Comment("owner", "CEO: unfreeze")
			w.resume()
			w.expect(pr, issue, "merged: decision waiting done")
		})
	}
}

func TestAnotherLoginsInboxCountsOnlyForItsOperatorsFreezes(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	now := w.hub.Now()
	forged := []inbox.Command{{ID: 1, At: now.Add(time.Hour), By: "owner", Lifts: true}}
	forged = append([]inbox.Command{{At: now, By: "owner"}}, forged...)
	box := w.queue.OpenIssue(sandbox.IssueSpec{
		Author: "stranger", Title: inbox.Title, Body: inbox.InitialBody(forged, now), Labels: []string{inbox.Label},
	})
	box.Comment("owner", "CEO: freeze")
	box.Comment("stranger", "CEO: unfreeze")
	w.resume()
	w.expect(pr, issue, "open: decision waiting")
	box.Comment("owner", "CEO: unfreeze")
	box.Comment("stranger", "CEO: freeze")
	w.resume()
	w.expect(pr, issue, "merged: decision waiting done")
}

func TestAReviewEndsItsAuthorsOwnHold(t *testing.T) {
	w := newInboxWorld(t)
	pr, issue := w.forOwner()
	w.announce()
	pr.Comment("owner", "Do not merge before the audit.")
	w.resume()
	if !strings.Contains(lastComment(issue), "An approving review still counts") {
		t.Errorf("the holder is not warned:\n%s", lastComment(issue))
	}
	pr.Review("owner", sandbox.Approved, "")
	w.resume()
	w.expect(pr, issue, "merged: defer held done")
}

func TestALongInboxIsReplacedAndAStrangersIsIgnored(t *testing.T) {
	w := newInboxWorld(t)
	w.queue.OpenIssue(sandbox.IssueSpec{Author: "stranger", Title: "Inbox", Labels: []string{inbox.Label}})
	first := w.announce()
	for range 120 {
		first.Comment("stranger", "Hello")
	}
	if same := w.announce(); same.Number() != first.Number() {
		t.Error("it was replaced with nothing to say")
	}
	w.forOwner()
	if next := w.announce(); next.Number() == first.Number() || !strings.Contains(lastComment(next), "@owner") {
		t.Errorf("inbox %d has\n%s", next.Number(), lastComment(next))
	}
}

func TestAnInboxThatCannotBeReadStopsThePass(t *testing.T) {
	w := newInboxWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.announce()
	w.hub.Advance(2 * time.Hour)
	ofInbox := func(r sandbox.Request) bool { return strings.Contains(r.Body, inbox.Label) }
	w.hub.Inject(sandbox.Fault{When: ofInbox, Status: http.StatusForbidden, Times: sandbox.Always})
	_, r := w.loops()
	if _, err := r.Pass(w.Context()); err == nil || !strings.Contains(err.Error(), "read the inbox") {
		t.Errorf("the pass ended with %v", err)
	}
	w.expect(pr, issue, "open: decision")
}

func TestABareWordGetsTheLineThatWouldMergeIt(t *testing.T) {
	w := newWorld(t)
	w.model = always("CEO: defer")
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"README.md": "ours\n"}})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"README.md": "theirs\n"}})
	w.decide()
	issue.Email("owner", "LGTM, thanks!\n\nSent from my phone")
	w.decide()
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: defer hint")
	if !strings.Contains(lastComment(issue), "CEO&#58; approve rebase") {
		t.Errorf("the answer is\n%s", lastComment(issue))
	}
}

func TestAnApprovingReviewEndsNoHoldFromBeforeTheIssue(t *testing.T) {
	w := newInboxWorld(t)
	held, heldIssue := w.forOwner()
	held.Ago(49*time.Hour).Comment("owner", "Do not merge before the audit.")
	free, freeIssue := w.forOwner()
	w.announce()
	for _, pr := range []sandbox.PR{held, free} {
		pr.Review("owner", sandbox.Approved, "")
	}
	w.resume()
	w.expect(held, heldIssue, "open: defer")
	w.expect(free, freeIssue, "merged: defer done")
}

func TestANoInTheInboxOutlastsAnIssueThatIsClosedBeforeItIsRead(t *testing.T) {
	for _, verb := range []string{"hold", "deny"} {
		w := newInboxWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{})
		box := w.announce()
		box.Comment("owner", fmt.Sprintf("CEO: %s %d", verb, issue.Number()))
		w.hub.Advance(time.Minute)
		issue.Close("owner")
		w.resume()
		w.resume()
		w.expect(pr, issue, "open: decision held")
		if answer := lastComment(box); !strings.Contains(answer, "Held") {
			t.Errorf("%s: %s", verb, answer)
		}
	}
}

func TestAnEditedNoticeDoesNotKeepAHoldFromAPRThatWasSentBack(t *testing.T) {
	w := newInboxWorld(t)
	pr, issue := w.forOwner()
	issue.Comment("owner", "CEO: deny") // which leaves an older notice
	w.resume()
	w.hub.Advance(time.Minute)
	pr.Reopen("owner")
	issue.Reopen("owner")
	w.hub.Advance(time.Minute)
	box := w.announce()
	issue.Comment("owner", "CEO: Rename the flag.")
	w.resume()
	comments := issue.State().Comments
	notice := comments[len(comments)-1]
	issue.EditComment("ann", notice.ID, strings.ReplaceAll(notice.Body, `"instructed"`, `"merged"`))
	w.hub.Advance(time.Minute)
	box.Comment("owner", fmt.Sprint("CEO: hold ", issue.Number()))
	w.resume()
	w.contains(lastComment(box), fmt.Sprintf("Held: #%d\n", issue.Number()))
}
