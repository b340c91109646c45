package rehearse_test

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	"felipe/internal/config"
	"felipe/internal/doctor"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/rehearse"
	"felipe/internal/sandbox"
)

const scratch = "acme/scratch"

type world struct {
	*testing.T
	hub   *sandbox.Sandbox
	repo  *sandbox.Repo
	app   *sandbox.App         // signs in, if set
	heard func(doctor.Finding) // optional
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		hub.Close()
		if problems := hub.Errors(); len(problems) > 0 {
			t.Error(problems)
		}
	})
	repo := hub.AddRepo(scratch, sandbox.RepoSpec{Roles: sandbox.Roles{"felipe": sandbox.Write}})
	return &world{T: t, hub: hub, repo: repo}
}

// run rehearses on a new machine, whose settings are for other repositories and would let nothing merge.
func (w *world) run(ctx context.Context) (report string, err error) {
	cfg, err := config.Load("", []string{
		"HOME=" + w.TempDir(), "FELIPE_QUEUE_REPO=acme/queue", "FELIPE_REPOS=other/*", "FELIPE_OPERATORS=boss",
		"FELIPE_ADVISE=true", "FELIPE_MERGE=false", "FELIPE_NOTIFY=boss",
	})
	if err != nil {
		w.Fatal(err)
	}
	options := w.hub.Options("felipe")
	if w.app != nil {
		options = w.app.Options()
	}
	gh, err := github.New(options)
	if err != nil {
		w.Fatal(err)
	}
	cache := git.NewCache(git.Options{
		Dir: w.TempDir(), TokenFor: gh.Token, Environ: []string{"PATH=" + os.Getenv("PATH")},
	})
	err = rehearse.Run(ctx, rehearse.Options{
		Repo: scratch, GitHub: gh, Git: cache, Settings: cfg,
		Report: func(f doctor.Finding) {
			report += fmt.Sprintf("%s %s: %s [%s]\n", f.Level, f.Check, f.Found, f.Fix)
			if w.heard != nil {
				w.heard(f)
			}
		},
	})
	return report, err
}

func (w *world) passes() {
	w.Helper()
	report, err := w.run(w.Context())
	for _, step := range []string{"claim", "hold", "close", "split", "merge", "rebase", "undo", "clean-up"} {
		if err != nil || !strings.Contains(report, "ok "+step+":") || strings.Contains(report, "FAIL") {
			w.Fatalf("%s: %v\n%s", step, err, report)
		}
	}
	w.isClean()
}

func (w *world) isClean() {
	w.Helper()
	left := slices.Concat(
		slices.Collect(maps.Keys(w.repo.Files("main"))),
		slices.Collect(maps.Keys(w.repo.Refs("refs/heads/"))),
		slices.Collect(maps.Keys(w.repo.Refs("refs/felipe/"))),
	)
	for _, pr := range w.repo.PRs() {
		if pr.State().Open {
			left = append(left, pr.URL())
		}
	}
	for _, issue := range w.repo.Issues() {
		if issue.State().Open {
			left = append(left, issue.URL())
		}
	}
	if !slices.Equal(left, []string{"README.md", "refs/heads/main"}) {
		w.Errorf("left behind: %v", left)
	}
}

func TestItPassesAgainAndAgainAndTouchesNothingElse(t *testing.T) {
	w := newWorld(t)
	const runs = 3 // enough overrides for the brake, if they counted
	for range runs {
		w.passes()
	}
	merged := slices.DeleteFunc(w.repo.PRs(), func(pr sandbox.PR) bool { return !pr.State().Merged })
	if len(merged) != 2*runs {
		t.Errorf("%d PRs were merged", len(merged))
	}
	for _, r := range w.hub.Requests() {
		if r.Repo != "" && r.Repo != scratch || r.Op == "Repos" || strings.Contains(r.Body, "@boss") {
			t.Errorf("%+v", r)
		}
	}
}

func TestAnAppPlaysEveryPart(t *testing.T) {
	w := newWorld(t)
	w.app = w.hub.AddApp("felipe-app", "acme")
	w.repo.Configure(sandbox.Settings{DeleteOnMerge: true})
	w.passes()
}

func TestItSignsWhereEveryCommitMustBe(t *testing.T) {
	w := newWorld(t)
	w.repo.SetRules("main", sandbox.Rules{Signatures: true})
	w.passes()
}

func TestAnythingOfValueIsRefusedBeforeAWrite(t *testing.T) {
	code := sandbox.Files{"README.d/main.go": "package main\n"}
	for want, add := range map[string]func(*sandbox.Repo){
		`the file "README.d/main.go"`: func(r *sandbox.Repo) { r.Push("main", sandbox.Change{Files: code}) },
		"pull request 1":              func(r *sandbox.Repo) { r.OpenPR(sandbox.PRSpec{Files: code}).Close("felipe") },
		"issue 1":                     func(r *sandbox.Repo) { r.OpenIssue(sandbox.IssueSpec{}).Close("felipe") },
		`the tag "v1"`:                func(r *sandbox.Repo) { r.SetRef("felipe", "refs/tags/v1", r.Tip("main")) },
		`the branch "felipe/split-9-1-1"`: func(r *sandbox.Repo) {
			r.SetRef("felipe", "refs/heads/felipe/split-9-1-1", r.Tip("main"))
		},
	} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t)
			add(w.repo)
			_, err := w.run(t.Context())
			if !errors.Is(err, rehearse.ErrNotScratch) || !strings.Contains(err.Error(), want) {
				t.Error(err)
			}
			if writes := w.hub.Writes(); len(writes) > 0 {
				t.Error(writes)
			}
		})
	}
}

func TestAFailureNamesItsCauseAndItsRemedy(t *testing.T) {
	answer := func(op string, status int) func(*world) {
		return func(w *world) {
			w.hub.Inject(sandbox.Fault{Op: op, Times: sandbox.Always, Status: status, Message: "Scripted refusal"})
		}
	}
	for name, c := range map[string]struct {
		arrange      func(*world)
		line, remedy string
	}{
		"a reader": {
			func(w *world) { w.repo.SetRole("felipe", sandbox.Read) },
			"FAIL access: felipe cannot write to acme/scratch", "write access",
		},
		"a writer's read-only token": {
			func(w *world) { w.hub.MakeReadOnly("felipe") },
			"FAIL access: the token is read-only in acme/scratch", "write access",
		},
		"an App of another owner": {
			func(w *world) { w.app = w.hub.AddApp("felipe-app", "globex") },
			"the App is not installed for acme", "Install App",
		},
		"an App that may not open issues": {
			func(w *world) {
				w.app = w.hub.AddApp("felipe-app", "acme")
				w.app.SetPermission("issues", "read")
			},
			"the App needs issues=write", "write access to Issues",
		},
		"no right to open a PR":    {answer("POST pulls", http.StatusForbidden), "Scripted refusal", "Pull requests"},
		"no right to set a status": {answer("POST statuses/{id}", http.StatusForbidden), "FAIL checks:", "statuses"},
		"an outage":                {answer("POST issues", http.StatusBadGateway), "FAIL escalate:", "wait, and run"},
		"a required review": {
			func(w *world) { w.repo.SetRules("main", sandbox.Rules{Approvals: 1}) },
			"FAIL merge: it did not get done: #1: waiting", "a rule",
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			c.arrange(w)
			report, err := w.run(t.Context())
			_, failure, _ := strings.Cut(report, "FAIL")
			failure, _, _ = strings.Cut("FAIL"+failure, "]\n")
			if err != nil || !strings.Contains(failure, c.line) || !strings.Contains(failure, c.remedy) {
				t.Errorf("%v\n%s", err, report)
			}
			w.isClean()
		})
	}
}

func TestAnInterruptedRunCleansUp(t *testing.T) {
	w := newWorld(t)
	ctx, interrupt := context.WithCancel(t.Context())
	defer interrupt()
	w.hub.Inject(sandbox.Fault{Op: "PUT pulls/{n}/merge", After: func(sandbox.Request) { interrupt() }})
	if report, err := w.run(ctx); !errors.Is(err, context.Canceled) {
		t.Fatalf("%v\n%s", err, report)
	}
	w.isClean()
}

func TestARunThatCouldNotCleanUpIsClearedAwayByTheNext(t *testing.T) {
	for _, last := range []string{"push", "escalate", "undo"} {
		t.Run(last, func(t *testing.T) {
			w := newWorld(t)
			var restore func()
			w.heard = func(f doctor.Finding) {
				if f.Check == last && restore == nil {
					restore = w.hub.Inject(sandbox.Fault{Times: sandbox.Always, Status: http.StatusUnauthorized})
				}
			}
			if report, _ := w.run(t.Context()); !strings.Contains(report, "FAIL clean-up") {
				t.Fatal(report)
			}
			restore()
			w.passes()
		})
	}
}
