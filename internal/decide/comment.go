package decide

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/internal/text"
)

// comment is the Markdown between the decision line and the signature. It is made for a phone: the
// reason first, then a table of two narrow columns, then what happens next.
func comment(m hitl.Marker, c Case, j Judgement, grace time.Duration, now time.Time) string {
	reason := text.InertLine(cmp.Or(m.View, j.Reason), 2*maxReason)
	choice := text.InertLine(j.Decision.String(), hitl.MaxDetail)
	if c.Evidence == nil {
		return "**This needs a person.** " + reason
	}
	if j.Source == ByRules {
		reason += " No model is configured, so the rules decided alone."
	}
	var opening, next string
	switch {
	case m.Kind == hitl.KindDecision:
		opening, next = reason, schedule(m.Verb, grace, now)
	case m.Kind == hitl.KindAdvice:
		opening = fmt.Sprintf("**I recommend: %s**\n\n%s", choice, reason)
		next = "I only advise here, so nothing happens until you decide. " + plan.Replies
	case j.Advisory:
		brake := c.Facts.Brake
		opening = fmt.Sprintf("**I recommend: %s**\n\n%s", choice, reason)
		next = fmt.Sprintf("The brake is on: operators overrode or undid %d of my last ten approvals in %s, "+
			"so there I only recommend approval. It lifts once operators agree with %s. %s",
			brake.Overridden, m.PR.Repo, text.Count(brake.Agreements, "more recommendation"), plan.Replies)
	default:
		if j.Source == ByFacts && len(m.InTheWay) > 0 {
			reason = "" // it is made of the same rules
		}
		opening, next = strings.TrimSpace("**This needs a person.** "+reason)+inTheWay(m), plan.Replies
	}
	if m.NeedsRebase {
		next = strings.Replace(next, plan.Say("approve")+" (or `lgtm`, `merge`)", plan.Say("approve rebase"), 1)
	}

	var b strings.Builder
	fmt.Fprintf(&b, "%s\n\n| PR | %s |\n|:--|:--|\n", opening+showFindings(m), plan.At(m.Target))
	for _, row := range wording(text.Codes).rows(c) {
		if row.Name != "History" || hasHistory(c) {
			fmt.Fprintf(&b, "| %s | %s |\n", row.Name, row.Value)
		}
	}
	return b.String() + "\n" + next
}

// hasHistory is false for a PR that comes up for the first time, at the first run after it was queued.
func hasHistory(c Case) bool { return len(c.Earlier) > 0 || c.Facts.Waited > 24*time.Hour }

func inTheWay(m hitl.Marker) string {
	var b strings.Builder
	for i, rule := range m.InTheWay {
		if i == 0 {
			b.WriteString("\n\nIn the way:")
		}
		b.WriteString("\n- " + text.Inert(rule.Says))
	}
	return b.String()
}

func schedule(verb hitl.Verb, grace time.Duration, now time.Time) string {
	if grace == 0 || verb == hitl.Rerun {
		return "This applies right away."
	}
	other := "approve"
	if verb.Approves() {
		other = "deny"
	}
	return fmt.Sprintf("This applies %s. Any reply holds it; %s overrides it.",
		plan.When(now.Add(grace), now), plan.Say(other))
}
