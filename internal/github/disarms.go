package github

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

// On a person's token, the timeline does not tell Felipe's switching auto-merge off from theirs. So Felipe first leaves
// a ref that is named for the time. It stands among the PR's claims, and is swept away with them.
func disarmPrefix(pr hitl.Ref) string {
	return fmt.Sprintf("refs/felipe/claims/v1/%d/disarmed/", pr.Number)
}

// A note is for an act from clockSlack before it to disarmWindow after it.
const (
	clockSlack   = 2 * time.Second
	disarmWindow = 2 * time.Minute
)

// NoteDisarm records that Felipe is about to switch a pull request's auto-merge off, or take
// it out of the merge queue.
func (c *Client) NoteDisarm(ctx context.Context, pr pull.Brief) error {
	self, err := c.Login(ctx)
	if err != nil || pull.IsApp(self) {
		return err
	}
	commit, err := c.EmptyCommit(ctx, pr.PR.Repo, "felipe switched auto-merge off")
	if err != nil {
		return err
	}
	name := disarmPrefix(pr.PR) + strconv.FormatInt(commit.Committer.Date.Unix(), 10) + "-" + commit.SHA[:7]
	if err := c.CreateRef(ctx, pr.PR.Repo, GitRef{name, commit.SHA}); !errors.Is(err, ErrRefExists) {
		return err
	}
	return nil
}

// withoutOwnDisarms leaves out the times that Felipe did either.
func (c *Client) withoutOwnDisarms(ctx context.Context, pr pull.Brief, acts []pull.Act) ([]pull.Act, error) {
	if pr.State != pull.Open || !slices.ContainsFunc(acts, pull.Act.TakesBack) {
		return acts, nil
	}
	self, err := c.Login(ctx)
	if err != nil {
		return nil, err
	}
	bySelf := func(a pull.Act) bool { return a.TakesBack() && strings.EqualFold(a.By, self) }
	if pull.IsApp(self) || !slices.ContainsFunc(acts, bySelf) {
		return slices.DeleteFunc(acts, bySelf), nil
	}
	refs, err := c.Refs(ctx, pr.PR.Repo, disarmPrefix(pr.PR))
	var notes []time.Time
	for _, ref := range refs {
		seconds, _, _ := strings.Cut(strings.TrimPrefix(ref.Name, disarmPrefix(pr.PR)), "-")
		if unix, err := strconv.ParseInt(seconds, 10, 64); err == nil {
			notes = append(notes, time.Unix(unix, 0))
		}
	}
	slices.SortFunc(notes, time.Time.Compare)
	return dropNoted(acts, notes, bySelf), err
}

// dropNoted lets each note excuse one act, which undid an arming that came before the note.
func dropNoted(acts []pull.Act, notes []time.Time, bySelf func(pull.Act) bool) []pull.Act {
	var kept []pull.Act
	var armed time.Time
	for _, a := range acts {
		if a.HandsOver() {
			armed = a.At
		}
		i := slices.IndexFunc(notes, func(note time.Time) bool {
			after := a.At.Sub(note)
			return !note.Before(armed) && after >= -clockSlack && after <= disarmWindow
		})
		if i >= 0 && bySelf(a) {
			notes = slices.Delete(notes, i, i+1)
			continue
		}
		kept = append(kept, a)
	}
	return kept
}
