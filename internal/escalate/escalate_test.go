package escalate_test

import (
	"strings"
	"testing"
	"time"

	"felipe/internal/config"
	"felipe/internal/escalate"
	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

func TestPass(t *testing.T) {
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer hub.Close()
	cfg, err := config.Load("", []string{"HOME=" + t.TempDir(), "FELIPE_QUEUE_REPO=acme/queue", "FELIPE_REPOS=acme/*,acme/app,acme/typo"})
	if err != nil {
		t.Fatal(err)
	}
	spec := sandbox.RepoSpec{Roles: sandbox.Roles{"felipe": sandbox.Write}}
	queue, app := hub.AddRepo("acme/queue", spec), hub.AddRepo("acme/app", spec)
	open := func(s sandbox.PRSpec) sandbox.PR {
		s.Files = sandbox.Files{"a.txt": s.Title}
		return app.OpenPR(s)
	}
	const old = 72 * time.Hour
	failing := open(sandbox.PRSpec{Title: "Follows acme/app#2 for @ann", Age: old, Checks: sandbox.Red})
	open(sandbox.PRSpec{Title: "pushed to", Age: old}).Push(sandbox.Change{Files: sandbox.Files{"b.txt": "b"}, Age: time.Hour})
	open(sandbox.PRSpec{Title: "a draft", Age: old, Draft: true})
	open(sandbox.PRSpec{Title: "a person's", Age: old, Author: "ann"})
	open(sandbox.PRSpec{Title: "Asks @ann", Labels: []string{"Needs-Human-Review"}})

	pass := func(want string) {
		t.Helper()
		items, err := (&escalate.Escalator{GitHub: hub.Client("felipe"), Settings: cfg, After: 24 * time.Hour}).Pass(t.Context())
		if got := loop.Summary(items); err != nil || got != want || !strings.Contains(items[0].Reason, "acme/typo") {
			t.Fatalf("%s, want %s: %+v, %v", got, want, items, err)
		}
	}
	pass("2 escalated, 1 failed")
	if issue := queue.Issue(1).State(); issue.Title != "Stuck: acme/app#1" || !strings.Contains(issue.Body, "these checks fail: ci") {
		t.Errorf("%+v", issue)
	}
	if title := queue.Issue(2).State().Title; title != "Stuck: acme/app#5 Asks @\u2060ann" {
		t.Errorf("%q", title)
	}

	queue.Issue(1).Close("felipe")
	pass("1 failed")
	failing.Push(sandbox.Change{Files: sandbox.Files{"fix.txt": "x"}})
	pass("1 failed")
	hub.Advance(25 * time.Hour)
	pass("2 escalated, 1 failed")
}
