package git

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/text"
)

func TestPush(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p, r := s.pair(files{"a": "1\n"}, files{"b": "2\n"}, files{"c": "3\n"}), s.repo()
	trial, err := r.TrialMerge(t.Context(), p)
	check(t, err)
	made, err := r.WriteCommit(t.Context(), Commit{Tree: trial.Tree, Parents: []string{p.Base}, Message: "New\n"}, time.Now())
	check(t, err)
	const branch = "-é/#1"
	expect := func(what string, push Push, want error, at string) {
		t.Helper()
		if err := r.Push(t.Context(), push); !errors.Is(err, want) {
			t.Fatalf("%s: %v, want %v", what, err, want)
		}
		if got := s.git("rev-parse", "refs/heads/"+branch); got != at {
			t.Fatalf("%s: the branch is at %s, want %s", what, got, at)
		}
	}
	expect("create", Push{Branch: branch, Commit: p.Head}, nil, p.Head)
	expect("exists", Push{Branch: branch, Commit: made}, ErrLease, p.Head)
	expect("moved", Push{Branch: branch, Commit: made, Expect: p.Base}, ErrLease, p.Head)
	expect("deleted", Push{Branch: "none", Commit: made, Expect: p.Base}, ErrLease, p.Head)
	expect("bad name", Push{Branch: "a:" + branch, Commit: made}, ErrRefused, p.Head)
	expect("lost commit", Push{Branch: branch, Commit: strings.Repeat("a", 40), Expect: p.Head}, ErrUnknownCommit, p.Head)

	force := Push{Branch: branch, Commit: made, Expect: p.Head}
	s.git("config", "receive.denyNonFastForwards", "true")
	expect("rules", force, ErrRefused, p.Head)
	s.git("config", "receive.denyNonFastForwards", "false")

	s.handle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) { w.WriteHeader(http.StatusForbidden) })
	expect("permission", force, ErrRefused, p.Head)
	s.handle(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		w.WriteHeader(http.StatusServiceUnavailable)
	})
	if err := r.Push(t.Context(), force); err == nil || errors.Is(err, ErrRefused) || errors.Is(err, ErrLease) {
		t.Fatalf("outage: %v", err)
	}
	s.handle(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		if strings.HasSuffix(r.URL.Path, "git-receive-pack") {
			backend.ServeHTTP(httptest.NewRecorder(), r)
			w.WriteHeader(http.StatusBadRequest) // which is not tried again
			return
		}
		backend.ServeHTTP(w, r)
	})
	expect("lost reply", force, nil, made)
	s.handle(nil)
	r = s.repo()
	expect("again, on another machine", force, nil, made)
	s.git("fsck", "--strict")
}

func TestPushSendsAForkTheBlobsThatTheCacheLacks(t *testing.T) {
	t.Parallel()
	s, fork := newServer(t), newServer(t)
	commit := s.commit(s.commit("", files{"a": "1\n"}), files{"a": "2\n"})
	check(t, s.repo().Push(t.Context(), Push{URL: "file://" + fork.dir, Branch: "b", Commit: commit}))
	if got := fork.git("show", "b~:a"); got != "1" {
		t.Errorf("the fork has %q", got)
	}
}

func checkout(t *testing.T, tree files) (*server, *Repo, *Worktree) {
	t.Helper()
	s := newServer(t)
	start, r := s.commit(s.commit("", files{"a": "0\n"}), tree), s.repo()
	w, err := r.Checkout(t.Context(), start)
	check(t, err)
	t.Cleanup(func() { check(t, w.Close()) })
	return s, r, w
}

func TestCollectKeepsCommitsAndCommitsTheRest(t *testing.T) {
	t.Parallel()
	s, r, w := checkout(t, files{
		"a": "1\n", "b": "2\n", ".gitignore": "*.log\n", "kept.log": "tracked\n", ".gitattributes": "* text\n", "dos": "x\r\n",
		"sub": submodule + strings.Repeat("1", 40),
	})
	agent := func(args ...string) string { return run(t, w.Dir, "", args...) }
	agent("log", "--patch")
	agent("commit", "--allow-empty", "-m", "Nothing")
	if work, err := w.Collect(t.Context(), "Rest"); err != nil || work.Head != w.start {
		t.Fatalf("with no change: %+v, %v", work, err)
	}

	write(t, filepath.Join(w.Dir, "-leak"), "key-in-a-file")
	agent("add", ".")
	agent("commit", "-m", "key-in-a-message, fixes #1")
	agent("pack-refs", "--all")
	check(t, os.Remove(filepath.Join(w.Dir, "-leak")))
	check(t, os.Remove(filepath.Join(w.Dir, "b")))
	for _, name := range []string{"a", "b/key-in-a-name", "kept.log", "new.log"} {
		write(t, filepath.Join(w.Dir, name), "new\n")
	}
	work, err := w.Collect(t.Context(), "Rest")
	check(t, err)
	if want := []string{"-leak", "a", "b", "b/key-in-a-name", "kept.log"}; !slices.Equal(work.Paths, want) {
		t.Errorf("paths %q, want %q", work.Paths, want)
	}
	for _, key := range []string{"key-in-a-file", "key-in-a-message", "key-in-a-name", "key-in-nothing"} {
		if work.Holds(text.NewSecrets(key)) == (key == "key-in-nothing") {
			t.Errorf("Holds is wrong about %s", key)
		}
	}
	check(t, w.Close())
	check(t, r.Push(t.Context(), Push{Branch: "c2", Commit: work.Head, Expect: w.start}))
	if got := s.git("log", "--format=%s", w.start+"..c2"); got != "Rest\nkey-in-a-message, Refs #1\nNothing" {
		t.Errorf("pushed %q", got)
	}
	s.git("fsck", "--strict")
}

func TestCollectRunsNothingThatTheAgentConfigured(t *testing.T) {
	t.Parallel()
	s, r, w := checkout(t, files{"a": "1\n", "sub": submodule + strings.Repeat("1", 40)})
	script := filepath.Join(t.TempDir(), "script")
	write(t, script, "#!/bin/sh\ntouch \"$0.ran\"\ncat\n")
	check(t, os.Chmod(script, 0o700))
	sub := filepath.Join(w.Dir, "sub")
	run(t, sub, "", "init", "--quiet")
	run(t, sub, "", "-c", "user.name=A", "-c", "user.email=a@example.com", "commit", "--allow-empty", "-m", "Inner")
	run(t, w.Dir, "", "commit", "--all", "-m", "Move the submodule")
	for _, dir := range []string{w.Dir, sub} {
		write(t, filepath.Join(dir, ".gitattributes"), "* filter=x\n")
		write(t, filepath.Join(dir, ".git/info/attributes"), "* filter=x\n")
		write(t, filepath.Join(dir, ".git/objects/info/alternates"), t.TempDir())
		write(t, filepath.Join(dir, ".git/config"), "[core]\nfsmonitor="+script+"\nworktree="+t.TempDir()+"\n[filter \"x\"]\nclean="+script+"\n[url \"file:///none\"]\ninsteadOf="+s.url+"\n")
		check(t, os.MkdirAll(filepath.Join(dir, ".git/hooks"), 0o700))
		for _, hook := range []string{"post-index-change", "pre-commit", "pre-push", "reference-transaction"} {
			check(t, os.Symlink(script, filepath.Join(dir, ".git/hooks", hook)))
		}
	}
	work, err := w.Collect(t.Context(), "Rest")
	check(t, err)
	check(t, r.Push(t.Context(), Push{Branch: "fix", Commit: work.Head}))
	if _, err := os.Stat(script + ".ran"); err == nil || !slices.Equal(work.Paths, []string{".gitattributes", "sub"}) {
		t.Errorf("the script ran (%v), or the paths are wrong: %q", err == nil, work.Paths)
	}
}

func TestCollectRefusesBadWork(t *testing.T) {
	t.Parallel()
	for name, act := range map[string]func(t *testing.T, dir string){
		"amend":       func(t *testing.T, dir string) { run(t, dir, "", "commit", "--amend", "-m", "Mine") },
		"reset":       func(t *testing.T, dir string) { run(t, dir, "", "reset", "--hard", "HEAD~") },
		"no .git":     func(t *testing.T, dir string) { check(t, os.RemoveAll(filepath.Join(dir, ".git"))) },
		"broken HEAD": func(t *testing.T, dir string) { write(t, filepath.Join(dir, ".git/HEAD"), "nonsense") },
		"token":       func(t *testing.T, dir string) { write(t, filepath.Join(dir, "env"), token) },
		"a repository": func(t *testing.T, dir string) {
			run(t, dir, "", "clone", "--quiet", "--shared", "--no-checkout", ".", "inner")
		},
		"an object under another's name": func(t *testing.T, dir string) {
			object := func(id string) string { return filepath.Join(dir, ".git/objects", id[:2], id[2:]) }
			write(t, filepath.Join(dir, "a"), "honest")
			run(t, dir, "", "commit", "--all", "-m", "Mine")
			check(t, os.Rename(object(run(t, dir, "other", "hash-object", "-w", "--stdin")), object(run(t, dir, "", "rev-parse", "HEAD:a"))))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, _, w := checkout(t, files{"a": "1\n"})
			act(t, w.Dir)
			if work, err := w.Collect(t.Context(), "Rest"); !errors.Is(err, ErrBadWork) {
				t.Errorf("%+v, %v", work.Paths, err)
			}
		})
	}
}
