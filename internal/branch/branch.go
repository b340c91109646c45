// Package branch is the only code that pushes.
//
// A push moves a branch only from the head that the caller saw. It first switches auto-merge off, which would stay
// armed and merge a head that nobody has looked at. A new head is recorded before it is pushed, so that after a
// crash the next run can tell where it came from.
package branch

import (
	"context"
	"errors"
	"fmt"
	"time"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/rewrite"
	"felipe/internal/text"
)

// ErrUpToDate means that a head contains its base already.
var ErrUpToDate = errors.New("it is up to date, though GitHub does not show that yet")

// A Pusher changes the branches of pull requests.
type Pusher struct {
	GitHub   *github.Client
	Git      *git.Cache
	Settings *config.Settings
	Model    llm.Model // resolves conflicts; may be nil
}

// A Recorder writes down a new head before its push, and returns the PR as it has just read it. It fails if the head
// is no longer wanted: making one can take minutes.
type Recorder func(rewrite.Rebased) (pull.Snapshot, error)

// Rebase brings a PR up to date with its base. at dates the commits, so that a clean rebase can be repeated.
// The errors are ErrUpToDate, those of [rewrite.Rebase] and of Push, and the recorder's.
func (p Pusher) Rebase(ctx context.Context, pr pull.Snapshot, at time.Time, record Recorder) (head string, err error) {
	made, err := p.updatedHead(ctx, pr, at)
	if err != nil {
		return "", err
	}
	now, err := record(made)
	if err != nil {
		return "", err
	}
	return made.Head, p.Push(ctx, now, made.Head)
}

// Push moves a PR's branch to a commit. Its errors are those of [git.Repo.Push].
func (p Pusher) Push(ctx context.Context, pr pull.Snapshot, commit string) error {
	if pr.Bot() != "" {
		return fmt.Errorf("%w: %w", git.ErrRefused, errBotsBranch)
	}
	if err := merge.Withdraw(ctx, p.GitHub, pr); err != nil {
		return err
	}
	push := git.Push{Branch: pr.Branch, Commit: commit, Expect: pr.Head}
	if pr.Fork {
		push.URL = pr.HeadCloneURL
	}
	return p.Git.Repo(pr.CloneURL).Push(ctx, push)
}

// Retarget moves a PR whose base branch has been merged to where that branch went.
func (p Pusher) Retarget(ctx context.Context, pr pull.Snapshot) error {
	if err := merge.Withdraw(ctx, p.GitHub, pr); err != nil {
		return err
	}
	return p.GitHub.Retarget(ctx, pr.PR, pr.NewBase)
}

// Create makes a branch for a part of a PR, which is one commit. If the branch exists with other content, the error
// is [git.ErrLease].
func (p Pusher) Create(ctx context.Context, whole pull.Snapshot, name, commit string) error {
	repo := p.Git.Repo(whole.CloneURL)
	start, err := repo.MergeBase(ctx, git.Pair{Base: whole.BaseTip, Head: whole.Head})
	if err != nil {
		return err
	}
	signed, err := p.Signed(ctx, whole, start, commit)
	if err != nil {
		return err
	}
	err = repo.Push(ctx, git.Push{Branch: name, Commit: signed})
	if errors.Is(err, git.ErrLease) && p.holdsTreeOf(ctx, whole, name, commit) {
		return nil // an earlier run made it, with another signature or under another address
	}
	return err
}

// Describe says in Markdown how a new head for the PR was made.
func Describe(pr pull.Brief, made rewrite.Rebased) string {
	how := "Rebasing %s onto %s, as `%.7s`."
	if made.Merged {
		how = "Updating %s with a merge of %s, as `%.7s`: its commits have to stay as they are."
	}
	note := fmt.Sprintf(how, plan.At(pr.Target), text.Code(pr.Base), made.Head)
	if made.Hunks > 0 {
		note += fmt.Sprintf(" The model resolved %s in %s.",
			text.Count(made.Hunks, "conflict"), text.Codes(made.Resolved, 5))
	}
	return note
}
