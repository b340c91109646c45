package review

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

var errMoved = errors.New("the PR changed during the review, so nothing was posted")

// A job is one look at one pull request.
type job struct {
	*Reviewer
	ref hitl.Ref
	call
	retried bool // a failure will soon be tried again, so it leaves the status pending
	item    loop.Item
}

func (j *job) run(ctx context.Context) loop.Item {
	j.item = loop.Item{PR: j.ref.String(), Outcome: loop.Skipped}
	switch err := j.serve(ctx); {
	case errors.Is(err, claim.ErrHeld), errors.Is(err, claim.ErrLost):
		j.item.Outcome, j.item.Reason = loop.Waiting, err.Error()
	case errors.Is(err, errMoved):
		j.item.Outcome, j.item.Reason = loop.Postponed, err.Error()
	case err != nil:
		j.item.Outcome, j.item.Reason = loop.Failed, err.Error()
	}
	return j.item
}

func (j *job) look(ctx context.Context) (v view, err error) {
	if v.Snapshot, err = j.GitHub.Snapshot(ctx, j.ref); err == nil && v.State == pull.Open {
		v.said, err = j.GitHub.Conversation(ctx, j.ref)
	}
	return v, err
}

// lookAgain fails with errMoved unless the PR is still open at that target.
func (j *job) lookAgain(ctx context.Context, target hitl.Target) (view, error) {
	v, err := j.look(ctx)
	if err == nil && (v.State != pull.Open || !v.Is(target)) {
		err = errMoved
	}
	return v, err
}

func (j *job) serve(ctx context.Context) error {
	v, err := j.look(ctx)
	if err != nil {
		return err
	}
	j.item.PR, j.item.Head = v.PR.String(), v.Head
	if s := j.id.next(v, j.call); !s.review {
		return j.tidy(ctx, v, s)
	}
	if j.DryRun {
		rep, err := j.read(ctx, v)
		if j.item.Tokens = rep.tokens; err == nil {
			j.record(rep)
		}
		return err
	}

	lease, err := claim.Acquire(ctx, j.GitHub, j.key(v.Target), claim.Options{Holder: j.Holder, Commit: v.Head, Log: j.Log})
	if status := github.Status(err); (status == http.StatusForbidden || status == http.StatusNotFound) && !errors.Is(err, github.ErrRateLimited) {
		return fmt.Errorf("%s cannot push to %s, which a claim needs: give its token write access to contents: %w", j.id.login, j.Repo, err)
	} else if err != nil {
		return err
	}
	defer func() {
		if err := lease.Release(ctx); err != nil {
			j.Log.Warn().Msg(err.Error())
		}
	}()
	// The claim may have been free because its last holder had just finished.
	if v, err = j.lookAgain(ctx, v.Target); err != nil {
		return err
	}
	if s := j.id.next(v, j.call); !s.review {
		return j.tidy(ctx, v, s)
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
		err = j.post(ctx, lease, v.Target, rep)
	}
	if errors.Is(context.Cause(lease.Context()), claim.ErrLost) && err != nil {
		return claim.ErrLost // the status is the new holder's now
	}

	// What follows is finished even after a stop signal.
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer done()
	switch {
	case errors.Is(err, errMoved):
		return errors.Join(err, j.setStatus(ctx, v, "error", notReviewed+"the PR changed meanwhile"))
	case err != nil:
		state, words := "error", notReviewed+brief(err)
		if j.retried {
			state, words = "pending", "To be tried again: "+brief(err)
		}
		if lease.Check(ctx) == nil {
			return errors.Join(err, j.setStatus(ctx, v, state, words))
		}
		return err
	}
	j.record(rep)
	// No request to GitHub can be made to depend on the head, so a push may have slipped in after all.
	if moved, err := j.repair(ctx, v); moved {
		return errors.Join(err, j.setStatus(ctx, v, "error", "The PR changed as the review was posted"))
	} else if err != nil {
		return err // the next run ends the status
	}
	return j.setStatus(ctx, v, rep.verdict().state(), rep.headline())
}

var errMayNotApprove = errors.New(`GitHub Actions may not approve here: turn on "Allow GitHub Actions to create and approve pull requests" ` +
	"under Settings, Actions, General, and run the job again")

// brief is for a status, which anyone who sees the repository can read. An error may name a private server.
func brief(err error) string {
	if errors.Is(err, errMayNotApprove) {
		return "Actions may not approve pull requests; see the job's log"
	}
	return "the reviewer failed or was stopped; see its log"
}

func (j *job) post(ctx context.Context, lease *claim.Lease, target hitl.Target, rep report) error {
	for inline := true; ; inline = false {
		turn, _, err := j.GitHub.Turn(ctx) // any wait for the write comes before the last look
		if err != nil {
			return err
		}
		if err := lease.Check(ctx); err != nil {
			return err
		}
		now, err := j.lookAgain(ctx, target)
		if err != nil {
			return err
		}
		if rep.verdict() == withhold {
			// A comment leaves an approval of an earlier head standing.
			if err := j.takeBack(ctx, now.Snapshot, "This approval was for an earlier version."); err != nil {
				return err
			}
		}
		review := rep.review(j.id, target, inline)
		err = j.GitHub.SubmitReview(turn, target.PR, review)
		switch {
		case github.Status(err) != http.StatusUnprocessableEntity:
			return err
		case strings.Contains(err.Error(), "not permitted to approve"):
			return errMayNotApprove
		case len(review.Comments) == 0:
			return err
		}
		// GitHub's hunks are not always git's, and one line outside them fails the whole review.
	}
}

// repair undoes what a write about v did to a PR that had just moved: an approval that no push will
// dismiss, and the end of a request that was meant for the new head.
func (j *job) repair(ctx context.Context, v view) (moved bool, err error) {
	now, err := j.GitHub.Snapshot(ctx, j.ref)
	if err != nil || now.State != pull.Open || now.Is(v.Target) {
		return false, err
	}
	for _, o := range now.Opinions {
		if o.Head == v.Head && strings.EqualFold(o.Author, j.id.login) {
			err = j.takeBack(ctx, now, "The pull request changed as this was posted.")
		}
	}
	if pull.Has(v.Requested, j.id.login) && !pull.Has(now.Requested, j.id.login) {
		err = errors.Join(err, j.GitHub.RequestReview(ctx, j.ref, j.id.login))
	}
	return true, err
}

// takeBack dismisses the account's standing approval, if it has one.
func (j *job) takeBack(ctx context.Context, pr pull.Snapshot, why string) error {
	for _, o := range pr.Opinions {
		if o.Approves && strings.EqualFold(o.Author, j.id.login) {
			return j.GitHub.DismissReview(ctx, pr.PR, o.ID, why)
		}
	}
	return nil
}

// tidy performs a step that is no review. It needs no claim: every runner would write the same.
func (j *job) tidy(ctx context.Context, v view, s step) error {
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
	if err := j.GitHub.WithdrawReviewRequest(ctx, v.PR, j.id.login); err != nil {
		return err
	}
	_, err := j.repair(ctx, v)
	return err
}

func (j *job) setStatus(ctx context.Context, v view, state, words string) error {
	return j.GitHub.SetStatus(ctx, v.PR.Repo, v.Head, github.CommitStatus{Context: j.id.context(), State: state, Description: words})
}

func (j *job) record(rep report) {
	j.item.Outcome, j.item.Decision, j.item.Detail = loop.Reviewed, string(rep.verdict()), rep.plain()
	j.item.Reason = strings.TrimSpace(rep.headline() + ". " + rep.summary)
}
