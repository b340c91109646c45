package hitl_test

import (
	"testing"

	"felipe/hitl"
)

func TestRerunIsADecisionOnlyByItself(t *testing.T) {
	const unclear = hitl.Verb("")
	for want, lines := range map[hitl.Verb][]string{
		hitl.Rerun: {
			"rerun", "Re-run", "**rerun**", "rerun please", "rerun it", "rerun - the runner died", "rerun CI",
			"rerun the failed jobs", "Rerun failed checks.",
		},
		hitl.Custom: {"rerun the code generator", "Rerun prettier on all files", "rerun the build script and commit"},
		unclear:     {"rerun if it is the network", "rerun, but only lint", "rernu", "rerun the checks after lunch"},
	} {
		for _, line := range lines {
			if r := hitl.ParseReply("CEO: " + line); r.Verb != want || (r.Unclear != nil) != (want == unclear) {
				t.Errorf("%q is %q (%v), want %q", line, r.Verb, r.Unclear, want)
			}
		}
	}
}

// These markers are stored on GitHub, so every later version has to read them.
func TestTheRecordsOfARerunAndOfABotsRebase(t *testing.T) {
	const target = `"pr":"acme/app#12","head":"1111111111111111111111111111111111111111","base":"main","re":1`
	stored := func(fields string) hitl.Entry {
		return hitl.Entry{Author: "felipe", Self: true, Body: "<!-- felipe:v1 {" + fields + "," + target + "} -->"}
	}
	reran := stored(`"kind":"rerun","seen":["77/1"]`)
	asked := stored(`"kind":"bot-rebase"`)
	if got := fold(first, decides(hitl.Rerun), reran); got.Phase != hitl.Afresh || got.Order.Attempts[0] != "77/1" {
		t.Errorf("after a re-run: %+v", got)
	}
	if got := fold(first, decides(hitl.ApproveRebase), asked); got.Phase != hitl.Ordered {
		t.Errorf("before the bot's push: %+v", got)
	}
	if got := fold(second, decides(hitl.ApproveRebase), asked); got.Phase != hitl.Afresh {
		t.Errorf("after the bot's push: %+v", got)
	}
}
