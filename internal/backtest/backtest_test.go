package backtest

import (
	"context"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

const day = 24 * time.Hour

// A world is a repository and a model that approves, and keeps its prompts by PR.
type world struct {
	*testing.T
	hub     *sandbox.Sandbox
	app     *sandbox.Repo
	prompts sync.Map
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	return &world{T: t, hub: hub, app: hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin, "felipe": sandbox.Write}})}
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (*world) Name() string { return "approver" }

var prName = regexp.MustCompile(`acme/app#\d+`)

func (w *world) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	w.prompts.Store(prName.FindString(p.User), p.String())
	if strings.Contains(p.User, "poison") {
		return llm.Reply{}, errors.New("the model is down")
	}
	return llm.Reply{Text: "CEO: approve"}, nil
}

func (w *world) prompt(pr sandbox.PR) string {
	w.Helper()
	p, asked := w.prompts.Load(pr.Ref().String())
	if !asked {
		w.Fatalf("the model was not asked about %s", pr.Ref())
	}
	return p.(string)
}

// open makes a PR of two commits, each with one line in a file of its own.
func (w *world) open(name string, checks []sandbox.Check) sandbox.PR {
	pr := w.app.OpenPR(sandbox.PRSpec{Title: "Add " + name, Body: "Why.", Files: sandbox.Files{name + "1.go": "one\n"}})
	pr.Push(sandbox.Change{Files: sandbox.Files{name + "2.go": "two\n"}, Checks: checks})
	w.hub.Advance(time.Hour)
	return pr
}

func (w *world) merge(pr sandbox.PR, method pull.Method) {
	w.check(w.hub.Client("owner").Merge(w.Context(), hitl.Target{PR: pr.Ref(), Head: pr.Head(), Base: "main"}, github.Landing{Method: method}))
}

func (w *world) commit(files sandbox.Files, checks ...sandbox.Check) string {
	defer w.hub.Advance(time.Hour)
	return w.app.Push("main", sandbox.Change{Files: files, Checks: checks})
}

func (w *world) run() []Result {
	cfg, err := config.Load("", []string{"HOME=" + w.TempDir()})
	w.check(err)
	w.hub.ClearRequests()
	cache := git.NewCache(git.Options{Dir: w.TempDir(), Token: w.hub.Token("felipe")})
	results, err := (&Tester{GitHub: w.hub.Client("felipe"), Git: cache, Model: w, Settings: cfg}).Run(w.Context(), "acme/app", 50)
	w.check(err)
	if len(w.hub.Writes())+len(w.hub.Errors()) > 0 {
		w.Error(w.hub.Writes(), w.hub.Errors())
	}
	return results
}

func TestThePromptIsTheSameHoweverThePREnded(t *testing.T) {
	endings := map[string]func(*world, sandbox.PR){
		"closed": func(w *world, pr sandbox.PR) { w.hub.Advance(40 * day); pr.Close("owner") },
	}
	for _, method := range []pull.Method{pull.MergeCommit, pull.Squash, pull.Rebase} {
		endings[string(method)] = func(w *world, pr sandbox.PR) { w.merge(pr, method) }
	}
	var seen sync.Map
	t.Cleanup(func() {
		closed, _ := seen.Load("closed")
		for name := range endings {
			if got, _ := seen.Load(name); got != closed {
				t.Errorf("%s: %s", name, cmp.Diff(closed, got))
			}
		}
	})
	for name, end := range endings {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pr := w.open("x", append([]sandbox.Check{{Name: "lint", Result: sandbox.Success, Status: true}}, sandbox.Green...))
			w.commit(sandbox.Files{"FELIPE.md": "Guidance of the time."})
			end(w, pr)
			w.commit(sandbox.Files{"FELIPE.md": "LATER", "x1.go": "LATER\n", "x2.go": "two\n"})
			pr.Retitle("owner", "LATER")
			pr.Comment("owner", "LATER")
			pr.Review("owner", sandbox.ChangesRequested, "LATER")
			pr.SetChecks(sandbox.Check{Name: "ci", Result: sandbox.Failure}, sandbox.Check{Name: "lint", Result: sandbox.Failure, Status: true},
				sandbox.Check{Name: "LATER", Result: sandbox.Success})

			r, prompt := w.run()[0], w.prompt(pr)
			seen.Store(name, prompt)
			if r.Decision != "approve" || (r.Actual == "closed") != (name == "closed") || (r.Outcome == Agreed) != (r.Actual == "merged") {
				t.Errorf("%+v", r)
			}
			for _, want := range []string{"Add x", "Why.", "Guidance of the time.", "2 lines in 2 files", `passed: "ci", "lint"`, "clean into"} {
				if !strings.Contains(prompt, want) || strings.Contains(prompt, "LATER") {
					t.Fatalf("want %q and nothing later in:\n%s", want, prompt)
				}
			}
		})
	}
}

func TestWhatStoodAgainstAPRCounts(t *testing.T) {
	w := newWorld(t)
	conflicting, failing, opposed, forgiven := w.open("c", sandbox.Green), w.open("f", sandbox.Red), w.open("o", sandbox.Green), w.open("g", sandbox.Green)
	base := w.commit(sandbox.Files{"c1.go": "other\n"}, sandbox.Green...)
	opposed.Review("owner", sandbox.ChangesRequested, "No.")
	opposed.Review("owner", sandbox.Commented, "Still no.")
	forgiven.Review("owner", sandbox.ChangesRequested, "No.")
	forgiven.Review("owner", sandbox.Approved, "Yes.")
	forgiven.Review("stranger", sandbox.ChangesRequested, "No.")
	for _, pr := range w.app.PRs() {
		pr.Close("owner")
	}
	w.commit(sandbox.Files{"c1.go": sandbox.Deleted})
	w.app.SetChecks(base, sandbox.Red...)
	failing.SetChecks(sandbox.Green...)
	opposed.Review("owner", sandbox.Approved, "Yes.")
	forgiven.Edit("owner", "LATER")

	w.run()
	for pr, want := range map[sandbox.PR]string{
		conflicting: `Merge: conflicts with "main" in "c1.go"`, failing: `Checks: failed: "ci"`, opposed: "changes are requested by owner", forgiven: "Allowed: approve,",
	} {
		if got := w.prompt(pr); !strings.Contains(got, want) || strings.Contains(got, "LATER") {
			t.Errorf("want %q and nothing later in:\n%s", want, got)
		}
	}
}

func TestAPRThatWasMergedByHandIsLeftOut(t *testing.T) {
	w := newWorld(t)
	w.hub.Freeze(time.Now()) // so that a commit can have the author's date of another
	for _, c := range []struct{ file, content, message, by string }{
		{"copied.go", "one\n", "Take it", "owner"},
		{"amended.go", "polished\n", "Polish it\n\nCloses #2", "owner"},
		{"picked.go", "polished\n", "Polish it", "felipe"},
		{"unrelated.go", "other\n", "Another change (#41)", "owner"},
	} {
		pr := w.app.OpenPR(sandbox.PRSpec{Author: "felipe", Files: sandbox.Files{c.file: "one\n"}, Checks: sandbox.Green})
		w.app.Push("main", sandbox.Change{By: c.by, Files: sandbox.Files{c.file: c.content}, Message: c.message})
		w.hub.Advance(time.Minute)
		pr.Close("owner")
	}
	var got []string
	for _, r := range w.run() {
		_, asked := w.prompts.Load(r.PR)
		got = append(got, fmt.Sprint(r.PR, " ", r.Outcome, " ", asked))
	}
	want := []string{"acme/app#4 deferred true", "acme/app#3 skipped false", "acme/app#2 skipped false", "acme/app#1 skipped false"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOneFailureStopsNoOther(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"a", "poison", "b", "c"} {
		w.merge(w.open(name, sandbox.Green), pull.Squash)
	}
	w.open("open", sandbox.Green)
	w.hub.Inject(sandbox.Fault{Op: "Ending", When: func(r sandbox.Request) bool { return r.Number == 3 }, Status: 502, Times: sandbox.Always})
	var got []string
	for _, r := range w.run() {
		got = append(got, fmt.Sprint(r.PR, " ", r.Outcome, " ", r.Actual))
	}
	want := []string{"acme/app#4 agreed merged", "acme/app#3 failed merged", "acme/app#2 failed merged", "acme/app#1 agreed merged"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestWilson(t *testing.T) {
	// The bounds are the roots of (hits/n - p)² = z²p(1 - p)/n.
	for _, c := range []struct {
		hits, n   int
		low, high float64
	}{{81, 263, 0.2553, 0.3662}, {15, 148, 0.0624, 0.1605}, {0, 20, 0, 0.1611}, {1, 29, 0.0061, 0.1718}} {
		if low, high := wilson(c.hits, c.n); math.Abs(low-c.low) > 1e-4 || math.Abs(high-c.high) > 1e-4 {
			t.Errorf("%d of %d: %.4f to %.4f", c.hits, c.n, low, high)
		}
	}
}

func TestSummary(t *testing.T) {
	var results []Result
	for i, line := range []string{"approve,merged,agreed", "approve rebase,closed,disagreed", "deny,merged,disagreed", "deny,closed,agreed",
		"custom,merged,disagreed", "split,closed,agreed", "deny,closed,agreed", "defer,merged,deferred", ",merged,failed", ",closed,skipped"} {
		f := strings.Split(line, ",")
		item := loop.Item{Decision: f[0], Outcome: loop.Outcome(f[2]), Reason: "Why\n\x1b.", Tokens: 10}
		results = append(results, Result{Item: item, Actual: f[1], URL: fmt.Sprint("url/", i)})
	}
	const want = `Replayed                  8 pull requests
Failed                    1 more, left out of the figures
Skipped                   1 more, which may have been merged by hand
Decided without a person  88% (7 of 8), 95% interval 53% to 98%
Agreement on those        57% (4 of 7), 95% interval 25% to 84%
Baseline: always close    57% (4 of 7)
Approvals people closed   50% (1 of 2), 95% interval 9% to 91%
Tokens used               100

Wrong approvals (people closed them): 1
  url/1
    Why .

Wrong denials (people merged them): 1
  url/2
    Why .

Split or sent back (people merged them as they were): 1
  url/4
    Why .
`
	if diff := cmp.Diff(want, Summary(results)); diff != "" {
		t.Error(diff)
	}
	if got := Summary(nil); strings.Contains(got, "%") {
		t.Errorf("shares of nothing:\n%s", got)
	}
}
