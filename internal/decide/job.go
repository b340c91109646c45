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
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/reconcile"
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

// An earlyExit ends a job early with an outcome that is no failure.
type earlyExit struct {
	outcome loop.Outcome
	why     string
}

func (h earlyExit) Error() string { return h.why }

var errOvertaken = earlyExit{loop.Skipped, "the PR or its issue changed meanwhile"}

func (j *job) run(ctx context.Context) loop.Item {
	var r Record
	err := loop.Guard(func() error { return j.decide(ctx, &r) })
	if err != nil && ctx.Err() != nil {
		err = earlyExit{loop.Postponed, "this run was stopped"}
	}
	if h, halted := errors.AsType[earlyExit](err); halted {
		r.Item = j.thread.Item(h.outcome, h.why)
	} else if err != nil {
		r.Item = j.thread.Item(loop.Failed, err.Error())
	}
	r.At = j.GitHub.Now()
	r.Item.Tokens = r.Reply.Usage.Total()
	if j.Record != nil && !j.DryRun && r.Evidence != nil && (r.Verb != "" || r.Prompt.User != "") {
		j.Record(r)
	}
	return r.Item
}

func (j *job) decide(ctx context.Context, r *Record) error {
	// Resume has such a thread decided too, and does not hold the lock of the command.
	if j.thread.Phase == hitl.Afresh && !j.DryRun {
		release, err := loop.Lock(j.Settings.StateDir, "decide "+j.thread.Issue.Ref.String())
		if errors.Is(err, loop.ErrRunning) {
			return earlyExit{loop.Skipped, "another run is deciding on it"}
		} else if err != nil {
			return err
		}
		defer release()
	}
	if err := j.judge(ctx, r); err != nil {
		return err
	}
	m := marker(j.thread, r.Case, r.Judgement, j.queue.View(j.thread).Policy.Advise)
	r.Item = posted(j.thread, m)
	if j.DryRun {
		return nil
	}
	return j.post(ctx, *r, m)
}

// skipReason is the planner's word on a thread that is not to be decided now.
func skipReason(s plan.Step) earlyExit {
	switch {
	case s.Forecast.State == loop.Failed:
		return earlyExit{loop.Failed, s.Forecast.Says}
	case s.Outcome == loop.Waiting:
		return earlyExit{loop.Waiting, s.Says}
	}
	return earlyExit{loop.Skipped, string(s.Forecast.State) + ": " + s.Forecast.Says}
}

// readFromAPI reads the PR and its past, and adds the stops to the thread.
func (j *job) readFromAPI(ctx context.Context) (pr pull.Snapshot, history queue.History, err error) {
	found := j.snapshot()
	pr = found.Value
	switch {
	case found.Err != nil:
		return pr, history, found.Err
	case !pr.Is(j.thread.PR.Target) || pr.State != pull.Open:
		return pr, history, errOvertaken
	}
	history, err = j.history()
	if err != nil {
		return pr, history, err
	}
	return pr, history, j.queue.LoadStopFacts(ctx, j.thread, pr)
}

func (j *job) judge(ctx context.Context, r *Record) error {
	t := j.thread
	if !t.HasPR() {
		r.Choice = persona.Choice{Decision: hitl.Decision{Verb: hitl.Defer}, Reason: t.Problem.Says}
		return nil
	}
	var survey *facts.Survey
	var pr pull.Snapshot
	var history queue.History
	err := loop.Together( // git and the API take about as long
		func() (err error) { survey, err = j.survey(); return err },
		func() (err error) { pr, history, err = j.readFromAPI(ctx); return err },
	)
	if err != nil {
		return err
	}
	r.Case, err = BuildCase(ctx, survey, t, pr, history, j.GitHub.Now())
	if err != nil {
		return err
	}
	if s := plan.NextDecision(r.View(j.Settings)); s.Action != plan.Decide {
		return skipReason(s)
	}
	if err := survey.AddDetails(ctx, r.Evidence); err != nil {
		return err
	}
	if j.Model != nil {
		if err := survey.AddModelContext(ctx, r.Evidence); err != nil {
			return err
		}
	}
	r.Judgement, err = Judge(ctx, j.Model, j.Settings, r.Case)
	return err
}

// BuildCase puts together the evidence about a thread's PR and what the queue knows of it.
func BuildCase(
	ctx context.Context, survey *facts.Survey, t *queue.Thread, pr pull.Snapshot, history queue.History, now time.Time,
) (Case, error) {
	past, err := history.Of(pr.Target)
	if err != nil {
		return Case{}, err
	}
	e, err := survey.Gather(ctx, pr)
	if err != nil {
		return Case{}, err
	}
	e.Facts.Waited, e.Said = t.Waited(now), t.Said()
	past.AddTo(&e.Facts, pr.Head)
	e.Facts.Unanswered = past.Instruction.Unanswered(t, now)
	about := pr.Title + " " + strings.Join(e.Facts.Paths, " ")
	return Case{
		Evidence:   e,
		Thread:     t.Thread,
		Now:        now,
		Issue:      t.Summary(),
		Remarks:    t.Remarks,
		Asked:      past.Instruction,
		Earlier:    past.Decisions,
		Precedents: persona.Precedents(history.Rulings, pr.Target, about, maxPrecedents),
	}, nil
}

// post comments, unless a last look shows that the decision has been overtaken.
func (j *job) post(ctx context.Context, r Record, m hitl.Marker) error {
	var t *queue.Thread
	look := func(ctx context.Context) (v plan.View, err error) {
		if m.Survivor != 0 {
			found := j.GitHub.Briefs(ctx, []hitl.Ref{{Repo: m.PR.Repo, Number: m.Survivor}})[0]
			if found.Err != nil || found.Value.State == pull.Closed {
				return v, cmp.Or(found.Err, error(errOvertaken))
			}
		}
		t, v, err = j.queue.Reload(ctx, j.thread)
		if errors.Is(err, queue.ErrLeft) || err == nil && threadChanged(j.thread, t) {
			return v, errOvertaken
		}
		return v, err
	}
	return reconcile.Write(ctx, j.GitHub, look, func(ctx context.Context, v plan.View) error {
		if r.Evidence != nil {
			r.PR, r.Thread.StopFacts = v.PR, v.StopFacts
			v.PR.Update(&r.Facts, v.Policy.Operators)
			if !plan.Verdict(r.View(j.Settings)).Allows(m.Verb) {
				return errOvertaken
			}
		}
		return j.queue.Post(ctx, t, m, comment(m, r.Case, r.Judgement, v.Policy.Grace, v.Now))
	})
}

// threadChanged reports whether anybody spoke, or the PR moved, between two readings of a thread.
func threadChanged(was, is *queue.Thread) bool {
	return was.Phase != is.Phase || was.Replies != is.Replies || len(was.Rulings) != len(is.Rulings) ||
		was.Problem != is.Problem || was.PR.State != is.PR.State || !was.PR.Is(is.PR.Target)
}

func marker(t *queue.Thread, c Case, j Judgement, advise bool) hitl.Marker {
	m := hitl.Marker{
		Kind:     hitl.KindDecision,
		Target:   t.PR.Target,
		Decision: j.Decision,
		Reason:   j.Reason,
		Allowed:  j.Verdict.Allowed,
		Key:      t.Problem.Key,
		Tokens:   j.Reply.Usage.Total(),
		Reviewed: j.Reviewed,
		Findings: j.Findings,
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
	if m.Kind != hitl.KindDecision && c.Evidence != nil {
		m.NeedsRebase = needsRebase(j.Verdict)
	}
	if j.Verb == hitl.Defer && c.Evidence != nil {
		m.InTheWay, m.View = obstacles(c.Facts, j), ownView(j)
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
