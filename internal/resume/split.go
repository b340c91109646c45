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
	"felipe/internal/plan"
	"felipe/internal/rewrite"
	"felipe/internal/text"
)

func splitJob(v plan.View) rewrite.SplitJob {
	return rewrite.SplitJob{
		Pair:  git.Pair{Base: v.PR.BaseTip, Head: v.PR.Head},
		Title: v.PR.Title,
		Wish:  v.Order.Detail,
		Ref:   v.PR.PR.String(),
		At:    v.Order.OriginAt,
	}
}

// planSplit records the plan before anything is built: asked again, the model might plan otherwise.
func (j *job) planSplit(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	parts, err := rewrite.PlanSplit(ctx, j.Git.Repo(v.PR.CloneURL), j.Model, splitJob(v))
	if err != nil {
		return j.handleWriteError(ctx, v, s, err)
	}
	var note strings.Builder
	fmt.Fprintf(&note, "Splitting %s into:\n\n", plan.At(v.PR.Target))
	for i, part := range parts {
		fmt.Fprintf(&note, "%d. %s: %s\n", i+1, text.InertLine(part.Title, 200), text.Codes(part.Files, 5))
	}
	m := v.Record(hitl.KindPlan)
	m.Parts = parts
	if len(m.Comment(note.String())) > github.MaxBody {
		return j.Do(ctx, v, v.Fail("it has too many files for the plan to fit in a comment"))
	}
	if _, err := j.record(ctx, v, m, note.String()); !errors.Is(err, errChanged) {
		return s, true, err
	}
	return s, true, nil
}

// partBranch is the same on every machine, which is how a part is known to exist.
func partBranch(v plan.View, i int) string {
	return fmt.Sprintf("felipe/split-%d-%d-%d", v.PR.PR.Number, v.Order.OriginID, i+1)
}

// keepHolds gives parts the original's hold labels.
func (j *job) keepHolds(ctx context.Context, v plan.View, parts ...hitl.Ref) error {
	for _, part := range parts {
		for _, label := range v.Policy.Holding(v.PR.Labels) {
			if err := j.GitHub.AddLabel(ctx, part, label); err != nil {
				return err
			}
		}
	}
	return nil
}

func (j *job) openParts(ctx context.Context, v plan.View, s plan.Step) (plan.Step, bool, error) {
	pr, o := v.PR, v.Order
	repo, err := j.pusher.Repo(ctx, pr.Brief)
	if err != nil {
		return s, false, err
	}
	commits, err := rewrite.BuildSplit(ctx, repo, splitJob(v), o.Parts)
	if err != nil {
		return j.handleWriteError(ctx, v, s, err)
	}
	// All branches go first, so that a failed push leaves no PR behind.
	var missing []int
	for i, commit := range commits {
		_, exists, err := j.GitHub.PullFrom(ctx, pr.PR.Repo, partBranch(v, i))
		if err == nil && !exists {
			missing = append(missing, i)
			err = j.pusher.Create(ctx, pr, partBranch(v, i), commit)
		}
		if errors.Is(err, git.ErrLease) {
			return j.Do(ctx, v, v.Fail("the branch "+partBranch(v, i)+" exists and holds something else"))
		} else if err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
	}
	for _, i := range missing {
		m := hitl.Marker{Kind: hitl.KindPart, Target: pr.Target, Re: o.ID, Key: strconv.Itoa(i + 1)}
		part, err := j.GitHub.CreatePull(ctx, pr.PR.Repo, github.NewPull{
			Title: text.Plain(text.Head(text.Line(o.Parts[i].Title), 200)), Branch: partBranch(v, i), Base: pr.Base,
			Body: m.Comment(fmt.Sprintf("Part %d of %d of %s, split by file %s.",
				i+1, len(commits), plan.At(v.PR.Target), v.Attribution())),
			// A split must not shed a request for changes.
			Draft: !plan.Judgeable(pr) || len(pr.Objectors(v.Policy.Operators)) > 0,
		})
		if err == nil {
			err = j.keepHolds(ctx, v, part)
		}
		if err != nil {
			return j.handleWriteError(ctx, v, s, err)
		}
	}
	return s, true, nil
}
