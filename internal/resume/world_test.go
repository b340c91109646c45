package resume_test

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/decide"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/resume"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

// A model answers by the prompt's name.
type model func(p prompts.Prompt) (any, error)

// oneAtATime lets a script keep state, though decide asks about several PRs at once.
func (m model) oneAtATime() model {
	var mu sync.Mutex
	return func(p prompts.Prompt) (any, error) {
		mu.Lock()
		defer mu.Unlock()
		return m(p)
	}
}

func (model) Name() string { return "scripted" }

func (m model) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	answer, err := m(p)
	text, isText := answer.(string)
	if !isText {
		encoded, _ := json.Marshal(answer)
		text = string(encoded)
	}
	return llm.Reply{Text: text}, err
}

func always(reply string) model {
	return func(prompts.Prompt) (any, error) { return reply, nil }
}

// A world is a queue and an application. Felipe is an admin there, so GitHub would not stop it.
type world struct {
	*testing.T
	hub        *sandbox.Sandbox
	git        *git.Cache
	cfg        *config.Settings
	queue, app *sandbox.Repo
	model      model
	wire       http.RoundTripper
	serial     int
}

func newWorld(t *testing.T) *world {
	t.Helper()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if hub.Close(); len(hub.Errors()) > 0 {
			t.Errorf("the sandbox did not understand: %v", hub.Errors())
		}
	})
	w := &world{T: t, hub: hub, wire: hub, model: always("CEO: approve")}
	w.git = git.NewCache(git.Options{Dir: t.TempDir(), Token: hub.Token("felipe"), Environ: []string{"PATH=" + os.Getenv("PATH")}})
	if w.cfg, err = config.Load("", []string{"HOME=" + t.TempDir(), "FELIPE_QUEUE_REPO=acme/queue"}); err != nil {
		t.Fatal(err)
	}
	w.reset()
	return w
}

// reset starts over at the same moment, so that commits repeat and the git cache stays warm.
func (w *world) reset() {
	if w.app != nil {
		w.app.Drop()
		w.queue.Drop()
	}
	w.hub.ClearRequests()
	w.hub.Freeze(time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC))
	roles := sandbox.Roles{"owner": sandbox.Admin, "felipe": sandbox.Admin}
	w.serial, w.queue = 0, w.hub.AddRepo("acme/queue", sandbox.RepoSpec{Roles: roles})
	w.app = w.hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: roles, Files: sandbox.Files{"README.md": "hello\n"}})
}

func lines(n int, word string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s%d\n", word, i)
	}
	return b.String()
}

// stuck opens a PR, by default a small green one like no other, and its queue issue.
func (w *world) stuck(spec sandbox.PRSpec) (sandbox.PR, sandbox.Issue) {
	if w.serial++; spec.Files == nil {
		name := fmt.Sprintf("part%d", w.serial)
		spec.Files = sandbox.Files{name + ".go": lines(3, name)}
	}
	if spec.Checks == nil {
		spec.Checks = sandbox.Green
	}
	spec.Age = cmp.Or(spec.Age, 48*time.Hour)
	pr := w.app.OpenPR(spec)
	return pr, w.enqueue(pr, spec.Age)
}

func (w *world) enqueue(pr sandbox.PR, age time.Duration) sandbox.Issue {
	return w.queue.OpenIssue(sandbox.IssueSpec{Title: "Stuck: " + pr.Ref().String(), Labels: []string{w.cfg.QueueLabel}, Age: age})
}

// loops are new for each pass, as a timer's process is.
func (w *world) loops() (*decide.Decider, *resume.Resumer) {
	options := w.hub.Options("felipe")
	options.Transport = w.wire
	gh, err := github.New(options)
	if err != nil {
		w.Fatal(err)
	}
	m := w.model.oneAtATime()
	d := &decide.Decider{GitHub: gh, Git: w.git, Model: m, Settings: w.cfg}
	return d, &resume.Resumer{GitHub: gh, Git: w.git, Model: m, Settings: w.cfg, Log: zerolog.Nop(), Decide: d.Pass}
}

func (w *world) must(items []loop.Item, err error) []loop.Item {
	w.Helper()
	if err != nil || loop.AnyFailed(items) {
		w.Fatalf("%+v, %v", items, err)
	}
	return items
}

func (w *world) decide() []loop.Item {
	w.Helper()
	d, _ := w.loops()
	return w.must(d.Pass(w.Context()))
}

// resume makes a pass, after the grace period.
func (w *world) resume() []loop.Item {
	w.Helper()
	w.hub.Advance(w.cfg.Grace + time.Second)
	_, r := w.loops()
	return w.must(r.Pass(w.Context()))
}

// said lists the kinds of Felipe's comments.
func said(issue sandbox.Issue) string {
	var kinds []string
	for _, c := range issue.State().Comments {
		if m, ok := hitl.ParseMarker(c.Body); ok && c.Author == "felipe" {
			kinds = append(kinds, string(m.Kind))
		}
	}
	return strings.Join(kinds, " ")
}

// expect checks a PR's state and all that Felipe said on its issue.
func (w *world) expect(pr sandbox.PR, issue sandbox.Issue, want string) {
	w.Helper()
	state := map[bool]string{true: "open", false: "closed"}[pr.State().Open]
	if pr.State().Merged {
		state = "merged"
	}
	if got := state + ": " + said(issue); got != want {
		w.Fatalf("%s is %q, want %q\n%+v", pr.Ref(), got, want, issue.State().Comments)
	}
}
