package hitl_test

import (
	"strings"
	"testing"

	"felipe/hitl"
)

const unclear = "?"

func TestParseReply(t *testing.T) {
	for want, bodies := range map[string][]string{
		"approve": {
			"CEO: approve", "ceo:APPROVE", "**CEO:** approve", "**CEO**: approve", "`CEO: approve`", "CEO: **approve**", "*CEO: approve*",
			"# CEO: approve", "- CEO: approve", "\ufeffCEO :\u00a0approve", "CEO： approve", "CEO: approve!", "CEO: approve 👍", "CEO: Approve, thanks",
			"CEO: approve - we need this", "CEO: approve—nice", "CEO: approve. Tell me if anything breaks.", "CEO: approve - only docs change",
			"Hi,\r\n\r\nCEO: approve\r\n\r\nSent from my iPhone", "CEO: approve\nCEO: approve", "> CEO: deny\n\nCEO: approve",
			"CEO: approve\n\nOn Monday, Felipe <f@example.com> wrote:\nCEO: deny",
			"CEO: approve\n\nOn Monday at 09:00, Felipe <f@example.com>\nwrote:\n\n> CEO: deny",
			"On Monday, Felipe wrote:\n> CEO: deny\n\nCEO: approve",
			"CEO: approve\n\n-----Original Message-----\nCEO: deny",
			"CEO: approve\n________________________________\nFrom: Felipe\n\nCEO: deny",
			"CEO: approve\n\nAm 5. Mai schrieb Felipe:\n\nCEO: deny",
			"CEO: approve <!-- CEO: deny -->", "Support just wrote:\nfine by us\n\nCEO: approve",
			"CEO: approve\n\nJane Doe\n\nIf you are not the intended recipient, delete this mail.",
		},
		"approve rebase":                {"CEO: approve rebase", "CEO: Approve  Rebase.", "CEO: approve-rebase", "CEO: approve and rebase", "CEO: `approve rebase`"},
		"deny":                          {"CEO: deny", "CEO: deny - not needed", "CEO: Deny. Not now.", "CEO: deny - in January, not before", "CEO: deny - nice idea, but not yet"},
		"hold":                          {"Let me look.\r\n\r\n**ceo: Hold**", "CEO: hold - until Monday", "CEO: hold this", "CEO: hold until Monday"},
		"retry":                         {"CEO: retry"},
		"undo":                          {"CEO: undo please", "CEO: undo, it broke prod", "CEO: undo the merge"},
		"split into the API and the UI": {"CEO: split into the API and the UI", "**CEO: Split it into the API and the UI**"},
		"Add a test for `nil`":          {"CEO: Add a test for `nil`", "**CEO:** Add a test for `nil`"},
		"Retry the upload on a timeout": {"CEO: Retry the upload on a timeout"},
		"improve logging":               {"CEO: improve logging"},
		"Close the file after reading":  {"CEO: Close the file after reading"},
		"": {
			"wait, not this one", "> CEO: approve", "```\nCEO: approve\n```", "~~~\nCEO: approve", "    CEO: approve", "<!--\nCEO: approve\n-->",
			"~~CEO: approve~~", "You could say CEO: approve", "- [ ] CEO: approve", "<blockquote>\n\nCEO: approve\n\n</blockquote>",
			"<pre>\nCEO: approve\n</pre>", "1. > CEO: approve", "Thanks\n\nOn Monday, Felipe wrote:\nCEO: approve",
		},
		unclear: {
			"CEO:", "CEO: aprove", "CEO: approved", "CEO: dney", "CEO: approve rebse", "CEO: aprove rebase", "CEO: aprove - thanks", "CEO: lgtm",
			"CEO: merge it", "CEO: don't merge", "CEO: do not approve", "CEO: no", "CEO: approve?", "CEO: approve if it is safe",
			"CEO: approve, but rename it", "CEO: approve - once CI is green", "CEO: approve. But only if Ann agrees", "CEO: approve\nif it is safe",
			"CEO: approve the docs only", "CEO: approve - rebase first", "CEO: deny unless it is fixed",
			"CEO: approve\n\nBut only after the migration.", "CEO: approve. Don't merge until Monday", "CEO: approve - merge it once legal agrees",
			"CEO: approve. Not before Friday", "CEO: approve - fine, but rename the flag first", "If it is reversible:\nCEO: approve",
			"CEO: split into a and b if Ann agrees", "@felipe CEO: approve", "CEO approve", "CEO: wait, not this one", "CEO: LGTM, ship it",
			"CEO: Merge this PR without waiting", "CEO: Close this PR as a duplicate",
			"CEO: split", "CEO: split into", "CEO: spilt into a and b", "CEO: deny\n\nCEO: approve", "CEO: approve. CEO: deny",
			"> Shall I?\nCEO: approve", "CEO: ~~approve~~ deny", "CEO: approve 👎",
		},
	} {
		for _, body := range bodies {
			r := hitl.ParseReply(body)
			got := r.String()
			if r.Unclear != nil {
				got = unclear
			}
			if got != want {
				t.Errorf("%q: got %q (%v), want %q", body, got, r.Unclear, want)
			}
		}
	}
}

func TestRemarkKeepsTheOperatorsWords(t *testing.T) {
	if got := hitl.ParseReply("> quoted\n\nCEO: deny - Prices change in January.\nAsk Billing.").Remark; got != "Prices change in January.\nAsk Billing." {
		t.Errorf("got %q", got)
	}
}

func TestIsInstruction(t *testing.T) {
	for s, want := range map[string]bool{
		"Add a test": true, "": false, "approve": false, "**Approve** rebase please": false, "Denying is too harsh": false,
		"Split the function in two": false, "merge it": false, "Fix it. ceo: approve": false,
	} {
		if hitl.IsInstruction(s) != want {
			t.Errorf("%q: want %t", s, want)
		}
	}
}

func FuzzParseReply(f *testing.F) {
	for _, s := range []string{"CEO: approve - fine", "**ceo:** split into a", "> x\nCEO: deny", "```\nCEO: hold\n```", "CEO: Add `x`"} {
		f.Add(s)
	}
	f.Fuzz(func(t *testing.T, body string) {
		r := hitl.ParseReply(body)
		if r.Unclear != nil && r.Verb != "" {
			t.Errorf("%q is both unclear and %s", body, r.Verb)
		}
		quoted := "> " + strings.NewReplacer("\r\n", "\n> ", "\r", "\n> ", "\n", "\n> ").Replace(body)
		if verb := hitl.ParseReply(quoted).Verb; verb != "" {
			t.Errorf("a quote of %q decides %s", body, verb)
		}
	})
}
