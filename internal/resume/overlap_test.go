package resume_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"felipe/internal/sandbox"
	"felipe/prompts"
)

// counting has the model give one reply, and returns how often it was asked.
func (w *world) counting(reply string) *atomic.Int32 {
	var calls atomic.Int32
	w.model = func(prompts.Prompt) (any, error) { calls.Add(1); return reply, nil }
	return &calls
}

func (w *world) pushesByFelipe() int {
	return len(slices.DeleteFunc(w.app.Activity(), func(move sandbox.Activity) bool {
		return move.By != "felipe" || move.Type != "force_push" && move.Type != "push"
	}))
}

func (w *world) startWith(files sandbox.Files) {
	w.app.Push("main", sandbox.Change{Files: files, Age: 72 * time.Hour})
}

func changelog(entry string) sandbox.Files {
	return sandbox.Files{"CHANGELOG.md": "# Changes\n\n" + entry + "- First release\n"}
}

// Each pass takes an hour, and each new head's checks take two passes.
func TestNApprovedPRsTakeAtMostNRebasesAndNoModel(t *testing.T) {
	const n = 4
	for title, c := range map[string]struct {
		rules     sandbox.Rules
		changelog bool
	}{
		"they share a changelog":        {changelog: true},
		"they fall behind":              {rules: sandbox.Rules{Checks: []string{"ci"}, Strict: true}},
		"a changelog and a merge queue": {rules: sandbox.Rules{MergeQueue: true}, changelog: true},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.startWith(changelog(""))
			w.app.SetRules("main", c.rules)
			for i := range n {
				files := sandbox.Files{}
				if c.changelog {
					files = changelog(fmt.Sprintf("- Entry %d\n", i))
				}
				files[fmt.Sprint("own", i, ".go")] = lines(150, fmt.Sprint("own", i, "x")) // over REBASE_MAX_LINES
				w.stuck(sandbox.PRSpec{Files: files})
			}
			w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Running })
			calls := w.counting("CEO: approve")
			w.decide()
			for range 2 * n {
				w.resume()
				w.resume()
				w.app.RunQueue()
				for _, pr := range w.app.PRs() {
					pr.SetChecks(sandbox.Green...)
				}
			}
			for i, pr := range w.app.PRs() {
				kept := !c.changelog || strings.Contains(w.app.Files("main")["CHANGELOG.md"], fmt.Sprint("Entry ", i))
				if !pr.State().Merged || !kept {
					t.Errorf("%s is not merged with its entry: %s", pr.Ref(), said(w.queue.Issue(i+1)))
				}
			}
			if rebases := w.pushesByFelipe(); rebases != n-1 || calls.Load() != n {
				t.Errorf("%d rebases and %d calls of the model for %d PRs", rebases, calls.Load(), n)
			}
		})
	}
}

func TestAnOperatorsApprovalCoversOnlyAConflictThatCameLater(t *testing.T) {
	w := newWorld(t)
	w.startWith(changelog(""))
	w.checksPassOnEachHead()
	first, firstIssue := w.stuck(sandbox.PRSpec{Files: changelog("- One\n")})
	second, secondIssue := w.stuck(sandbox.PRSpec{Files: changelog("- Two\n")})
	late, lateIssue := w.stuck(sandbox.PRSpec{Files: changelog("- Three\n")})
	firstIssue.Comment("owner", "CEO: approve")
	secondIssue.Comment("owner", "CEO: approve")
	w.resume()
	w.resume()
	w.hub.Advance(time.Minute)
	lateIssue.Comment("owner", "CEO: approve")
	w.resume()
	w.expect(first, firstIssue, "merged: done")
	w.expect(second, secondIssue, "merged: rebase done")
	w.expect(late, lateIssue, "open: failed")
}

func TestAModelResolvesNoConflictInALargeApprovedPR(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"README.md": lines(150, "ours")}})
	calls := w.counting("CEO: approve")
	w.decide()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"README.md": "theirs\n"}})
	w.resume()
	w.expect(pr, issue, "open: decision void")
	if calls.Load() != 1 {
		t.Errorf("%d calls of the model", calls.Load())
	}
}

func TestAnApprovalWaitsOutABaseThatBreaksUnderItsRebase(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}, Strict: true})
	pr, issue := w.stuck(sandbox.PRSpec{})
	calls := w.counting("CEO: approve")
	w.decide()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"bug": "x\n"}, Checks: sandbox.Red})
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Red })
	w.resume()
	w.resume()
	w.expect(pr, issue, "open: decision rebase waiting")
	w.checksPassOnEachHead()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"bug": sandbox.Deleted}, Checks: sandbox.Green})
	w.resume()
	w.resume()
	w.expect(pr, issue, "merged: decision rebase waiting rebase done")
	if calls.Load() != 1 {
		t.Errorf("%d calls of the model", calls.Load())
	}
}

// Actions tests the merge into the base, so a PR can fail for a fault that its own commits never had.
func TestAPRThatWasTestedOnARedBaseIsRebasedOnceThatIsMended(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Checks: sandbox.Running})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"bug": "x\n"}, Checks: sandbox.Red, Age: time.Hour})
	pr.SetChecks(sandbox.Red...)
	w.model = always("CEO: approve rebase")
	w.decide()
	w.expect(pr, issue, "open: ")
	w.checksPassOnEachHead()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"bug": sandbox.Deleted}, Checks: sandbox.Green})
	w.decide()
	w.resume()
	w.resume()
	w.expect(pr, issue, "merged: decision rebase done")
}

var upToDate = sandbox.Rules{Checks: []string{"ci"}, Strict: true}

func TestAnApprovalOutlivesAMergeOfNearbyLines(t *testing.T) {
	w := newWorld(t)
	original := lines(9, "line")
	w.startWith(sandbox.Files{"list.txt": original})
	w.app.SetRules("main", upToDate)
	w.checksPassOnEachHead()
	w.stuck(sandbox.PRSpec{Files: sandbox.Files{"list.txt": strings.Replace(original, "line3", "three", 1)}})
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"list.txt": strings.Replace(original, "line5", "five", 1)}})
	w.decide()
	w.resume()
	w.resume()
	w.expect(pr, issue, "merged: decision rebase done")
}

func TestAPlainApprovalRebasesNoPRThatWasKnownToBeBehind(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", upToDate)
	w.checksPassOnEachHead()
	shown, shownIssue := w.stuck(sandbox.PRSpec{})
	w.model = always("CEO: defer")
	w.decide()
	behind, behindIssue := w.stuck(sandbox.PRSpec{})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"news": "x\n"}})
	w.hub.Advance(time.Minute)
	shownIssue.Comment("owner", "CEO: approve")
	behindIssue.Comment("owner", "CEO: approve")
	w.resume()
	w.resume()
	w.expect(shown, shownIssue, "merged: defer rebase done")
	w.expect(behind, behindIssue, "open: failed")
	w.lastSays(behindIssue, "approve rebase</code>")
}

func TestDependencyBotsAreAskedOneAtATime(t *testing.T) {
	const n = 3
	w := newWorld(t)
	w.app.SetRules("main", upToDate)
	w.checksPassOnEachHead()
	for range n {
		w.stuck(sandbox.PRSpec{Author: dependabot})
	}
	calls := w.counting("CEO: approve")
	w.decide()
	answered := 0
	for range 12 * n {
		w.hub.Advance(25 * time.Minute) // several passes to a grace period
		_, r := w.loops()
		w.must(r.Pass(w.Context()))
		for _, pr := range w.app.PRs() {
			asks := func(c sandbox.Comment) bool { return strings.Contains(c.Body, pr.State().Head) }
			if pr.State().Open && slices.ContainsFunc(pr.State().Comments, asks) {
				pr.Recreate(sandbox.Change{Files: sandbox.Files{fmt.Sprint("bump", pr.Number()): fmt.Sprintln(pr.Number())}})
				answered++
			}
		}
	}
	open := slices.ContainsFunc(w.app.PRs(), func(pr sandbox.PR) bool { return !pr.State().Merged })
	if open || answered != n-1 || calls.Load() != 2*n-1 {
		t.Errorf("%d rebases and %d calls of the model; a PR is left: %v", answered, calls.Load(), open)
	}
}

func TestNoOtherPRWaitsForABotsAnswer(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", upToDate)
	bump, bumpIssue := w.stuck(sandbox.PRSpec{Author: dependabot})
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"news": "x\n"}})
	w.resume()
	w.expect(bump, bumpIssue, "open: decision bot-rebase")
	w.expect(pr, issue, "open: decision rebase")
}

func TestApprovalsThatEndInALockFileAreNotCounted(t *testing.T) {
	w := newWorld(t)
	sum := func(module string) sandbox.Files {
		return sandbox.Files{"go.sum": "acme.example/" + module + " v1.1.0 h1:AAAA\n"}
	}
	pr, issue := w.stuck(sandbox.PRSpec{Files: sum("tar")})
	for i := range 3 {
		w.decide()
		_, rival := w.stuck(sandbox.PRSpec{Files: sum(fmt.Sprint("zip", i)), Age: time.Second})
		rival.Comment("owner", "CEO: approve")
		w.hub.Advance(time.Minute)
		_, r := w.loops()
		w.must(r.Pass(w.Context()))
		w.resume()
		w.expect(pr, issue, "open: decision done")
		pr.Recreate(sandbox.Change{Files: sum("tar"), Checks: sandbox.Green})
		issue = w.enqueue(pr, 0)
	}
	w.decide()
	w.resume()
	w.expect(pr, issue, "merged: decision done")
}
