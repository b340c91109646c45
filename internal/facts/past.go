package facts

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/persona"
)

// AsItStood is the whole evidence about a merged or closed PR in its last moment of being open. It is
// built from what is known to be that old, so nothing in it tells how the PR ended. It has no rivals.
func (g *Gatherer) AsItStood(ctx context.Context, ended pull.Brief) (*Evidence, error) {
	end, err := g.gh.Ending(ctx, ended.PR)
	if err != nil {
		return nil, err
	}
	// The trial merge finds any conflict.
	pr := pull.Snapshot{Brief: ended, Body: end.Body, Mergeability: persona.Mergeable, MergeState: pull.Clean}
	pr.State, pr.Title = pull.Open, end.Title
	pr.BaseTip, err = baseBefore(ctx, g.git.Repo(ended.CloneURL), ended, end)
	if err != nil {
		return nil, fmt.Errorf("find the base of %s: %w", pr.PR, err)
	}
	pr.Checks, err = g.gh.ChecksAt(ctx, pr.PR.Repo, pr.Head, end.At)
	if err != nil {
		return nil, err
	}
	pr.Opinions, err = g.objectionsAt(ctx, ended, end.At)
	if err != nil {
		return nil, err
	}
	survey, err := g.Alone(ctx, []pull.Brief{pr.Brief})
	if err != nil {
		return nil, err
	}
	survey.asOf = end.At
	e, err := survey.Gather(ctx, pr)
	if err != nil {
		return nil, err
	}
	if err := survey.AddDetails(ctx, e); err != nil {
		return nil, err
	}
	return e, survey.AddModelContext(ctx, e)
}

// baseBefore is the base branch's tip just before a PR ended. What GitHub recorded is only a last
// resort: it can trail the tip by any number of commits, and after a merge it can hold the head.
func baseBefore(ctx context.Context, repo *git.Repo, pr pull.Brief, end github.Ending) (string, error) {
	if pr.State == pull.Merged {
		base, err := mergedOnto(ctx, repo, pr.Head, end.MergeCommit)
		if err != nil {
			return "", err
		}
		base = cmp.Or(base, end.BaseThen)
		fork, err := repo.MergeBase(ctx, git.Pair{Base: base, Head: pr.Head})
		if fork == pr.Head {
			return "", errors.New("its commits reached the base by another way than its own merge, " +
				"and GitHub does not say when")
		}
		return base, err
	}
	if pr.BaseTip == "" {
		return end.BaseThen, nil
	}
	// Times are whole seconds, and a commit in the same second may be what closed it.
	dated, err := repo.CommitAt(ctx, pr.BaseTip, end.At.Add(-time.Second))
	var common string
	if err == nil {
		common, err = repo.MergeBase(ctx, git.Pair{Base: dated, Head: end.BaseThen})
	}
	if err != nil && !errors.Is(err, git.ErrUnknownCommit) && !errors.Is(err, git.ErrUnrelated) {
		return "", err
	}
	if common != end.BaseThen { // the dates mislead, or the branch was rewritten
		return end.BaseThen, nil
	}
	return dated, nil
}

// mergedOnto steps back over what a merge added to the base: one commit, or for a rebase a copy of each
// of the PR's own. It is empty if the merge left no commit of its own.
func mergedOnto(ctx context.Context, repo *git.Repo, head, merge string) (string, error) {
	if merge == "" || merge == head {
		return "", nil
	}
	own, err := repo.Commits(ctx, git.Pair{Base: merge, Head: head}) // none after a merge commit
	if err != nil {
		return "", err
	}
	line, err := repo.FirstParents(ctx, merge, len(own)+2)
	if err != nil || len(line) < 2 {
		return "", err
	}
	// A rebase drops merges and commits that became empty, so the copies are a subsequence.
	copies := 0
	for _, c := range slices.Backward(own) {
		if copies < len(line)-1 && strings.TrimSpace(c.Message) == strings.TrimSpace(line[copies].Message) {
			copies++
		}
	}
	return line[max(copies, 1)].ID, nil
}

// objectionsAt lists the requests for changes that stood at a time.
func (g *Gatherer) objectionsAt(ctx context.Context, pr pull.Brief, then time.Time) ([]pull.Opinion, error) {
	said, err := g.gh.Conversation(ctx, pr.PR)
	if err != nil {
		return nil, err
	}
	var standing []pull.Opinion
	for _, r := range said.Reviews {
		if r.At.After(then) || r.State == "COMMENTED" || r.Author == "" {
			continue
		}
		standing = slices.DeleteFunc(standing, func(o pull.Opinion) bool { return o.Author == r.Author })
		if r.State == "CHANGES_REQUESTED" {
			standing = append(standing, pull.Opinion{ID: r.ID, Author: r.Author, Head: r.Head})
		}
	}
	for i, o := range standing {
		if pull.IsApp(o.Author) {
			continue
		}
		// A token that may not ask who can write has to take every objection seriously.
		standing[i].Writer, err = g.gh.CanWrite(ctx, pr.PR.Repo, o.Author)
		if github.Refused(err) {
			standing[i].Writer = true
		} else if err != nil {
			return nil, err
		}
	}
	return standing, nil
}
