package git

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func (w *Worktree) put(t *testing.T, change files) {
	t.Helper()
	for name, content := range change {
		write(t, filepath.Join(w.Dir, name), content)
	}
}

func TestCollectStoresFilesAsTheBaseSays(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.pair(
		files{"old.bat": "old\r\n", "dos.txt": "old\r\n", "unix.txt": "same\n"},
		files{
			".gitattributes":   "*.bat eol=crlf\n*.txt text=auto\n*.ps1 text working-tree-encoding=UTF-16LE-BOM\n",
			"d/.gitattributes": "*.bat binary\n",
		},
		files{".gitattributes": "* -text\n*.md text\n"})
	r := s.repo()
	w, err := r.CheckoutPR(t.Context(), p)
	check(t, err)
	defer func() { check(t, w.Close()) }()

	w.put(t, files{"unix.txt": "same\r\n"})
	if work, err := w.Collect(t.Context(), "Rest"); err != nil || work.Head != p.Head {
		t.Fatalf("with only new line ends: %+v, %v", work.Paths, err)
	}
	w.put(t, files{"own.bat": "a\r\n"})
	run(t, w.Dir, "", "add", ".")
	run(t, w.Dir, "", "commit", "-m", "Mine")
	w.put(t, files{
		"new.txt": "a\r\n", "data.txt": "\x00\r\n", "dos.txt": "a\r\n", "d/raw.bat": "a\r\n", "a.md": "a\r\n",
		"a.ps1": "\xff\xfea\x00\r\x00\n\x00",
	})
	work, err := w.Collect(t.Context(), "Rest")
	check(t, err)
	for name, want := range (files{
		"own.bat": "a\n", "new.txt": "a\n", "a.ps1": "a\n", "unix.txt": "same\n",
		"old.bat": "old\r\n", "data.txt": "\x00\r\n", "dos.txt": "a\r\n", "d/raw.bat": "a\r\n", "a.md": "a\r\n",
	}) {
		if got, err := r.ReadFile(t.Context(), work.Head, name, 100); err != nil || string(got) != want {
			t.Errorf("%s is %q (%v), want %q", name, got, err, want)
		}
	}
}

func TestCollectWritesAsTheAccountAndInThePRsStyle(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	base := s.commit("", files{"a": "1\n"})
	as := func(message, tree, parent string) string {
		return s.git("-c", "user.name=A", "-c", "user.email=a@example.com", "commit-tree", "-m", message, "-p", parent, tree)
	}
	plan := as("Initial plan", base+"^{tree}", base)
	head := as("feat: b\n\nSigned-off-by: A <a@example.com>", s.commit(base, files{"b": "2\n"})+"^{tree}", plan)
	s.git("branch", "pr", head)

	const who = "bot <1+bot@users.noreply.example.com>"
	r := s.repo().As(Identity{Name: "<bot>\n", Email: "1+bot@users.noreply.example.com"})
	w, err := r.CheckoutPR(t.Context(), Pair{Base: base, Head: head})
	check(t, err)
	defer func() { check(t, w.Close()) }()
	w.put(t, files{"a": "own\n"})
	run(t, w.Dir, "", "commit", "--all", "-m", "test: ask @owner [skip ci]")
	w.put(t, files{"a": "rest\n"})
	work, err := w.Collect(t.Context(), "Mend it")
	check(t, err)
	check(t, r.Push(t.Context(), Push{Branch: "pr", Commit: work.Head, Expect: head}))

	got := s.git("log", "--format=%an <%ae>, %cn <%ce>: %B", head+"..pr")
	by, signOff := who+", "+who+": ", "\n\nSigned-off-by: "+who
	if want := by + "fix: mend it" + signOff + "\n\n" + by + "test: ask @\u2060owner" + signOff; got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestCollectNamesTheFileAtFault(t *testing.T) {
	t.Parallel()
	const markers = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"
	grow := func(t *testing.T, w *Worktree, name string) {
		w.put(t, files{name: ""})
		check(t, os.Truncate(filepath.Join(w.Dir, name), maxWork+1))
	}
	for name, tc := range map[string]struct {
		act  func(*testing.T, *Worktree)
		want error
	}{
		"core.dump": {func(t *testing.T, w *Worktree) { grow(t, w, "core.dump") }, ErrBadWork},
		"tracked":   {func(t *testing.T, w *Worktree) { grow(t, w, "tracked") }, ErrBadWork},
		"half.go":   {func(t *testing.T, w *Worktree) { w.put(t, files{"half.go": "a\r\n>>>>>>> x\r\n"}) }, ErrBadWork},
		"guide.md":  {func(t *testing.T, w *Worktree) { w.put(t, files{"guide.md": markers + markers}) }, ErrBadWork},
		"new.csv":   {func(t *testing.T, w *Worktree) { w.put(t, files{"new.csv": "1,2\n"}) }, ErrNeedsLFS},
		"none": {func(t *testing.T, w *Worktree) {
			w.put(t, files{"guide.md": markers + "Title\n=======\n"})
			run(t, w.Dir, "", "mv", "old.csv", "moved.csv")
		}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			_, _, w := checkout(t, files{
				"tracked": "1\n", "guide.md": markers, "old.csv": "a pointer\n", ".gitattributes": "*.csv filter=lfs\n",
			})
			tc.act(t, w)
			_, err := w.Collect(t.Context(), "Rest")
			if !errors.Is(err, tc.want) || err != nil && !strings.Contains(err.Error(), `"`+name+`"`) {
				t.Errorf("got %v, want %v", err, tc.want)
			}
		})
	}
}

func TestAFixThatIsIgnoredIsToldFromWhatABuildLeaves(t *testing.T) {
	t.Parallel()
	_, _, w := checkout(t, files{"main.go": "1\n", ".gitignore": "build/\nvendor/\n*.log\n"})
	expect := func(report string, want ...string) {
		t.Helper()
		work, err := w.Collect(t.Context(), "Rest")
		check(t, err)
		if got := work.WronglyIgnored(report); !slices.Equal(got, want) {
			t.Errorf("after %q: got %q, want %q", report, got, want)
		}
	}
	w.put(t, files{"vendor/lib.go": "1\n", "test.log": "ok\n", "build/app": "\x00"})
	expect("The tests pass.")
	w.put(t, files{"src/build/auth.go": "1\n"})
	expect("Added the check.", "src/build/auth.go")
	w.put(t, files{"main.go": "2\n"})
	expect("Fixed main.go; see test.log.")
	expect("main.go now calls auth.go.", "src/build/auth.go")
}

func TestMergePathsFollowARenameOnTheBase(t *testing.T) {
	t.Parallel()
	s, rules := newServer(t), numbered("rule", 30)
	p := s.pair(
		files{"notes.md": rules, "both": "a\n"},
		files{"notes.md": gone, "AGENTS.md": rules, "both": "b\n", "other": "1\n"},
		files{"notes.md": rules + "Use tabs.\n", "both": gone})
	got, err := s.repo().MergePaths(t.Context(), p)
	if want := []string{"AGENTS.md", "both"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q (%v), want %q", got, err, want)
	}
}
