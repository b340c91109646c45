package sign_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/git"
	"felipe/internal/rewrite"
	"felipe/internal/sandbox"
	"felipe/internal/sign"
)

type world struct {
	*testing.T
	hub  *sandbox.Sandbox
	app  *sandbox.Repo
	pr   sandbox.PR
	repo *git.Repo
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	check(t, err)
	t.Cleanup(hub.Close)
	app := hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"felipe": sandbox.Write}})
	app.Push("main", sandbox.Change{Files: sandbox.Files{"NEWS": "old\n", "gone": "1\n"}, Signed: true})
	pr := app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"NEWS": "old\nmine\n"}, Signed: true})
	repo := git.NewCache(git.Options{Dir: t.TempDir(), Token: hub.Token("felipe")}).Repo(app.CloneURL())
	return &world{T: t, hub: hub, app: app, pr: pr, repo: repo}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sign checks what must hold of every result, and returns its files.
func (w *world) sign(head, base string) (sandbox.Files, error) {
	job := sign.Job{PR: w.pr.Ref(), Start: w.pr.Head(), Head: head, Base: base}
	signed, err := sign.Commits(w.Context(), w.hub.Client("felipe"), w.repo, job)
	if left := w.app.Refs("refs/heads/felipe/"); len(left) > 0 || w.pr.Head() != job.Start {
		w.Errorf("the PR has moved, or branches are left: %v", left)
	}
	if err != nil {
		return nil, err
	}
	check(w.T, w.repo.Push(w.Context(), git.Push{Branch: w.pr.State().Branch, Commit: signed, Expect: job.Start}))
	log := w.app.Log(signed)
	for _, commit := range log[:len(log)-1] {
		if !commit.Signed {
			w.Errorf("%q is unsigned", commit.Message)
		}
	}
	files := w.app.Files(signed)
	delete(files, "README.md")
	return files, nil
}

func (w *world) fix(mode os.FileMode) string {
	tree, err := w.repo.Checkout(w.Context(), w.pr.Head())
	check(w.T, err)
	defer func() { check(w.T, tree.Close()) }()
	check(w.T, os.WriteFile(filepath.Join(tree.Dir, "new"), nil, mode))
	check(w.T, os.Remove(filepath.Join(tree.Dir, "gone")))
	work, err := tree.Collect(w.Context(), "Mend it")
	check(w.T, err)
	return work.Head
}

func TestAFixIsSigned(t *testing.T) {
	w := newWorld(t)
	w.app.SetRef("felipe", "refs/heads/felipe/sign-1", w.app.Tip("main")) // from a killed run
	got, err := w.sign(w.fix(0o600), "")
	check(t, err)
	if diff := cmp.Diff(sandbox.Files{"NEWS": "old\nmine\n", "new": ""}, got); diff != "" {
		t.Error(diff)
	}
}

func TestAMergeWithAConflictIsSigned(t *testing.T) {
	w := newWorld(t)
	base := w.app.Push("main", sandbox.Change{Files: sandbox.Files{"NEWS": "old\ntheirs\n"}, Signed: true})
	job := rewrite.RebaseJob{Pair: git.Pair{Base: base, Head: w.pr.Head()}, KeepCommits: true}
	made, err := rewrite.Rebase(t.Context(), w.repo, nil, job)
	check(t, err)
	got, err := w.sign(made.Head, base)
	check(t, err)
	if got["NEWS"] != "old\ntheirs\nmine\n" || w.pr.MergeState() != "CLEAN" {
		t.Errorf("the PR is %s, with %q", w.pr.MergeState(), got)
	}
}

func TestANewExecutableCannotBeSigned(t *testing.T) {
	w := newWorld(t)
	_, err := w.sign(w.fix(0o700), "")
	if !errors.Is(err, sign.ErrImpossible) || !strings.Contains(err.Error(), `"new"`) {
		t.Errorf("got %v", err)
	}
}
