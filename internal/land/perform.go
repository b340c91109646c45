package land

import (
	"context"
	"errors"
	"fmt"
	"html"
	"time"

	"felipe/hitl"
	"felipe/internal/claim"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/rewrite"
	"felipe/internal/text"
)

// perform does a step, and returns it as it turned out.
func (j *job) perform(ctx context.Context, lease *claim.Lease, v view, s step) (step, error) {
	switch s.action {
	case disarm:
		return s, j.disarm(ctx, v.pr)
	case arm:
		return s, j.arm(github.Promptly(ctx), v.pr)
	case ask:
		return s, j.ask(ctx, v, s.logins)
	case reply:
		return s, j.reply(ctx, v)
	case push:
		return j.pushRecorded(ctx, v)
	case rebasePR:
		return j.rebase(ctx, lease, v)
	case takeTurn:
		return j.hooked(ctx, v, func() (step, result, error) { return j.turn(ctx, lease, v) })
	case mergePR:
		return j.hooked(ctx, v, func() (step, result, error) { return j.merge(ctx, v) })
	case handOver:
		return j.handOver(ctx, s)
	}
	return s, nil
}

// disarm keeps GitHub from merging the PR by itself, whoever told it to.
func (j *job) disarm(ctx context.Context, pr pull.Snapshot) error {
	if pr.AutoMergeBy != "" {
		if err := j.GitHub.DisarmAutoMerge(ctx, pr.Brief); err != nil {
			return err
		}
		j.log.Info().Msg("disarmed auto-merge")
	}
	if pr.Queued {
		if err := j.GitHub.Dequeue(ctx, pr.Brief); err != nil {
			return err
		}
	}
	if j.armedFor.Is(pr.Target) && pr.AutoMergeBy != "" {
		delete(j.tried, "arm")
	}
	j.armedFor, j.enqueued = hitl.Target{}, false
	return nil
}

// arm is tried once per head, so that an operator who disarms it has the last word.
func (j *job) arm(ctx context.Context, pr pull.Snapshot) error {
	method, allowed, err := j.merger.Method(ctx, pr)
	if err == nil && allowed {
		j.armedFor = pr.Target // also if the reply is lost
		if err = j.GitHub.ArmAutoMerge(ctx, pr.Brief, method); err == nil {
			j.log.Info().Msg("armed auto-merge")
		}
	}
	if github.Refused(err) {
		j.log.Warn().Err(err).Msg("auto-merge is not armed; land will merge it itself")
		j.armedFor, err = hitl.Target{}, nil
	}
	j.tried["arm"] = err == nil
	return err
}

func (j *job) ask(ctx context.Context, v view, logins []string) error {
	for _, login := range logins {
		switch err := j.GitHub.RequestReview(ctx, v.pr.PR, login); {
		case err == nil:
			j.askedAt = j.GitHub.Now()
			j.log.Info().Msg("asked " + login + " for a review")
		case !github.Refused(err):
			return err
		case pull.Has(v.Reviewers, login) && !pull.IsApp(login):
			j.stuck = fmt.Sprintf("GitHub refuses to ask %s for a review: %s", login, github.Message(err))
		default: // most Apps cannot be asked, and review each push anyway
			j.log.Debug().Err(err).Msg("no review is requested")
		}
		j.tried[v.askKey(login)] = true
	}
	return nil
}

// reply resolves first. The reply then shows that both are done, and a thread that is open in spite of it
// was opened again by somebody.
func (j *job) reply(ctx context.Context, v view) error {
	for _, d := range v.owed() {
		m := hitl.Marker{Kind: kindReply, Target: d.record.Target, Re: d.record.comment.ID, Key: string(resolved)}
		var err error
		if !d.thread.Resolved {
			err = j.GitHub.Resolve(ctx, d.thread)
		}
		if github.Refused(err) {
			j.log.Warn().Err(err).Msg("the thread stays open")
			m.Key, err = "", nil
		}
		if err == nil {
			err = j.GitHub.Reply(ctx, v.pr.PR, d.thread, m.Comment(fmt.Sprintf(
				"The agent had this thread when it made `%.7s`; see [its report](%s). If that does not settle it, open the thread again.", d.record.To, d.record.comment.URL)))
		}
		if github.Refused(err) {
			j.log.Warn().Err(err).Msg("the thread gets no reply")
		} else if err != nil {
			return err
		}
		j.tried[d.key()] = true
	}
	return nil
}

// publish posts a record and then pushes its commit, if it has one.
func (j *job) publish(ctx context.Context, lease *claim.Lease, v view, m hitl.Marker, markdown string) error {
	if err := lease.Check(ctx); err != nil {
		return err
	}
	m.Kind, m.Reason = kindRecord, text.Head(text.Line(j.Secrets.Redact(m.Reason)), 500)
	if err := j.GitHub.Comment(ctx, v.pr.PR, m.Comment(markdown)); err != nil || m.To == "" {
		return err
	}
	return j.push(ctx, v.pr, m.To)
}

func (j *job) push(ctx context.Context, pr pull.Snapshot, commit string) error {
	if err := j.disarm(ctx, pr); err != nil {
		return err
	}
	p := git.Push{Branch: pr.Branch, Commit: commit, Expect: pr.Head}
	if pr.Fork {
		p.URL = pr.HeadCloneURL
	}
	switch err := j.Git.Repo(pr.CloneURL).Push(ctx, p); {
	case err == nil:
		j.pushed = commit
		j.log.Info().Msgf("pushed %.7s", commit)
	case errors.Is(err, git.ErrLease):
		j.log.Info().Msg("somebody else pushed first")
	case errors.Is(err, git.ErrUnknownCommit): // another machine made it
		j.lost = commit
	case errors.Is(err, git.ErrRefused):
		j.stuck = err.Error()
	default:
		return err
	}
	return nil
}

// pushRecorded finishes what a run began that ended between its record and its push.
func (j *job) pushRecorded(ctx context.Context, v view) (step, error) {
	r := v.talk.last()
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

func (j *job) rebase(ctx context.Context, lease *claim.Lease, v view) (step, error) {
	pr := v.pr
	made, err := rewrite.Rebase(ctx, j.Git.Repo(pr.CloneURL), j.Model,
		rewrite.RebaseJob{Pair: git.Pair{Base: pr.BaseTip, Head: pr.Head}, Title: pr.Title, At: v.now})
	if impossible, ok := errors.AsType[*rewrite.Impossible](err); ok {
		j.stuck = "it cannot be rebased: " + html.UnescapeString(impossible.Reason)
		return step{}, nil
	} else if err != nil {
		return step{}, err
	}
	if made.Head == pr.Head {
		s := v.wait("it is up to date, though GitHub does not show that", v.since, lag)
		if s.action == handOver {
			return j.handOver(ctx, s)
		}
		return s, nil
	}
	now, err := j.lookAgain(ctx)
	if err != nil || !now.unchanged(pr.Target) {
		return step{}, err
	}
	m, how := hitl.Marker{Target: pr.Target, To: made.Head, Kept: made.Unchanged, Key: string(rebased)}, "Rebasing onto"
	if made.Merged {
		how = "Merging in"
	}
	note := fmt.Sprintf("%s %s, as `%.7s`.", how, text.Code(pr.Base), made.Head)
	if made.Hunks > 0 {
		m.Key = string(resolved)
		note += fmt.Sprintf(" The model resolved %s in %s, which counts as a turn.", text.Count(made.Hunks, "conflict"), text.Codes(made.Resolved, 5))
	}
	return step{}, j.publish(ctx, lease, now, m, note+" The new head needs its own checks.")
}

// merge looks once more after the hooks and after any pause between writes, either of which can be long.
// Merges go one at a time: each can leave the next PR behind its base, and an admin's token would merge that.
func (j *job) merge(ctx context.Context, was view) (step, result, error) {
	j.merging.Lock()
	defer j.merging.Unlock()
	ctx, _, err := j.GitHub.Turn(ctx)
	if err != nil {
		return step{}, resultError, err
	}
	v, err := j.lookAgain(ctx)
	if err != nil || !v.pr.Is(was.pr.Target) || next(v).action != mergePR {
		return step{}, resultNoChange, err
	}
	switch r, err := j.merger.Attempt(ctx, v.pr); {
	case err != nil:
		return step{}, resultError, err
	case r.Outcome == merge.Merged:
		return step{outcome: loop.Merged, says: "merged after " + text.Count(v.talk.turns, "turn")}, resultMerged, nil
	case r.Outcome == merge.Queued:
		j.enqueued = true
		return waiting("it is in the merge queue"), resultNoChange, nil
	case r.Outcome == merge.Refused:
		j.stuck = r.Says
		return step{}, resultError, nil
	}
	return waiting("GitHub did not take the merge"), resultNoChange, nil
}

// handOver opens a queue issue, unless this head has had one since the last instruction: whoever closed
// that has decided. It reads the PR itself, as it also serves when a view cannot be read.
func (j *job) handOver(ctx context.Context, s step) (step, error) {
	if j.told {
		return s, nil
	}
	p, pr, err := j.read(ctx)
	if err != nil || pr.State != pull.Open || queue.Holds(p.open, pr.Target) || j.target.Head != "" && !pr.Is(j.target) {
		return waiting("the PR has changed"), err
	}
	var earlier queue.Escalations
	if j.Settings.QueueRepo != "" {
		if earlier, err = p.queue.Escalations(ctx, latest(pr.CreatedAt, j.instructed.Add(time.Second))); err != nil {
			return s, err
		}
	}
	if j.told = earlier.Has(pr.Target); j.told {
		return s, nil
	}
	if err := j.disarm(ctx, pr); err != nil {
		return s, err
	}
	if j.Settings.QueueRepo != "" {
		issue, err := p.queue.Escalate(ctx, pr.Brief, j.Secrets.Redact(s.says))
		if err != nil {
			return s, err
		}
		j.issue, s.outcome = issue.Number, loop.Escalated
	}
	j.told = true
	return s, nil
}
