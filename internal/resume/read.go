package resume

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// Read reads the thread and the PR, and the evidence if the planner asks for it. Git and GitHub's merge state can take
// long, so it then reads the first two once more: nothing slow may come between the last look and a write.
func (j *job) Read(ctx context.Context) (plan.View, error) {
	v, err := j.readThread(ctx)
	if err != nil || plan.Next(v).Action != plan.Gather {
		return v, err
	}
	v.Gathered = true
	if v.Phase != hitl.Ordered {
		return v, nil // the snapshot was all that it lacked
	}
	if err := j.loadEvidence(ctx, &v); err != nil || v.PR.State != pull.Open {
		return v, err
	}
	newer, err := j.readThread(ctx)
	if err == nil && sameOrder(v, newer) {
		newer.Gathered, newer.Facts, newer.Progress = true, v.Facts, v.Progress
		newer.Risks = v.Risks
		newer.PR.Update(&newer.Facts, v.Policy.Operators)
	}
	return newer, err
}

// sameOrder reports whether two readings have one order standing, for one target.
func sameOrder(was, is plan.View) bool {
	return is.Phase == hitl.Ordered && is.Order.ID == was.Order.ID && is.PR.Is(was.PR.Target)
}

func (j *job) readThread(ctx context.Context) (plan.View, error) {
	t, v, err := j.queue.Reload(ctx, j.thread)
	if err == nil {
		j.thread = t
	}
	v.PR.Watch.Unknown = cmp.Or(v.PR.Watch.Unknown, j.watcher.Unjudged(v.PR.Target))
	return v, err
}

// loadEvidence adds what only an order that is in force depends on.
func (j *job) loadEvidence(ctx context.Context, v *plan.View) (err error) {
	open := v.PR.State == pull.Open
	if !v.PR.Settled() { // each merge makes GitHub work out the other PRs again
		if _, err := j.GitHub.SettledSnapshot(ctx, v.PR.PR); err != nil {
			return err
		}
	}
	if v.Order.Target == (hitl.Target{}) && open {
		v.Progress.Outdated, err = j.movedSinceReply(ctx, *v)
		if err != nil || v.Progress.Outdated {
			return err
		}
	}
	if err := j.findParts(ctx, v); err != nil || !open {
		return err
	}
	if v.Order.Own && v.Order.Verb != hitl.Rerun {
		if err := j.loadFacts(ctx, v); err != nil {
			return err
		}
	}
	if err := j.loadApproval(ctx, v); err != nil {
		return err
	}
	return j.loadProgress(ctx, v)
}

// movedSinceReply is for a reply with no marker before it. It reports whether the PR, or which PR the issue names, may
// have changed since. Times are whole seconds, so a change in the same second counts as later.
func (j *job) movedSinceReply(ctx context.Context, v plan.View) (bool, error) {
	pr := v.PR
	since := func(act github.Act) bool { return !act.At.Before(v.Order.At) }
	edited := func(issue github.Issue) bool {
		return issue.Ref.Number == v.Order.Issue && slices.ContainsFunc(issue.Edits, since)
	}
	if slices.ContainsFunc(j.thread.Issues, edited) || pr.HeadRepo == "" || pr.CreatedAt.After(v.Order.At) {
		return true, nil
	}
	retargeted := func(e github.Event) bool {
		return since(e.Act) && (e.Name == "base_ref_changed" || e.Name == "automatic_base_change_succeeded")
	}
	if events, err := j.GitHub.Events(ctx, pr.PR); err != nil || slices.ContainsFunc(events, retargeted) {
		return true, err
	}
	push, err := j.GitHub.LastPush(ctx, pr.HeadRepo, pr.Branch)
	if err != nil && !github.Refused(err) {
		return true, err
	}
	original := push.Type == "branch_creation" && !push.At.After(pr.CreatedAt)
	return push.Head != pr.Head || since(github.Act{At: push.At}) && !original, nil
}

// findParts lists the PRs of a split that exist.
func (j *job) findParts(ctx context.Context, v *plan.View) error {
	for i := range v.Order.Parts {
		part, found, err := j.GitHub.PullFrom(ctx, v.PR.PR.Repo, partBranch(*v, i))
		if err != nil {
			return err
		}
		if found {
			v.Progress.Parts = append(v.Progress.Parts, part)
		}
	}
	return nil
}

// loadProgress finds out how much of the order has been done on the PR.
func (j *job) loadProgress(ctx context.Context, v *plan.View) error {
	o, pr, p := v.Order, v.PR, &v.Progress
	rebases := o.Verb == hitl.ApproveRebase && v.Policy.Merge && !o.Carried
	if (rebases || o.Verb.Approves() && v.Policy.Retest) && pr.BaseTip != "" {
		base, err := j.Git.Repo(pr.CloneURL).MergeBase(ctx, git.Pair{Base: pr.BaseTip, Head: pr.Head})
		if err != nil {
			return fmt.Errorf("compare %s with its base: %w", pr.PR, err)
		}
		p.MergeBase = base
		p.UpToDate = base == pr.BaseTip
	}
	p.Ahead = j.turns.aheadOf(pr.Brief)
	p.JustGiven = j.gave == pr.Target
	p.Labelled = p.JustGiven || pull.Has(pr.Labels, v.Policy.ApprovedLabel)
	p.Reviewed = p.JustGiven || !v.Policy.SubmitReview || strings.EqualFold(pr.Author, v.Self)
	if o.Verb == hitl.Rerun || o.Verb.Approves() && p.Reviewed && len(p.Conflict.Locks) == 0 {
		return nil
	}
	said, err := j.GitHub.Conversation(ctx, pr.PR)
	forOrder := func(c pull.Comment) bool {
		m, _ := c.Marker(v.Self)
		return m.Re == o.ID && m.Head == pr.Head
	}
	p.Commented = slices.ContainsFunc(said.Comments, forOrder)
	p.InstructedBefore = slices.ContainsFunc(said.Comments, func(c pull.Comment) bool {
		m, _ := c.Marker(v.Self)
		return m.Kind == hitl.KindInstruction && m.Head == pr.Head && m.Re != o.ID
	})
	v.Facts.Unanswered = p.InstructedBefore && o.Verb == hitl.Deny // decide has seen to it that the time was up
	// A review that somebody has dismissed is not given again, unless Felipe did so for a stop.
	stands := func(r pull.Review) bool { return r.State != "DISMISSED" || r.At.After(o.StoppedAt) }
	p.Reviewed = p.Reviewed || slices.ContainsFunc(said.Reviews, func(r pull.Review) bool {
		return forOrder(r.Comment) && stands(r)
	})
	return err
}

// loadFacts reads what it takes to judge Felipe's own order again. Its earlier decisions and the brake limit
// what it may decide, not what it has announced, so they are left out.
func (j *job) loadFacts(ctx context.Context, v *plan.View) error {
	past, err := j.history.Of(v.PR.Target)
	if err != nil {
		return err
	}
	survey, err := j.gatherer.Survey(ctx, []pull.Brief{v.PR.Brief})
	if err != nil {
		return err
	}
	e, err := survey.Gather(ctx, v.PR)
	if err != nil {
		return err
	}
	v.Facts, v.Risks = e.Facts, e.Risks
	v.Facts.Waited = v.Waited(v.Now)
	v.Facts.Reserved = past.Reserved || v.Undone
	v.Facts.Overruled = past.Overruled
	return nil
}
