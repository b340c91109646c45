package git

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const token = "test-token-0123456789"

// A server is a real repository behind `git http-backend`, which wants the token.
type server struct {
	t        testing.TB
	dir, url string

	mu        sync.Mutex
	requests  int
	intercept func(w http.ResponseWriter, r *http.Request, backend http.Handler) // replaces the backend
	commits   int
}

func newServer(t testing.TB) *server {
	s := &server{t: t, dir: filepath.Join(t.TempDir(), "app.git")}
	run(t, "", "", "init", "--quiet", "--bare", "--template=", s.dir)
	config := "[core]\nbare=true\nfsync=none\n[uploadpack]\nallowFilter=true\n[http]\nreceivepack=true\n[receive]\nautogc=false\n"
	write(t, filepath.Join(s.dir, "config"), config)
	program, err := exec.LookPath("git")
	check(t, err)
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Stderr: io.Discard, Env: []string{
		"GIT_PROJECT_ROOT=" + filepath.Dir(s.dir), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_NOSYSTEM=1",
	}}
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.mu.Lock()
		s.requests++
		intercept := s.intercept
		s.mu.Unlock()
		body, _ := io.ReadAll(r.Body) // CGI takes no chunks
		r.Body, r.ContentLength, r.TransferEncoding = io.NopCloser(bytes.NewReader(body)), int64(len(body)), nil
		switch _, password, _ := r.BasicAuth(); {
		case password != token:
			w.Header().Set("WWW-Authenticate", `Basic realm="test"`)
			w.WriteHeader(http.StatusUnauthorized)
		case intercept != nil:
			intercept(w, r, backend)
		default:
			backend.ServeHTTP(w, r)
		}
	}))
	t.Cleanup(web.Close)
	s.url = web.URL + "/app.git"
	return s
}

func (s *server) handle(f func(http.ResponseWriter, *http.Request, http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = f
}

// served returns the number of requests since it was last called.
func (s *server) served() (n int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	n, s.requests = s.requests, 0
	return n
}

func (s *server) repo() *Repo { return s.repoIn(s.t.TempDir()) }

func (s *server) repoIn(dir string) *Repo {
	c := NewCache(Options{Dir: dir, Token: token, Environ: []string{"PATH=" + os.Getenv("PATH")}})
	c.pauses = []time.Duration{0, 0}
	return c.Repo(s.url)
}

func (s *server) git(args ...string) string { return run(s.t, s.dir, "", args...) }

// files are contents by name. A content may be gone, or start with a mode as link's does.
type files map[string]string

const (
	gone      = "<gone>"
	link      = "120000:"
	submodule = "160000:"
	epoch     = 1_700_000_000
)

// commit makes a commit, an hour after the last, on a branch of its own.
func (s *server) commit(parent string, change files) string {
	return run(s.t, s.dir, s.importing(parent, change), "fast-import", "--quiet")
}

func (s *server) importing(parent string, change files) string {
	s.commits++
	stream := fmt.Sprintf("commit refs/heads/c%d\nmark :%[1]d\ncommitter Ann <ann@example.com> %d +0000\ndata 7\nChange\n", s.commits, epoch+3600*s.commits)
	if parent != "" {
		stream += "from " + parent + "\n"
	}
	for name, content := range change {
		name = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace(name) + `"`
		mode := "100644"
		if target, ok := strings.CutPrefix(content, link); ok {
			mode, content = "120000", target
		}
		if id, ok := strings.CutPrefix(content, submodule); ok {
			stream += fmt.Sprintf("M 160000 %s %s\n", id, name)
		} else if content == gone {
			stream += "D " + name + "\n"
		} else {
			stream += fmt.Sprintf("M %s inline %s\ndata %d\n%s\n", mode, name, len(content), content)
		}
	}
	return stream + fmt.Sprintf("\nget-mark :%d\n", s.commits)
}

// pair makes a base and a head from one ancestor.
func (s *server) pair(ancestor, base, head files) Pair {
	root := s.commit("", ancestor)
	return Pair{Base: s.commit(root, base), Head: s.commit(root, head)}
}

// conflicting makes n pull requests that each conflict with one base.
func (s *server) conflicting(n int) (pairs []Pair) {
	root := s.commit("", files{"shared": numbered("shared", 30), "FELIPE.md": "guide\n"})
	base := s.commit(root, files{"shared": numbered("shared", 30) + "base\n"})
	var stream strings.Builder
	for i := range n {
		name := fmt.Sprintf("pkg%d/file.go", i)
		stream.WriteString(s.importing(root, files{"shared": numbered("shared", 30) + name + "\n", name: numbered(name, 24)}))
	}
	for head := range strings.FieldsSeq(run(s.t, s.dir, stream.String(), "fast-import", "--quiet")) {
		pairs = append(pairs, Pair{base, head})
	}
	s.git("pack-refs", "--all")
	return pairs
}

func numbered(word string, n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s %d\n", word, i+1)
	}
	return b.String()
}

// run is git as a user or an agent runs it.
func run(t testing.TB, dir, stdin string, args ...string) string {
	t.Helper()
	cmd := exec.Command("git", args...)
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = dir, strings.NewReader(stdin), &stderr
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "GIT_CONFIG_NOSYSTEM=1"}
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("git %v: %v: %s", args, err, &stderr)
	}
	return strings.TrimSpace(string(out))
}

func write(t testing.TB, path, content string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o700))
	_ = os.Remove(path) // git's own files are read-only
	check(t, os.WriteFile(path, []byte(content), 0o600))
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
