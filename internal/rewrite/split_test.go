package rewrite

import (
	"slices"
	"strings"
	"testing"

	"felipe/internal/llm"
)

func plan(parts ...Part) any { return map[string]any{"parts": parts} }

func part(files ...string) Part { return Part{Title: "A part", Files: files} }

func splitJob(o *origin) SplitJob {
	return SplitJob{Title: "Title", Wish: "the tool and the rest", Ref: "acme/app#3", At: at, Pair: o.pair(
		files{"old": page(nil), "drop": "x\n", "edit": "1\n", "swap": "file\n"}, files{"newer": "y\n"},
		files{"old": gone, "new": page(nil), "drop": gone, "swap": gone, "swap/in": "folder\n"},
		files{"edit": "2\n", "-bin/é *": "#!/bin/sh\n"},
	)}
}

func TestSplit(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	job, repo := splitJob(o), o.repo()
	first := Part{Title: "Fixes #1\nfor @ann", Files: []string{"old", "new", "-bin/é *"}}
	m := replying(llm.ErrTooLong, plan(first, part("edit")), plan(first, part("swap", "swap/in", "edit", "drop")))
	parts, err := PlanSplit(t.Context(), repo, m, job)
	check(t, err)
	if !slices.Equal(parts[0].Files, []string{"-bin/é *", "new"}) || strings.Contains(parts[0].Title, "#1") || strings.Contains(parts[0].Title, "@ann") {
		t.Errorf("the first part is %+v", parts[0])
	}
	if !strings.Contains(m.asked[0].User, "+folder") || strings.Contains(m.asked[1].User, "+folder") || !strings.Contains(m.asked[1].User, job.Wish) {
		t.Errorf("the second prompt should lack only the changes: %q", m.asked[:2])
	}

	commits, err := BuildSplit(t.Context(), repo, job, parts)
	check(t, err)
	for i, commit := range commits {
		o.publish(repo, commit)
		if got := o.git("log", "--format=%s|%an|%(trailers)", job.Base+".."+commit); got != parts[i].Title+"|Author 3|Co-authored-by: Author 4 <a4@example.com>\n\n" {
			t.Errorf("part %d is %q", i+1, got)
		}
	}
	if o.git("merge-tree", commits[0], commits[1]) != o.git("rev-parse", job.Head+"^{tree}") {
		t.Error("the parts do not merge into the original")
	}
	if got := o.git("diff", "--summary", job.Base+"..."+commits[0]); !strings.Contains(got, "create mode 100755") || !strings.Contains(got, "rename old => new") {
		t.Errorf("the first part does this: %s", got)
	}
	if again, err := BuildSplit(t.Context(), o.repo(), job, parts); !slices.Equal(again, commits) {
		t.Errorf("another cache made %v, not %v: %v", again, commits, err)
	}

	mergeBase, tree := strings.TrimSpace(o.git("merge-base", job.Base, job.Head)), strings.TrimSpace(o.git("rev-parse", job.Head+"^{tree}"))
	wantImpossible(t, verifySplit(t.Context(), repo, mergeBase, commits[:1], tree), "add up")
	wantImpossible(t, verifySplit(t.Context(), repo, mergeBase, append(commits, commits[0]), tree), "add up")
}

func TestWhatCannotBeSplit(t *testing.T) {
	t.Parallel()
	o := newOrigin(t)
	job, repo := splitJob(o), o.repo()
	rest := part("swap", "swap/in", "drop", "-bin/é *")
	for cause, parts := range map[string][]Part{
		"no part has":     {rest, part("new")},
		"in two parts":    {rest, part("new", "edit"), part("old")},
		"does not change": {rest, part("new", "edit", "newer")},
		"one file":        {rest, part("new", "edit"), part()},
		"needs a title":   {rest, {Title: " ", Files: []string{"new", "edit"}}},
		"1 part":          {part(append(rest.Files, "new", "edit")...)},
		"11 parts":        slices.Repeat([]Part{rest}, 11),
		"replaces":        {part("swap", "drop", "-bin/é *"), part("swap/in", "new", "edit")},
	} {
		_, err := PlanSplit(t.Context(), repo, replying(plan(parts...)), job)
		wantImpossible(t, err, cause)
		_, err = BuildSplit(t.Context(), repo, job, parts)
		wantImpossible(t, err, cause)
	}
	_, err := PlanSplit(t.Context(), repo, nil, job)
	wantImpossible(t, err, "No model")

	job.Head = o.commit(files{"edit": "3\n"}, job.Base)
	_, err = PlanSplit(t.Context(), repo, replying(nil), job)
	wantImpossible(t, err, "changes 1 file")
}

func TestPartsFollowThePRsCommits(t *testing.T) {
	t.Parallel()
	const signOff = "Signed-off-by: A <a@example.com>\n"
	o := newOrigin(t)
	p := o.pair(files{"a": "1\n"}, files{"b": "1\n"}, files{"c": "1\n", "d": "1\n"})
	p.Head = strings.TrimSpace(o.git("-c", "user.name=A", "-c", "user.email=a@example.com",
		"commit-tree", "-m", "feat: add both\n\n"+signOff, "-p", p.Head+"^", p.Head+"^{tree}"))
	o.git("branch", "pr", p.Head)
	job, repo := SplitJob{Pair: p, Ref: "acme/app#3", At: at}, o.repo()
	parts, err := PlanSplit(t.Context(), repo, replying(plan(part("c"), part("d"))), job)
	check(t, err)
	commits, err := BuildSplit(t.Context(), repo, job, parts)
	check(t, err)
	o.publish(repo, commits[0])
	want := "feat: a part\n\nPart 1 of 2 of acme/app#3.\n\n" + signOff + "Signed-off-by: " + repo.Identity().String() + "\n\n"
	if got := o.git("log", "-1", "--format=%B", commits[0]); got != want || parts[0].Title != "feat: a part" {
		t.Errorf("%q has the message %q", parts[0].Title, got)
	}
}
