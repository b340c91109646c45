package land

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

const decline = "echo 'That is not this change.'"

func (w *world) rerunsGive(checks []sandbox.Check) {
	w.app.OnRerun(func(sandbox.Rerun) []sandbox.Check { return checks })
}

// waits polls once, and wants the PR to wait for that reason.
func (w *world) waits(j *job, reason string) {
	w.Helper()
	if item := w.poll(j); item.Outcome != loop.Waiting || !strings.Contains(item.Reason, reason) {
		w.Fatalf("got %+v; want to wait: %s", item, reason)
	}
}

func TestRerun(t *testing.T) {
	t.Run("a chance failure merges", func(t *testing.T) {
		w := newWorld(t)
		w.agent(decline)
		w.rerunsGive(sandbox.Green)
		w.land(w.machine(), w.red(), loop.Merged, "after 1 turn")
	})
	t.Run("a cancelled job needs no turn", func(t *testing.T) {
		w := newWorld(t)
		w.rerunsGive(sandbox.Green)
		pr := w.open("a.txt", []sandbox.Check{{Name: "ci", Result: sandbox.Cancelled}})
		w.land(w.machine(), pr, loop.Merged, "0 turns")
	})
	t.Run("once for all machines, and with no second turn", func(t *testing.T) {
		w := newWorld(t)
		w.agent(decline)
		w.rerunsGive(sandbox.Red)
		pr := w.red()
		w.land(w.machine(), pr, loop.Escalated, "still fail")
		w.queue.Issues()[0].Close("owner")
		w.land(w.machine(), pr, loop.Failed, "still fail")
		w.want("re-runs and turns", fmt.Sprint(len(w.app.Reruns()), w.turns()), "1 1")
	})
	t.Run("a refusal is named", func(t *testing.T) {
		w := newWorld(t)
		w.agent(decline)
		pr := w.red()
		w.hub.Advance(31 * 24 * time.Hour)
		w.land(w.machine(), pr, loop.Escalated, "refuses a re-run")
	})
	t.Run("a workflow that awaits approval is not released", func(t *testing.T) {
		w := newWorld(t)
		pr := w.open("a.txt", []sandbox.Check{{NoJob: true, Result: sandbox.ActionRequired}})
		w.land(w.machine(), pr, loop.Escalated, "approval")
		w.want("re-runs", len(w.app.Reruns()), 0)
	})
}

func TestARedBase(t *testing.T) {
	arrange := func(t *testing.T) (*world, sandbox.PR, *job) {
		w := newWorld(t)
		w.app.SetChecks(w.app.Push("main", sandbox.Change{Files: sandbox.Files{"total.txt": broken}}), sandbox.Red...)
		pr := w.open("a.txt", sandbox.Red)
		j := w.machine().newJob(pr.Ref())
		w.waits(j, "fail on main too")
		return w, pr, j
	}
	t.Run("is waited out", func(t *testing.T) {
		w, pr, j := arrange(t)
		w.app.SetChecks(w.app.Push("main", sandbox.Change{Files: sandbox.Files{"total.txt": mended}}), sandbox.Green...)
		w.land(j.Lander, pr, loop.Merged, "after 0 turns")
	})
	t.Run("until the PR is stale", func(t *testing.T) {
		w, pr, j := arrange(t)
		w.hub.Advance(8 * 24 * time.Hour)
		w.land(j.Lander, pr, loop.Escalated, "fail on main too")
		w.want("re-runs and turns", fmt.Sprint(len(w.app.Reruns()), w.turns()), "0 0")
	})
}

func TestADependencyBotIsAskedOnceToRebase(t *testing.T) {
	w := newWorld(t)
	pr := w.openBy("dependabot[bot]", "go.sum", sandbox.Green)
	pr.Comment("coverage[bot]", "Coverage is unchanged.")
	pr.Comment("owner", "@dependabot show tar ignore conditions")
	head := pr.State().Head
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"go.sum": "b\n"}})
	for range 2 {
		w.waits(w.machine().newJob(pr.Ref()), "asked to rebase")
	}
	w.hub.Advance(25 * time.Hour)
	w.land(w.machine(), pr, loop.Escalated, "pushed nothing in a day")
	comments := pr.State().Comments
	w.want("one request", len(comments) == 3 && strings.HasPrefix(comments[2].Body, "@dependabot rebase"), true)
	w.want("head", pr.State().Head, head)
}

func TestALockFileConflict(t *testing.T) {
	arrange := func(t *testing.T) (*world, sandbox.PR) {
		w := newWorld(t)
		w.app.Push("main", sandbox.Change{Files: sandbox.Files{"go.sum": "tar 1\nzip 1\n", "total.txt": mended}})
		pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"go.sum": "tar 2\nzip 1\n"}, Checks: sandbox.Green})
		w.app.Push("main", sandbox.Change{Files: sandbox.Files{"go.sum": "tar 1\nzip 2\n"}})
		return w, pr
	}
	t.Run("goes to the queue", func(t *testing.T) {
		w, pr := arrange(t)
		w.land(w.machine(), pr, loop.Escalated, "go.sum, which must be regenerated")
		w.want("turns", w.turns(), 0)
	})
	t.Run("is regenerated on instruction", func(t *testing.T) {
		w, pr := arrange(t)
		w.instruct(pr, "bring in main and regenerate go.sum")
		w.agent(`sed 's/tar 1/tar 2/' go.sum > new; mv new go.sum; echo Regenerated.`)
		w.land(w.machine(), pr, loop.Merged, "after 1 turn")
		w.want("go.sum", w.app.Files("main")["go.sum"], "tar 2\nzip 2\n")
	})
	t.Run("is never pushed with the base's side alone", func(t *testing.T) {
		w, pr := arrange(t)
		head := pr.State().Head
		w.instruct(pr, "bring in main and regenerate go.sum")
		w.agent(`echo x > other.txt; echo Done.`)
		w.land(w.machine(), pr, loop.Escalated, "did not regenerate go.sum")
		w.want("head", pr.State().Head, head)
	})
}

func TestAChangelogIsJoinedWithNoTurnLeft(t *testing.T) {
	w := newWorld(t)
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"CHANGELOG.md": "- old\n", "total.txt": mended}})
	pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"CHANGELOG.md": "- ours\n- old\n"}, Checks: sandbox.Green})
	pr.Comment("owner", "Is that the right word?")
	w.agent(decline)
	l := w.machine("FELIPE_MERGE=false")
	l.MaxTurns = 1
	w.land(l, pr, Ready, "")
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"CHANGELOG.md": "- theirs\n- old\n"}})
	l = w.machine()
	l.MaxTurns = 1
	w.land(l, pr, loop.Merged, "after 1 turn")
	w.want("lines", strings.Count(w.app.Files("main")["CHANGELOG.md"], "\n"), 3)
}

func TestCopilotsDrafts(t *testing.T) {
	const copilot = "copilot-swe-agent[bot]"
	w := newWorld(t)
	draft := func(title string) sandbox.PR {
		return w.app.OpenPR(sandbox.PRSpec{
			Author: copilot, Title: title, Draft: true, Files: sandbox.Files{"total.txt": broken}, Checks: sandbox.Red,
		})
	}
	finished, atWork, wip := draft("Count"), draft("Count again"), draft("[WIP] Count")
	finished.RequestReviewAs(copilot, "owner")
	wip.RequestReviewAs(copilot, "owner")
	w.rounds(w.machine().newWatcher([]string{"acme/app"}, func(loop.Item) {}), quietEvery)
	w.want("merged", finished.State().Merged, true)
	w.want("still drafts, and turns", fmt.Sprint(atWork.State().Draft, wip.State().Draft, w.turns()), "true true 1")
}

func TestAnAppsPlainCommentCallsNoPerson(t *testing.T) {
	w := newWorld(t)
	w.agent("exit 1")
	commented, faulted := w.open("a.txt", sandbox.Green), w.open("total.txt", sandbox.Green)
	commented.Comment("coverage[bot]", "Coverage is 91%.")
	faulted.Review("checker[bot]", sandbox.Commented, "", line("This can overflow."))
	w.land(w.machine(), commented, loop.Merged, "")
	w.land(w.machine(), faulted, loop.Escalated, "the agent failed")
}

func TestADeclinedThreadIsToldOnceAndStaysOpen(t *testing.T) {
	w := newWorld(t)
	w.agent(decline)
	pr := w.open("total.txt", sandbox.Green)
	pr.Review("owner", sandbox.Commented, "", line("Could this be nil?"))
	for range 2 {
		w.land(w.machine("FELIPE_MERGE=false"), pr, Ready, "")
	}
	thread := pr.State().Threads[0]
	w.want("comments, resolved and turns", fmt.Sprint(len(thread.Comments), thread.Resolved, w.turns()), "2 false 1")
	w.want("the link", strings.Contains(thread.Comments[1].Body, fmt.Sprint(pr.State().Comments[0].ID)), true)
}

func TestWorkThatCannotBePushedIsNoAnswer(t *testing.T) {
	for reason, c := range map[string]struct {
		base   sandbox.Files
		script string
		turns  int
	}{
		"build/fix.txt": {
			sandbox.Files{".gitignore": "build/\n"}, "mkdir build; echo x > build/fix.txt; echo Fixed.", maxFailures,
		},
		"Git LFS": {sandbox.Files{".gitattributes": "*.bin filter=lfs\n"}, "echo x > a.bin; echo Fixed.", 1},
	} {
		t.Run(reason, func(t *testing.T) {
			w := newWorld(t)
			w.app.Push("main", sandbox.Change{Files: c.base})
			w.agent(c.script)
			pr := w.open("total.txt", sandbox.Green)
			pr.Comment("owner", "The check is missing.")
			w.land(w.machine(), pr, loop.Escalated, reason)
			w.want("turns", w.turns(), c.turns)
		})
	}
}

func TestOutages(t *testing.T) {
	t.Run("an issue is opened later, by any machine", func(t *testing.T) {
		w := newWorld(t)
		w.agent(mend + "; echo 'ISSUE: The parser leaks'")
		pr, first, second := w.red(), w.machine(), w.machine()
		first.CreateIssue, second.CreateIssue = true, true
		w.hub.Inject(sandbox.Fault{Op: "POST issues", Status: http.StatusBadGateway, Times: 6})
		j := first.newJob(pr.Ref())
		p, snapshot, _ := j.read(w.Context(), j.newRoles())
		if _, err := j.serve(w.Context(), p, snapshot); err == nil {
			t.Fatal("the outage went unnoticed")
		}
		w.land(second, pr, loop.Merged, "after 1 turn")
		w.want("issues", len(w.app.Issues()), 1)
	})
	t.Run("a turn is kept until it can be reported", func(t *testing.T) {
		w := newWorld(t)
		w.hub.Inject(sandbox.Fault{Op: "POST issues/{n}/comments", Status: http.StatusBadGateway, Times: 3})
		w.land(w.machine(), w.red(), loop.Merged, "after 1 turn")
		w.want("turns", w.turns(), 1)
	})
	t.Run("a lease that could not be released does not lock its holder out", func(t *testing.T) {
		w := newWorld(t)
		w.agent(`[ "$(wc -l < "$T/turns")" -gt 1 ] || exit 1; ` + mend)
		w.hub.Inject(sandbox.Fault{Op: "PATCH git/refs/{name}", Status: http.StatusForbidden})
		w.land(w.machine(), w.red(), loop.Merged, "after 2 turns")
	})
}
