package git

import (
	"errors"
	"io/fs"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
)

func TestDiffListsEveryKindOfChange(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	const odd = "-é *\n\"x\""
	p := s.pair(
		files{"edit": "a\nb\n", "old": numbered("old", 20), "drop": "x\n", "turn": "file\n"},
		files{"elsewhere": "y\n"},
		files{
			"edit": "a\ndiff --git a/x b/x\n", "old": gone, "new": numbered("old", 21), "drop": gone, "turn": link + "edit",
			"image": "\x00\x01", "sub": submodule + strings.Repeat("1", 40), odd: "odd\n", ".gitattributes": "* -diff\n",
		})
	d, err := s.repo().Diff(t.Context(), p, 1<<20)
	check(t, err)
	want := []File{
		{Path: odd, Status: Added, NewMode: ModeFile, Added: 1},
		{Path: ".gitattributes", Status: Added, NewMode: ModeFile, Added: 1},
		{Path: "drop", Status: Deleted, OldMode: ModeFile, Deleted: 1},
		{Path: "edit", Status: Modified, OldMode: ModeFile, NewMode: ModeFile, Added: 1, Deleted: 1},
		{Path: "image", Status: Added, NewMode: ModeFile, Binary: true},
		{Path: "new", OldPath: "old", Status: Renamed, OldMode: ModeFile, NewMode: ModeFile, Added: 1},
		{Path: "sub", Status: Added, NewMode: ModeSubmodule, Added: 1},
		{Path: "turn", Status: TypeChanged, OldMode: ModeFile, NewMode: ModeLink, Added: 1, Deleted: 1},
	}
	if diff := cmp.Diff(want, d.Files, cmpopts.IgnoreFields(File{}, "Patch", "OldID", "NewID")); diff != "" || d.Truncated {
		t.Fatalf("truncated: %v\n%s", d.Truncated, diff)
	}
	whole := ""
	for _, f := range d.Files {
		whole += f.Patch
		if first, _, _ := strings.Cut(f.Patch, "\n"); f.Path != odd && !strings.HasSuffix(first, " b/"+f.Path) {
			t.Errorf("%s has the patch %q", f.Path, first)
		}
		if f.LinkOrSubmodule() != (f.Path == "sub" || f.Path == "turn") {
			t.Errorf("%s: LinkOrSubmodule is wrong", f.Path)
		}
	}
	if want := s.git("-c", "core.quotePath=false", "diff", p.Base+"..."+p.Head); stripIndex(whole) != stripIndex(want+"\n") {
		t.Errorf("the patches add up to\n%s\nwant\n%s", whole, want)
	}
}

func stripIndex(patch string) (kept string) {
	for line := range strings.Lines(patch) {
		if !strings.HasPrefix(line, "index ") {
			kept += line
		}
	}
	return kept
}

func TestDiffLeavesOutOnlyWhatDoesNotFit(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	p := s.pair(files{"a": "1\n"}, nil, files{"a": "2\n", "b": numbered("huge", 200_000), "c*": "3\n", "cd": numbered("large", 500), "e": "4\n"})
	r := s.repo()
	for limit, want := range map[int]string{1000: "a c* e ", 0: ""} {
		d, err := r.Diff(t.Context(), p, limit)
		check(t, err)
		got := ""
		for _, f := range d.Files {
			if f.Patch != "" {
				got += f.Path + " "
			}
		}
		if got != want || !d.Truncated || len(d.Files) != 5 || d.Files[1].Added != 200_000 {
			t.Errorf("limit %d: patches for %q of %d files, truncated %v", limit, got, len(d.Files), d.Truncated)
		}
	}
}

func TestTrialMerge(t *testing.T) {
	t.Parallel()
	const usual = "<<<<<<< ours\n=======\n>>>>>>> theirs\n"
	ruler, body := strings.Repeat("=", markerSize)+"\n", numbered("line", 20)
	hunk := []Hunk{{Base: "b\n", Head: "h\n", Ancestor: "a\n"}}
	for name, tc := range map[string]struct {
		ancestor, base, head files
		want                 Trial
	}{
		"clean":         {files{"f": body}, files{"f": "top\n" + body}, files{"f": body + "end\n"}, Trial{Clean: true}},
		"in the base":   {files{"f": body}, files{"f": "top\n" + body + "end\n"}, files{"f": body + "end\n"}, Trial{Clean: true, InBase: true}},
		"base renamed":  {files{"f": body}, files{"f": gone, "g": "top\n" + body}, files{"f": body + "end\n"}, Trial{Clean: true}},
		"head renamed":  {files{"f": body}, files{"f": "top\n" + body}, files{"f": gone, "g": body + "end\n"}, Trial{Clean: true}},
		"usual markers": {files{"f": usual + ruler + "a\n"}, files{"f": usual + ruler + "b\n"}, files{"f": usual + ruler + "h\n"}, Trial{Conflicts: []Conflict{{Path: "f", Kind: "content", Hunks: hunk, Textual: true}}}},
		"our marker":    {files{"f": "a\n"}, files{"f": "b\n"}, files{"f": ruler}, Trial{Conflicts: []Conflict{{Path: "f", Kind: "content"}}}},
		"no last newline": {files{"- f": "a"}, files{"- f": "b"}, files{"- f": "h"},
			Trial{Conflicts: []Conflict{{Path: "- f", Kind: "content", Hunks: hunk, Textual: true, NoFinalNewline: true}}}},
		"both added": {files{"x": ""}, files{"f": "b\n"}, files{"f": "h\n"}, Trial{Conflicts: []Conflict{{Path: "f", Kind: "add/add", Hunks: []Hunk{{Base: "b\n", Head: "h\n"}}, Textual: true}}}},
		"deleted":    {files{"f": "a\n"}, files{"f": gone}, files{"f": "h\n"}, Trial{Conflicts: []Conflict{{Path: "f", Kind: "modify/delete"}}}},
		"binary":     {files{"f": "\x00a"}, files{"f": "\x00b"}, files{"f": "\x00h"}, Trial{Conflicts: []Conflict{{Path: "f", Kind: "binary"}}}},
		"link":       {files{"f": link + "a"}, files{"f": link + "b"}, files{"f": link + "h"}, Trial{Conflicts: []Conflict{{Path: "f", Kind: "link"}}}},
		"submodule": {files{"f": submodule + strings.Repeat("1", 40)}, files{"f": submodule + strings.Repeat("2", 40)}, files{"f": submodule + strings.Repeat("3", 40)},
			Trial{Conflicts: []Conflict{{Path: "f", Kind: "submodule"}}}},
		"moved folder": {files{"d/f": body}, files{"d/f": gone, "e/f": body + "end\n"}, files{"d/g": "h\n"},
			Trial{Conflicts: []Conflict{{Path: "e/g", Kind: "directory rename suggested"}}}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newServer(t)
			p, r := s.pair(tc.ancestor, tc.base, tc.head), s.repo()
			check(t, r.Prepare(t.Context(), []Pair{p}))
			s.served()
			got, err := r.TrialMerge(t.Context(), p)
			check(t, err)
			ignore := cmp.Options{cmpopts.IgnoreFields(Trial{}, "Tree"), cmpopts.IgnoreFields(Conflict{}, "Mode"), cmpopts.IgnoreFields(Hunk{}, "Before")}
			if diff := cmp.Diff(tc.want, got, ignore); diff != "" {
				t.Error(diff)
			}
			if s.served() > 0 {
				t.Error("Prepare left a blob to fetch")
			}
		})
	}
}

func TestTrialMergeOnOneLineOfHistory(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	first := s.commit("", files{"a": "1\n"})
	second := s.commit(first, files{"a": "2\n"})
	r, tree := s.repo(), s.git("rev-parse", second+"^{tree}")
	for p, inBase := range map[Pair]bool{{first, second}: false, {second, first}: true, {second, s.commit(second, nil)}: true} {
		if got, err := r.TrialMerge(t.Context(), p); !got.Clean || got.InBase != inBase || got.Tree != tree {
			t.Errorf("%v: %+v, %v", p, got, err)
		}
	}
}

func TestReadFile(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	commit := s.commit("", files{"d/a": "12345", "d/link": link + "a", "out": link + "../d/a", "loop": link + "loop", "-x\n*": "odd"})
	r := s.repo()
	for name, want := range map[string]string{"d/a": "12345", "d/link": "12345", "-x\n*": "odd"} {
		if got, err := r.ReadFile(t.Context(), commit, name, 5); err != nil || string(got) != want {
			t.Errorf("%q: %q, %v", name, got, err)
		}
	}
	for _, name := range []string{"none", "d", "d/", "d/*", "out", "loop", "../d/a", ""} {
		if _, err := r.ReadFile(t.Context(), commit, name, 5); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%q: %v", name, err)
		}
	}
	if _, err := r.ReadFile(t.Context(), commit, "d/a", 4); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
}

func TestCommitAt(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	first := s.commit("", files{"a": "1"})
	tip := s.commit(first, files{"a": "2"})
	r := s.repo()
	for seconds, want := range map[int64]string{3599: "", 3600: first, 7199: first, 7200: tip} {
		got, err := r.CommitAt(t.Context(), tip, time.Unix(epoch+seconds, 0))
		if got != want || errors.Is(err, ErrUnknownCommit) != (want == "") {
			t.Errorf("at %d: %q, %v", seconds, got, err)
		}
	}
}
