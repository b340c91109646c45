package branch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/rewrite"
	"felipe/internal/sign"
	"felipe/internal/text"
)

// Repo is a PR's repository, in which Felipe makes commits under its own name.
func (p Pusher) Repo(ctx context.Context, pr pull.Brief) (*git.Repo, error) {
	committer := p.Settings.For(pr.PR.Repo).Committer
	who := git.Identity{Name: committer.Name, Email: committer.Address}
	var err error
	if who.Email == "" {
		who.Email, err = p.GitHub.NoReplyAddress(ctx)
	}
	return p.Git.Repo(pr.CloneURL).As(who), err
}

// updatedHead makes a head that contains the PR's base.
func (p Pusher) updatedHead(ctx context.Context, pr pull.Snapshot, at time.Time) (made rewrite.Rebased, err error) {
	repo, err := p.Repo(ctx, pr.Brief)
	if err != nil {
		return made, err
	}
	signed, err := p.mustSign(ctx, pr)
	if err != nil {
		return made, err
	}
	made, err = rewrite.Rebase(ctx, repo, p.Model, rewrite.RebaseJob{
		Pair:    git.Pair{Base: pr.BaseTip, Head: pr.Head},
		Title:   pr.Title,
		At:      at,
		Parents: pr.Inherited,
		// A fork's main is no long-lived branch of this repository, but its owner builds on it all the same.
		KeepCommits: signed || pr.NoForcePush || pr.LongLived || pull.Branch{Name: pr.Branch}.LongLived(),
	})
	switch {
	case err == nil && made.Head == pr.Head:
		err = ErrUpToDate
	case err == nil && signed:
		made.Head, err = p.sign(ctx, pr, sign.Job{Start: pr.Head, Head: made.Head, Base: pr.BaseTip})
	}
	return made, err
}

// Signed returns a commit that may be pushed for a PR in place of head, which Felipe made on top of start. That is
// head itself, unless the base requires signatures. If GitHub cannot sign it, the error is a [*rewrite.Impossible].
func (p Pusher) Signed(ctx context.Context, pr pull.Snapshot, start, head string) (string, error) {
	required, err := p.mustSign(ctx, pr)
	if err != nil || !required {
		return head, err
	}
	return p.sign(ctx, pr, sign.Job{Start: start, Head: head})
}

func (p Pusher) mustSign(ctx context.Context, pr pull.Snapshot) (bool, error) {
	rules, err := p.GitHub.KnownRules(ctx, pr)
	return rules.Signatures, err
}

func (p Pusher) sign(ctx context.Context, pr pull.Snapshot, job sign.Job) (string, error) {
	if pr.Fork {
		// Signing takes a branch of the repository itself, where CI would run the fork's code with its secrets.
		return "", &rewrite.Impossible{Reason: "The base branch requires signed commits, and I cannot sign for a fork."}
	}
	job.PR = pr.PR
	signed, err := sign.Commits(github.WaitIfPaused(ctx), p.GitHub, p.Git.Repo(pr.CloneURL), job)
	if errors.Is(err, sign.ErrImpossible) {
		why := text.InertLine(err.Error(), 300)
		return "", &rewrite.Impossible{Reason: fmt.Sprintf("I added no commit, as %s.", why)}
	}
	return signed, err
}

// holdsTreeOf reports whether a branch is known to have the same files as a commit.
func (p Pusher) holdsTreeOf(ctx context.Context, pr pull.Snapshot, branch, commit string) bool {
	last, err := p.GitHub.LastPush(ctx, pr.PR.Repo, branch)
	if err != nil {
		return false
	}
	repo := p.Git.Repo(pr.CloneURL)
	if _, err := repo.FirstParents(ctx, last.Head, 1); err != nil { // this fetches it
		return false
	}
	changes, err := repo.Changes(ctx, last.Head, commit)
	return err == nil && len(changes) == 0
}
