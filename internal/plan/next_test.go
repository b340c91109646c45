package plan

import (
	"slices"
	"testing"

	"felipe/hitl"
	"felipe/persona"
)

func TestADeferIsNotDecidedAgainForARerunAlone(t *testing.T) {
	v := mergeableView()
	v.PR.Update(&v.Facts, nil)
	v.Issue.Open = true
	v.Facts.Checks, v.Facts.Rerunnable = persona.ChecksFailed, true
	if !Verdict(v).Allows(hitl.Rerun) {
		t.Fatal("no re-run is allowed")
	}
	v.Phase = hitl.Deferred
	v.Notice = hitl.Marker{Kind: hitl.KindDefer}
	v.Notice.Allowed = slices.DeleteFunc(Verdict(v).Allowed, func(verb hitl.Verb) bool { return verb == hitl.Rerun })
	if Next(v).Action == Decide {
		t.Error("it is taken back from the person")
	}
	v.Facts.Checks, v.Facts.Rerunnable = persona.ChecksPassed, false
	if Next(v).Action != Decide {
		t.Error("it is not decided again once it is green")
	}
}
