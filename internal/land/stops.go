package land

import (
	"context"
	"slices"
	"strings"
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

// mergesPastStop reports whether GitHub would merge the PR in spite of a stop: on an arming of Felipe's, by whichever
// run, or on anybody's if an operator holds the PR. Whoever armed it after the no has had the last word.
func (v view) mergesPastStop(blockers plan.Blockers) bool {
	if v.pr.AutoMergeBy == "" {
		return false
	}
	var armed pull.Act
	for _, a := range v.pr.Acts {
		if a.Deed == pull.Armed {
			armed = a
		}
	}
	standing := blockers.With(plan.Hold)
	if !strings.EqualFold(v.pr.AutoMergeBy, v.said.Self) {
		standing = nil
	}
	byOperator := pull.Has(v.heard.Operators, armed.By)
	return slices.ContainsFunc(append(standing, v.forGate().Held()...), func(b plan.Blocker) bool {
		return !byOperator || b.Since.IsZero() || !b.Since.Before(armed.At)
	})
}

// hear reads what bears on the PR's stops. Land runs the hooks itself, so their record matters only to auto-merge.
func (l *Lander) hear(ctx context.Context, p poll, v view) (_ plan.Heard, err error) {
	var aborts hooks.Aborts
	if l.AutoMerge && slices.ContainsFunc(v.setup.hooks, func(h hooks.Hook) bool { return h.Abort }) {
		aborts, err = hooks.ReadAborts(ctx, l.GitHub, v.pr.PR.Repo)
		if err != nil {
			return plan.Heard{}, err
		}
	}
	return p.queue.Hear(ctx, v.pr, v.said.Conversation, aborts)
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

// noteAbort stops the queue too.
func (j *job) noteAbort(ctx context.Context, v view, h hooks.Hook) error {
	ctx, done := context.WithTimeout(context.WithoutCancel(ctx), time.Minute) // another PR's abort may end the run first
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
