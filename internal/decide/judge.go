package decide

import (
	"context"
	"errors"
	"fmt"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/llm"
	"felipe/internal/plan"
	"felipe/internal/queue"
	"felipe/persona"
	"felipe/prompts"
)

// A Case is all that a decision on one head is based on.
type Case struct {
	*facts.Evidence
	Thread     plan.Thread // zero in a backtest
	Now        time.Time
	Issue      string // the queue issue's words
	Remarks    []hitl.Remark
	Earlier    []hitl.Ruling     // Felipe's decisions on this PR
	Asked      queue.Instruction // of its author
	Precedents []hitl.Ruling
}

// View is the case for the planner and the gate.
func (c Case) View(cfg *config.Settings) plan.View {
	return plan.View{
		Thread: c.Thread, Policy: cfg.For(c.PR.PR.Repo), Now: c.Now, PR: c.PR,
		Gathered: true, Facts: c.Facts, Risks: c.Risks,
	}
}

// A Source is who chose.
type Source string

// The facts choose when they leave nothing to weigh, and the rules when there is no model.
const (
	ByFacts Source = "facts"
	ByRules Source = "rules"
	ByModel Source = "model"
)

// A Judgement is a choice that the policy has admitted.
type Judgement struct {
	persona.Choice
	Proposed persona.Choice // before the policy had its say
	Verdict  persona.Verdict
	Source   Source
	Reviewed bool           // it is an approval, after a full review
	Findings []string       // of a full review that led to an instruction
	Prompt   prompts.Prompt // if the model was asked, even in vain
	Reply    llm.Reply
}

// Judge decides a case. It talks to the model, which may be nil, and only a full review reads anything else.
func Judge(ctx context.Context, model llm.Model, cfg *config.Settings, c Case) (Judgement, error) {
	v := c.View(cfg).WithoutStoppedTime()
	c.Facts.Waited = v.Facts.Waited
	j := Judgement{Verdict: plan.Verdict(v), Source: ByFacts}
	choice, evident := j.Verdict.Evident(c.Facts)
	switch {
	case evident:
	case model == nil:
		j.Source, choice = ByRules, v.Policy.ByRules(c.Facts)
	default:
		var err error
		j.Source = ByModel
		j.Prompt, err = prompts.Render("decision", newQuestion(c, j.Verdict, cfg))
		if err != nil {
			return j, err
		}
		j.Prompt.User = c.Risks.Redact(j.Prompt.User)
		choice, j.Reply, err = llm.Ask(ctx, model, j.Prompt, parseChoice)
		if errors.Is(err, llm.ErrTooLong) {
			return j, fmt.Errorf("%w; give the model more context, or lower FELIPE_DIFF_BUDGET", err)
		} else if err != nil {
			return j, err
		}
	}
	j.Proposed, j.Choice = choice, j.Verdict.Admit(choice)
	if j.Source != ByModel || !v.Policy.NeedsReview(c.Facts, j.Verb) {
		return j, nil
	}
	err := j.review(ctx, model, c)
	return j, err
}
