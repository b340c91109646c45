package land

import (
	"context"
	"fmt"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/reconcile"
	"felipe/internal/text"
)

// perform does a step, and returns it as it turned out.
func (j *job) perform(ctx context.Context, v view, s step) (step, error) {
	switch s.action {
	case disarm:
		return s, j.disarm(ctx, v.pr)
	case arm:
		return s, j.arm(ctx, v)
	case ask:
		return s, j.ask(ctx, v, s.logins)
	case reply:
		return s, j.reply(ctx, v)
	case push:
		return j.pushRecorded(ctx, v)
	case rebasePR:
		return j.rebase(ctx, v)
	case retarget:
		return s, j.pusher().Retarget(ctx, v.pr)
	case rerun:
		return j.rerun(ctx, v)
	case askBot:
		return s, j.askBot(ctx, v)
	case markReady:
		return s, j.markReady(ctx, v.pr)
	case openOwed:
		err := j.openIssues(ctx, v, v.unopened())
		j.tried[v.unopenedKey()] = err == nil
		return s, err
	case takeTurn:
		return j.withHooks(ctx, v, func() (step, result, error) { return j.turn(ctx, v) })
	case mergePR:
		return j.mergeBetweenHooks(ctx, v)
	case handOver:
		return j.handOver(ctx, s)
	case rest:
	}
	return s, nil
}

// disarm keeps GitHub from merging the PR by itself, whoever told it to.
func (j *job) disarm(ctx context.Context, pr pull.Snapshot) error {
	if err := merge.Withdraw(ctx, j.GitHub, pr); err != nil {
		return err
	}
	j.noteDisarmed(pr)
	return nil
}

func (j *job) noteDisarmed(pr pull.Snapshot) {
	if pr.AutoMergeBy != "" {
		j.log.Info().Msg("disarmed auto-merge")
		if j.armedFor.Is(pr.Target) {
			delete(j.tried, "arm")
		}
	}
	j.armedFor = hitl.Target{}
	j.armedTitle = ""
	j.enqueued = false
}

// arm is tried once per head, so that an operator who disarms it has the last word.
func (j *job) arm(ctx context.Context, v view) error {
	j.armedFor = v.pr.Target // also if the reply is lost
	j.armedTitle = v.pr.Title
	j.log.Info().Msg("arming auto-merge")
	err := j.merger.Arm(ctx, v.forGate())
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

func (j *job) askBot(ctx context.Context, v view) error {
	if err := j.pusher().AskBot(ctx, v.pr, v.bot); err != nil {
		return err
	}
	j.noteDisarmed(v.pr)
	j.log.Info().Msgf("asked %s to rebase", v.pr.Bot())
	return nil
}

func (j *job) markReady(ctx context.Context, pr pull.Snapshot) error {
	j.log.Info().Msg("marking it ready for review")
	err := j.GitHub.MarkReady(ctx, pr.Brief)
	if github.Refused(err) {
		j.stuck = "GitHub refuses to mark it ready for review: " + github.Message(err)
		return nil
	}
	return err
}

func (j *job) mergeBetweenHooks(ctx context.Context, v view) (step, error) {
	aborted, err := j.endHookAborted(ctx, v)
	if err == nil && aborted {
		_, err = j.withHooks(ctx, v, func() (step, result, error) { return step{}, resultNoChange, nil })
	}
	if err == nil {
		_, err = j.addToWatchlist(ctx, v, plan.Land)
	}
	if err != nil {
		return step{}, err
	}
	return j.withHooks(ctx, v, func() (step, result, error) { return j.merge(ctx, v) })
}

// lastLook reads again if a reading had to fetch, as when the base has moved: a no may have come meanwhile.
func (j *job) lastLook(ctx context.Context) (view, error) {
	fetched := j.cache.pair
	v, err := j.Read(ctx)
	if err != nil || j.cache.pair == fetched {
		return v, err
	}
	return j.Read(ctx)
}

// merge looks once more after the hooks, which can take long.
func (j *job) merge(ctx context.Context, was view) (step, result, error) {
	var r merge.Result
	err := reconcile.Write(ctx, j.GitHub, j.lastLook, func(ctx context.Context, v view) (err error) {
		hooksHold := v.pr.BaseTip == was.pr.BaseTip || !v.setup.mayAbort() // they spoke of the base as it was
		if v.pr.Is(was.pr.Target) && hooksHold && next(v).action == mergePR {
			r, err = j.merger.Attempt(ctx, v.forGate(), plan.Land)
		}
		return err
	})
	switch {
	case err != nil:
		return step{}, resultError, err
	case r.Outcome == merge.Merged:
		return step{outcome: loop.Merged, says: "merged after " + text.Count(was.said.turns, "turn")}, resultMerged, nil
	case r.Outcome == merge.Queued:
		j.enqueued = true
		return waiting("it is in the merge queue"), resultNoChange, nil
	case r.Outcome == merge.Refused:
		j.stuck = r.Says
		return step{}, resultError, nil
	case r.Says != "":
		return waiting("GitHub did not take the merge"), resultNoChange, nil
	}
	return step{}, resultNoChange, nil
}

// handOver opens a queue issue, unless this head has had one since the last instruction: whoever closed
// that has decided. It reads the PR itself, as it also serves when a view cannot be read.
func (j *job) handOver(ctx context.Context, s step) (step, error) {
	if j.handedOver {
		return s, nil
	}
	p, pr, err := j.read(ctx, j.newRoles())
	moved := j.target.Head != "" && !pr.Is(j.target)
	if err != nil || pr.State != pull.Open || queue.Holds(p.open, pr.Target) || moved {
		return waiting("the PR has changed"), err
	}
	var earlier queue.Escalations
	if j.Settings.QueueRepo != "" {
		earlier, err = p.queue.Escalations(ctx, latest(pr.CreatedAt, j.instructed.Add(time.Second)))
		if err != nil {
			return s, err
		}
	}
	j.handedOver = earlier.Has(pr.Target)
	if j.handedOver {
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
	j.handedOver = true
	return s, nil
}
