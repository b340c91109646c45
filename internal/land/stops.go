package land

import (
	"context"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/hooks"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// stopped is the step for a head that has only a stop in its way. Land waits for as long as that lasts, unless
// only an operator's answer could end it.
func stopped(b plan.Blocker) step {
	switch {
	case b.Rule == plan.PleaRule:
		return giveUp(b.Says)
	case len(plan.Blockers{b}.NeedOperator()) > 0:
		return step{outcome: loop.Held, says: "nothing is left to fix, and " + b.Says + ", so a person merges it"}
	}
	return waiting(b.Says).on(onBase)
}

// readStopFacts reads what bears on the PR's stops. Land runs the hooks itself, so their record matters only to
// auto-merge.
func (l *Lander) readStopFacts(ctx context.Context, p poll, v view) (_ plan.StopFacts, err error) {
	var aborts hooks.Aborts
	if l.AutoMerge && slices.ContainsFunc(v.setup.hooks, func(h hooks.Hook) bool { return h.Abort }) {
		aborts, err = hooks.ReadAborts(ctx, l.GitHub, v.pr.PR.Repo)
		if err != nil {
			return plan.StopFacts{}, err
		}
	}
	return p.queue.ReadStopFacts(ctx, v.pr, v.said.Conversation, aborts)
}

// beforeHook returns what to call once a hook has passed. That ends only the aborts that were on record before it ran.
func (j *job) beforeHook(ctx context.Context, v view, h hooks.Hook) (passed func()) {
	if !h.Abort {
		return func() {}
	}
	aborts, err := hooks.ReadAborts(ctx, j.GitHub, v.pr.PR.Repo)
	return func() {
		if err == nil {
			err = aborts.Passed(ctx, h)
		}
		if err != nil {
			j.log.Warn().Err(err).Str("hook", h.Name).Msg("if it aborted before, the queue stays stopped for now")
		}
	}
}

// endHookAborted reports whether an abort at a loop's end stands. That hook has to pass before a merge, not after it.
func (j *job) endHookAborted(ctx context.Context, v view) (bool, error) {
	guards := slices.DeleteFunc(slices.Clone(v.setup.hooks), func(h hooks.Hook) bool {
		return !h.Abort || h.Event != hooks.LoopEnd
	})
	if len(guards) == 0 {
		return false, nil
	}
	aborts, err := hooks.ReadAborts(ctx, j.GitHub, v.pr.PR.Repo)
	return slices.ContainsFunc(guards, aborts.Stands), err
}

// noteAbort stops the queue too.
func (j *job) noteAbort(ctx context.Context, v view, h hooks.Hook) error {
	// Another PR's abort may end the run first.
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer done()
	aborts, _ := hooks.ReadAborts(ctx, j.GitHub, v.pr.PR.Repo) // unread, it is at worst recorded twice
	return aborts.Failed(ctx, h)
}

// isOrder reports whether a comment is an operator's word to Felipe, and so nothing for the agent: a hold, or a bare
// decision.
func (t conversation) isOrder(c pull.Comment) bool {
	e := c.Entry()
	e.Operator = pull.Has(t.Operators, c.Author)
	word, _ := e.Word()
	return word.Verb == hitl.Hold || word.Verb != "" && word.Verb != hitl.Custom && hitl.ParseReply(c.Body).Remark == ""
}
