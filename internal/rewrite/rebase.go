package rewrite

import (
	"context"
	"slices"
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
	// Parents are the heads of the merged PRs that this one was stacked on. Their commits are not moved.
	Parents []string
	// KeepCommits has the base merged in, so that the push needs no force.
	KeepCommits bool
	// BaseLocks takes the base's side of each lock file that conflicts, for a caller that regenerates them.
	BaseLocks bool
}

// Rebased is a head that contains the base.
type Rebased struct {
	Head string
	// Unchanged means that no model wrote any of it, and that the patch is the same but for line numbers
	// and the lines around a changelog's entry.
	Unchanged bool
	SameEdits bool     // as Unchanged, but the lines around any edit may differ
	Merged    bool     // the base was merged in, and the PR's commits are as they were
	Joined    []string // the changelogs in which both sides' new lines were kept
	Resolved  []string // the files in which the model resolved hunks
	Hunks     int      // that the model resolved
}

// Rebase returns a head whose tree is the merge of the base and the PR. Where they conflict, it has both
// sides' new lines in a changelog, and the model's lines elsewhere. The model may be nil. A conflict in a
// lock file is a *LockConflict.
//
// That tree is settled first. The PR's commits are then replayed on the base, each with its author and
// message, even if it has become empty. If the PR has merge commits, or replaying does not arrive at
// exactly that tree, the base is merged into the PR instead, which leaves every commit as it is.
func Rebase(ctx context.Context, repo *git.Repo, model llm.Model, job RebaseJob) (Rebased, error) {
	mergeBase, err := repo.MergeBase(ctx, job.Pair)
	if err != nil {
		return Rebased{}, asImpossible(err, "the PR")
	}
	if mergeBase == job.Base {
		return Rebased{Head: job.Head, Unchanged: true}, nil
	}
	standIn, err := repo.Absorb(ctx, job.Base, job.Parents...)
	if err != nil {
		return Rebased{}, err
	}
	r := &rebaser{repo: repo, job: job, own: git.Pair{Base: standIn, Head: job.Head}}
	result, tree, err := r.mergedTree(ctx, model)
	if err != nil {
		return Rebased{}, err
	}
	result.Head, err = r.replay(ctx, tree)
	if err == nil && result.Head == "" {
		result.Merged = true
		result.Head, err = r.mergeCommit(ctx, tree)
	}
	if err == nil && result.Hunks == 0 {
		result.Unchanged, result.SameEdits, err = compare(ctx, repo, r.own, git.Pair{Base: job.Base, Head: result.Head})
	}
	if err != nil {
		return Rebased{}, err
	}
	return result, nil
}

// A rebaser carries out one RebaseJob.
type rebaser struct {
	repo     *git.Repo
	job      RebaseJob
	own      git.Pair // the PR without the commits of its merged parents
	baseTree string
	known    resolutions
}

// mergedTree returns the tree that the new head must have, and how its conflicts were settled.
func (r *rebaser) mergedTree(ctx context.Context, model llm.Model) (Rebased, string, error) {
	trial, err := r.repo.TrialMerge(ctx, r.own)
	if err != nil {
		return Rebased{}, "", err
	}
	if trial.InBase {
		return Rebased{}, "", errInBase
	}
	kinds, err := Classify(ctx, r.repo, r.job.Base, trial.Conflicts)
	if err != nil {
		return Rebased{}, "", err
	}
	if len(kinds.Locks) > 0 && !r.job.BaseLocks {
		return Rebased{}, "", &LockConflict{Files: kinds.Locks}
	}
	if err := checkLFS(ctx, r.repo, r.job.Pair, trial.Conflicts); err != nil {
		return Rebased{}, "", err
	}

	result := Rebased{Joined: kinds.Changelogs, Resolved: kinds.Others}
	var forModel []git.Conflict
	for _, c := range trial.Conflicts {
		if slices.Contains(kinds.Others, c.Path) {
			forModel = append(forModel, c)
			result.Hunks += len(c.Hunks)
		}
	}
	r.known, err = resolve(ctx, model, r.job.Title, forModel)
	if err != nil {
		return Rebased{}, "", err
	}
	tree, err := r.settle(ctx, trial)
	if err != nil {
		return Rebased{}, "", err
	}
	r.baseTree, err = r.repo.BaseTree(ctx, r.own)
	switch {
	case err != nil:
		return Rebased{}, "", err
	case tree == "":
		return Rebased{}, "", impossible("The PR conflicts with its base in a way that git ties to no file.")
	case len(kinds.Locks) > 0: // the PR's change may be in them alone
	case tree == r.baseTree && result.Hunks == 0:
		return Rebased{}, "", errInBase
	case tree == r.baseTree:
		return Rebased{}, "", impossible("The model's resolution would leave nothing of the PR's change.")
	}
	return result, tree, nil
}

var errInBase = impossible("The PR's change is already in the base branch, so a rebase would leave it empty.")

// settle returns a merge's tree with every hunk replaced, or no tree if some conflict has no resolution.
func (r *rebaser) settle(ctx context.Context, trial git.Trial) (string, error) {
	if trial.Clean {
		return trial.Tree, nil
	}
	kinds, err := Classify(ctx, r.repo, r.job.Base, trial.Conflicts)
	if err != nil || len(trial.Conflicts) == 0 {
		return "", err
	}
	entries, err := r.baseLocks(ctx, kinds.Locks)
	if err != nil {
		return "", err
	}
	for _, c := range trial.Conflicts {
		if r.job.BaseLocks && slices.Contains(kinds.Locks, c.Path) {
			continue
		}
		known := r.known
		if slices.Contains(kinds.Changelogs, c.Path) {
			known = joinAll(c)
		}
		content, ok := known.splice(c)
		if !ok {
			return "", nil
		}
		id, err := r.repo.WriteBlob(ctx, content)
		if err != nil {
			return "", err
		}
		entries = append(entries, git.Entry{Path: c.Path, Mode: c.Mode, ID: id})
	}
	return r.repo.EditTree(ctx, trial.Tree, entries)
}

// baseLocks returns the base's entries for lock files that conflict, if the job takes those.
func (r *rebaser) baseLocks(ctx context.Context, locks []string) ([]git.Entry, error) {
	if !r.job.BaseLocks {
		return nil, nil
	}
	entries, err := r.repo.Changes(ctx, r.job.Head, r.job.Base)
	return slices.DeleteFunc(entries, func(e git.Entry) bool { return !slices.Contains(locks, e.Path) }), err
}

// replay copies the PR's commits onto the base. It returns no head unless that ends in the wanted tree.
// The model is not asked again: text that a later commit overwrote would enter history unreviewed.
func (r *rebaser) replay(ctx context.Context, want string) (string, error) {
	if r.job.KeepCommits {
		return "", nil
	}
	commits, err := r.repo.Commits(ctx, r.own)
	notLinear := func(c git.Commit) bool { return len(c.Parents) != 1 }
	if err != nil || len(commits) > maxReplayed || slices.ContainsFunc(commits, notLinear) {
		return "", err
	}
	head, tree := r.job.Base, r.baseTree
	for _, commit := range commits {
		if len(commits) == 1 {
			tree = want // picking it is the merge that was just made
		} else {
			tree, err = r.pick(ctx, commit, tree)
		}
		if err != nil || tree == "" {
			return "", err
		}
		commit.Tree = tree
		commit.Parents = []string{head}
		head, err = r.repo.WriteCommit(ctx, commit, r.job.At)
		if err != nil {
			return "", err
		}
	}
	if tree != want {
		return "", nil
	}
	return head, nil
}

func (r *rebaser) pick(ctx context.Context, commit git.Commit, onto string) (string, error) {
	trial, err := r.repo.Pick(ctx, commit, onto)
	if err != nil {
		return "", err
	}
	return r.settle(ctx, trial)
}

func (r *rebaser) mergeCommit(ctx context.Context, tree string) (string, error) {
	style, err := r.repo.Style(ctx, r.own)
	if err != nil {
		return "", err
	}
	return r.repo.WriteCommit(ctx, git.Commit{
		Tree:    tree,
		Parents: []string{r.job.Head, r.job.Base},
		Message: style.Apply("Merge the base branch\n", "chore", r.repo.Identity().String()),
	}, r.job.At)
}
