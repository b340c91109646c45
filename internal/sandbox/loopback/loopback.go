// Package loopback lets tests run the real claude and codex programs with no account. Each talks to a
// scripted model on 127.0.0.1, with a dummy key, an empty HOME and none of the tester's environment.
//
// The tests are skipped unless FELIPETEST_AGENTS names the folder that holds both programs.
package loopback

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Presets are the programs that [Start] can script.
var Presets = []string{"claude", "codex"}

// A Script is what the model does in each conversation: its edits, in order, and then its answer.
type Script struct {
	Edits []Edit
	// Answer is the final message. If the program asks for structured output, it must be a JSON object.
	Answer string
}

// An Edit gives a file new content, through the program's own tools.
type Edit struct {
	Path    string // from the program's working directory
	Content string
}

// A Model is a running script.
type Model struct {
	Command string   // the setting that runs the preset against this model
	Environ []string // its whole environment

	mu       sync.Mutex
	requests []Request
}

// A Request is one call by the program to its model.
type Request struct {
	Body  string   // JSON, with the prompt and the results of tools
	Tools []string // that the program offered
}

// Start serves the script to a preset until the test ends.
func Start(t testing.TB, preset string, script Script) *Model {
	t.Helper()
	m := &Model{Command: preset, Environ: SignedOut(t)}
	play := map[string]func(http.ResponseWriter, conversation, Script){
		"/v1/messages":  playClaude,
		"/v1/responses": playCodex,
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		var c conversation
		if err != nil || play[r.URL.Path] == nil || json.Unmarshal(body, &c) != nil {
			http.NotFound(w, r)
			return
		}
		m.mu.Lock()
		m.requests = append(m.requests, Request{Body: string(body), Tools: c.tools()})
		m.mu.Unlock()
		w.Header().Set("Content-Type", "text/event-stream")
		play[r.URL.Path](w, c, script)
	}))
	t.Cleanup(server.Close)

	switch preset {
	case "claude":
		m.Environ = append(m.Environ, "ANTHROPIC_BASE_URL="+server.URL, "ANTHROPIC_API_KEY=dummy")
	case "codex":
		m.Command += fmt.Sprintf(` -m scripted -c model_provider=loopback `+
			`-c 'model_providers.loopback={name="loopback",base_url="%s/v1"}'`, server.URL)
	default:
		t.Fatalf("%s is not a preset", preset)
	}
	return m
}

// SignedOut is an environment that finds both programs, and no account or model.
func SignedOut(t testing.TB) []string {
	t.Helper()
	folder := os.Getenv("FELIPETEST_AGENTS")
	if folder == "" {
		t.Skip("set FELIPETEST_AGENTS to the folder that holds claude and codex")
	}
	path := []string{folder, "/usr/bin", "/bin"}
	if node, err := exec.LookPath("node"); err == nil { // npm's codex starts through it
		path = append(path, filepath.Dir(node))
	}
	// codex does not set up its sandbox's helpers in a HOME under the temporary directory.
	cache, err := os.UserCacheDir()
	if err != nil {
		t.Fatal(err)
	}
	home, err := os.MkdirTemp(cache, "felipe-test-home-")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(home) })
	return []string{"PATH=" + strings.Join(path, ":"), "HOME=" + home, "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1"}
}

// Requests returns the calls so far.
func (m *Model) Requests() []Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Saw reports whether any call held these plain words.
func (m *Model) Saw(words string) bool {
	return slices.ContainsFunc(m.Requests(), func(r Request) bool { return strings.Contains(r.Body, words) })
}
