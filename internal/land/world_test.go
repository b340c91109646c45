package land

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/agent"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/loop"
	"felipe/internal/sandbox"
	"felipe/internal/text"
)

const (
	broken, mended = "total = 41\n", "total = 42\n"
	modelKey       = "sk-of-the-model"
	mend           = `echo 'total = 42' > total.txt; echo 'Counted the last item.'`
)

// A world is a sandbox in which CI passes once total.txt is mended, and an agent that is a shell script.
type world struct {
	testing.TB
	hub        *sandbox.Sandbox
	app, queue *sandbox.Repo
	log        zerolog.Logger
	dir        string // $T in the agent's script and in hooks
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	return buildWorld(t)
}

func buildWorld(t testing.TB) *world {
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		hub.Close()
		if problems := hub.Errors(); len(problems) > 0 {
			t.Errorf("the sandbox did not understand: %v", problems)
		}
	})
	team := sandbox.Roles{"owner": sandbox.Admin, "ann": sandbox.Write, "felipe": sandbox.Write}
	w := &world{TB: t, hub: hub, dir: t.TempDir(), app: hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: team}), queue: hub.AddRepo("acme/queue", sandbox.RepoSpec{Roles: team})}
	w.log = zerolog.New(zerolog.NewTestWriter(t))
	var opened sync.Map
	w.app.OnHead(func(pr sandbox.PR, head string) []sandbox.Check {
		if _, later := opened.LoadOrStore(pr.Number(), true); !later {
			return nil // a PR comes with its first checks
		}
		if w.app.Files(head)["total.txt"] == mended {
			return sandbox.Green
		}
		return sandbox.Red
	})
	w.agent(mend)
	return w
}

// agent sets the script. Each turn first notes itself and its prompt.
func (w *world) agent(script string) {
	w.write("agent.sh", `echo turn >> "$T/turns"; cat >> "$T/prompts"`+"\n"+script+"\n")
}

func (w *world) write(name, content string) {
	if err := os.WriteFile(filepath.Join(w.dir, name), []byte(content), 0o600); err != nil {
		w.Fatal(err)
	}
}

func (w *world) read(name string) string {
	content, _ := os.ReadFile(filepath.Join(w.dir, name))
	return string(content)
}

func (w *world) turns() int { return strings.Count(w.read("turns"), "\n") }

func (w *world) red() sandbox.PR {
	return w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"total.txt": broken}, Age: time.Hour,
		Checks: []sandbox.Check{{Name: "ci", Result: sandbox.Failure, Log: "got 41, want 42"}}})
}

func (w *world) open(name string, checks []sandbox.Check) sandbox.PR {
	return w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{name: mended}, Age: time.Hour, Checks: checks})
}

func (w *world) enqueue(pr sandbox.PR) {
	w.queue.OpenIssue(sandbox.IssueSpec{Title: pr.Ref().String(), Labels: []string{"mago:hitl"}})
}

// machine is a Lander with a cache of its own.
func (w *world) machine(settings ...string) *Lander {
	home, token := w.TempDir(), w.hub.Token("felipe")
	cfg, err := config.Load("", append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "T=" + w.dir, "GH_TOKEN=" + token,
		"FELIPE_QUEUE_REPO=acme/queue", "FELIPE_POLL_INTERVAL=5ms", "FELIPE_CHECKS_SETTLE=0s"}, settings...))
	if err != nil {
		w.Fatal(err)
	}
	secrets := text.NewSecrets(token, modelKey)
	coder, err := agent.New(agent.Options{Command: fmt.Sprintf("sh '%s/agent.sh'", w.dir), Timeout: cfg.AgentTimeout, Secrets: secrets, Environ: cfg.Environ})
	if err != nil {
		w.Fatal(err)
	}
	return &Lander{
		Options: Options{MaxTurns: 10}, GitHub: w.hub.Client("felipe"), Agent: coder, Settings: cfg, Secrets: secrets, Log: w.log,
		Git: git.NewCache(git.Options{Dir: filepath.Join(home, "git"), Token: token, Environ: cfg.Environ}),
	}
}

// land runs to the end, which must be that outcome, with those words in its reason.
func (w *world) land(l *Lander, pr sandbox.PR, outcome loop.Outcome, reason string) {
	w.Helper()
	ctx, cancel := context.WithTimeout(w.Context(), 2*time.Minute)
	defer cancel()
	item, err := l.Land(ctx, pr.Ref())
	if err != nil || item.Outcome != outcome || !strings.Contains(item.Reason, reason) || pr.State().Merged != (outcome == loop.Merged) {
		w.Fatalf("got %+v, %v; want %s: %s", item, err, outcome, reason)
	}
}

// poll is one of Land's polls, for a test that acts between two.
func (w *world) poll(j *job) loop.Item {
	w.Helper()
	p, pr, err := j.read(w.Context(), j.newRoles())
	if err != nil {
		w.Fatal(err)
	}
	item, err := j.serve(w.Context(), p, pr)
	if err != nil {
		w.Fatal(err)
	}
	return item
}

// round is one of Watch's polls, to its end.
func (w *world) round(watch *watcher) {
	w.Helper()
	if err := watch.round(w.Context()); err != nil {
		w.Fatal(err)
	}
	watch.running.Wait()
}

// watch runs until the function that it returns is called.
func (w *world) watch(l *Lander) (stop func() []loop.Item) {
	ctx, cancel := context.WithCancel(w.Context())
	var items []loop.Item
	done := make(chan struct{})
	go func() {
		defer close(done)
		if err := l.Watch(ctx, []string{"acme/app"}, func(item loop.Item) { items = append(items, item) }); err != nil {
			w.Error(err)
		}
	}()
	stop = func() []loop.Item { cancel(); <-done; return items }
	w.Cleanup(func() { stop() })
	return stop
}

func (w *world) until(what string, holds func() bool) {
	w.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !holds(); time.Sleep(5 * time.Millisecond) {
		if time.Now().After(deadline) {
			w.Fatal("never happened: ", what)
		}
	}
}

func (w *world) requests(op string) (n int) {
	for _, r := range w.hub.Requests() {
		if r.Op == op {
			n++
		}
	}
	return n
}

// polls lets a watch make so many more.
func (w *world) polls(n int) {
	n += w.requests("Summaries")
	w.until("more polls", func() bool { return w.requests("Summaries") >= n })
}

func (w *world) want(what string, got, want any) {
	w.Helper()
	if got != want {
		w.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func records(pr sandbox.PR) (all []hitl.Marker) {
	for _, c := range pr.State().Comments {
		if m, _ := hitl.ParseMarker(c.Body); m.Kind == kindRecord {
			all = append(all, m)
		}
	}
	return all
}

func line(body string) sandbox.LineComment {
	return sandbox.LineComment{Path: "total.txt", Line: 1, Body: body}
}
