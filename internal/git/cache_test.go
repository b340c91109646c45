package git

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"
)

// evidence is what `decide` asks about a pair made by conflicting.
func evidence(t testing.TB, r *Repo, p Pair) error {
	d, err := r.Diff(t.Context(), p, 1<<16)
	if err != nil {
		return err
	}
	trial, err := r.TrialMerge(t.Context(), p)
	if err == nil && (len(d.Files) != 2 || d.Truncated || len(trial.Conflicts) != 1 || len(trial.Conflicts[0].Hunks) != 1) {
		return fmt.Errorf("wrong evidence: %+v, %+v", d, trial)
	}
	return err
}

func TestPrepareTakesTwoFetchesAndThenNone(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t), t.TempDir()
	pairs := s.conflicting(3)
	base := s.commit(pairs[0].Base, files{"bystander": "not needed\n"})
	for i := range pairs {
		pairs[i].Base = base
	}
	for _, want := range []int{4, 0} {
		r := s.repoIn(dir)
		check(t, r.Prepare(t.Context(), pairs, "FELIPE.md", "absent"))
		for _, p := range pairs {
			check(t, evidence(t, r, p))
		}
		if guide, err := r.ReadFile(t.Context(), base, "FELIPE.md", 100); string(guide) != "guide\n" {
			t.Errorf("guide: %q, %v", guide, err)
		}
		if got := s.served(); got != want {
			t.Errorf("%d requests, want %d", got, want)
		}
	}
	clone := filepath.Join(s.repoIn(dir).dir, current)
	if got := run(t, clone, s.git("rev-parse", base+":bystander"), "cat-file", "--batch-check"); !strings.HasSuffix(got, "missing") {
		t.Errorf("an unneeded blob was fetched: %s", got)
	}
	check(t, filepath.WalkDir(dir, func(path string, _ fs.DirEntry, err error) error {
		if content, _ := os.ReadFile(path); s.repoIn(dir).cache.secrets.In(string(content)) {
			t.Errorf("the token is in %s", path)
		}
		return err
	}))

	// A later fetch brings only what is new: a commit and its tree.
	before := inPack(t, clone)
	_, err := s.repoIn(dir).CommitAt(t.Context(), s.commit(base, files{"more": "x"}), time.Now())
	check(t, err)
	if got := inPack(t, clone) - before; got != 2 {
		t.Errorf("%d objects were fetched, want 2", got)
	}
}

func inPack(t *testing.T, clone string) (n int) {
	_, rest, _ := strings.Cut(run(t, clone, "", "count-objects", "-v"), "in-pack: ")
	_, err := fmt.Sscan(rest, &n)
	check(t, err)
	return n
}

func TestABadPairFailsAlone(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	good, r := s.conflicting(1)[0], s.repo()
	unknown, unrelated := Pair{good.Base, strings.Repeat("a", 40)}, Pair{good.Base, s.commit("", files{"x": "y"})}
	option, tree := Pair{good.Base, "--all"}, Pair{good.Base, s.git("rev-parse", good.Head+"^{tree}")}
	check(t, r.Prepare(t.Context(), []Pair{unknown, unrelated, good, option, tree}))
	s.served()
	check(t, evidence(t, r, good))
	if s.served() > 0 {
		t.Error("the good pair was not prepared")
	}
	for p, want := range map[Pair]error{unknown: ErrUnknownCommit, unrelated: ErrUnrelated, option: nil, tree: nil} {
		if err := evidence(t, r, p); err == nil || want != nil && !errors.Is(err, want) {
			t.Errorf("%v: %v, want %v", p, err, want)
		}
	}
}

func TestNetworkFaults(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.conflicting(1)[0]
	var n atomic.Int32
	s.handle(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
		switch n.Add(1) {
		case 1, 8:
			w.WriteHeader(http.StatusBadGateway)
		case 3:
			reply := httptest.NewRecorder()
			backend.ServeHTTP(reply, r)
			w.Header().Set("Content-Type", reply.Header().Get("Content-Type"))
			_, _ = w.Write(reply.Body.Bytes()[:reply.Body.Len()/2])
		case 7:
			panic(http.ErrAbortHandler)
		default:
			backend.ServeHTTP(w, r)
		}
	})
	check(t, evidence(t, s.repo(), p))

	s.served()
	expired := NewCache(Options{Dir: t.TempDir(), Token: "an-expired-token", Environ: []string{"PATH=" + os.Getenv("PATH")}}).Repo(s.url)
	if err := evidence(t, expired, p); err == nil || !strings.Contains(err.Error(), "refused the token") || s.served() != 1 {
		t.Errorf("an expired token: %v", err)
	}
}

func TestTheTokenGoesToNoOtherHost(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p, r := s.conflicting(1)[0], s.repo()
	check(t, evidence(t, r, p))
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Errorf("the token reached %s", r.URL)
		}
		w.WriteHeader(http.StatusNotFound)
	}))
	defer other.Close()
	if err := r.Push(t.Context(), Push{URL: other.URL + "/fork.git", Branch: "b", Commit: p.Head}); !errors.Is(err, ErrRefused) {
		t.Errorf("push: %v", err)
	}
	s.handle(func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		http.Redirect(w, r, other.URL+r.URL.RequestURI(), http.StatusFound)
	})
	if evidence(t, s.repo(), p) == nil {
		t.Error("a redirect was no error")
	}
}

func TestOnlyTheProxyComesFromTheUsersEnvironment(t *testing.T) {
	t.Parallel()
	s, home := newServer(t), t.TempDir()
	p := s.conflicting(1)[0]
	write(t, filepath.Join(home, ".gitconfig"), "not a configuration\n")
	r := NewCache(Options{Dir: t.TempDir(), Token: token, Environ: []string{
		"PATH=" + os.Getenv("PATH"), "HOME=" + home, "GIT_CONFIG_GLOBAL=" + home + "/.gitconfig", "GIT_OBJECT_DIRECTORY=" + home + "/none",
		"HTTP_PROXY=" + strings.TrimSuffix(s.url, "/app.git"),
	}}).Repo("http://git.localhost/app.git")
	check(t, evidence(t, r, p))
}

func TestBadURLsAreRefused(t *testing.T) {
	t.Parallel()
	c := NewCache(Options{Dir: t.TempDir()})
	for _, url := range []string{"", "ext::true", "-u", "ssh://localhost/a", "/a", "http://me:password@localhost/a"} {
		_, err := c.Repo(url).Diff(t.Context(), Pair{}, 0)
		if err == nil || !strings.Contains(err.Error(), "clone URL") || strings.Contains(err.Error(), "password") {
			t.Errorf("%q: %v", url, err)
		}
	}
}

func TestADamagedCloneIsRebuilt(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	pairs := s.conflicting(2)
	garble := func(old string) string { return old[:len(old)/2] + "garbage" + old[min(len(old), len(old)/2+7):] }
	empty := func(string) string { return "" }
	for name, tc := range map[string]struct {
		glob   string
		damage func(string) string
	}{
		"garbled packs": {"objects/pack/*.pack", garble}, "empty packs": {"objects/pack/*.pack", empty},
		"empty indexes": {"objects/pack/*.idx", empty}, "garbled indexes": {"objects/pack/*.idx", garble},
		"empty objects": {"objects/??/*", empty}, "garbled objects": {"objects/??/*", garble},
		"config": {"config", garble}, "HEAD": {"HEAD", empty}, "garbled refs": {"refs/tips/*", garble},
		"dangling refs": {"refs/tips/*", func(string) string { return strings.Repeat("b", 40) + "\n" }},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			r := s.repoIn(dir)
			check(t, evidence(t, r, pairs[0]))
			victims, _ := filepath.Glob(filepath.Join(r.dir, current, tc.glob))
			if len(victims) == 0 {
				t.Fatal("nothing to damage")
			}
			for _, path := range victims {
				old, err := os.ReadFile(path)
				check(t, err)
				write(t, path, tc.damage(string(old)))
			}
			check(t, evidence(t, r, pairs[0]))
			check(t, evidence(t, s.repoIn(dir), pairs[1]))
			s.repoIn(dir).cache.sweep(t.Context())
			if left := children(r.dir); len(left) != 2 {
				t.Errorf("want one clone and its link, have %v", left)
			}
		})
	}
}

// Locks belong to open files, so Caches in one process exclude each other as processes do.
func TestCachesShareADirectory(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t), t.TempDir()
	pairs := s.conflicting(4)
	var g errgroup.Group
	for range 3 {
		r := s.repoIn(dir)
		for _, p := range pairs {
			g.Go(func() error { return evidence(t, r, p) })
			g.Go(func() error {
				c, err := r.open(t.Context())
				if err == nil {
					c.release()
					c.retire(t.Context())
				}
				return err
			})
		}
	}
	check(t, g.Wait())
}

func TestAProcessKilledAtAnyRequestLeavesNothingInTheWay(t *testing.T) {
	t.Parallel()
	if job := strings.Fields(os.Getenv("FELIPE_TEST_VICTIM")); len(job) > 0 {
		r := (&server{url: job[0]}).repoIn(os.Getenv("FELIPE_TEST_CACHE"))
		_, err := r.Checkout(t.Context(), job[2])
		check(t, errors.Join(err, evidence(t, r, Pair{job[1], job[2]})))
		t.Fatal("it was never killed")
	}
	s := newServer(t)
	p := s.conflicting(1)[0]
	for _, fatal := range []int32{2, 4, 6} { // the requests that bring packs
		dir := t.TempDir()
		victim := exec.Command(os.Args[0], "-test.run="+t.Name())
		victim.Env = []string{"PATH=" + os.Getenv("PATH"), "FELIPE_TEST_CACHE=" + dir, "FELIPE_TEST_VICTIM=" + s.url + " " + p.Base + " " + p.Head}
		var n atomic.Int32
		started := make(chan struct{})
		s.handle(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
			if <-started; n.Add(1) == fatal {
				_ = victim.Process.Kill()
				w.WriteHeader(http.StatusBadRequest)
				return
			}
			backend.ServeHTTP(w, r)
		})
		check(t, victim.Start())
		close(started)
		if err := victim.Wait(); victim.ProcessState.Exited() {
			t.Fatalf("the victim ended by itself: %v", err)
		}
		r := s.repoIn(dir)
		check(t, evidence(t, r, p))
		if left := children(filepath.Join(r.cache.root, "work")); len(left) > 0 {
			t.Errorf("left behind: %v", left)
		}
	}
}

func TestSweepTakesOnlyWhatNobodyHolds(t *testing.T) {
	t.Parallel()
	s, dir := newServer(t), t.TempDir()
	commit, r := s.commit("", files{"a": "1\n"}), s.repoIn(dir)
	live, err := r.Checkout(t.Context(), commit)
	check(t, err)
	dead, err := r.Checkout(t.Context(), commit)
	check(t, err)
	dead.scratch.release() // as the kernel does for a killed process
	dead.clone.release()
	check(t, os.Chmod(dead.Dir, 0o500))
	old := time.Now().Add(-maxAge - time.Hour)
	check(t, os.Chtimes(filepath.Join(live.clone.dir, leaseFile), old, old))

	s.repoIn(dir).cache.sweep(t.Context())
	if _, err := os.Stat(dead.Dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the dead worktree: %v", err)
	}
	// The live one outlasts its clone's retirement, and so does its work.
	write(t, filepath.Join(live.Dir, "a"), "2\n")
	work, err := live.Collect(t.Context(), "Fix")
	check(t, err)
	check(t, live.Close())
	r.cache.sweep(t.Context())
	check(t, r.Push(t.Context(), Push{Branch: "fix", Commit: work.Head}))
	if _, err := os.Stat(live.clone.dir); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the old clone: %v", err)
	}
}

func TestVersion(t *testing.T) {
	t.Parallel()
	_, err := Version(t.Context())
	check(t, err)
	for said, ok := range map[string]bool{"2.39.3 (Apple Git-145)": true, "3.0.0": true, "2.38.5": false, "1.99.0": false, "?": false} {
		if _, err := checkVersion("git version " + said + "\n"); (err == nil) != ok {
			t.Errorf("%s: %v", said, err)
		}
	}
}

// BenchmarkColdEvidence prepares, diffs and merges conflicting PRs at 50 ms per HTTP request. The server
// runs on the same machine, and its time counts.
func BenchmarkColdEvidence(b *testing.B) {
	for _, size := range []struct{ repos, pulls int }{{4, 5}, {1, 100}, {1, 1000}} {
		b.Run(fmt.Sprintf("%dx%d", size.repos, size.pulls), func(b *testing.B) {
			queue := map[*server][]Pair{}
			for range size.repos {
				s := newServer(b)
				queue[s] = s.conflicting(size.pulls)
				s.handle(func(w http.ResponseWriter, r *http.Request, backend http.Handler) {
					time.Sleep(50 * time.Millisecond)
					backend.ServeHTTP(w, r)
				})
			}
			for b.Loop() {
				var repos errgroup.Group
				dir := b.TempDir()
				for s, pairs := range queue {
					repos.Go(func() error {
						r := s.repoIn(dir)
						if err := r.Prepare(b.Context(), pairs, "FELIPE.md"); err != nil {
							return err
						}
						var pulls errgroup.Group
						pulls.SetLimit(8)
						for _, p := range pairs {
							pulls.Go(func() error { return evidence(b, r, p) })
						}
						return pulls.Wait()
					})
				}
				check(b, repos.Wait())
			}
		})
	}
}
