package decide

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/facts"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/persona"
)

const maxPrecedents = 3

// A job is the work on one thread.
type job struct {
	*pass
	thread   *queue.Thread
	item     *loop.Item
	survey   func() (*facts.Survey, error)
	snapshot func() github.Found[pull.Snapshot]
}

// A halt ends a job early with an outcome that is no failure.
type halt struct {
	outcome loop.Outcome
	why     string
}

func (h halt) Error() string { return h.why }

var errOvertaken = halt{loop.Skipped, "the PR or its issue changed meanwhile"}

func (j *job) run(ctx context.Context) loop.Item {
	var r Record
	err := j.judge(ctx, &r)
	var m hitl.Marker
	if err == nil {
		m = marker(j.thread, r.Case, r.Judgement, j.Settings.Advise)
		err = j.post(ctx, r, m)
		for pauses := 0; errors.Is(err, github.ErrPaused) && pauses < 3; pauses++ {
			err = j.post(ctx, r, m)
		}
	}
	if err != nil && ctx.Err() != nil {
		err = halt{loop.Postponed, "this run was stopped"}
	}
	if h, halted := errors.AsType[halt](err); halted {
		r.Item = j.thread.Item(h.outcome, h.why)
	} else if err != nil {
		r.Item = j.thread.Item(loop.Failed, err.Error())
	} else {
		r.Item = posted(j.thread, m)
	}
	r.At, r.Item.Tokens = j.GitHub.Now(), r.Reply.Usage.Total()
	if j.Record != nil && !j.DryRun && r.Evidence != nil && (r.Verb != "" || r.Prompt.User != "") {
		j.Record(r)
	}
	return r.Item
}

func (j *job) judge(ctx context.Context, r *Record) error {
	t := j.thread
	if t.Problem.Key != "" {
		r.Choice = persona.Choice{Decision: hitl.Decision{Verb: hitl.Defer}, Reason: t.Problem.Says}
		return nil
	}
	survey, err := j.survey()
	if err != nil {
		return err
	}
	pr := j.snapshot()
	if pr.Err != nil {
		return pr.Err
	}
	if !pr.Value.Is(t.PR.Target) || pr.Value.State != pull.Open {
		return errOvertaken
	}
	history, err := j.history()
	if err != nil {
		return err
	}
	if r.Case, err = Brief(ctx, survey, t, pr.Value, history, j.GitHub.Now()); err != nil {
		return err
	}
	if outcome, why := premature(t, r.Facts, j.Settings.Policy(), j.Settings.Advise); outcome != "" {
		return halt{outcome, why}
	}
	if err := survey.Elaborate(ctx, r.Evidence); err != nil {
		return err
	}
	r.Judgement, err = Judge(ctx, j.Model, j.Settings, r.Case)
	return err
}

// Brief puts together the evidence about a thread's PR and what the queue knows of it.
func Brief(ctx context.Context, survey *facts.Survey, t *queue.Thread, pr pull.Snapshot, history queue.History, now time.Time) (Case, error) {
	past, err := history.Of(pr.Target)
	if err != nil {
		return Case{}, err
	}
	e, err := survey.Gather(ctx, pr)
	if err != nil {
		return Case{}, err
	}
	e.Facts.Waited = t.Waited(now)
	past.AddTo(&e.Facts, pr.Head)
	about := pr.Title + " " + strings.Join(e.Facts.Paths, " ")
	return Case{
		Evidence: e, Issue: t.Summary(), Remarks: t.Remarks, Earlier: past.Decisions,
		Precedents: persona.Precedents(history.Rulings, pr.Target, about, maxPrecedents),
	}, nil
}

// post waits for its turn to write, and only then takes its last look.
func (j *job) post(ctx context.Context, r Record, m hitl.Marker) error {
	if j.DryRun {
		return nil
	}
	ctx, _, err := j.GitHub.Turn(ctx)
	if err != nil {
		return err
	}
	if m.Survivor != 0 {
		if found := j.GitHub.Briefs(ctx, []hitl.Ref{{Repo: m.PR.Repo, Number: m.Survivor}})[0]; found.Err != nil || found.Value.State == pull.Closed {
			return cmp.Or(found.Err, error(errOvertaken))
		}
	}
	t, pr, err := j.queue.Reload(ctx, j.thread)
	if errors.Is(err, queue.ErrLeft) || err == nil && overtaken(j.thread, t) {
		return errOvertaken
	}
	if err != nil {
		return err
	}
	if r.Evidence != nil {
		if r.Refresh(pr, j.Settings.Operators); !j.Settings.Policy().Judge(r.Facts).Allows(m.Verb) {
			return errOvertaken
		}
	}
	return j.queue.Post(github.Promptly(ctx), t, m, comment(m, r.Case, r.Judgement, j.Settings.Grace, j.GitHub.Now()))
}

func marker(t *queue.Thread, c Case, j Judgement, advise bool) hitl.Marker {
	m := hitl.Marker{
		Kind: hitl.KindDecision, Target: t.PR.Target, Decision: j.Decision, Reason: j.Reason, Allowed: j.Verdict.Allowed,
		Key: t.Problem.Key, Tokens: j.Reply.Usage.Total(),
	}
	switch {
	case j.Verb == hitl.Defer:
		m.Kind = hitl.KindDefer
	case advise:
		m.Kind = hitl.KindAdvice
	case j.Advisory:
		m.Kind, m.Key = hitl.KindDefer, "brake"
	case j.Verb == hitl.Deny && !c.Facts.InBase:
		survivor, _ := c.Facts.Survivor()
		m.Survivor = survivor.Number
	}
	return m
}

func posted(t *queue.Thread, m hitl.Marker) loop.Item {
	item := t.Item(loop.Posted, m.Reason)
	item.Decision, item.Detail = string(m.Verb), m.Detail
	switch {
	case m.Kind == hitl.KindAdvice:
		item.Outcome = loop.Advised
	case m.Kind == hitl.KindDefer && m.Verb != hitl.Defer:
		item.Outcome, item.Decision = loop.Deferred, string(hitl.Defer)
		item.Reason = "The brake is on, so I only recommend " + string(m.Verb) + ". " + m.Reason
	case m.Kind == hitl.KindDefer:
		item.Outcome = loop.Deferred
	}
	return item
}
