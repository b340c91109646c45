package plan

import "felipe/internal/risk"

// Signals is what the PR's files and its present description raise, less what the owner allows.
func (v View) Signals() risk.Report {
	signals := v.Risks.WithDescription(v.PR.Title, v.PR.Body).Without(v.Policy.AllowRisks)
	if v.revertsBreak() { // it takes the tests of a fix away with the fix
		return signals.Without([]string{string(risk.WeakenedTests)})
	}
	return signals
}

func raisesSignal(s subject) string { return s.Signals().Says() }
