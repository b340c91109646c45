package plan

import (
	"testing"

	"felipe/internal/risk"
	"felipe/internal/watchlist"
)

func TestOnlyTheRevertOfABreakMayTakeTestsAway(t *testing.T) {
	v := View{Self: "felipe", Policy: Policy{AutoRevert: true}}
	v.Risks.Findings = []risk.Finding{{Signal: risk.TLS, Path: "a.go"}, {Signal: risk.WeakenedTests, Path: "a_test.go"}}
	v.PR.PR.Repo, v.PR.PR.Number, v.PR.Author = "shop/till", 8, "felipe"
	v.PR.Title, v.PR.Body = RevertOf(v.PR.Brief, "which broke the base")
	v.Alarm = &Alarm{Commit: "bad", Revert: v.PR.PR}
	if got := v.Signals().Findings; len(got) != 2 {
		t.Errorf("with no break: %v", got)
	}
	v.PR.Watch.Break = &watchlist.Break{Bad: "bad"}
	if got := v.Signals().Findings; len(got) != 1 || got[0].Signal != risk.TLS {
		t.Errorf("with a break: %v", got)
	}
}
