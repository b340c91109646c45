package github_test

import (
	"testing"

	"felipe/internal/github"
	"felipe/internal/sandbox"
)

func TestTheNoReplyAddressIsTheAccountsOwn(t *testing.T) {
	w := newWorld(t)
	for _, login := range []string{self, "acme-felipe[bot]"} {
		client := w.client(login)
		for range 2 {
			equal(t, must(client.NoReplyAddress(w.ctx))(t), sandbox.Address(login))
		}
	}
	equal(t, w.count("GET users/{id}"), 2)
}

func TestGitHubSignsACommitAndAMerge(t *testing.T) {
	w := newWorld(t)
	tip := github.Tip{Repo: name, Branch: "notes", SHA: w.pr.Head()}
	changes := github.FileChanges{
		Additions: []github.FileAddition{{Path: "b.bin", Contents: []byte("\x00\xff")}},
		Deletions: []github.FileDeletion{{Path: "a.md"}},
	}
	made := must(w.SignedCommit(w.ctx, tip, "Swap them\n\nWhy.\n", changes))(t)
	says(t, errOf(w.SignedCommit(w.ctx, tip, "Again", changes)), "Expected branch to point to")

	base := w.repo.Push("main", sandbox.Change{Files: sandbox.Files{"c": "1\n"}})
	equal(t, must(w.Contains(w.ctx, name, made, base))(t), false)
	merged := must(w.SignedMerge(w.ctx, tip, "Merge it", base))(t)
	equal(t, must(w.Contains(w.ctx, name, merged, base))(t), true)

	files := w.repo.Files(merged)
	equal(t, []string{files["a.md"], files["b.bin"], files["c"]}, []string{"", "\x00\xff", "1\n"})
	equal(t, must(w.CommitMessages(w.ctx, w.pr.Ref()))(t)[1:], []string{"Swap them\n\nWhy.", "Merge it"})

	unsigned := saying(t, `{"sha": "abc", "commit": {"verification": {"verified": false}}}`)
	is(t, errOf(unsigned.SignedMerge(w.ctx, tip, "Merge it", base)), github.ErrUnsigned)
}
