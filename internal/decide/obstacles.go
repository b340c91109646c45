package decide

import (
	"slices"

	"felipe/hitl"
	"felipe/internal/text"
	"felipe/persona"
)

// maxObstacle bounds what a marker keeps of one rule's finding.
const maxObstacle = 400

// needsRebase reports whether the approval that would fit the PR is `approve rebase`.
func needsRebase(v persona.Verdict) bool {
	return slices.ContainsFunc(v.Rules, func(r persona.Rule) bool { return r.Name == "needs-rebase" && r.Passed })
}

// obstacles lists the failed rules of the approval that would fit the PR, and of what the model chose instead.
func obstacles(f persona.Facts, j Judgement) []hitl.Obstacle {
	verbs := []hitl.Verb{hitl.Approve, j.Proposed.Verb}
	if needsRebase(j.Verdict) && !j.Verdict.Allows(hitl.Approve) {
		verbs[0] = hitl.ApproveRebase
	}
	if f.Unanswered {
		verbs = append(verbs, hitl.Custom)
	}
	var found []hitl.Obstacle
	for _, r := range j.Verdict.Rules {
		o := hitl.Obstacle{Name: r.Name, Says: text.Head(text.Line(r.Says), maxObstacle)}
		binds := slices.ContainsFunc(verbs, func(v hitl.Verb) bool { return slices.Contains(r.For, v) })
		said := slices.ContainsFunc(found, func(was hitl.Obstacle) bool { return was.Says == o.Says })
		if !r.Passed && binds && !said {
			found = append(found, o)
		}
	}
	return found
}

// ownView is the model's reason, without the rules that overruled it. It is empty if that is the whole reason.
func ownView(j Judgement) string {
	if j.Proposed.Verb == j.Verb || j.Proposed.Verb == "" || j.Verdict.Allows(j.Proposed.Verb) {
		return ""
	}
	return "I would have chosen " + string(j.Proposed.Verb) + ". " + j.Proposed.Reason
}
