package plan

import "felipe/internal/risk"

// Signals is what the PR's files and its present description raise, less what the owner allows.
func (v View) Signals() risk.Report {
	return v.Risks.WithDescription(v.PR.Title, v.PR.Body).Without(v.Policy.AllowRisks)
}

func raisesSignal(s subject) string { return s.Signals().Says() }
