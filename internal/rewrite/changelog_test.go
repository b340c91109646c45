package rewrite

import (
	"errors"
	"slices"
	"testing"

	"felipe/internal/git"
)

func TestBothSidesNewLinesInAChangelogAreKept(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct{ ancestor, base, head, want string }{
		"a line each":       {"# Log\n- old\n", "# Log\n- b\n- old\n", "# Log\n- h\n- old\n", "# Log\n- b\n- h\n- old\n"},
		"a line apart":      {"1\n2\n3\n", "1\nb\n2\n3\n", "1\n2\nh\n3\n", "1\nb\n2\nh\n3\n"},
		"CRLF":              {"old\r\n", "old\r\nb\r\n", "old\r\nh\r\n", "old\r\nb\r\nh\r\n"},
		"no last newline":   {"old", "old\nb", "old\nh", "old\nb\nh"},
		"byte order mark":   {"\ufeffold\n", "\ufeffb\nold\n", "\ufeffh\nold\n", "\ufeffb\nh\nold\n"},
		"sections":          {"old\n", "# B\nb\n\nold\n", "# H\nh\n\nold\n", "# B\nb\n\n# H\nh\n\nold\n"},
		"one new heading":   {"old\n", "# New\nb\n\nold\n", "# New\nh\n\nold\n", "# New\nb\nh\n\nold\n"},
		"the same ending":   {"old\n", "b\n  (Ann)\nold\n", "h\n  (Ann)\nold\n", "b\n  (Ann)\nh\n  (Ann)\nold\n"},
		"one has the other": {"old\n", "b\nold\n", "h\nb\nold\n", "h\nb\nold\n"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			const log = "docs/CHANGELOG.md"
			o := newOrigin(t)
			got := rebase(t, o, nil, o.pair(files{log: tc.ancestor}, files{log: tc.base}, files{log: tc.head}))
			if content := o.git("show", got.Head+":"+log); content != tc.want || !got.Unchanged || got.Hunks != 0 {
				t.Errorf("got %+v with %q, want %q", got, content, tc.want)
			}
		})
	}
}

func TestAnApprovalOutlivesSeveralJoins(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	p := o.pair(files{"NEWS": "old\n"}, files{"NEWS": "old\n1\n"},
		files{"code.go": "package a\n"}, files{"NEWS": "old\nmine\n"})
	for _, next := range []string{"old\n1\n2\n", "old\n1\n2\n3\n", ""} {
		got := rebase(t, o, nil, p)
		want := o.git("show", p.Base+":NEWS") + "mine\n"
		if !got.Unchanged || got.Merged || len(got.Joined) != 1 || o.git("show", got.Head+":NEWS") != want {
			t.Fatalf("got %+v", got)
		}
		p = git.Pair{Base: o.commit(files{"NEWS": next}, p.Base), Head: got.Head}
	}
}

func TestClassify(t *testing.T) {
	t.Parallel()
	all := func(content string) files {
		return files{"CHANGES.md": content, "HISTORY.py": content, "d/credits": content, "mine": content, "go.sum": content}
	}
	ancestor, base, head := all("old\n"), all("old\nb\n"), all("old\nh\n")
	ancestor["NEWS"], base["NEWS"], head["NEWS"] = "old\n", "old\nb\n", "reworded\nh\n"
	base["d/.gitattributes"] = "credits merge=union\r\n"
	head[".gitattributes"] = "mine merge=union\n"
	o := newOrigin(t)
	p, repo := o.pair(ancestor, base, head), o.repo()
	trial, err := repo.TrialMerge(t.Context(), p)
	check(t, err)
	got, err := Classify(t.Context(), repo, p.Base, trial.Conflicts)
	check(t, err)
	if !slices.Equal(got.Changelogs, []string{"CHANGES.md", "d/credits"}) || got.Joinable() ||
		!slices.Equal(got.Others, []string{"HISTORY.py", "NEWS", "mine"}) {
		t.Errorf("got %+v", got)
	}

	m := replying(resolved("x\n"))
	_, err = Rebase(t.Context(), repo, m, RebaseJob{Pair: p, At: at})
	wantImpossible(t, err, "`go.sum`")
	if locks, ok := errors.AsType[*LockConflict](err); !ok || !slices.Equal(locks.Files, got.Locks) || len(m.asked) > 0 {
		t.Errorf("got %v after %d calls", err, len(m.asked))
	}
}

func TestTheModelGetsOnlyWhatIsNoChangelog(t *testing.T) {
	t.Parallel()
	both := func(content string) files { return files{"NEWS": content, "code.go": content} }
	o, m := newOrigin(t), replying(resolved("x\n"))
	got := rebase(t, o, m, o.pair(both("old\n"), both("old\nb\n"), both("old\nh\n")))
	content := o.git("show", got.Head+":NEWS", got.Head+":code.go")
	if got.Unchanged || len(m.asked) != 1 || content != "old\nb\nh\nold\nx\n" {
		t.Errorf("got %+v with %q after %d calls", got, content, len(m.asked))
	}
}

func TestOnlyItsOwnCommitsMoveWhenAParentWasSquashed(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	added := files{"cache": page(nil), "debug": "on\n"}
	p := o.pair(files{"a": "1\n"}, added, added)
	parent := p.Head
	p.Head = o.commit(files{"cache": page(edits{7: "seven"}), "debug": gone}, parent)
	for _, keep := range []bool{false, true} {
		repo := o.repo()
		got, err := Rebase(t.Context(), repo, nil, RebaseJob{Pair: p, At: at, Parents: []string{parent}, KeepCommits: keep})
		check(t, err)
		o.publish(repo, got.Head)
		wantParents := p.Base + "\n"
		if keep {
			wantParents = p.Head + "\n" + wantParents
		}
		if !got.Unchanged || o.git("diff", p.Head, got.Head) != "" || o.git("rev-parse", got.Head+"^@") != wantParents {
			t.Errorf("got %+v", got)
		}
	}
}
