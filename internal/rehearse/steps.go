package rehearse

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// A step is one line of the report.
type step struct {
	name  string
	after string // the step that must have passed
	play  func(context.Context) (found string, err error)
	fix   string // the likeliest remedy
}

func grant(permissions string) string {
	return "give the token or the App " + permissions + " in this repository; see docs/permissions.md"
}

var (
	fixAccess = "check --repo, turn on its issues, and give the account and its token write access; " +
		"see docs/permissions.md"
	fixTidy  = grant("write access to Contents, Pull requests and Issues")
	fixMerge = grant("write access to Contents and Pull requests")
)

func (r *rehearsal) steps() []step {
	return []step{
		{"push", "", r.push, grant("write access to Contents")},
		{"open", "push", r.open, grant("write access to Pull requests")},
		{"claim", "open", r.claim, grant("write access to Contents")},
		{"checks", "open", r.checks, grant("write access to Commit statuses, and read access to Checks and Actions")},
		{"escalate", "open", r.escalate, grant("write access to Issues")},
		{"hold", "escalate", r.hold, grant("write access to Issues")},
		{"close", "escalate", r.close, grant("write access to Pull requests")},
		{"split", "escalate", r.split, fixMerge},
		{"merge", "escalate", r.merge, fixMerge},
		{"rebase", "merge", r.rebase, fixMerge},
		{"undo", "merge", r.undo, fixMerge},
	}
}

func (r *rehearsal) claim(ctx context.Context) (string, error) {
	key := claim.Key{PR: r.toMerge.pr, Name: "rehearsal"}
	options := claim.Options{Holder: "a rehearsal", Log: r.Log}
	lease, err := claim.Acquire(ctx, r.GitHub, key, options)
	if err != nil {
		return "", err
	}
	rival, err := claim.Acquire(ctx, r.GitHub, key, options)
	switch {
	case err == nil:
		err = errors.Join(errors.New("two runners hold one claim"), rival.Release(ctx))
	case errors.Is(err, claim.ErrHeld):
		err = lease.Check(ctx)
	}
	found := fmt.Sprintf("one runner held %s, and a second was turned away", short(key.PR))
	return found, errors.Join(err, lease.Release(ctx))
}

func (r *rehearsal) checks(ctx context.Context) (string, error) {
	for _, c := range []change{r.toMerge, r.toClose} {
		if err := r.passChecks(ctx, c.head); err != nil {
			return "", err
		}
	}
	err := r.poll(ctx, func() (string, error) {
		pr, err := r.GitHub.Snapshot(ctx, r.toMerge.pr)
		switch {
		case err != nil:
			return "", err
		case !pr.Checks.Read:
			return "", errors.New("the token cannot read checks; a fine-grained one cannot in a private repository")
		case pr.Checks.State() != persona.ChecksPassed:
			return "the checks of " + short(pr.PR) + " have not passed", nil
		}
		return "", nil
	})
	return "the status that was set on " + short(r.toMerge.pr) + " reads back as passed", err
}

func (r *rehearsal) escalate(ctx context.Context) (string, error) {
	err := r.poll(ctx, func() (string, error) {
		items, err := r.escalator().Pass(ctx)
		for _, item := range items {
			if item.Outcome == loop.Failed {
				return "", errors.New(item.Reason)
			}
			for _, c := range r.changes() {
				if item.PR == c.pr.String() {
					c.issue = hitl.Ref{Repo: r.repo.Name, Number: item.Issue}
				}
			}
		}
		if slices.ContainsFunc(r.changes(), func(c *change) bool { return c.issue.Number == 0 }) {
			return "escalate has not seen every PR", err
		}
		return "", err
	})
	var issues []string
	for _, c := range r.changes() {
		issues = append(issues, short(c.issue))
	}
	return "the queue holds " + text.List(issues, len(issues)), err
}

// hold stops an approval that has no grace period left.
func (r *rehearsal) hold(ctx context.Context) (string, error) {
	if err := r.approve(ctx, r.toClose); err != nil {
		return "", err
	}
	pr, err := r.order(ctx, r.toClose, "hold", loop.Held, pull.Open)
	return fmt.Sprintf("Felipe approved %s, a reply held it, and it is still open", short(pr.PR)), err
}

func (r *rehearsal) close(ctx context.Context) (string, error) {
	pr, err := r.order(ctx, r.toClose, "deny", loop.Closed, pull.Closed)
	return fmt.Sprintf("a reply denied %s, and it is closed", short(pr.PR)), err
}

func (r *rehearsal) split(ctx context.Context) (string, error) {
	pr, err := r.order(ctx, r.toSplit, "split into the first file and the second", loop.Split, pull.Closed)
	if err != nil {
		return "", err
	}
	parts, err := r.awaitPulls(ctx, fmt.Sprintf("felipe/split-%d-", pr.PR.Number), len(r.toSplit.files))
	return fmt.Sprintf("%s is closed, and its parts %s are open", short(pr.PR), parts), err
}

func (r *rehearsal) merge(ctx context.Context) (string, error) {
	if err := r.approve(ctx, r.toMerge); err != nil {
		return "", err
	}
	pr, err := r.resume(ctx, r.toMerge, loop.Merged, pull.Merged)
	return fmt.Sprintf("Felipe approved %s, and it is merged into %s by %s", short(pr.PR), pr.Base, pr.MergedBy), err
}

// rebase is of a branch that the merge has left behind.
func (r *rehearsal) rebase(ctx context.Context) (string, error) {
	c := r.toRebase
	rebased, err := r.order(ctx, c, "approve rebase", loop.Rebased, pull.Open)
	if err != nil {
		return "", err
	}
	if err := r.passChecks(ctx, rebased.Head); err != nil {
		return "", err
	}
	_, err = r.resume(ctx, c, loop.Merged, pull.Merged)
	return fmt.Sprintf("%s moved from %.7s to %.7s, and is merged", short(c.pr), c.head, rebased.Head), err
}

func (r *rehearsal) undo(ctx context.Context) (string, error) {
	pr, err := r.order(ctx, r.toMerge, "undo", loop.Undone, pull.Merged)
	if err != nil {
		return "", err
	}
	revert, err := r.awaitPulls(ctx, fmt.Sprintf("revert-%d-", pr.PR.Number), 1)
	return fmt.Sprintf("%s is open, and reverts %s", revert, short(pr.PR)), err
}

// awaitPulls lists the open pull requests whose branches start with prefix, once there are so many.
func (r *rehearsal) awaitPulls(ctx context.Context, prefix string, want int) (string, error) {
	var found []string
	err := r.poll(ctx, func() (string, error) {
		open, err := r.GitHub.Pulls(ctx, r.repo.Name, github.PullFilter{States: []pull.State{pull.Open}})
		found = nil
		for _, pr := range open {
			if strings.HasPrefix(pr.Branch, prefix) {
				found = append(found, short(pr.PR))
			}
		}
		if len(found) != want {
			return fmt.Sprintf("GitHub lists %s from %s, not %d", text.Count(len(found), "PR"), prefix, want), err
		}
		return "", err
	})
	return text.List(found, want), err
}
