package rehearse

import (
	"context"
	"fmt"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// A change is one of the rehearsal's pull requests.
type change struct {
	name  string
	files []string
	head  string // as it was first pushed
	pr    hitl.Ref
	issue hitl.Ref
}

func (r *rehearsal) changes() []*change {
	return []*change{&r.toMerge, &r.toClose, &r.toRebase, &r.toSplit}
}

// path names both a branch and a file of this run.
func (r *rehearsal) path(name string) string { return folder + r.id + "/" + name }

// push writes documentation, which the rules approve with no model.
func (r *rehearsal) push(ctx context.Context) (string, error) {
	r.toMerge = change{name: "merge", files: []string{r.path("merged.md")}}
	r.toClose = change{name: "close", files: []string{r.path("held.md")}}
	r.toRebase = change{name: "rebase", files: []string{r.path("behind.md")}}
	r.toSplit = change{name: "split", files: []string{r.path("first.md"), r.path("second.md")}}
	tip, err := r.tip(ctx)
	if err != nil {
		return "", err
	}
	for _, c := range r.changes() {
		var entries []git.Entry
		for _, file := range c.files {
			blob, err := r.clone.WriteBlob(ctx, file+"\n")
			if err != nil {
				return "", err
			}
			entries = append(entries, git.Entry{Path: file, Mode: git.ModeFile, ID: blob})
		}
		c.head, err = r.commit(ctx, tip, "Rehearse a "+c.name, entries)
		if err != nil {
			return "", err
		}
		if err := r.clone.Push(ctx, git.Push{Branch: r.path(c.name), Commit: c.head}); err != nil {
			return "", err
		}
	}
	return fmt.Sprintf("git pushed %s under %s", countBranches(len(r.changes())), r.path("")), nil
}

func (r *rehearsal) open(ctx context.Context) (found string, err error) {
	var opened []string
	for _, c := range r.changes() {
		c.pr, err = r.GitHub.CreatePull(ctx, r.repo.Name, github.NewPull{
			Title: "Rehearse a " + c.name, Body: "`felipe rehearse` opened this, and will clear it away.",
			Branch: r.path(c.name), Base: r.repo.DefaultBranch,
		})
		if err != nil {
			return "", err
		}
		opened = append(opened, short(c.pr))
	}
	return "GitHub opened " + text.List(opened, len(opened)), nil
}

func short(ref hitl.Ref) string { return fmt.Sprintf("#%d", ref.Number) }

func (r *rehearsal) commit(ctx context.Context, parent, subject string, entries []git.Entry) (string, error) {
	if _, err := r.clone.FirstParents(ctx, parent, 1); err != nil { // fetches it
		return "", err
	}
	tree, err := r.clone.EditTree(ctx, parent, entries)
	if err != nil {
		return "", err
	}
	commit := git.Commit{Tree: tree, Parents: []string{parent}, Message: subject + "\n"}
	made, err := r.clone.WriteCommit(ctx, commit, r.GitHub.Now())
	if err != nil {
		return "", err
	}
	return r.pusher().Signed(ctx, r.draft(), parent, made) // an organisation may want that of every repository
}

// draft describes a pull request into the default branch that is yet to be opened.
func (r *rehearsal) draft() pull.Snapshot {
	target := hitl.Target{PR: hitl.Ref{Repo: r.repo.Name}, Base: r.repo.DefaultBranch}
	return pull.Snapshot{Brief: pull.Brief{Target: target, CloneURL: r.repo.CloneURL}}
}
