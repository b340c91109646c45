// Package sign has GitHub make, with its own signature, commits that Felipe has made unsigned.
//
// Felipe has no key. GitHub signs what it commits itself, but only on a branch. So the commits are made on
// a scratch branch, fetched, and compared with Felipe's own, and the branch is deleted. The PR's branch is
// not touched: the caller records the result and pushes it, as it would any other head.
package sign

import (
	"context"
	"errors"
	"fmt"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/text"
)

// ErrImpossible means that GitHub cannot or will not sign a change. Trying again does not help.
var ErrImpossible = errors.New("the base branch requires signed commits, and GitHub cannot sign this change")

// maxBytes bounds the files of one commit, which go to GitHub in one request.
const maxBytes = 16 << 20

// A Job is the unsigned commits that lead from Start to Head.
type Job struct {
	PR    hitl.Ref // names the scratch branch, in the PR's repository
	Start string   // GitHub has it
	Head  string   // only the cache has it
	Base  string   // set if Head is one commit that merges Base into Start
}

// Commits returns a signed descendant of the job's Start that has the tree of its Head.
func Commits(ctx context.Context, gh *github.Client, repo *git.Repo, job Job) (string, error) {
	s := &scratch{gh: gh, repo: repo, tip: github.Tip{
		Repo:   job.PR.Repo,
		Branch: fmt.Sprintf("felipe/sign-%d", job.PR.Number),
		SHA:    job.Start,
	}}
	ref := "refs/heads/" + s.tip.Branch
	// A run that was killed may have left it.
	err := gh.DeleteRef(ctx, job.PR.Repo, ref)
	if err == nil {
		err = gh.CreateRef(ctx, job.PR.Repo, github.GitRef{Name: ref, SHA: job.Start})
	}
	if err == nil {
		err = s.remake(ctx, job)
		_ = gh.DeleteRef(ctx, job.PR.Repo, ref) // or the next job for this PR does
	}
	if github.Refused(err) || errors.Is(err, github.ErrUnsigned) || errors.Is(err, git.ErrTooLarge) {
		return "", fmt.Errorf("%w: %s", ErrImpossible, github.Message(err))
	}
	return s.tip.SHA, err
}

// A scratch is the branch on which GitHub commits.
type scratch struct {
	gh   *github.Client
	repo *git.Repo
	tip  github.Tip
}

func (s *scratch) remake(ctx context.Context, job Job) error {
	var err error
	if job.Base != "" {
		err = s.merge(ctx, job)
	} else {
		err = s.copyCommits(ctx, job)
	}
	if err != nil {
		return err
	}
	wrong, err := s.changesTo(ctx, job.Head)
	if err == nil && len(wrong) > 0 {
		return fmt.Errorf("%w: it stored %q differently, most likely in its mode", ErrImpossible, wrong[0].Path)
	}
	return err
}

func (s *scratch) copyCommits(ctx context.Context, job Job) error {
	commits, err := s.repo.Commits(ctx, git.Pair{Base: job.Start, Head: job.Head})
	if err != nil {
		return err
	}
	for _, commit := range commits {
		if err := s.commitTree(ctx, commit.ID, commit.Message); err != nil {
			return err
		}
	}
	return nil
}

// merge works around GitHub's refusal of any conflict. The files that conflict first take the base's side,
// and get their resolution after the merge.
func (s *scratch) merge(ctx context.Context, job Job) error {
	unsigned, err := s.repo.FirstParents(ctx, job.Head, 1)
	if err != nil {
		return err
	}
	message := unsigned[0].Message
	trial, err := s.repo.TrialMerge(ctx, git.Pair{Base: job.Base, Head: job.Start})
	if err != nil {
		return err
	}
	conflicting := map[string]bool{}
	for _, conflict := range trial.Conflicts {
		conflicting[conflict.Path] = true
	}
	towardsBase, err := s.changesTo(ctx, job.Base)
	if err != nil {
		return err
	}
	var yielded []git.Entry
	for _, entry := range towardsBase {
		if conflicting[entry.Path] {
			yielded = append(yielded, entry)
		}
	}
	if err := s.commit(ctx, job.Base, yielded, message); err != nil {
		return err
	}
	s.tip.SHA, err = s.gh.SignedMerge(ctx, s.tip, message, job.Base)
	if err != nil {
		return err
	}
	return s.commitTree(ctx, job.Head, message)
}

// changesTo fetches the branch's tip, and returns what would give it a commit's tree.
func (s *scratch) changesTo(ctx context.Context, commit string) ([]git.Entry, error) {
	if _, err := s.repo.FirstParents(ctx, s.tip.SHA, 1); err != nil {
		return nil, err
	}
	return s.repo.Changes(ctx, s.tip.SHA, commit)
}

// commitTree gives the branch another commit's tree.
func (s *scratch) commitTree(ctx context.Context, from, message string) error {
	entries, err := s.changesTo(ctx, from)
	if err != nil {
		return err
	}
	return s.commit(ctx, from, entries, message)
}

// commit adds one commit with these entries of another, if there are any.
func (s *scratch) commit(ctx context.Context, from string, entries []git.Entry, message string) error {
	if len(entries) == 0 {
		return nil
	}
	var changes github.FileChanges
	room := maxBytes
	for _, entry := range entries {
		switch entry.Mode {
		case git.ModeLink, git.ModeSubmodule:
			return fmt.Errorf("%w: %s is a link or a submodule", ErrImpossible, text.Line(entry.Path))
		case git.ModeFile, git.ModeExecutable:
			content, err := s.repo.ReadFile(ctx, from, entry.Path, room)
			if err != nil {
				return err
			}
			room -= len(content)
			changes.Additions = append(changes.Additions, github.FileAddition{Path: entry.Path, Contents: content})
		default:
			changes.Deletions = append(changes.Deletions, github.FileDeletion{Path: entry.Path})
		}
	}
	var err error
	s.tip.SHA, err = s.gh.SignedCommit(ctx, s.tip, message, changes)
	return err
}
