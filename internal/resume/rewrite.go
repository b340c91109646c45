package resume

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/rewrite"
	"felipe/internal/text"
)

// unchanged reports whether the order and the PR are still as in v. Making commits can take minutes.
func (j *job) unchanged(ctx context.Context, v view) (bool, error) {
	now, err := j.glance(ctx)
	return err == nil && now.Phase == hitl.Ordered && now.Order.ID == v.Order.ID && now.pr.Is(v.pr.Target) && now.pr.State == pull.Open &&
		len(now.Order.Rebases) == len(v.Order.Rebases) && len(now.Order.Parts) == len(v.Order.Parts), err
}

// rebase records the new head before it pushes it, so that after a crash the approval can still be
// traced from the old one.
func (j *job) rebase(ctx context.Context, v view, s step) (step, bool, error) {
	pr, repo := v.pr, j.Git.Repo(v.pr.CloneURL)
	push := git.Push{Branch: pr.Branch, Expect: pr.Head}
	if pr.Fork {
		push.URL = pr.HeadCloneURL
	}
	var recorded string // a head whose push failed, or that the PR does not show yet
	if n := len(v.Order.Rebases); n > 0 && v.Order.Rebases[n-1].Head == pr.Head {
		recorded = v.Order.Rebases[n-1].To
	}
	err := git.ErrUnknownCommit
	if push.Commit = recorded; recorded != "" && pr.AutoMergeBy == "" {
		err = repo.Push(ctx, push)
	}
	if errors.Is(err, git.ErrUnknownCommit) {
		var made rewrite.Rebased
		job := rewrite.RebaseJob{Pair: git.Pair{Base: pr.BaseTip, Head: pr.Head}, Title: pr.Title, At: v.Order.At}
		if made, err = rewrite.Rebase(ctx, repo, j.Model, job); err != nil {
			return j.stumble(ctx, v, s, err)
		}
		if made.Head == pr.Head {
			return step{outcome: loop.Waiting, says: "it is up to date, though GitHub does not show that yet"}, false, nil
		}
		if same, err := j.unchanged(ctx, v); !same {
			return s, true, err
		}
		// Auto-merge stays armed through a push, and would merge a patch that nobody has decided on.
		if !made.Unchanged {
			if err := j.disarm(ctx, j.pr); err != nil {
				return j.stumble(ctx, v, s, err)
			}
		}
		if push.Commit = made.Head; made.Head != recorded {
			record := v.notice(hitl.KindRebase, s.outcome, s.says, rebaseNote(v, made))
			record.marker.To, record.marker.Kept = made.Head, made.Unchanged
			if err := j.queue.Post(ctx, v.Thread, record.marker, record.markdown); err != nil {
				return s, false, err
			}
		}
		err = repo.Push(ctx, push)
	}
	if errors.Is(err, git.ErrLease) {
		same, err := j.unchanged(ctx, v)
		return step{outcome: loop.Waiting, says: "somebody else pushed first"}, !same, err
	} else if err != nil {
		return j.stumble(ctx, v, s, err)
	}
	j.turn[branch{pr.PR.Repo, pr.Base}] = pr.PR
	return s, false, nil
}

func rebaseNote(v view, made rewrite.Rebased) string {
	how := "Rebasing %s onto %s, as `%.7s`."
	if made.Merged {
		how = "Updating %s with a merge of %s, as `%.7s`: a rebase would have lost part of its history."
	}
	note := fmt.Sprintf(how, queue.At(v.PR.Target), text.Code(v.PR.Base), made.Head)
	switch {
	case made.Unchanged:
		return note + " The patch is unchanged, so it merges once the new head's checks pass."
	case made.Hunks > 0:
		note += fmt.Sprintf(" The model resolved %s in %s.", text.Count(made.Hunks, "conflict"), text.Codes(made.Resolved, 5))
	}
	return note + " The patch is no longer the one that was approved, so I will decide afresh once the new head's checks finish."
}

func splitJob(v view) rewrite.SplitJob {
	return rewrite.SplitJob{
		Pair: git.Pair{Base: v.pr.BaseTip, Head: v.pr.Head}, Title: v.pr.Title, Wish: v.Order.Detail, Ref: v.pr.PR.String(), At: v.Order.OriginAt,
	}
}

// planSplit records the plan before anything is built: asked again, the model might plan otherwise.
func (j *job) planSplit(ctx context.Context, v view, s step) (step, bool, error) {
	parts, err := rewrite.PlanSplit(ctx, j.Git.Repo(v.pr.CloneURL), j.Model, splitJob(v))
	if err != nil {
		return j.stumble(ctx, v, s, err)
	}
	var note strings.Builder
	fmt.Fprintf(&note, "Splitting %s into:\n\n", v.subject())
	for i, part := range parts {
		fmt.Fprintf(&note, "%d. %s: %s\n", i+1, text.InertLine(part.Title, 200), text.Codes(part.Files, 5))
	}
	record := v.notice(hitl.KindPlan, s.outcome, s.says, note.String())
	if record.marker.Parts = parts; len(record.marker.Comment(record.markdown)) > github.MaxBody {
		return j.perform(ctx, v, v.fail("it has too many files for the plan to fit in a comment"))
	}
	if same, err := j.unchanged(ctx, v); !same {
		return s, true, err
	}
	return s, true, j.queue.Post(ctx, v.Thread, record.marker, record.markdown)
}

// partBranch is the same on every machine, which is how a part is known to exist.
func partBranch(pr hitl.Ref, o hitl.Order, i int) string {
	return fmt.Sprintf("felipe/split-%d-%d-%d", pr.Number, o.OriginID, i+1)
}

func (j *job) openParts(ctx context.Context, v view, s step) (step, bool, error) {
	pr, o, repo := v.pr, v.Order, j.Git.Repo(v.pr.CloneURL)
	commits, err := rewrite.BuildSplit(ctx, repo, splitJob(v), o.Parts)
	if err != nil {
		return j.stumble(ctx, v, s, err)
	}
	// All branches go first, so that a failed push leaves no PR behind.
	var missing []int
	for i, commit := range commits {
		_, exists, err := j.GitHub.PullFrom(ctx, pr.PR.Repo, partBranch(pr.PR, o, i))
		if err == nil && !exists {
			missing, err = append(missing, i), repo.Push(ctx, git.Push{Branch: partBranch(pr.PR, o, i), Commit: commit})
		}
		if errors.Is(err, git.ErrLease) {
			return j.perform(ctx, v, v.fail("the branch "+partBranch(pr.PR, o, i)+" exists and holds something else"))
		} else if err != nil {
			return j.stumble(ctx, v, s, err)
		}
	}
	for _, i := range missing {
		m := hitl.Marker{Kind: hitl.KindPart, Target: pr.Target, Re: o.ID, Key: strconv.Itoa(i + 1)}
		_, err := j.GitHub.CreatePull(ctx, pr.PR.Repo, github.NewPull{
			Title: text.Plain(text.Head(text.Line(o.Parts[i].Title), 200)), Branch: partBranch(pr.PR, o, i), Base: pr.Base,
			Body:  m.Comment(fmt.Sprintf("Part %d of %d of %s, split by file %s in %s.", i+1, len(commits), v.subject(), v.whose(), v.Issue().Ref)),
			Draft: pr.Draft || len(pr.Objectors(v.cfg.Operators)) > 0, // a split must not shed a request for changes
		})
		if err != nil {
			return j.stumble(ctx, v, s, err)
		}
	}
	return s, true, nil
}
