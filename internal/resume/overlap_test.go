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
