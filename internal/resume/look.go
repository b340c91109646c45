package resume

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

// A view is all that the next step depends on.
type view struct {
	*queue.Thread
	pr   pull.Snapshot
	cfg  *config.Settings
	self string
	now  time.Time

	// Only for an order that is due:
	evidence *facts.Evidence // if it is Felipe's own
	outdated bool            // it is a reply with no marker before it, and the PR may have moved since
	upToDate bool            // the head contains the base, so there is nothing to rebase
	turn     hitl.Ref        // another PR whose rebased head is being checked
	told     bool            // the PR has the comment that goes with the order
	reviewed bool            // Felipe has given its approving review to this head, if it is to
	labelled bool
	gave     bool       // this job gave the label and the review
	parts    []hitl.Ref // the PRs of the plan that exist
}

// look reads a view. Git and GitHub's merge state can take long, so if they were needed it reads the
// thread and the PR once more: nothing slow may come between the last look and a write.
func (j *job) look(ctx context.Context) (view, error) {
	v, err := j.glance(ctx)
	for range maxSteps {
		if err != nil || !inForce(v.Thread, v.cfg, v.now) || v.Problem.Key != "" || !v.Issue().Open {
			return v, err
		}
		studied := v
		if err := j.study(ctx, &studied); err != nil || v.pr.State != pull.Open {
			return studied, err
		}
		if v, err = j.glance(ctx); err == nil && v.Phase == hitl.Ordered && v.Order.ID == studied.Order.ID && v.pr.Is(studied.pr.Target) {
			return studied.refreshed(v), nil
		}
	}
	return view{}, errors.New("the PR or its issue keeps changing")
}

// glance reads the thread and the PR.
func (j *job) glance(ctx context.Context) (view, error) {
	t, pr, err := j.queue.Reload(ctx, j.thread)
	if err != nil {
		return view{}, err
	}
	j.thread, j.pr = t, pr
	return view{Thread: t, pr: pr, cfg: j.Settings, self: j.self, now: j.GitHub.Now(), turn: j.turn[branch{pr.PR.Repo, pr.Base}]}, nil
}

// study adds what only an order that is due depends on.
func (j *job) study(ctx context.Context, v *view) (err error) {
	if !v.pr.Settled() { // each merge makes GitHub work out the other PRs again
		if _, err = j.GitHub.SettledSnapshot(ctx, v.pr.PR); err != nil {
			return err
		}
	}
	if v.Order.Target == (hitl.Target{}) && v.pr.State == pull.Open {
		stands, err := j.stillAsItWas(ctx, v.Thread, v.pr)
		if v.outdated = !stands; !stands {
			return err
		}
	}
	if err := j.lookAtProgress(ctx, v); err != nil || !v.Order.Own || v.pr.State != pull.Open {
		return err
	}
	v.evidence, err = j.gather(ctx, v.Thread, v.pr)
	return err
}

// refreshed is the view with a newer reading of the same order and target.
func (v view) refreshed(newer view) view {
	v.Thread, v.pr, v.now = newer.Thread, newer.pr, newer.now
	if v.evidence != nil {
		v.evidence.Refresh(v.pr, v.cfg.Operators)
	}
	return v
}

// stillAsItWas reports whether the PR, and which PR the issue names, are as they were when a reply with
// no marker before it was written. Times are whole seconds, so a change in the same second counts as later.
func (j *job) stillAsItWas(ctx context.Context, t *queue.Thread, pr pull.Snapshot) (bool, error) {
	since := func(at time.Time) bool { return !at.Before(t.Order.At) }
	for _, issue := range t.Issues {
		if issue.Ref.Number == t.Order.Issue && slices.ContainsFunc(issue.Edits, func(a github.Act) bool { return since(a.At) }) {
			return false, nil
		}
	}
	events, err := j.GitHub.Events(ctx, pr.PR)
	retargeted := func(e github.Event) bool {
		return since(e.At) && (e.Name == "base_ref_changed" || e.Name == "automatic_base_change_succeeded")
	}
	if err != nil || slices.ContainsFunc(events, retargeted) || pr.HeadRepo == "" || pr.CreatedAt.After(t.Order.At) {
		return false, err
	}
	push, err := j.GitHub.LastPush(ctx, pr.HeadRepo, pr.Branch)
	if err != nil && !github.Refused(err) {
		return false, err
	}
	return push.Head == pr.Head && (!since(push.At) || push.Type == "branch_creation" && !push.At.After(pr.CreatedAt)), nil
}

// lookAtProgress finds out how much of the order has been done outside the thread.
func (j *job) lookAtProgress(ctx context.Context, v *view) (err error) {
	o, pr := v.Order, v.pr
	for i := range o.Parts {
		part, found, err := j.GitHub.PullFrom(ctx, pr.PR.Repo, partBranch(pr.PR, o, i))
		if err != nil {
			return err
		}
		if found {
			v.parts = append(v.parts, part)
		}
	}
	if pr.State != pull.Open {
		return nil
	}
	if o.Verb == hitl.ApproveRebase && v.cfg.Merge && !o.Carried && pr.BaseTip != "" {
		base, err := j.Git.Repo(pr.CloneURL).MergeBase(ctx, git.Pair{Base: pr.BaseTip, Head: pr.Head})
		if err != nil {
			return fmt.Errorf("compare %s with its base: %w", pr.PR, err)
		}
		v.upToDate = base == pr.BaseTip
	}
	v.gave = j.gave == pr.Target
	v.labelled = v.gave || pull.Has(pr.Labels, v.cfg.ApprovedLabel)
	v.reviewed = v.gave || !v.cfg.SubmitReview || strings.EqualFold(pr.Author, j.self)
	if o.Verb.Approves() && v.reviewed {
		return nil
	}
	said, err := j.GitHub.Conversation(ctx, pr.PR)
	forOrder := func(c pull.Comment) bool { m, ok := c.Marker(j.self); return ok && m.Re == o.ID && m.Head == pr.Head }
	v.told = slices.ContainsFunc(said.Comments, forOrder)
	// A review that somebody has dismissed is not given again.
	v.reviewed = slices.ContainsFunc(said.Reviews, func(r pull.Review) bool { return forOrder(r.Comment) })
	return err
}

// gather reads the facts for judging Felipe's own order again. Its earlier decisions and the brake limit
// what it may decide, not what it has announced, so they are left out.
func (j *job) gather(ctx context.Context, t *queue.Thread, pr pull.Snapshot) (*facts.Evidence, error) {
	past, err := j.history.Of(pr.Target)
	if err != nil {
		return nil, err
	}
	survey, err := j.gatherer.Survey(ctx, []pull.Brief{pr.Brief})
	if err != nil {
		return nil, err
	}
	e, err := survey.Gather(ctx, pr)
	if err != nil {
		return nil, err
	}
	e.Facts.Waited, e.Facts.Reserved, e.Facts.Overruled = t.Waited(j.GitHub.Now()), past.Reserved || t.Undone, past.Overruled
	return e, nil
}
