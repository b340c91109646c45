package review

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

var errMoved = errors.New("the PR changed under the reviewer")

// A job is one look at one pull request.
type job struct {
	*Reviewer
	ref hitl.Ref
	trigger
	retried bool // a failure will soon be tried again, so it leaves the status pending
	item    loop.Item
}

func (j *job) run(ctx context.Context) loop.Item {
	j.item = loop.Item{PR: j.ref.String(), Outcome: loop.Skipped}
	switch err := loop.Guard(func() error { return j.serve(ctx) }); {
	case errors.Is(err, claim.ErrHeld), errors.Is(err, claim.ErrLost):
		j.item.Outcome, j.item.Reason = loop.Waiting, err.Error()
	case errors.Is(err, errMoved):
		j.item.Outcome, j.item.Reason = loop.Postponed, err.Error()
	case err != nil:
		j.item.Outcome, j.item.Reason = loop.Failed, err.Error()
	}
	return j.item
}

func (j *job) readPull(ctx context.Context) (v view, err error) {
	v.Snapshot, err = j.GitHub.Snapshot(ctx, j.ref)
	if err == nil && v.State == pull.Open {
		v.said, err = j.GitHub.Conversation(ctx, j.ref)
	}
	return v, err
}

// rereadPull fails with errMoved unless the PR is still open at that target.
func (j *job) rereadPull(ctx context.Context, target hitl.Target) (view, error) {
	v, err := j.readPull(ctx)
	if err == nil && (v.State != pull.Open || !v.Is(target)) {
		err = errMoved
	}
	return v, err
}

func (j *job) serve(ctx context.Context) error {
	v, err := j.readPull(ctx)
	if err != nil {
		return err
	}
	j.item.PR, j.item.Head = v.PR.String(), v.Head
	if s := j.id.next(v, j.trigger); !s.review {
		return j.fixStatus(ctx, v, s)
	}
	if j.DryRun {
		rep, err := j.read(ctx, v)
		j.item.Tokens = rep.tokens
		if err == nil {
			j.record(rep)
		}
		return err
	}

	options := claim.Options{Holder: j.Holder, Log: j.Log, Abandoned: &j.abandoned}
	lease, err := claim.Acquire(ctx, j.GitHub, j.key(v.Target), options)
	if github.Denied(err) {
		return fmt.Errorf("%s cannot push to %s, which a claim needs: give its token write access to contents: %w",
			j.id.login, j.Repo, err)
	} else if err != nil {
		return err
	}
	defer func() {
		if err := lease.Release(ctx); err != nil {
			j.Log.Warn().Msg(err.Error())
		}
	}()
	// The claim may have been free because its last holder had just finished.
	v, err = j.rereadPull(ctx, v.Target)
	if err != nil {
		return err
	}
	if s := j.id.next(v, j.trigger); !s.review {
		return j.fixStatus(ctx, v, s)
	}
	return j.review(ctx, lease, v)
}

// review takes the status from pending to its end.
func (j *job) review(ctx context.Context, lease *claim.Lease, v view) error {
	if err := j.setStatus(ctx, v, "pending", "Under review"); err != nil {
		return err
	}
	rep, err := j.read(lease.Context(), v)
	j.item.Tokens = rep.tokens
	if err == nil {
		err = j.post(ctx, lease, v, rep)
	}
	if errors.Is(context.Cause(lease.Context()), claim.ErrLost) && err != nil {
		return claim.ErrLost // the status is the new holder's now
	}

	ctx, done := claim.CleanupContext(ctx)
	defer done()
	// No request to GitHub can be made to depend on the head, so a push may have slipped in after all. And a
	// post that failed may have landed.
	moved, unrepaired := j.repair(ctx, v)
	switch {
	case moved, errors.Is(err, errMoved):
		statusErr := j.setStatus(ctx, v, "error", notReviewed+"the PR changed meanwhile")
		return cmp.Or(errors.Join(unrepaired, statusErr), err, errMoved)
	case err != nil:
		state, words := "error", notReviewed+publicError(err)
		if j.retried {
			state, words = "pending", "To be tried again: "+publicError(err)
		}
		if lease.Check(ctx) == nil {
			return errors.Join(err, j.setStatus(ctx, v, state, words))
		}
		return err
	case unrepaired != nil:
		return unrepaired // the next run ends the status
	}
	j.record(rep)
	return j.setStatus(ctx, v, rep.verdict().state(), rep.headline())
}

// publicError is for a status, which anyone who sees the repository can read. An error may name a private server.
func publicError(err error) string {
	if errors.Is(err, errMayNotApprove) {
		return "Actions may not approve pull requests; see the job's log"
	}
	return "the reviewer failed or was stopped; see its log"
}

// fixStatus performs a step that is no review. It needs no claim: every runner would write the same.
func (j *job) fixStatus(ctx context.Context, v view, s step) error {
	j.item.Reason = s.why
	if s.mend != nil {
		j.item.Outcome, j.item.Reason = loop.Posted, s.why+"; its status is now "+s.mend.State
	}
	if s.withdraw {
		j.item.Outcome, j.item.Reason = loop.Posted, j.item.Reason+"; the new request is withdrawn"
	}
	if s.mend != nil && !j.DryRun {
		if err := j.GitHub.SetStatus(ctx, v.PR.Repo, v.Head, *s.mend); err != nil {
			return err
		}
	}
	if !s.withdraw || j.DryRun {
		return nil
	}
	return j.withdraw(ctx, v)
}

func (j *job) setStatus(ctx context.Context, v view, state, words string) error {
	return j.GitHub.SetStatus(ctx, v.PR.Repo, v.Head, github.CommitStatus{
		Context:     j.id.context(),
		State:       state,
		Description: words,
	})
}

func (j *job) record(rep report) {
	j.item.Outcome, j.item.Decision, j.item.Detail = loop.Reviewed, string(rep.verdict()), rep.plain()
	j.item.Reason = strings.TrimSpace(rep.headline() + ". " + rep.Summary)
}
