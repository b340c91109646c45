package plan

import (
	"strings"
	"testing"

	"felipe/hitl"
)

func TestAnInstructionListsTheFindingsOfItsOwnDecision(t *testing.T) {
	v := mergeableView()
	v.Order = hitl.Order{Decision: hitl.Decision{Verb: hitl.Custom, Detail: "Mend it."}, ID: 2, Own: true}
	v.Rulings = []hitl.Ruling{{ID: 1, Marker: hitl.Marker{Findings: []string{"earlier"}}}}
	if got := v.instruction(); got != "Mend it." {
		t.Errorf("with no findings: %q", got)
	}
	v.Rulings = append(v.Rulings, hitl.Ruling{ID: 2, Marker: hitl.Marker{Findings: []string{"one", "ask\n@ann"}}})
	if got := v.instruction(); !strings.HasSuffix(got, "\n\n1. one\n2. ask @&#8288;ann") {
		t.Errorf("with findings: %q", got)
	}
}
