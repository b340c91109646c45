package rewrite

import (
	"context"
	"slices"
	"strings"
	"time"

	"felipe/internal/git"
	"felipe/internal/llm"
)

const (
	// maxReplayed is the most commits that are replayed one by one.
	maxReplayed = 100
	// maxCompared bounds the patches that are compared. A file beyond it must have the same content.
	maxCompared = 8 << 20
)

// A RebaseJob brings a PR up to date with its base.
type RebaseJob struct {
	git.Pair
	Title string
	At    time.Time // the committer's date, so that a repeated clean rebase gives the same SHA
}

// Rebased is a head that contains the base.
type Rebased struct {
	Head      string
	Unchanged bool     // no model wrote any of it, and the patch is the same but for line numbers
	Merged    bool     // the base was merged in, because replaying the commits would have lost something
	Resolved  []string // the files in which the model resolved hunks
	Hunks     int
}

// Rebase returns a head whose tree is the merge of the base and the PR, with the model's lines where
// they conflict. The model may be nil.
//
// That tree is settled first. The PR's commits are then replayed on the base, each with its author and
// message, even if it has become empty. If the PR has merge commits, or replaying does not arrive at
// exactly that tree, the base is merged into the PR instead, which leaves every commit as it is.
func Rebase(ctx context.Context, repo *git.Repo, model llm.Model, job RebaseJob) (Rebased, error) {
	mergeBase, err := repo.MergeBase(ctx, job.Pair)
	if err != nil {
		return Rebased{}, lasting(err, "the PR")
	}
	if mergeBase == job.Base {
		return Rebased{Head: job.Head, Unchanged: true}, nil
	}
	trial, err := repo.TrialMerge(ctx, job.Pair)
	if err != nil {
		return Rebased{}, err
	}
	if trial.InBase {
		return Rebased{}, impossible("The PR's change is already in the base branch, so a rebase would leave it empty.")
	}
	known, err := resolve(ctx, model, job.Title, trial.Conflicts)
	if err != nil {
		return Rebased{}, err
	}
	tree, err := known.settle(ctx, repo, trial)
	if err != nil {
		return Rebased{}, err
	}
	baseTree, err := repo.BaseTree(ctx, job.Pair)
	switch {
	case err != nil:
		return Rebased{}, err
	case tree == "":
		return Rebased{}, impossible("The PR conflicts with its base in a way that git ties to no file.")
	case tree == baseTree:
		return Rebased{}, impossible("The model's resolution would leave nothing of the PR's change.")
	}

	var result Rebased
	if result.Head, err = replay(ctx, repo, job, known, baseTree, tree); err == nil && result.Head == "" {
		result.Merged = true
		result.Head, err = repo.WriteCommit(ctx, git.Commit{Tree: tree, Parents: []string{job.Head, job.Base}, Message: "Merge the base branch\n"}, job.At)
	}
	if err != nil {
		return Rebased{}, err
	}
	for _, c := range trial.Conflicts {
		result.Resolved, result.Hunks = append(result.Resolved, c.Path), result.Hunks+len(c.Hunks)
	}
	if trial.Clean {
		if result.Unchanged, err = samePatch(ctx, repo, job.Pair, git.Pair{Base: job.Base, Head: result.Head}); err != nil {
			return Rebased{}, err
		}
	}
	return result, nil
}

// replay copies the PR's commits onto the base. It returns no head unless that ends in the wanted tree.
// The model is not asked again: text that a later commit overwrote would enter history unreviewed.
func replay(ctx context.Context, repo *git.Repo, job RebaseJob, known resolutions, tree, want string) (string, error) {
	commits, err := repo.Commits(ctx, job.Pair)
	if err != nil || len(commits) > maxReplayed || slices.ContainsFunc(commits, func(c git.Commit) bool { return len(c.Parents) != 1 }) {
		return "", err
	}
	head := job.Base
	for _, commit := range commits {
		if len(commits) == 1 {
			tree = want // picking it is the merge that was just made
		} else if tree, err = pick(ctx, repo, known, commit, tree); err != nil || tree == "" {
			return "", err
		}
		commit.Tree, commit.Parents = tree, []string{head}
		if head, err = repo.WriteCommit(ctx, commit, job.At); err != nil {
			return "", err
		}
	}
	if tree != want {
		return "", nil
	}
	return head, nil
}

func pick(ctx context.Context, repo *git.Repo, known resolutions, commit git.Commit, onto string) (string, error) {
	trial, err := repo.Pick(ctx, commit, onto)
	if err != nil {
		return "", err
	}
	return known.settle(ctx, repo, trial)
}

func samePatch(ctx context.Context, repo *git.Repo, before, after git.Pair) (bool, error) {
	old, err := repo.Diff(ctx, before, maxCompared)
	if err != nil {
		return false, err
	}
	now, err := repo.Diff(ctx, after, maxCompared)
	return err == nil && slices.EqualFunc(old.Files, now.Files, sameChange), err
}

// sameChange compares context lines and whitespace too: an approval was given to what a reader saw.
func sameChange(a, b git.File) bool {
	switch {
	case a.Path != b.Path, a.OldPath != b.OldPath, a.OldMode != b.OldMode, a.NewMode != b.NewMode:
		return false
	case a.OldID == b.OldID && a.NewID == b.NewID:
		return true
	case a.Binary, b.Binary, a.Patch == "", b.Patch == "":
		return false
	}
	return withoutPositions(a.Patch) == withoutPositions(b.Patch)
}

// withoutPositions keeps a patch's hunks without their headers. What follows the numbers there is
// git's guess at a heading, which any new line above the hunk can change.
func withoutPositions(patch string) string {
	var kept strings.Builder
	for line := range strings.Lines(patch) {
		if strings.HasPrefix(line, "@@ ") {
			kept.WriteString("@@\n")
		} else if kept.Len() > 0 {
			kept.WriteString(line)
		}
	}
	return kept.String()
}
