package resume

import (
	"cmp"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// turns has, for each base, the PR whose rebased head is on its way to a merge. That merge would put any other that
// was rebased now behind again.
type turns map[lane]hitl.Ref

// A lane is the PRs on a base, or only the dependency bots'. A bot may never answer, so no other PR waits for that.
type lane struct {
	repo, base string
	bots       bool
}

// note gives the PR the turn that its step claims.
func (t turns) note(pr pull.Brief, s plan.Step) {
	if s.HoldsTurn || s.HoldsBots {
		t[lane{pr.PR.Repo, pr.Base, !s.HoldsTurn}] = pr.PR
	}
}

// aheadOf is the PR that has the turn for which this one would wait, or the zero Ref.
func (t turns) aheadOf(pr pull.Brief) hitl.Ref {
	return cmp.Or(t[lane{pr.PR.Repo, pr.Base, false}], t[lane{pr.PR.Repo, pr.Base, pr.Bot() != ""}])
}
