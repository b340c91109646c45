package facts

import (
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

func TestTheBaseIsTheOneFromJustBeforeTheEnd(t *testing.T) {
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	app, gh := hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin}}), hub.Client("owner")
	repo := git.NewCache(git.Options{Dir: t.TempDir(), Token: hub.Token("owner")}).Repo(app.CloneURL())
	commit := func(name string) string {
		defer hub.Advance(time.Hour)
		return app.Push("main", sandbox.Change{Files: sandbox.Files{name: name}, Message: "Fix"})
	}
	for _, method := range []pull.Method{pull.MergeCommit, pull.Squash, pull.Rebase, "close"} {
		name, trailing := string(method), app.Tip("main")
		pr := app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{name + "1": "1"}})
		pr.Push(sandbox.Change{Files: sandbox.Files{name + "2": "2"}, Message: "Fix"})
		pr.Push(sandbox.Change{Files: sandbox.Files{name + "3": "3"}, Message: "Fix"})
		want := commit(name + "-before")
		if method == "close" {
			pr.Close("owner")
		} else if err := gh.Merge(t.Context(), hitl.Target{PR: pr.Ref(), Head: pr.Head(), Base: "main"}, github.Landing{Method: method}); err != nil {
			t.Fatal(err)
		}
		commit(name + "-after")
		brief := gh.Briefs(t.Context(), []hitl.Ref{pr.Ref()})[0].Value
		end, err := gh.Ending(t.Context(), pr.Ref())
		if err != nil {
			t.Fatal(err)
		}
		for _, end.BaseThen = range []string{trailing, end.MergeCommit} { // what GitHub may have recorded
			if end.BaseThen == "" {
				continue
			}
			if got, err := baseBefore(t.Context(), repo, brief, end); got != want || err != nil {
				t.Errorf("%s, recorded as %.7s: %.7s, %v; want %.7s", method, end.BaseThen, got, err, want)
			}
		}
		if method != pull.MergeCommit {
			continue
		}
		// Somebody pushed the head to the base: the record is all that there is, and it may be too late.
		if got, err := baseBefore(t.Context(), repo, brief, github.Ending{MergeCommit: brief.Head, BaseThen: trailing}); got != trailing || err != nil {
			t.Errorf("pushed: %.7s, %v", got, err)
		}
		if got, err := baseBefore(t.Context(), repo, brief, github.Ending{MergeCommit: brief.Head, BaseThen: brief.BaseTip}); err == nil {
			t.Errorf("pushed: took %.7s, which holds the head", got)
		}
	}
}
