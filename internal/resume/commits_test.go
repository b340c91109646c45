package resume_test

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

func (w *world) checksPassOnEachHead() {
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
}

// insist has the owner approve a rebase as often as it takes, and fails unless the PR then merges.
func (w *world) insist(pr sandbox.PR, issue sandbox.Issue) {
	w.Helper()
	for range 3 {
		if pr.State().Open {
			w.hub.Advance(time.Minute)
			issue.Comment("owner", "CEO: approve rebase")
			w.resume()
			w.resume()
		}
	}
	if !pr.State().Merged {
		w.Fatalf("%s is not merged: %+v", pr.Ref(), issue.State().Comments)
	}
}

func TestTheMethodGoesByTheBranch(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("~ALL", sandbox.Rules{NoForcePush: true})
	w.app.SetRules("line/*", sandbox.Rules{NoForcePush: true})
	w.app.SetRules("classic", sandbox.Rules{NoForcePush: true, Classic: true})
	for branch, parents := range map[string]int{
		"Develop": 2, "release/3": 2, "line/4": 2, "classic": 2, "fix/main": 1, "released": 1,
	} {
		pr, issue := w.stuck(sandbox.PRSpec{Branch: branch})
		issue.Comment("owner", "CEO: approve")
		w.resume()
		if got := len(w.app.Log("main")[0].Parents); !pr.State().Merged || got != parents {
			t.Errorf("%s: merged is %v, with %d parents", branch, pr.State().Merged, got)
		}
	}
}

func TestASquashHasTheTitleAndTheTrailersAlone(t *testing.T) {
	const credit = "Co-authored-by: Ann <ann@example.com>"
	for _, trailer := range []string{"", credit} {
		w := newWorld(t)
		w.stuck(sandbox.PRSpec{Title: "Round totals [skip ci]", Message: "wip\n\nNot yet. [ci skip]\n\n" + trailer})
		w.decide()
		w.resume()
		got := w.app.Log("main")[0].Message
		if !strings.HasPrefix(got, "Round totals (#1)\n") || strings.Contains(got, "skip") || !strings.Contains(got, trailer) {
			t.Errorf("the squash says %q", got)
		}
	}
}

func TestALongLivedBranchKeepsItsCommits(t *testing.T) {
	w := newWorld(t)
	w.checksPassOnEachHead()
	pr, issue := w.stuck(sandbox.PRSpec{Branch: "staging"})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"newer": "x\n"}})
	w.insist(pr, issue)
	if slices.ContainsFunc(w.app.Activity(), func(a sandbox.Activity) bool { return a.Type == "force_push" }) {
		t.Errorf("it was force-pushed: %+v", w.app.Activity())
	}
}

func TestABranchThatTakesNoForcePushHasTheBaseMergedIn(t *testing.T) {
	w := newWorld(t)
	w.checksPassOnEachHead()
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.app.SetRules("~ALL", sandbox.Rules{NoForcePush: true})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"newer": "x\n"}})
	w.insist(pr, issue)
}

func TestAStackEndsAsItsTopSays(t *testing.T) {
	for name, c := range map[string]struct{ deletes, parentMoves bool }{
		"the branch is deleted":  {deletes: true},
		"the branch is kept":     {},
		"the parent was rebased": {deletes: true, parentMoves: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.checksPassOnEachHead()
			w.app.Configure(sandbox.Settings{DeleteOnMerge: c.deletes})
			parent, parentIssue := w.stuck(sandbox.PRSpec{
				Branch: "under", Files: sandbox.Files{"kept": "1\n", "debug": "1\n"},
			})
			child, childIssue := w.stuck(sandbox.PRSpec{
				Base: "under", Files: sandbox.Files{"kept": "2\n", "debug": sandbox.Deleted},
			})
			want := w.app.Files(child.Head())
			if c.parentMoves {
				w.app.Push("main", sandbox.Change{Files: sandbox.Files{"newer": "x\n"}})
				want["newer"] = "x\n"
			}
			w.insist(parent, parentIssue)
			w.insist(child, childIssue)
			if got := w.app.Files("main"); !maps.Equal(got, want) {
				t.Errorf("main has %q, want %q", got, want)
			}
		})
	}
}

func TestNobodyMergesIntoTheBranchOfAnAbandonedPR(t *testing.T) {
	w := newWorld(t)
	under := w.app.OpenPR(sandbox.PRSpec{Branch: "under", Files: sandbox.Files{"a": "x\n"}, Age: 72 * time.Hour})
	pr, issue := w.stuck(sandbox.PRSpec{Base: "under"})
	under.Close("owner")
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.expect(pr, issue, "open: failed")
}

func TestWhereSignaturesAreRequiredFelipeAddsNoUnsignedCommit(t *testing.T) {
	for _, classic := range []bool{false, true} {
		w := newWorld(t)
		w.checksPassOnEachHead()
		w.cfg.MergeMethod = string(pull.Rebase)
		w.app.SetRules("main", sandbox.Rules{Signatures: true, Strict: true, Checks: []string{"ci"}, Classic: classic})
		pr, issue := w.stuck(sandbox.PRSpec{Signed: true})
		w.app.Push("main", sandbox.Change{Files: sandbox.Files{"newer": "x\n"}, Signed: true})
		w.insist(pr, issue)
		if !w.app.Log(pr.Head())[0].Signed || !w.app.Log("main")[0].Signed {
			t.Errorf("classic is %v: a commit is unsigned", classic)
		}
	}
}
