package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"felipe/internal/sandbox"
)

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"felipe": main})
}

// TestScript runs the real binary through the stories in testdata/script. Each has a sandbox with the
// repositories acme/queue and acme/app, in which owner is an admin and felipe can write, and starts as
// felipe with no model. See hubCommands for "hub", scriptModel for "model", and scriptWebhook for "webhook".
func TestScript(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:                 "testdata/script",
		RequireExplicitExec: true,
		Setup:               setUpWorld,
		Cmds:                map[string]func(*testscript.TestScript, bool, []string){"hub": runHub, "model": scriptModel, "webhook": scriptWebhook},
	})
}

type worldKey struct{}

// A world is one script's GitHub, and a server for the model and the webhook.
type world struct {
	hub   *sandbox.Sandbox
	model *httptest.Server

	mu      sync.Mutex
	replies map[string]string // by schema name
	prompts []string
	digests strings.Builder
}

var team = sandbox.Roles{"owner": sandbox.Admin, "felipe": sandbox.Write}

func setUpWorld(env *testscript.Env) error {
	hub, err := sandbox.New(env.WorkDir)
	if err != nil {
		return err
	}
	w := &world{hub: hub, replies: map[string]string{}}
	w.model = httptest.NewServer(w)
	env.Defer(func() {
		w.model.Close()
		hub.Close()
		if problems := hub.Errors(); len(problems) > 0 {
			env.T().Fatal("the sandbox did not understand: ", problems)
		}
	})
	hub.AddRepo("acme/queue", sandbox.RepoSpec{Roles: team}).AddLabel("mago:hitl")
	hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: team})
	env.Values[worldKey{}] = w
	env.Vars = append(env.Vars, hub.Env("felipe")...)
	env.Vars = append(env.Vars, "HOME="+env.WorkDir+"/home", "GH_CONFIG_DIR="+env.WorkDir+"/home/gh", "GH_PATH=/no/gh", "GH_FORCE_TTY=1000",
		"FELIPE_QUEUE_REPO=acme/queue", "FELIPE_POLL_INTERVAL=50ms", "FELIPE_CHECKS_SETTLE=0s", "GORACE=atexit_sleep_ms=0")
	return os.Mkdir(env.WorkDir+"/home", 0o700)
}

func worldOf(ts *testscript.TestScript) *world {
	return ts.Value(worldKey{}).(*world)
}

// scriptModel is "model SCHEMA REPLY", which configures the model and has it answer so, or "model asked",
// which prints the prompts since it was last used.
func scriptModel(ts *testscript.TestScript, _ bool, args []string) {
	w := worldOf(ts)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case len(args) == 1 && args[0] == "asked":
		_, err := io.WriteString(ts.Stdout(), strings.Join(w.prompts, "\n"))
		ts.Check(err)
		w.prompts = nil
	case len(args) == 2:
		w.replies[args[0]] = args[1]
		ts.Setenv("FELIPE_LLM_BASE_URL", w.model.URL+"/v1")
		ts.Setenv("FELIPE_LLM_MODEL", "scripted")
	default:
		ts.Fatalf("usage: model SCHEMA REPLY | model asked")
	}
}

// scriptWebhook is "webhook", which configures one and prints what it got since it was last used.
func scriptWebhook(ts *testscript.TestScript, _ bool, _ []string) {
	w := worldOf(ts)
	w.mu.Lock()
	defer w.mu.Unlock()
	ts.Setenv("FELIPE_WEBHOOK_URL", w.model.URL+"/hook")
	_, err := io.WriteString(ts.Stdout(), w.digests.String())
	ts.Check(err)
	w.digests.Reset()
}

func (w *world) ServeHTTP(out http.ResponseWriter, req *http.Request) {
	if req.URL.Path == "/hook" {
		w.mu.Lock()
		defer w.mu.Unlock()
		_, _ = io.Copy(&w.digests, req.Body)
		return
	}
	var call struct {
		Messages []struct{ Content string }
		Cap      int `json:"max_tokens"`
		Format   struct {
			Schema struct{ Name string } `json:"json_schema"`
		} `json:"response_format"`
	}
	if err := json.NewDecoder(req.Body).Decode(&call); err != nil {
		http.Error(out, err.Error(), http.StatusBadRequest)
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, m := range call.Messages {
		w.prompts = append(w.prompts, m.Content)
	}
	if call.Cap > 0 {
		w.prompts = append(w.prompts, fmt.Sprint("max_tokens: ", call.Cap))
	}
	reply, scripted := w.replies[call.Format.Schema.Name]
	if !scripted {
		http.Error(out, `{"error":{"message":"nothing is scripted"}}`, http.StatusUnauthorized)
		return
	}
	content, _ := json.Marshal(reply)
	_, _ = io.WriteString(out, `{"choices":[{"finish_reason":"stop","message":{"role":"assistant","content":`+string(content)+
		`}}],"usage":{"prompt_tokens":100000,"completion_tokens":20}}`)
}
