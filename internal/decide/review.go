package decide

import (
	"context"
	"fmt"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/llm"
	"felipe/internal/reader"
	"felipe/internal/text"
	"felipe/persona"
)

// review has the whole change read before an approval stands, and puts an instruction in its place if it must.
func (j *Judgement) review(ctx context.Context, model llm.Model, c Case) error {
	task := reader.Task{
		PR: c.PR.PR, Change: c.Change, Risks: c.Risks, Description: description(c), Earlier: c.Discussion,
	}
	reading, err := reader.Read(ctx, model, task)
	j.Reply.Usage = j.Reply.Usage.Add(reading.Usage)
	if err != nil {
		return fmt.Errorf("the full review: %w", err)
	}
	j.Proposed = afterReview(j.Choice, reading)
	j.Choice = j.Verdict.Admit(j.Proposed)
	j.Reviewed = j.Verb.Approves()
	if j.Verb == hitl.Custom {
		j.Findings = fitFindings(hitl.Marker{Decision: j.Decision, Reason: j.Reason}, reading.Blocking())
	}
	return nil
}

func afterReview(approval persona.Choice, r reader.Reading) persona.Choice {
	switch blocking := r.Blocking(); {
	case len(blocking) > 0:
		return persona.Choice{
			Decision: hitl.Decision{Verb: hitl.Custom, Detail: toAddress(blocking)},
			Reason: cleanReason(fmt.Sprintf("A full review has %s, the gravest %s",
				text.Count(len(blocking), "blocking finding"), describeFinding(blocking[0], maxReason/2))),
		}
	case len(r.Unread) > 0:
		reason := "A full review could not read the change to " + text.List(change.Paths(r.Unread), 3) + "."
		return persona.Choice{
			Decision: hitl.Decision{Verb: hitl.Defer},
			Reason:   cleanReason(reason),
		}
	}
	approval.Reason += " A full review found nothing in the way."
	return approval
}
