package review

import (
	"context"
	"errors"
	"net/http"
	"strings"

	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/reconcile"
)

var errMayNotApprove = errors.New(`GitHub Actions may not approve here: ` +
	`turn on "Allow GitHub Actions to create and approve pull requests" ` +
	"under Settings, Actions, General, and run the job again")

// post submits the review of v, unless the claim or the PR has changed.
func (j *job) post(ctx context.Context, lease *claim.Lease, v view, rep report) error {
	look := func(ctx context.Context) (view, error) {
		if err := lease.Check(ctx); err != nil {
			return view{}, err
		}
		return j.rereadPull(ctx, v.Target)
	}
	for inline := true; ; inline = false {
		err := reconcile.Write(ctx, j.GitHub, look, func(ctx context.Context, now view) error {
			return j.submit(ctx, v, now, rep, inline)
		})
		if err != nil && strings.Contains(err.Error(), "not permitted to approve") {
			return errMayNotApprove
		}
		// GitHub's hunks are not always git's, and one line outside them fails the whole review.
		if github.Status(err) != http.StatusUnprocessableEntity || !inline {
			return err
		}
	}
}

// submit posts the review of v, on a PR that has just been seen as now.
func (j *job) submit(ctx context.Context, v, now view, rep report, inline bool) error {
	before, _ := j.id.reviewOf(v)
	if done, ok := j.id.reviewOf(now); ok && done.ID != before.ID && verdict(done.marker.Key) == rep.verdict() {
		return nil // the last attempt landed, and a rate limit kept it from finding that out
	}
	if rep.verdict() == withhold {
		// A comment leaves an approval of an earlier head standing.
		if err := j.takeBack(ctx, now.Snapshot, "This approval was for an earlier version."); err != nil {
			return err
		}
	}
	return j.GitHub.SubmitReview(ctx, v.PR, rep.review(j.id, now, inline))
}

// withdraw ends a request for the review that v already has.
func (j *job) withdraw(ctx context.Context, v view) error {
	// A PR's head can trail its branch. A request that follows a push is then meant for the head to come.
	if branch := "refs/heads/" + v.Branch; !v.Fork {
		refs, err := j.GitHub.Refs(ctx, v.PR.Repo, branch)
		if err != nil {
			return err
		}
		for _, ref := range refs {
			if ref.Name == branch && ref.SHA != v.Head {
				return errMoved
			}
		}
	}
	if err := j.GitHub.WithdrawReviewRequest(ctx, v.PR, j.id.login); err != nil {
		return err
	}
	_, err := j.repair(ctx, v)
	return err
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
