// Package facts gathers the evidence about a pull request: its diff, a trial merge, look-alikes among
// the other open PRs, why its checks failed, and the base branch's guidance.
//
// A [Survey] does the work that the PRs of one repository share, such as fetching. [Survey.Gather] then
// gives what the policy needs, [Survey.AddDetails] adds what only a reader needs, and [Survey.AddModelContext] what
// only a model does.
package facts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"felipe/internal/change"
	"felipe/internal/git"
	"felipe/internal/pull"
	"felipe/internal/risk"
	"felipe/internal/text"
	"felipe/persona"
)

var guidanceFiles = []string{"FELIPE.md", "felipe.md", "Felipe.md"}

const (
	maxGuidance  = 32000
	failureBytes = 3000
)

// Evidence is what is known about one head.
type Evidence struct {
	Facts     persona.Facts // without what comes from the queue: Waited and the history
	PR        pull.Snapshot
	Change    *change.Change
	Size      change.Size
	Diff      change.Shown
	Conflicts []git.Conflict
	Rivals    []Rival
	Risks     risk.Report // what a model gets of the rest must pass its Redact
	Blame     pull.Blame

	// From AddDetails:
	Failures []Failure
	Guidance string

	Said pull.Conversation // from the caller, who has read it for the stops

	// From AddModelContext:
	Commits    string
	Linked     []Linked
	Discussion string
}

// Gather reads the PR's change and compares it with the base and the rivals. pr must be one of the survey's.
func (s *Survey) Gather(ctx context.Context, pr pull.Snapshot) (*Evidence, error) {
	if pr.BaseTip == "" {
		return nil, fmt.Errorf("the base branch of %s is gone", pr.PR)
	}
	e, err := s.readCommits(ctx, pr)
	if err != nil {
		return nil, err
	}
	f := &e.Facts
	f.Trusted, err = s.g.roles.TrustsBranch(ctx, pr.Brief)
	if err != nil {
		return nil, err
	}
	pr.Update(f, s.g.cfg.For(pr.PR.Repo).Operators)
	if err := s.weighFailures(ctx, e); err != nil {
		return nil, err
	}
	e.Rivals, err = s.rivals(pr)
	if err != nil {
		return nil, err
	}
	for _, r := range e.Rivals {
		f.Rivals = append(f.Rivals, r.Rival)
	}
	return e, nil
}

// readCommits finds all that git alone knows. It takes a few PRs at a time, so that the first are ready early: if all
// shared the cores, none would be until the end.
func (s *Survey) readCommits(ctx context.Context, pr pull.Snapshot) (*Evidence, error) {
	if err := s.g.gitSlots.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer s.g.gitSlots.Release(1)

	policy := s.g.cfg.For(pr.PR.Repo)
	pair, err := JudgedPair(ctx, s.repo, pr, policy)
	if err != nil {
		return nil, err
	}
	changed, err := s.g.ReadChange(ctx, pr.Brief, pair)
	if err != nil {
		return nil, err
	}
	trial, err := s.repo.TrialMerge(ctx, pair)
	if err != nil {
		return nil, fmt.Errorf("trial merge of %s: %w", pr.PR, err)
	}
	secrets := s.g.gh.Secrets().Certain()
	e := &Evidence{PR: pr, Conflicts: trial.Conflicts}
	e.Weigh(changed, policy)
	for _, c := range e.Conflicts {
		for i, h := range c.Hunks {
			c.Hunks[i] = git.Hunk{Base: secrets.Redact(h.Base), Head: secrets.Redact(h.Head)}
		}
	}
	f := &e.Facts
	// An empty PR changes nothing either, but its author may not have pushed yet.
	f.InBase, f.Conflicts = trial.InBase && len(changed.Files) > 0, len(trial.Conflicts)
	footprint, err := Scan(ctx, s.repo, pair)
	if err != nil {
		return nil, err
	}
	f.Paths, e.Risks = footprint.Paths, footprint.Risks
	return e, nil
}

// AddDetails adds why the checks failed, the rivals' changes and the guidance. It costs requests, so it
// is for a PR that is about to get a comment.
func (s *Survey) AddDetails(ctx context.Context, e *Evidence) (err error) {
	e.Failures = Failures(ctx, s.g.gh, e.PR, e.Blame, failureBytes)
	for i := range e.Rivals {
		if err := s.show(ctx, &e.Rivals[i]); err != nil {
			return err
		}
	}
	e.Guidance, err = s.guidance.Get(e.PR.BaseTip, func() (words string, err error) {
		for _, name := range guidanceFiles {
			words, err = Guidance(ctx, s.repo, e.PR.BaseTip, name, maxGuidance)
			if words != "" || err != nil {
				break
			}
		}
		return words, err
	})
	return err
}

// Guidance reads a file of instructions from a commit. It is empty if there is none. One that is over
// limit bytes is an error: the part that was cut might be the one that forbids something.
func Guidance(ctx context.Context, repo *git.Repo, commit, name string, limit int) (string, error) {
	raw, err := repo.ReadFile(ctx, commit, name, limit)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return "", nil
	case errors.Is(err, git.ErrTooLarge):
		return "", fmt.Errorf("%s on the base branch is over %d bytes; shorten it", name, limit)
	case err != nil:
		return "", fmt.Errorf("read %s: %w", name, err)
	}
	return strings.TrimSpace(text.Decode(raw)), nil
}
