package sandbox_test

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

const poem = "1\n2\n3\n4\n5\n6\n7\n8\n9\n"

func start(t testing.TB) (*sandbox.Sandbox, *sandbox.Repo) {
	t.Helper()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	return hub, hub.AddRepo("acme/cli", sandbox.RepoSpec{
		Files: sandbox.Files{"poem": poem, "a.b": "x\n", "a/b": "y\n"}, Roles: sandbox.Roles{"ann": sandbox.Admin, "bob": sandbox.Write},
	})
}

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func line(old, text string) sandbox.Files {
	return sandbox.Files{"poem": strings.Replace(poem, old, text, 1)}
}

// A clone is a working copy, made and used by real git.
type clone struct {
	t   *testing.T
	dir string
}

func (c clone) try(args ...string) (string, error) {
	cmd := exec.Command("git", append([]string{"-c", "user.name=x", "-c", "user.email=x@example.com"}, args...)...)
	cmd.Dir, cmd.Env = c.dir, []string{"PATH=" + os.Getenv("PATH"), "HOME=" + c.dir, "GIT_CONFIG_NOSYSTEM=1", "GIT_TERMINAL_PROMPT=0"}
	out, err := cmd.CombinedOutput()
	return strings.TrimSpace(string(out)), err
}

func (c clone) git(args ...string) string {
	c.t.Helper()
	out, err := c.try(args...)
	if err != nil {
		c.t.Fatalf("git %v: %v\n%s", args, err, out)
	}
	return out
}

func (c clone) commit(name, content string) string {
	c.t.Helper()
	if err := os.WriteFile(filepath.Join(c.dir, name), []byte(content), 0o600); err != nil {
		c.t.Fatal(err)
	}
	c.git("add", name)
	c.git("commit", "-m", "Change "+name)
	return c.git("rev-parse", "HEAD")
}

func remote(hub *sandbox.Sandbox, repo *sandbox.Repo, login string) string {
	return strings.Replace(repo.CloneURL(), "//", "//x:"+hub.Token(login)+"@", 1)
}

func TestAPushByGitMovesThePR(t *testing.T) {
	t.Parallel()
	hub, repo := start(t)
	repo.SetRules("main", sandbox.Rules{Approvals: 1, DismissStale: true})
	pr := repo.OpenPR(sandbox.PRSpec{Branch: "work", Files: line("1", "one")})
	pr.Review("ann", sandbox.Approved, "")
	repo.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Red })

	c := clone{t, t.TempDir()}
	if out, err := c.try("clone", repo.CloneURL(), "."); err == nil {
		t.Fatalf("a clone with no token worked: %s", out)
	}
	c.git("clone", "--filter=blob:none", "--branch=work", remote(hub, repo, "bob"), ".")
	head := c.commit("new", "text\n")
	c.git("push")

	state := pr.State()
	equal(t, state.Head, head)
	equal(t, state.Paths, []string{"new", "poem"})
	equal(t, state.Reviews[0].Verdict, sandbox.Dismissed)
	equal(t, repo.Checks(head)[0].Result, sandbox.Failure)
	equal(t, c.git("ls-remote", "origin", "refs/pull/1/head"), head+"\trefs/pull/1/head")
	last := repo.Activity()[len(repo.Activity())-1]
	equal(t, []string{last.By, last.Type, last.After}, []string{"bob", "push", head})

	for want, args := range map[string][]string{
		"rule violations": {"origin", "HEAD:main"},
		"hidden ref":      {"origin", "HEAD:refs/pull/9/head"},
		"403":             {remote(hub, repo, "stranger"), "HEAD:other"},
	} {
		if out, err := c.try(append([]string{"push"}, args...)...); err == nil || !strings.Contains(out, want) {
			t.Errorf("a push gave %v, want %q:\n%s", err, want, out)
		}
	}
	c.git("push", "origin", ":work")
	equal(t, pr.State().Open, false)
	equal(t, pr.Reopen("ann"), false)
	equal(t, hub.Errors(), nil)
}

func TestAForkTakesMaintainersPushesOnlyIfEditable(t *testing.T) {
	t.Parallel()
	hub, repo := start(t)
	c := clone{t, t.TempDir()}
	c.git("clone", remote(hub, repo, "bob"), ".")
	for author, editable := range map[string]bool{"eve": false, "fay": true} {
		pr := repo.OpenPR(sandbox.PRSpec{Author: author, Branch: "work", Fork: true, Editable: editable, Files: line("1", author)})
		c.git("fetch", "origin", pr.Head())
		c.git("switch", "--detach", pr.Head())
		head := c.commit("new", "text\n")
		_, err := c.try("push", remote(hub, hub.Repo(author+"/cli"), "bob"), "HEAD:work")
		equal(t, []bool{err == nil, pr.Head() == head}, []bool{editable, editable})
	}
}

func TestEachMergeMethodLeavesAHistoryThatGitAccepts(t *testing.T) {
	t.Parallel()
	for method, commits := range map[pull.Method]int{pull.Squash: 3, pull.Rebase: 4, pull.MergeCommit: 5} {
		hub, repo := start(t)
		issue := repo.OpenIssue(sandbox.IssueSpec{Title: "Bug"})
		pr := repo.OpenPR(sandbox.PRSpec{Files: line("1", "one"), Body: "Fixes #1"})
		pr.Push(sandbox.Change{Files: sandbox.Files{"a/b": sandbox.Deleted}})
		repo.Push("main", sandbox.Change{Files: line("9", "nine")})
		client := hub.MemoryClient("bob")
		s, _ := client.Snapshot(t.Context(), pr.Ref())
		if err := client.Merge(t.Context(), s.Target, github.Landing{Method: method}); err != nil {
			t.Fatal(err)
		}
		equal(t, repo.Files("main"), sandbox.Files{"poem": "one\n2\n3\n4\n5\n6\n7\n8\nnine\n", "a.b": "x\n"})
		equal(t, len(repo.Log("main")), commits)
		equal(t, issue.State().Open, false)
		clone{t, repo.Dir()}.git("fsck", "--strict")
	}
}

func TestMergeState(t *testing.T) {
	t.Parallel()
	ci := []string{"ci"}
	for name, c := range map[string]struct {
		rules  sandbox.Rules
		checks []sandbox.Check
		base   sandbox.Files
		review sandbox.Verdict
		want   pull.MergeState
	}{
		"no rules":          {want: pull.Clean},
		"same line":         {base: line("1", "uno"), want: pull.Dirty},
		"file meets folder": {base: sandbox.Files{"new/x": "x"}, want: pull.Dirty},
		"optional failure":  {checks: sandbox.Red, want: pull.Unstable},
		"required missing":  {rules: sandbox.Rules{Checks: ci}, want: pull.Blocked},
		"required running":  {rules: sandbox.Rules{Checks: ci, Classic: true}, checks: sandbox.Running, want: pull.Blocked},
		"behind and lax":    {rules: sandbox.Rules{Checks: ci}, checks: sandbox.Green, base: line("9", "x"), want: pull.Clean},
		"behind and strict": {rules: sandbox.Rules{Checks: ci, Strict: true}, checks: sandbox.Green, base: line("9", "x"), want: pull.Behind},
		"unapproved":        {rules: sandbox.Rules{Approvals: 1}, review: sandbox.Commented, want: pull.Blocked},
		"approved":          {rules: sandbox.Rules{Approvals: 1}, review: sandbox.Approved, want: pull.Clean},
		"open thread":       {rules: sandbox.Rules{ResolveThreads: true}, review: sandbox.Approved, want: pull.Blocked},
	} {
		t.Run(name, func(t *testing.T) {
			hub, repo := start(t)
			repo.SetRules("main", c.rules)
			pr := repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"poem": "one" + poem[1:], "new": "x"}, Checks: c.checks})
			if c.base != nil {
				repo.Push("main", sandbox.Change{Files: c.base})
			}
			if c.review != "" {
				pr.Review("bob", c.review, "", sandbox.LineComment{Path: "poem", Line: 1, Body: "Why?"})
			}
			s, _ := hub.MemoryClient("bob").Snapshot(t.Context(), pr.Ref())
			equal(t, s.MergeState, c.want)

			ruled := c.want == pull.Blocked || c.want == pull.Behind
			equal(t, hub.MemoryClient("bob").Merge(t.Context(), s.Target, github.Landing{Method: pull.Squash}) == nil, !ruled && c.want != pull.Dirty)
			equal(t, hub.MemoryClient("ann").Merge(t.Context(), s.Target, github.Landing{Method: pull.Squash}) == nil, ruled) // the others are merged, or cannot be
			equal(t, pr.State().Merge.Bypassed != "", ruled)
		})
	}
}

func TestAutoMergeStaysArmedOverAWritersPush(t *testing.T) {
	t.Parallel()
	_, repo := start(t)
	repo.SetRules("main", sandbox.Rules{Checks: []string{"ci"}})
	pr := repo.OpenPR(sandbox.PRSpec{Files: line("1", "one")})
	pr.ArmAutoMerge("bob")
	equal(t, pr.State().Merged, false)
	head := pr.Push(sandbox.Change{Files: line("1", "unseen"), Checks: sandbox.Green})
	equal(t, pr.State().Merge.Head, head)
}

func TestEnvMakesTheSandboxTheProxy(t *testing.T) {
	t.Parallel()
	hub, _ := start(t)
	env := map[string]string{}
	for _, entry := range hub.Env("ann") {
		name, value, _ := strings.Cut(entry, "=")
		env[name] = value
	}
	proxy, _ := url.Parse(env["HTTP_PROXY"])
	client, _ := github.New(github.Options{Host: env["GH_HOST"], Token: env["GH_TOKEN"], Transport: &http.Transport{Proxy: http.ProxyURL(proxy)}})
	hub.Advance(72 * time.Hour)
	login, err := client.Login(t.Context())
	equal(t, fmt.Sprint(login, " ", err), "ann <nil>")
	equal(t, client.Now().After(time.Now().Add(71*time.Hour)), true)
}

func TestAnUnknownRouteIsRecorded(t *testing.T) {
	t.Parallel()
	hub, _ := start(t)
	req, _ := http.NewRequest(http.MethodGet, "http://api."+sandbox.Host+"/repos/acme/cli/stars", nil)
	req.Header.Set("Authorization", "token "+hub.Token("ann"))
	resp, err := hub.RoundTrip(req)
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	equal(t, len(hub.Errors()), 1)
}

func TestHooksMayActOnTheScenario(t *testing.T) {
	t.Parallel()
	hub, repo := start(t)
	pr := repo.OpenPR(sandbox.PRSpec{Files: line("1", "one")})
	var seen []int
	hub.Inject(sandbox.Fault{
		When: sandbox.Writes, Skip: 1,
		Before: func(sandbox.Request) { pr.Comment("ann", "between") },
		After:  func(r sandbox.Request) { seen = append(seen, r.Status, len(pr.State().Comments)) },
	})
	for _, body := range []string{"a", "b", "c"} {
		if err := hub.Client("bob").Comment(t.Context(), pr.Ref(), body); err != nil {
			t.Fatal(err)
		}
	}
	equal(t, seen, []int{http.StatusCreated, 3})
	equal(t, pr.State().Comments[1].Body, "between")
	equal(t, len(hub.Writes()), 3)
}

// world makes a repository, merges three PRs through the API, and drops it.
func world(t testing.TB, hub *sandbox.Sandbox, name string) {
	repo := hub.AddRepo(name, sandbox.RepoSpec{})
	defer repo.Drop()
	client := hub.MemoryClient("felipe[bot]")
	for i := range 3 {
		pr := repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{fmt.Sprint("docs/", i): "x"}, Checks: sandbox.Green})
		repo.Push("main", sandbox.Change{Files: sandbox.Files{"README.md": fmt.Sprint(i)}})
		s, _ := client.Snapshot(t.Context(), pr.Ref())
		if err := client.Merge(t.Context(), s.Target, github.Landing{Method: pull.Squash}); err != nil {
			t.Error(err)
		}
	}
}

func TestWorldsSideBySide(t *testing.T) {
	t.Parallel()
	hub, _ := start(t)
	var group sync.WaitGroup
	for i := range 8 {
		group.Go(func() { world(t, hub, fmt.Sprint("acme/r", i)) })
	}
	group.Wait()
	equal(t, hub.Repo("acme/r0") == nil, true)
}

func BenchmarkWorld(b *testing.B) {
	hub, _ := start(b)
	for b.Loop() {
		world(b, hub, "acme/bench")
		hub.ClearRequests()
	}
}
