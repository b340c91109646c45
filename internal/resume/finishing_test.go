package resume_test

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/internal/escalate"
	"felipe/internal/plan"
	"felipe/internal/sandbox"
	"felipe/internal/status"
)

const (
	rerunOp    = "POST actions/runs/{id}/rerun-failed-jobs"
	dependabot = "dependabot[bot]"
	copilot    = "copilot-swe-agent[bot]"
)

// lastSays checks the last comment on an issue or a PR.
func (w *world) lastSays(on sandbox.Issue, want string) {
	w.Helper()
	comments := on.State().Comments
	if len(comments) == 0 || !strings.Contains(comments[len(comments)-1].Body, want) {
		w.Fatalf("the last comment on %s lacks %q: %+v", on.Ref(), want, comments)
	}
}

// failingResume is a pass that a fault cuts short.
func (w *world) failingResume(op string) {
	w.Helper()
	defer w.hub.Inject(sandbox.Fault{Op: op, Status: http.StatusBadGateway, Times: sandbox.Always})()
	w.hub.Advance(w.cfg.Grace + time.Second)
	_, r := w.loops()
	if items, err := r.Pass(w.Context()); err != nil || len(items) != 1 || items[0].Outcome != "failed" {
		w.Fatalf("%+v, %v", items, err)
	}
}

func (w *world) escalate(after time.Duration) int {
	w.Helper()
	e := &escalate.Escalator{GitHub: w.hub.Client("felipe"), Settings: w.cfg, After: after}
	return len(w.must(e.Pass(w.Context())))
}

func (w *world) listed() []status.Standing {
	w.Helper()
	all, err := (&status.Reader{GitHub: w.hub.Client("felipe"), Settings: w.cfg}).Queue(w.Context(), "")
	if err != nil {
		w.Fatal(err)
	}
	return all
}

func TestARerunThatWasCutShortIsFinishedOnce(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: sandbox.Red})
	w.model = always("CEO: rerun")
	w.decide()
	w.failingResume(rerunOp)
	w.decide()
	w.expect(pr, issue, "open: decision rerun")
	for range 3 {
		w.resume()
	}
	w.expect(pr, issue, "open: decision rerun defer")
	w.lastSays(issue, "re-run once already")
	if n := len(w.app.Reruns()); n != 1 {
		t.Errorf("%d re-runs", n)
	}
}

// Land re-runs as anybody would, and leaves no record but GitHub's count of attempts.
func TestAHeadThatWasRerunElsewhereIsNotRerunAgain(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: sandbox.Red})
	gh := w.hub.Client("felipe")
	before, err := gh.Snapshot(w.Context(), pr.Ref())
	if err == nil {
		err = gh.RerunFailedJobs(w.Context(), "acme/app", before.Checks.Rerunnable()[0])
	}
	if err != nil {
		t.Fatal(err)
	}
	w.model = always("CEO: rerun")
	w.decide()
	w.expect(pr, issue, "open: defer")
	w.lastSays(issue, "re-run once already")
}

func TestApprovingAWorkflowIsNoRerun(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: []sandbox.Check{{NoJob: true, Result: sandbox.ActionRequired}}})
	w.app.ApproveWorkflows(pr.State().Head)
	pr.SetChecks(sandbox.Red...)
	w.model = always("CEO: rerun")
	w.decide()
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: decision rerun defer")
	if n := len(w.app.Reruns()); n != 2 {
		t.Errorf("%d attempts followed the first", n)
	}
}

func TestARefusedRerunEndsInOneDefer(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: sandbox.Red, Age: 40 * 24 * time.Hour})
	w.model = always("CEO: rerun")
	for range 3 {
		w.decide()
		w.resume()
	}
	w.expect(pr, issue, "open: decision rerun failed")
	w.lastSays(issue, "over a month ago")
}

func TestARerunReleasesNoWorkflow(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: []sandbox.Check{{NoJob: true, Result: sandbox.ActionRequired}}})
	issue.Comment("owner", "CEO: rerun")
	w.resume()
	w.expect(pr, issue, "open: failed")
	w.lastSays(issue, "would release them")
}

func TestTheJobsOfAReplacedRunDoNotCount(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: []sandbox.Check{{Name: "test (os)", Result: sandbox.Cancelled}}})
	pr.SetChecks(sandbox.Check{Name: "test (linux)", Result: sandbox.Success, Fresh: true})
	w.decide()
	w.resume()
	w.expect(pr, issue, "merged: decision done")
}

// lockConflict opens a PR whose lock file conflicts, and has its rebase approved.
func (w *world) lockConflict(author string) (sandbox.PR, sandbox.Issue) {
	ours := sandbox.Files{"go.sum": "acme.example/tar v1.1.0 h1:AAAA\n"}
	pr, issue := w.stuck(sandbox.PRSpec{Author: author, Files: ours})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"go.sum": "acme.example/zip v1.1.0 h1:BBBB\n"}})
	w.model = always("CEO: approve rebase")
	w.decide()
	return pr, issue
}

func TestABotThatNeverAnswersIsAskedOnceAndDeferredOnce(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.lockConflict(dependabot)
	w.resume()
	w.lastSays(pr.Issue, "@dependabot rebase\n")
	if s := w.listed()[0]; s.WaitsOn != plan.OnAuthor {
		t.Errorf("it is listed as %+v", s)
	}
	w.hub.Advance(24 * time.Hour)
	w.resume()
	w.decide()
	w.resume()
	w.expect(pr, issue, "open: decision bot-rebase failed")
	w.lastSays(issue, "pushed nothing in a day")
	if asked := said(pr.Issue); asked != "bot-rebase" || w.pushesByFelipe() != 0 {
		t.Errorf("Felipe said %q on the PR, and pushed %d times", asked, w.pushesByFelipe())
	}
}

func TestRenovatesLabelFollowsAPassThatWasCutShort(t *testing.T) {
	w := newWorld(t)
	pr, _ := w.lockConflict("renovate[bot]")
	w.failingResume("POST issues/{n}/labels")
	w.resume()
	if !pr.State().HasLabel("rebase") || said(pr.Issue) != "bot-rebase" {
		t.Errorf("%+v", pr.State())
	}
}

func TestABotIsNotAskedToDropACommit(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.lockConflict(dependabot)
	pr.Push(sandbox.Change{By: "owner", Files: sandbox.Files{"fix.go": "x\n"}, Checks: sandbox.Green})
	w.decide()
	w.resume()
	w.expect(pr, issue, "open: decision decision failed")
	w.lastSays(issue, "which Dependabot would drop")
}

func TestALockFileIsSentBackOncePerHead(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.lockConflict("claude[bot]")
	w.resume()
	w.expect(pr, issue, "open: decision done")
	w.lastSays(pr.Issue, "@claude please do this: Rebase this PR onto `main`, and regenerate `go.sum`")
	again := w.enqueue(pr, 0)
	w.hub.Advance(time.Minute)
	again.Comment("owner", "CEO: approve rebase")
	w.resume()
	w.expect(pr, again, "open: failed")
}

func TestAnOperatorsInstructionKeepsItsLayout(t *testing.T) {
	const code = "@claude use this:\n```go\n\tx := 1\n```\n"
	for written, want := range map[string]string{
		strings.ReplaceAll("> CEO: deny\n\nCEO: "+code, "\n", "\r\n"): code,
		"CEO: @claude use this:\n```go\nno end of the fence":          "@claude use this:\n\nThis is",
	} {
		w := newWorld(t)
		pr, issue := w.stuck(sandbox.PRSpec{})
		issue.Comment("owner", written)
		w.resume()
		w.expect(pr, issue, "open: done")
		if comments := pr.State().Comments; len(comments) != 1 || !strings.HasPrefix(comments[0].Body, want) {
			t.Errorf("%q is posted as %+v", written, comments)
		}
	}
}

func TestAnAgentThatNeverPushesEndsInOneDefer(t *testing.T) {
	const after = 3 * time.Hour
	w := newWorld(t)
	pr, _ := w.stuck(sandbox.PRSpec{Author: "ann"})
	w.model = always("CEO: Add a test")
	w.decide()
	w.resume()
	if s := w.listed()[0]; s.Outcome != "instructed" || s.WaitsOn != plan.OnAuthor || s.NextAt.IsZero() {
		t.Errorf("it is listed as %+v", s)
	}
	early := w.escalate(after)
	w.hub.Advance(after)
	if due, again := w.escalate(after), w.escalate(after); early != 0 || due != 1 || again != 0 {
		t.Fatalf("escalate queued it %d, %d and %d times", early, due, again)
	}
	for range 2 {
		w.decide()
		w.resume()
	}
	w.expect(pr, w.queue.Issue(2), "open: defer")
	w.lastSays(w.queue.Issue(2), "has not answered an instruction")
}

func TestAnAuthorHasADayThoughTheFleetQueuesThePRAgain(t *testing.T) {
	w := newWorld(t)
	pr, _ := w.stuck(sandbox.PRSpec{})
	w.model = always("CEO: Add a test")
	w.decide()
	w.resume()
	again := w.enqueue(pr, 0)
	w.model = always("CEO: deny")
	w.decide()
	w.expect(pr, again, "open: defer")
	w.hub.Advance(24 * time.Hour)
	w.decide()
	w.resume()
	w.expect(pr, again, "closed: defer decision done")
}

func TestAPRThatIsLeftOpenStaysListed(t *testing.T) {
	w := newWorld(t)
	merged, mergedIssue := w.stuck(sandbox.PRSpec{})
	_, dropped := w.stuck(sandbox.PRSpec{})
	w.decide()
	dropped.Close("owner")
	w.resume()
	w.expect(merged, mergedIssue, "merged: decision done")
	mergedIssue.Comment("owner", "CEO: undo")
	w.resume()
	w.hub.Advance(30 * 24 * time.Hour)
	var got []string
	for _, s := range w.listed() {
		got = append(got, s.PR+" "+string(s.Outcome)+" on "+string(s.WaitsOn))
	}
	const want = "acme/app#2 left open on an operator, acme/app#3 opened on an operator"
	if strings.Join(got, ", ") != want {
		t.Errorf("%q, want %q", got, want)
	}
}

func TestWorkflowsThatAReadyDraftStartsAreWaitedFor(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Author: copilot, Draft: true})
	pr.RequestReview("owner")
	w.decide()
	w.resume()
	if s := pr.State(); s.Draft || s.Merged {
		t.Fatalf("%+v", s)
	}
	pr.SetChecks(sandbox.Check{Workflow: "E2E", NoJob: true, Result: sandbox.ActionRequired})
	w.resume()
	w.decide()
	w.expect(pr, issue, "open: decision defer")
	w.lastSays(issue, "approval on GitHub: E2E")
	pr.SetChecks(sandbox.Check{Workflow: "E2E", Name: "e2e", Result: sandbox.Success})
	w.decide()
	w.resume()
	w.expect(pr, issue, "merged: decision defer decision done")
}

func TestADraftThatAPersonSentBackStaysOne(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Author: copilot})
	pr.RequestReview("owner")
	pr.SetDraftAs("owner", true)
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.expect(pr, issue, "open: waiting")
	if !pr.State().Draft {
		t.Error("it was marked ready")
	}
}

func TestCopilotsFinishedDraftIsQueuedUnderEitherName(t *testing.T) {
	w := newWorld(t)
	w.cfg.Authors = []string{"Copilot"}
	for _, title := range []string{"Fix the loader", "[WIP] Fix the parser"} {
		w.app.OpenPR(sandbox.PRSpec{Author: copilot, Title: title, Draft: true}).RequestReview("owner")
	}
	w.app.OpenPR(sandbox.PRSpec{Author: copilot, Title: "Still at work", Draft: true})
	w.hub.Advance(24 * time.Hour)
	if n := w.escalate(24 * time.Hour); n != 1 || w.listed()[0].Title != "Fix the loader" {
		t.Errorf("%+v", w.listed())
	}
}

func TestAWorkflowThatCouldNotStartIsNotRerun(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: []sandbox.Check{{NoJob: true, Result: "STARTUP_FAILURE"}}})
	w.model = always("CEO: rerun")
	w.decide()
	w.expect(pr, issue, "open: defer")
}
