package land

import (
	"context"
	"errors"
	"fmt"

	"felipe/hitl"
	"felipe/internal/branch"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/reconcile"
	"felipe/internal/text"
)

// errOvertaken means that the PR moved, or became somebody else's, while land worked on it.
var errOvertaken = errors.New("the PR has changed")

func (j *job) pusher() branch.Pusher {
	return branch.Pusher{GitHub: j.GitHub, Git: j.Git, Settings: j.Settings, Model: j.Model}
}

// record posts the record that write makes of the PR as it is now, unless that is no longer land's. A turn can take
// half an hour. It returns the PR.
func (j *job) record(
	ctx context.Context, write func(now view) (hitl.Marker, string, error),
) (pr pull.Snapshot, err error) {
	err = reconcile.Write(ctx, j.GitHub, j.Read, func(ctx context.Context, now view) error {
		if !now.mayWorkOn() {
			return errOvertaken
		}
		m, markdown, err := write(now)
		if err == nil {
			err = j.held.lease.Check(ctx)
		}
		if err != nil {
			return err
		}
		pr = now.pr
		m.Kind = kindRecord
		m.Reason = text.Head(text.Line(j.Secrets.Redact(m.Reason)), 500)
		return j.GitHub.Comment(ctx, pr.PR, m.Comment(markdown))
	})
	return pr, err
}

func (j *job) push(ctx context.Context, pr pull.Snapshot, commit string) error {
	return j.notePush(pr, commit, j.pusher().Push(ctx, pr, commit))
}

// notePush remembers how a push ended. It returns only an error that may clear.
func (j *job) notePush(pr pull.Snapshot, commit string, err error) error {
	switch {
	case err == nil:
		j.pushed = commit
		j.log.Info().Msgf("pushed %.7s", commit)
	case errors.Is(err, git.ErrLease):
		j.log.Info().Msg("somebody else pushed first")
	case errors.Is(err, git.ErrUnknownCommit) && commit != "": // another machine made it
		j.lost = commit
	case errors.Is(err, git.ErrRefused):
		j.stuck = err.Error()
	default:
		return err
	}
	j.noteDisarmed(pr)
	return nil
}

// pushRecorded finishes what a run began that ended between its record and its push.
func (j *job) pushRecorded(ctx context.Context, v view) (step, error) {
	r := v.said.last()
	moved, err := j.GitHub.LastPush(ctx, v.pr.HeadRepo, v.pr.Branch)
	switch {
	case err != nil && !github.Refused(err):
		return step{}, err
	case moved.Head == r.To:
		j.pushed = r.To
	case moved.Head == r.Head && moved.Type == "force_push" && !moved.At.Before(r.comment.At):
		j.stuck = fmt.Sprintf("somebody took land's commit %.7s off the branch", r.To)
	default:
		if err := j.push(ctx, v.pr, r.To); err != nil || j.lost != r.To {
			return waiting("the branch has moved"), err
		}
	}
	return step{}, nil
}
