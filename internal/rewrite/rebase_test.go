package rewrite

import (
	"errors"
	"strings"
	"testing"

	"felipe/internal/git"
	"felipe/internal/llm"
)

func resolved(text string) any { return map[string]any{"resolved": true, "text": text} }

type edits = map[int]string

func rebase(t *testing.T, o *origin, m llm.Model, p git.Pair) Rebased {
	t.Helper()
	repo := o.repo()
	got, err := Rebase(t.Context(), repo, m, RebaseJob{Pair: p, Title: "Title", At: at})
	check(t, err)
	o.publish(repo, got.Head)
	o.git("merge-base", "--is-ancestor", p.Base, got.Head)
	// However it was done, each of the PR's commits is there with its author, date and message.
	log := func(head string) string {
		return o.git("log", "--topo-order", "--format=%an <%ae> %aI%n%B", p.Base+".."+head)
	}
	if before, after := log(p.Head), log(got.Head); !strings.HasSuffix(after, before) || got.Merged == (after == before) {
		t.Errorf("the commits were\n%s\nand are\n%s", before, after)
	}
	return got
}

func TestACleanRebase(t *testing.T) {
	t.Parallel()
	f := func(changes edits) files { return files{"f": page(changes)} }
	for name, tc := range map[string]struct {
		base              files
		head              []files
		unchanged, merged bool
	}{
		"lines shift":            {f(edits{1: "new\nlines"}), []files{f(edits{20: "mine"}), {"g": "#!/bin/sh\n", "bin": "\x00"}}, true, false},
		"the context changes":    {f(edits{18: "line 18 "}), []files{f(edits{20: "mine"})}, false, false},
		"the base renames":       {files{"f": gone, "g": page(nil)}, []files{f(edits{20: "mine"})}, false, false},
		"a commit becomes empty": {f(edits{5: "same"}), []files{f(edits{5: "same"}), {"g": "mine\n"}}, false, false},
		"a step conflicts":       {f(edits{5: "theirs"}), []files{f(edits{5: "try"}), f(edits{20: "mine"})}, true, true},
		// Replaying would take the base's line out again.
		"a step undoes the base": {f(edits{5: "same"}), []files{f(edits{5: "same"}), f(edits{20: "mine"})}, true, true},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o := newOrigin(t)
			p := o.pair(f(nil), tc.base, tc.head...)
			got := rebase(t, o, nil, p)
			if got.Unchanged != tc.unchanged || got.Merged != tc.merged || got.Hunks != 0 {
				t.Errorf("got %+v", got)
			}
			if o.git("rev-parse", got.Head+"^{tree}") != o.git("merge-tree", p.Base, p.Head) {
				t.Error("the tree is not the merge's")
			}
		})
	}
}

func TestRebaseKeepsAChangeMadeInAMergeCommit(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	p := o.pair(files{"a": "1\n"}, files{"b": "2\n"}, files{"c": "3\n"})
	p.Head = o.commit(files{"b": "2\n", "only-here": "4\n"}, p.Head, p.Base)
	if got := rebase(t, o, nil, p); got.Head != p.Head || !got.Unchanged {
		t.Errorf("up to date: %+v", got)
	}
	p.Base = o.commit(files{"d": "5\n"}, p.Base)
	got := rebase(t, o, nil, p)
	if !got.Merged || !got.Unchanged || o.git("ls-tree", "--name-only", got.Head) != "a\nb\nc\nd\nonly-here\n" {
		t.Errorf("got %+v", got)
	}
	if again := rebase(t, o, nil, p); again.Head != got.Head {
		t.Errorf("another cache made %s, not %s", again.Head, got.Head)
	}
}

func TestTheModelChangesOnlyTheHunks(t *testing.T) {
	t.Parallel()
	const usual = "<<<<<<< a\n=======\n>>>>>>> b\n"
	for name, tc := range map[string]struct {
		ancestor, base string
		head           []string
		replies        []any
		want           string
		merged         bool
	}{
		"two hunks and two commits": {
			page(nil), page(edits{5: "base 5", 15: "base 15", 28: "base"}), []string{page(edits{5: "head 5"}), page(edits{1: "head", 5: "head 5", 15: "head 15"})},
			[]any{resolved("both 5\n"), resolved("both 15")}, page(edits{1: "head", 5: "both 5", 15: "both 15", 28: "base"}), false,
		},
		"a line changed twice": {"a\n", "b\n", []string{"draft\n", "h\n"}, []any{resolved("x\n")}, "x\n", true},
		"CRLF":                 {"1\r\na\r\n2\r\n", "1\r\nb\r\n2\r\n", []string{"1\r\nh\r\n2\r\n"}, []any{resolved("b\nx\n")}, "1\r\nb\r\nx\r\n2\r\n", false},
		"CRLF from the model":  {"a\n", "b\n", []string{"h\n"}, []any{resolved("x\r\n")}, "x\n", false},
		"no last newline":      {"1\r\na", "1\r\nb", []string{"1\r\nh"}, []any{resolved("b\nh\n")}, "1\r\nb\r\nh", false},
		"a last newline added": {"a", "b\n", []string{"h"}, []any{resolved("x")}, "x\n", false},
		"byte order mark":      {"\ufeffa\n", "\ufeffb\n", []string{"\ufeffh\n"}, []any{resolved("x\n")}, "\ufeffx\n", false},
		"markers of its own":   {usual + "a\n", usual + "b\n", []string{usual + "Heading\n=======\n"}, []any{resolved("b\nHeading\n=======\n")}, usual + "b\nHeading\n=======\n", false},
		"a script":             {"#!\na\n", "#!\nb\n", []string{"#!\nh\n"}, []any{resolved("x\n")}, "#!\nx\n", false},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o, m := newOrigin(t), replying(tc.replies...)
			var head []files
			for _, content := range tc.head {
				head = append(head, files{"d/f é": content})
			}
			p := o.pair(files{"d/f é": tc.ancestor}, files{"d/f é": tc.base}, head...)
			got := rebase(t, o, m, p)
			if content := o.git("show", got.Head+":d/f é"); content != tc.want {
				t.Errorf("the file is %q, want %q", content, tc.want)
			}
			if got.Unchanged || got.Merged != tc.merged || got.Hunks != len(tc.replies) || len(m.asked) != got.Hunks || len(got.Resolved) != 1 {
				t.Errorf("got %+v after %d calls", got, len(m.asked))
			}
			if modes := o.git("diff", "--summary", p.Head, got.Head); modes != "" {
				t.Errorf("modes changed: %s", modes)
			}
		})
	}
}

func TestWhatCannotBeRebased(t *testing.T) {
	t.Parallel()
	clash := [3]files{{"f": "above\nancestor\nbelow\n"}, {"f": "above\nbase side\nbelow\n"}, {"f": "above\nhead side\nbelow\n"}}
	many := [3]files{{}, {}, {}}
	for i := range maxHunks + 1 {
		for side := range many {
			many[side][strings.Repeat("f", i+1)] = clash[side]["f"]
		}
	}
	for cause, tc := range map[string]struct {
		sides [3]files
		reply any // nil: the model must not be asked
	}{
		"could not resolve":   {clash, `{"resolved": false, "text": ""}`},
		"conflict markers":    {clash, resolved("<<<<<<< ours\nb\n=======\nh\n>>>>>>> theirs\n")},
		"no JSON":             {clash, "I would keep both."},
		"needs both":          {clash, `{"text": "x"}`},
		"drops both":          {clash, resolved("")},
		"code fence":          {clash, resolved("```\nx\n```")},
		"much longer":         {clash, resolved(strings.Repeat("x\n", 1000))},
		"too small":           {clash, llm.ErrTooLong},
		"leave nothing":       {clash, resolved("base side\n")},
		"21 places":           {many, nil},
		"modify/delete":       {[3]files{clash[0], {"f": gone}, clash[2]}, nil},
		"binary":              {[3]files{clash[0], clash[1], {"f": "\x00"}}, nil},
		"UTF-8":               {[3]files{clash[0], clash[1], {"f": "caf\xe9\n"}}, nil},
		"a credential":        {[3]files{clash[0], clash[1], {"f": "api_key=" + "9f2c71be04d85a63e7b1\n"}}, nil},
		"200 lines":           {[3]files{clash[0], clash[1], {"f": strings.Repeat("x\n", 201)}}, nil},
		"already in the base": {[3]files{clash[0], clash[1], clash[1]}, nil},
	} {
		t.Run(cause, func(t *testing.T) {
			t.Parallel()
			o, m := newOrigin(t), replying(tc.reply)
			_, err := Rebase(t.Context(), o.repo(), m, RebaseJob{Pair: o.pair(tc.sides[0], tc.sides[1], tc.sides[2]), At: at})
			wantImpossible(t, err, cause)
			if (len(m.asked) == 0) != (tc.reply == nil) {
				t.Errorf("%d model calls", len(m.asked))
			}
		})
	}

	o := newOrigin(t)
	job, repo := RebaseJob{Pair: o.pair(clash[0], clash[1], clash[2]), At: at}, o.repo()
	_, err := Rebase(t.Context(), repo, nil, job)
	wantImpossible(t, err, "no model")

	outage := errors.New("the model is down")
	m := replying(outage)
	if _, err := Rebase(t.Context(), repo, m, job); !errors.Is(err, outage) {
		t.Errorf("an outage: %v", err)
	}
	for _, line := range []string{"above", "ancestor", "base side", "head side", "below"} {
		if p := m.asked[0]; !strings.Contains(p.User, "\n"+line+"\n") || p.Name != "resolution" || p.Schema == nil {
			t.Errorf("no %q in %+v", line, p)
		}
	}

	job.Head = o.commit(files{"x": "y"})
	_, err = Rebase(t.Context(), repo, nil, job)
	wantImpossible(t, err, "no history in common")
}
