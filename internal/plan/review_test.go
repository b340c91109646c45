package plan

import (
	"testing"

	"felipe/hitl"
)

func TestAnApprovalThatNeedsAReviewMergesOnlyWithOne(t *testing.T) {
	for name, grow := range map[string]func(*View){
		"large":       func(v *View) { v.Facts.Lines = 200 },
		"overflowing": func(v *View) { v.Facts.Overflow = []string{"a_test.go"} },
	} {
		v := mergeableView()
		v.PR.Update(&v.Facts, nil)
		v.Policy.ReviewMaxLines = 800
		grow(&v)
		if !Verdict(v).Allows(hitl.Approve) {
			t.Errorf("%s: the model may not approve", name)
		}
		v.Phase, v.Order = hitl.Ordered, hitl.Order{Decision: hitl.Decision{Verb: hitl.Approve}, Own: true}
		if rule := MergeBlockers(v, OwnDecision).First().Rule; rule != "reviewed" {
			t.Errorf("%s, with no review: blocked by %q", name, rule)
		}
		v.Order.Reviewed = true
		if blockers := MergeBlockers(v, OwnDecision); len(blockers) > 0 {
			t.Errorf("%s, after a review: %v", name, blockers)
		}
		v.Policy.ReviewMaxLines = 0
		if len(MergeBlockers(v, OwnDecision)) == 0 {
			t.Errorf("%s: it merges though the owner has since switched reviews off", name)
		}
	}
}

func TestAHigherLimitForRebasesSparesNoReview(t *testing.T) {
	v := mergeableView()
	v.PR.Update(&v.Facts, nil)
	v.Policy.ApproveMaxLines, v.Policy.RebaseMaxLines, v.Policy.ReviewMaxLines = 200, 400, 800
	v.Facts.Lines, v.Facts.Behind = 300, true
	v.Phase, v.Order = hitl.Ordered, hitl.Order{Decision: hitl.Decision{Verb: hitl.ApproveRebase}, Own: true}
	if rule := MergeBlockers(v, OwnDecision).First().Rule; rule != "reviewed" {
		t.Errorf("blocked by %q", rule)
	}
}
