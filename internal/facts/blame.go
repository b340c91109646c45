package facts

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
)

const (
	// maxSearched is how many commits beyond an untested one are searched for a check's result.
	maxSearched = 20
	// maxAge is how many commits before the tip a PR may have started, for the later ones to be searched too.
	maxAge = 500
)

// A baseReader reads the checks on the base of one PR.
type baseReader struct {
	repo   *git.Repo
	pr     pull.Snapshot
	checks func(shas []string) ([]pull.Checks, error) // in the order asked
}

// Blame says whose fault a PR's failed checks are. If none failed, it reads nothing.
func Blame(ctx context.Context, gh *github.Client, repo *git.Repo, pr pull.Snapshot) (pull.Blame, error) {
	checks := func(shas []string) ([]pull.Checks, error) { return gh.ChecksOfEach(ctx, pr.PR.Repo, shas) }
	b, _, err := baseReader{repo, pr, checks}.blame(ctx)
	return b, err
}

// blame also reports whether the checks of the base could be read.
func (r baseReader) blame(ctx context.Context) (_ pull.Blame, known bool, _ error) {
	head := r.pr.Checks
	if len(head.FailedBuilds().List) == 0 || r.pr.BaseTip == "" {
		return head.Blame(nil), false, nil
	}
	tip, err := r.checks([]string{r.pr.BaseTip})
	if err != nil || !tip[0].Read {
		return head.Blame(nil), false, err
	}
	fromTip, err := r.extend(ctx, tip, r.pr.BaseTip, r.older, head.SettledAtTip)
	if b := head.Blame(fromTip); err != nil || !b.HasOwn() {
		return b, true, err
	}
	starts, err := r.starts(ctx, fromTip)
	return head.Blame(fromTip, starts...), true, err
}

// starts reads the base around each commit that the PR was tested with. An untested one may have got a fault from
// the commits before it, or have brought one that only those after it show.
func (r baseReader) starts(ctx context.Context, tip pull.Line) ([]pull.Line, error) {
	shas, err := testedWith(ctx, r.repo, r.pr)
	if err != nil {
		return nil, err
	}
	settled := func(start pull.Line) bool { return r.pr.Checks.SettledAtStart(tip, start) }
	var lines []pull.Line
	for _, sha := range slices.DeleteFunc(shas, func(sha string) bool { return sha == r.pr.BaseTip }) {
		start, err := r.checks([]string{sha})
		if err != nil {
			return nil, err
		}
		for _, towards := range []direction{r.older, r.newer} {
			line, err := r.extend(ctx, start, sha, towards, settled)
			if err != nil {
				return nil, err
			}
			lines = append(lines, line)
		}
	}
	return lines, nil
}

// extend adds the commits beside sha to its line, until that is settled.
func (r baseReader) extend(
	ctx context.Context, line pull.Line, sha string, towards direction, settled func(pull.Line) bool,
) (pull.Line, error) {
	if settled(line) {
		return line, nil
	}
	shas, err := towards(ctx, sha)
	if err != nil {
		return nil, err
	}
	for page := range slices.Chunk(shas[:min(len(shas), maxSearched)], github.HistoryPage) {
		more, err := r.checks(page)
		if err != nil {
			return nil, err
		}
		if line = slices.Concat(line, more); settled(line) {
			break
		}
	}
	return line, nil
}

// A direction lists the commits on one side of a commit, among the base's first parents. The nearest comes first.
type direction func(ctx context.Context, sha string) ([]string, error)

func (r baseReader) older(ctx context.Context, sha string) ([]string, error) {
	line, err := r.firstParents(ctx, sha, 1+maxSearched)
	if err != nil {
		return nil, err
	}
	return line[1:], nil
}

func (r baseReader) newer(ctx context.Context, sha string) ([]string, error) {
	line, err := r.firstParents(ctx, r.pr.BaseTip, maxAge)
	since := line[:max(slices.Index(line, sha), 0)]
	slices.Reverse(since)
	return since, err
}

func (r baseReader) firstParents(ctx context.Context, from string, n int) ([]string, error) {
	commits, err := r.repo.FirstParents(ctx, from, n)
	var shas []string
	for _, commit := range commits {
		shas = append(shas, commit.ID)
	}
	return shas, err
}

// testedWith lists the commits of the base that a PR's checks may have run on: the one that it branched from, and the
// tip when its first check failed. Actions tests a PR's merge into the base, not its head.
func testedWith(ctx context.Context, repo *git.Repo, pr pull.Snapshot) ([]string, error) {
	fork, err := repo.MergeBase(ctx, shownPair(pr.Brief))
	if err != nil {
		return nil, err
	}
	byTime := func(a, b pull.Check) int { return a.Finished.Compare(b.Finished) }
	first := slices.MinFunc(pr.Checks.With(pull.Fail), byTime)
	if fork == pr.BaseTip || first.Finished.IsZero() {
		return []string{fork}, nil
	}
	then, err := repo.CommitAt(ctx, pr.BaseTip, first.Finished.Add(-time.Second))
	if errors.Is(err, git.ErrUnknownCommit) {
		return []string{fork}, nil
	}
	return slices.Compact([]string{fork, then}), err
}

// weighFailures puts the blame for the failed checks among the facts.
func (s *Survey) weighFailures(ctx context.Context, e *Evidence) error {
	checks := func(shas []string) ([]pull.Checks, error) {
		return s.checks.Get(strings.Join(shas, " "), func() ([]pull.Checks, error) {
			if !s.asOf.IsZero() {
				return s.g.gh.ChecksOfEachAt(ctx, e.PR.PR.Repo, shas, s.asOf)
			}
			return s.g.gh.ChecksOfEach(ctx, e.PR.PR.Repo, shas)
		})
	}
	b, known, err := baseReader{s.repo, e.PR, checks}.blame(ctx)
	e.Blame = b
	e.Facts.FailsAlone = known && b.HasOwn()
	e.Facts.FailsOnBase = b.Waits()
	e.Facts.MendedOnBase = b.Rebases()
	return err
}
