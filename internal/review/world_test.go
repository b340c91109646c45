package review

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

const (
	clean  = `{"summary": "Reads well.", "findings": []}`
	status = "room-review/bea"
)

// found is a reply with one finding for each text, on line 2 of a.go.
func found(severity string, texts ...string) string {
	var findings []string
	for _, t := range texts {
		quoted, _ := json.Marshal(t)
		findings = append(findings, fmt.Sprintf(`{"severity": %q, "path": "a.go", "line": 2, "text": %s}`, severity, quoted))
	}
	return `{"summary": "See below.", "findings": [` + strings.Join(findings, ",") + `]}`
}

func lines(n int, tag string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s %d\n", tag, i+1)
	}
	return b.String()
}

// A model is scripted, and remembers what it was asked.
type model struct {
	mu     sync.Mutex
	asked  []string
	answer func(prompt string) (string, error)
}

func (m *model) Name() string { return "scripted" }

func (m *model) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	m.mu.Lock()
	m.asked = append(m.asked, p.User)
	m.mu.Unlock()
	reply, err := m.answer(p.User)
	return llm.Reply{Text: reply}, err
}

func (m *model) says(reply string) { m.answer = func(string) (string, error) { return reply, nil } }

type world struct {
	*testing.T
	hub   *sandbox.Sandbox
	repo  *sandbox.Repo
	cfg   *config.Settings
	model *model
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	w := &world{T: t, hub: hub, model: &model{}}
	if w.cfg, err = config.Load("", []string{"HOME=" + t.TempDir()}); err != nil {
		t.Fatal(err)
	}
	w.model.says(clean)
	w.repo = hub.AddRepo("acme/app", sandbox.RepoSpec{
		Files: sandbox.Files{"main.go": lines(300, "main"), "AGENTS.md": "Money is counted in cents.\n"},
		Roles: sandbox.Roles{"bea": sandbox.Write, "owner": sandbox.Admin},
	})
	return w
}

// reviewer is a new process, which remembers nothing.
func (w *world) reviewer() *Reviewer {
	return &Reviewer{
		GitHub: w.hub.MemoryClient("bea"), Git: git.NewCache(git.Options{Dir: w.cfg.CacheDir, Token: w.hub.Token("bea")}),
		Model: w.model, Settings: w.cfg, Repo: "acme/app", Name: "bea",
	}
}

func (w *world) open() sandbox.PR {
	return w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a.go": lines(5, "draft")}})
}

func (w *world) one(r *Reviewer, pr sandbox.PR, want loop.Outcome) loop.Item {
	w.Helper()
	items, err := r.One(w.Context(), pr.Number(), false)
	if err != nil || items[0].Outcome != want {
		w.Fatalf("got %+v, %v; want %s", items, err, want)
	}
	return items[0]
}

func (w *world) review(pr sandbox.PR, want loop.Outcome) loop.Item {
	w.Helper()
	return w.one(w.reviewer(), pr, want)
}

func (w *world) pass(r *Reviewer) []loop.Item {
	w.Helper()
	items, err := r.Pass(w.Context())
	if err != nil {
		w.Fatal(err)
	}
	return items
}

// expect checks the status on the head, and all the PR's reviews.
func (w *world) expect(pr sandbox.PR, result sandbox.Result, verdicts ...sandbox.Verdict) {
	w.Helper()
	var got []sandbox.Verdict
	for _, r := range pr.State().Reviews {
		got = append(got, r.Verdict)
	}
	if s := w.repo.Status(pr.Head(), status); s.Result != result || !slices.Equal(got, verdicts) {
		w.Fatalf("status %q (%s) and reviews %v; want %q and %v", s.Result, s.Summary, got, result, verdicts)
	}
}

func (w *world) expectCalls(n int) {
	w.Helper()
	if len(w.model.asked) != n {
		w.Fatalf("%d model calls, want %d", len(w.model.asked), n)
	}
}

func (w *world) holds(s string, wanted ...string) {
	w.Helper()
	for _, part := range wanted {
		if absent, not := strings.CutPrefix(part, "not: "); strings.Contains(s, absent) == not {
			w.Errorf("want %q in:\n%.3000s", part, s)
		}
	}
}
