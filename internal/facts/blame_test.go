package facts

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
	"felipe/internal/trust"
)

// A base is a repository whose main branch gets a commit every minute.
type base struct {
	*testing.T
	hub *sandbox.Sandbox
	app *sandbox.Repo
	git *git.Cache
}

func newBase(t *testing.T) base {
	t.Helper()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	app := hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin}})
	return base{t, hub, app, git.NewCache(git.Options{Dir: t.TempDir(), Token: hub.Token("owner")})}
}

// jobs reads checks such as "A:red,B:green": the job test in each of those workflows. "-" is none.
func jobs(event, written string) []sandbox.Check {
	results := map[string]sandbox.Result{
		"red": sandbox.Failure, "green": sandbox.Success, "skipped": sandbox.Skipped,
		"cancelled": sandbox.Cancelled, "running": sandbox.Pending,
	}
	var checks []sandbox.Check
	for job := range strings.SplitSeq(written, ",") {
		if workflow, result, ok := strings.Cut(job, ":"); ok {
			check := sandbox.Check{Name: "test", Workflow: workflow, Event: event, Result: results[result]}
			checks = append(checks, check)
		}
	}
	return checks
}

// push adds a commit for each word, which gives its jobs.
func (b base) push(commits string) (tip string) {
	for _, written := range strings.Fields(commits) {
		files := sandbox.Files{"n": fmt.Sprint(len(b.app.Activity()))}
		tip = b.app.Push("main", sandbox.Change{Files: files, Checks: jobs("push", written)})
		b.hub.Advance(time.Minute)
	}
	return tip
}

func (b base) open(written string) sandbox.PR {
	defer b.hub.Advance(time.Minute)
	return b.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"own": "x\n"}, Checks: jobs("pull_request", written)})
}

func (b base) blame(pr sandbox.PR) (pull.Snapshot, pull.Blame) {
	b.Helper()
	gh := b.hub.Client("owner")
	snapshot, err := gh.Snapshot(b.Context(), pr.Ref())
	if err != nil {
		b.Fatal(err)
	}
	b.hub.ClearRequests()
	blame, err := Blame(b.Context(), gh, b.git.Repo(b.app.CloneURL()), snapshot)
	if err != nil {
		b.Fatal(err)
	}
	return snapshot, blame
}

func remedy(b pull.Blame) string {
	switch {
	case b.Waits():
		return "wait"
	case b.Rebases():
		return "rebase"
	}
	return "fix"
}

func TestWhoseFaultAFailedCheckIs(t *testing.T) {
	for name, c := range map[string]struct{ before, pr, after, want string }{
		"an untested tip":                 {"A:red -", "A:red", "", "wait"},
		"a tip that ran another workflow": {"A:red", "A:red", "B:green", "wait"},
		"a tip that skipped the job":      {"A:red", "A:red", "A:skipped", "wait"},
		"a tip that is being tested":      {"A:green", "A:red", "A:red A:running", "wait"},
		"many untested commits":           {"A:green", "A:red", "A:red" + strings.Repeat(" -", 15), "wait"},
		"more than are searched":          {"A:red", "A:red", strings.Repeat("- ", 25), "wait"},
		"an untested tip on the repair":   {"A:red", "A:red", "A:green -", "rebase"},
		"a cancelled start after red":     {"A:red A:cancelled", "A:red", "A:green", "rebase"},
		"a cancelled start before red":    {"A:green A:cancelled", "A:red", "A:red A:green", "rebase"},
		"a green start before red":        {"A:green", "A:red", "A:red A:green", "fix"},
		"an untested start after green":   {"A:red A:green -", "A:red", "A:green", "fix"},
		"a namesake fails":                {"A:green,B:red", "A:red", "", "fix"},
		"a namesake fails on the tip":     {"A:green B:red", "A:red", "", "fix"},
		"a namesake was mended":           {"A:green,B:red", "A:red", "A:green,B:green", "fix"},
		"a namesake that the PR passes":   {"B:red", "A:red,B:green", "", "fix"},
		"the base has its own workflow":   {"B:red", "A:red", "", "wait"},
		"which is mended":                 {"B:red -", "A:red", "B:green", "rebase"},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBase(t)
			b.push(c.before)
			pr := b.open(c.pr)
			b.push(c.after)
			if _, blame := b.blame(pr); remedy(blame) != c.want {
				t.Errorf("%s, want %s", remedy(blame), c.want)
			}
		})
	}
}

func TestACheckThatRunsOnlyOnPRsCostsFewRequests(t *testing.T) {
	b := newBase(t)
	b.push(strings.Repeat("- ", 25))
	pr := b.open("A:red")
	b.push(strings.Repeat("- ", 25))
	_, blame := b.blame(pr)
	byGit := func(r sandbox.Request) bool { return strings.HasPrefix(r.Op, "git ") }
	requests := slices.DeleteFunc(b.hub.Requests(), byGit)
	if remedy(blame) != "fix" || len(requests) > 4 {
		t.Errorf("%s after %d requests", remedy(blame), len(requests))
	}
}

func TestOnlyTheJobThatFailsOnTheBaseIsSaidTo(t *testing.T) {
	b := newBase(t)
	b.push("A:green,B:red")
	pr, blame := b.blame(b.open("A:red,B:red"))
	failures := Failures(t.Context(), b.hub.Client("owner"), pr, blame, 100)
	if len(failures) != 2 || failures[0].OnBase || !failures[1].OnBase {
		t.Errorf("%+v", failures)
	}
}

func TestABacktestSeesTheBaseAsItWas(t *testing.T) {
	b := newBase(t)
	red := b.push("A:red")
	slow := b.push("A:running")
	b.push("-")
	pr := b.open("A:red")
	pr.Close("owner")
	b.hub.Advance(time.Hour)
	b.app.SetChecks(red, jobs("push", "A:green")...)
	b.app.SetChecks(slow, jobs("push", "A:green")...)
	b.push("A:green")

	cfg, err := config.Load("", []string{"HOME=" + t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	gh := b.hub.Client("owner")
	ended, err := gh.Snapshot(t.Context(), pr.Ref())
	if err != nil {
		t.Fatal(err)
	}
	e, err := New(gh, b.git, cfg, trust.New(gh, cfg)).AsItStood(t.Context(), ended.Brief)
	if err != nil {
		t.Fatal(err)
	}
	if got := remedy(e.Blame); got != "wait" {
		t.Errorf("%s, want wait", got)
	}
}
