package rehearse

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"felipe/internal/claim"
	"felipe/internal/git"
	"felipe/internal/text"
	"felipe/internal/watchlist"
)

// cleanUp clears away all that it can, and says what that was. GitHub lets no token delete a pull request.
func (r *rehearsal) cleanUp(ctx context.Context, l leftovers) (string, error) {
	var failures []error
	for _, issue := range l.issues {
		if issue.Open {
			failures = append(failures, r.GitHub.SetIssueOpen(ctx, issue.Ref, false))
		}
		// Left in the queue, the overrides that each run plays would trip the brake.
		failures = append(failures, r.GitHub.RemoveLabel(ctx, issue.Ref, label))
	}
	for _, pr := range l.pulls {
		failures = append(failures, r.GitHub.SetPullOpen(ctx, pr, false))
	}
	for _, branch := range l.branches {
		failures = append(failures, r.GitHub.DeleteRef(ctx, r.repo.Name, branch))
	}
	failures = append(failures, claim.Sweep(ctx, r.GitHub, r.repo.Name))
	// Left there, it would have the owner's own resume watch the rehearsal's merges.
	failures = append(failures, r.GitHub.DeleteRef(ctx, r.repo.Name, watchlist.Ref))

	files := "removed " + text.Count(len(l.files), "file")
	if err := r.removeFiles(ctx, l); errors.Is(err, git.ErrRefused) {
		files = fmt.Sprintf("kept %s, as %s takes no push", folder, r.repo.DefaultBranch)
	} else {
		failures = append(failures, err)
	}
	return fmt.Sprintf("closed %s, took %s out of the queue, deleted %s and %s",
		text.Count(len(l.pulls), "PR"), text.Count(len(l.issues), "issue"), countBranches(len(l.branches)), files,
	), cmp.Or(failures...)
}

func countBranches(n int) string {
	if n == 1 {
		return "1 branch"
	}
	return fmt.Sprintf("%d branches", n)
}

func (r *rehearsal) removeFiles(ctx context.Context, l leftovers) error {
	if len(l.files) == 0 {
		return nil
	}
	var gone []git.Entry
	for _, file := range l.files {
		gone = append(gone, git.Entry{Path: file})
	}
	commit, err := r.commit(ctx, l.tip, "Remove the rehearsal's files", gone)
	if err != nil {
		return err
	}
	return r.clone.Push(ctx, git.Push{Branch: r.repo.DefaultBranch, Commit: commit, Expect: l.tip})
}
