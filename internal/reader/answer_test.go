package reader

import (
	"fmt"
	"slices"
	"testing"

	"felipe/internal/change"
)

func found(severity, text string) string {
	const reply = `{"summary": "Read.", "findings": [{"severity": %q, "path": "./a.go", "line": "7", "text": %q}]}`
	return fmt.Sprintf(reply, severity, text)
}

func TestMalformedRepliesAreRefused(t *testing.T) {
	for _, reply := range []string{
		"Approved!", `{"summary": "Fine."}`, `{"summary": "Fine.", "findings": null}`, `{"findings": []}`,
		`{"summary": "x", "findings": [null]}`, `{"summary": "x", "findings": "none"}`,
		found("critical", "x"), found("", "x"), found("high", " "),
	} {
		if a, err := parseAnswer(reply); err == nil {
			t.Errorf("%s was read as %+v", reply, a)
		}
	}
}

func TestAFindingOfTwoPartsIsReportedOnceAndInItsPlace(t *testing.T) {
	a, err := parseAnswer("```json\r\n" + found("HIGH", "x") + "\r\n```")
	want := Finding{change.Place{Path: "a.go", Line: 7}, "high", "x"}
	got := join([]Answer{a, a}, map[change.Place]bool{want.Place: true}).Findings
	if err != nil || !slices.Equal(got, []Finding{want}) {
		t.Errorf("got %+v, %v", got, err)
	}
}
