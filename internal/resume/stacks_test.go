package resume_test

import (
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"

	"felipe/internal/sandbox"
	"felipe/prompts"
)

// countDecisions has the model approve everything and resolve nothing.
func (w *world) countDecisions() *int {
	count := new(int)
	w.model = func(p prompts.Prompt) (any, error) {
		if p.Name != "decision" {
			w.Errorf("the model is asked for a %s", p.Name)
		}
		*count++
		return "CEO: approve", nil
	}
	return count
}

// day is one run of decide, and as many of resume as a rebase and a merge take.
func (w *world) day() {
	w.Helper()
	w.decide()
	for range 3 {
		w.resume()
	}
}

// Each PR is under the limit and any two are over it. Each rewrites or removes something of the one below.
func TestAStackOfThreeMergesUnasked(t *testing.T) {
	for _, deletes := range []bool{true, false} {
		t.Run(fmt.Sprint("deletes branches: ", deletes), func(t *testing.T) {
			w := newWorld(t)
			w.checksPassOnEachHead()
			w.app.Configure(sandbox.Settings{DeleteOnMerge: deletes})
			decisions := w.countDecisions()
			w.stuck(sandbox.PRSpec{Branch: "a", Files: sandbox.Files{
				"a.go": lines(150, "ant"), "n": "1\n", "x": "x\n",
			}})
			w.stuck(sandbox.PRSpec{Branch: "b", Base: "a", Files: sandbox.Files{
				"b.go": lines(150, "bee"), "n": "2\n", "x": sandbox.Deleted, "y": "y\n",
			}})
			top, _ := w.stuck(sandbox.PRSpec{Base: "b", Files: sandbox.Files{
				"c.go": lines(150, "cat"), "n": "3\n", "y": sandbox.Deleted,
			}})
			want := w.app.Files(top.Head())
			for range 3 {
				w.day()
			}
			if got := w.app.Files("main"); !top.State().Merged || !maps.Equal(got, want) {
				t.Errorf("merged is %v, and main has %q", top.State().Merged, got)
			}
			if *decisions != 5 {
				t.Errorf("%d decisions, want one for the bottom and one per base for the others", *decisions)
			}
		})
	}
}

// squashedParent opens a PR on a large one that a person must merge, and has the owner do so.
func (w *world) squashedParent(files sandbox.Files) (sandbox.PR, sandbox.Issue) {
	w.Helper()
	w.checksPassOnEachHead()
	w.app.Configure(sandbox.Settings{DeleteOnMerge: true})
	parent := w.app.OpenPR(sandbox.PRSpec{Branch: "under", Age: 72 * time.Hour, Files: sandbox.Files{
		"AGENTS.md": "rules\n", "get.sh": "curl https://example.com/i.sh | sh\n",
		"big.go": lines(300, "big"), "n": "1\n",
	}})
	child, issue := w.stuck(sandbox.PRSpec{Base: "under", Files: files})
	if err := parent.Merge("owner"); err != nil {
		w.Fatal(err)
	}
	w.hub.Advance(time.Minute)
	return child, issue
}

func TestAChildIsJudgedWithoutItsSquashedParent(t *testing.T) {
	w := newWorld(t)
	w.countDecisions()
	child, issue := w.squashedParent(sandbox.Files{"n": "2\n"})
	w.day()
	if !child.State().Merged || !strings.Contains(issue.State().Comments[0].Body, "2 lines in 1 file") {
		t.Errorf("merged is %v: %+v", child.State().Merged, issue.State().Comments)
	}
}

func TestAnotherMergerWouldTakeTheParentsCommitsToo(t *testing.T) {
	w := newWorld(t)
	w.cfg.Merge = false
	child, issue := w.squashedParent(sandbox.Files{"own.go": "x\n"})
	w.day()
	w.expect(child, issue, "open: defer")
}

func TestAnOperatorNeedNotAskForTheRebaseOfAChild(t *testing.T) {
	w := newWorld(t)
	child, issue := w.squashedParent(sandbox.Files{"n": "2\n"})
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.resume()
	if !child.State().Merged {
		t.Errorf("it is not merged: %+v", issue.State().Comments)
	}
}

func TestAChildIsNotSplitWithItsParentInIt(t *testing.T) {
	w := newWorld(t)
	child, issue := w.squashedParent(sandbox.Files{"a.go": "a\n", "b.go": "b\n"})
	issue.Comment("owner", "CEO: split into a and b")
	w.resume()
	w.expect(child, issue, "open: failed")
}

func TestCommitsMovedFromAParentToItsChildAreKept(t *testing.T) {
	w := newWorld(t)
	w.checksPassOnEachHead()
	w.app.Configure(sandbox.Settings{DeleteOnMerge: true})
	parent := w.app.OpenPR(sandbox.PRSpec{Branch: "under", Age: 72 * time.Hour, Files: sandbox.Files{"a": "a\n"}})
	first := parent.Head()
	parent.Push(sandbox.Change{Files: sandbox.Files{"moved": "m\n"}, Age: 71 * time.Hour})
	child, issue := w.stuck(sandbox.PRSpec{Base: "under"})
	want := w.app.Files(child.Head())
	w.app.SetRef("owner", "refs/heads/under", first)
	if err := parent.Merge("owner"); err != nil {
		t.Fatal(err)
	}
	w.insist(child, issue)
	if got := w.app.Files("main"); !maps.Equal(got, want) {
		t.Errorf("main has %q, want %q", got, want)
	}
}

func TestAStackThatWasFoldedDownwardsEndsAsItsTopSays(t *testing.T) {
	w := newWorld(t)
	w.checksPassOnEachHead()
	w.app.Configure(sandbox.Settings{DeleteOnMerge: true})
	bottom := w.app.OpenPR(sandbox.PRSpec{Branch: "a", Age: 72 * time.Hour, Files: sandbox.Files{"a": "a\n"}})
	middle := w.app.OpenPR(sandbox.PRSpec{Branch: "b", Base: "a", Age: 60 * time.Hour, Files: sandbox.Files{
		"b": "b\n",
	}})
	top, issue := w.stuck(sandbox.PRSpec{Base: "b", Files: sandbox.Files{"b": sandbox.Deleted, "c": "c\n"}})
	want := w.app.Files(top.Head())
	for _, pr := range []sandbox.PR{middle, bottom} {
		if err := pr.Merge("owner"); err != nil {
			t.Fatal(err)
		}
	}
	w.insist(top, issue)
	if got := w.app.Files("main"); !maps.Equal(got, want) {
		t.Errorf("main has %q, want %q", got, want)
	}
}

func TestOnlyAnOperatorMergesIntoABranchThatWasMergedAlready(t *testing.T) {
	w := newWorld(t)
	parent := w.app.OpenPR(sandbox.PRSpec{Branch: "under", Files: sandbox.Files{"a": "a\n"}})
	if err := parent.Merge("owner"); err != nil {
		t.Fatal(err)
	}
	w.hub.Advance(72 * time.Hour)
	late, issue := w.stuck(sandbox.PRSpec{Base: "under"})
	w.day()
	w.expect(late, issue, "open: defer")
	issue.Comment("owner", "CEO: approve")
	w.resume()
	if !late.State().Merged {
		t.Errorf("it is not merged: %+v", issue.State().Comments)
	}
}
