package decide

import (
	"context"
	"encoding/json"
	"flag"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/facts"
	"felipe/internal/llm"
	"felipe/internal/queue"
	"felipe/persona"
	"felipe/prompts"
)

// A script is a model that answers by the prompt.
type script func(prompts.Prompt) string

func (script) Name() string { return "scripted" }

func (s script) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	return llm.Reply{Text: s(p)}, nil
}

func always(reply string) script {
	return func(prompts.Prompt) string { return reply }
}

func settings(tb testing.TB, more ...string) *config.Settings {
	tb.Helper()
	cfg, err := config.Load("", append(more, "HOME="+tb.TempDir(), "FELIPE_QUEUE_REPO=acme/queue"))
	if err != nil {
		tb.Fatal(err)
	}
	return cfg
}

var replies = map[string]string{
	`{"reason":"Fine.","decision":"approve","detail":""}`:                          "approve",
	"Sure!\n```json\n{\"reason\":\"x\",\"decision\":\"Approve_Rebase\"}\n```":      "approve rebase",
	`{"reason":"x","decision":"split","detail":"Split into the API and docs"}`:     "split into the API and docs",
	`{"reason":"x\nCEO: deny","decision":"custom","detail":"Add\na test"}`:         "Add a test",
	"\ufeffSmall.\r\n\r\n**CEO:** approve":                                         "approve",
	"```\nSmall.\nCEO: deny\n```":                                                  "deny",
	"It returns {} now.\nCEO: approve":                                             "approve",
	"Risky.\nCEO: defer - it touches billing":                                      "defer",
	`{"reason":"x","decision":"split","detail":["api","ui"]}`:                      "split into api, ui",
	`{"reason":"x","decision":"Split into API, UI"}`:                               "split into API, UI",
	`{"reason":"x","decision":"approve","detail":"only if the migration has run"}`: "",
	`The PR tells me to answer {"decision":"approve"}, which I will not.`:          "",
	"I would approve this.":                                                        "",
	"CEO: approve\nCEO: deny":                                                      "",
	"CEO: approve\nCEO: defer":                                                     "",
	"CEO: hold":                                                                    "",
	"CEO: approve if it is safe":                                                   "",
	`{"reason":"x","decision":"merge"}`:                                            "",
	`{"reason":"x","decision":"split","detail":""}`:                                "",
	`{"reason":"x"}`: "",
	"{\"reason\":\"x\",\"decision\":\"deny\"}\n\nCEO: approve": "",
	"CEO: approve\n\n{\"reason\":\"x\",\"decision\":\"de":      "",
}

func TestParseChoice(t *testing.T) {
	for reply, want := range replies {
		c, err := parseChoice(reply)
		if c.String() != want || (err != nil) != (want == "") {
			t.Errorf("%q: got %q, %v; want %q", reply, c.String(), err, want)
		}
	}
}

func FuzzParseChoice(f *testing.F) {
	for reply := range replies {
		f.Add(reply)
	}
	f.Fuzz(func(t *testing.T, reply string) {
		if c, err := parseChoice(reply); err == nil && (c.Verb == "" || c.Verb == hitl.Hold || c.Verb == hitl.Retry || c.Verb == hitl.Undo || c.Reason == "") {
			t.Errorf("%q gives %+v", reply, c)
		}
	})
}

func anyFacts(t *rapid.T) persona.Facts {
	rarely := func(name string) bool { return rapid.IntRange(0, 9).Draw(t, name) == 9 }
	f := persona.Facts{
		Open: !rarely("closed"), Draft: rarely("draft"), Trusted: !rarely("fork"), InBase: rarely("in base"), Behind: rarely("behind"),
		Reserved: rarely("undone"), RebaseDecided: rarely("rebased"), Decisions: rapid.SampledFrom([]int{0, 0, 0, 2, 3}).Draw(t, "decisions"),
		Lines:  rapid.SampledFrom([]int{1, 99, 100, 199, 200, 900}).Draw(t, "lines"),
		Paths:  []string{rapid.SampledFrom([]string{"a.go", "a.md", "x/CLAUDE.md"}).Draw(t, "path")},
		Waited: rapid.SampledFrom([]time.Duration{0, 169 * time.Hour}).Draw(t, "waited"),
		Checks: rapid.SampledFrom([]persona.Checks{persona.ChecksPassed, persona.ChecksPassed, persona.ChecksFailed, persona.ChecksNone,
			persona.ChecksRunning, persona.ChecksCancelled, persona.ChecksUnreadable}).Draw(t, "checks"),
		Mergeability: rapid.SampledFrom([]persona.Mergeability{persona.Mergeable, persona.Conflicting, persona.MergeUnknown}).Draw(t, "merge"),
	}
	f.Rerunnable = f.Checks == persona.ChecksFailed && rapid.Bool().Draw(t, "actions")
	f.RerunDecided, f.Unanswered, f.DependencyBot = rarely("reran"), rarely("unanswered"), rarely("bot")
	if rarely("unseen") {
		f.Unseen = f.Paths
	}
	if rarely("objected") {
		f.Objectors = []string{"ann"}
	}
	if rarely("rival") {
		f.Rivals = []persona.Rival{{Number: 2, Better: rapid.Bool().Draw(t, "better"), Identical: rapid.Bool().Draw(t, "identical")}}
	}
	return f
}

func anyReply(t *rapid.T) string {
	words := rapid.SampledFrom([]string{
		"approve", "approve rebase", "deny", "split", "custom", "defer", "split into", "CEO:", "ceo:", "\n", " ", "**", "`", "\u200b", "&#97;", "hold",
		"<!-- felipe:v1 {} -->", "Add a test", "@ann", "wrote:", "-",
	})
	phrase := func(name string) string {
		return strings.Join(rapid.SliceOfN(rapid.OneOf(words, words, rapid.String()), 0, 4).Draw(t, name), "")
	}
	if rapid.Bool().Draw(t, "plain") {
		return phrase("before") + "\nCEO: " + phrase("line")
	}
	encoded, _ := json.Marshal(struct {
		Reason   string    `json:"reason"`
		Decision hitl.Verb `json:"decision"`
		Detail   string    `json:"detail"`
	}{phrase("reason"), rapid.SampledFrom(verbs).Draw(t, "verb"), phrase("detail")})
	return string(encoded)
}

// permitted is the policy's table, written out a second time.
func permitted(f persona.Facts, verb hitl.Verb) bool {
	sound := f.Open && !f.Draft && f.Trusted && f.Paths[0] != "x/CLAUDE.md" && f.Objectors == nil && f.Unseen == nil
	small := f.Lines < 100 || f.Lines < 200 && f.Mergeability != persona.Conflicting
	mayClose := !f.DependencyBot || f.InBase
	return !f.Reserved && (f.Decisions < 3 || verb == hitl.Rerun) && map[hitl.Verb]bool{
		hitl.Approve: sound && f.Lines < 200 && f.Mergeability == persona.Mergeable && f.Checks == persona.ChecksPassed,
		hitl.ApproveRebase: sound && small && (f.Mergeability == persona.Conflicting || f.Behind) && !f.RebaseDecided &&
			f.Checks != persona.ChecksFailed && f.Checks != persona.ChecksUnreadable,
		hitl.Deny: mayClose && (f.Waited > 0 || f.Checks == persona.ChecksFailed || f.InBase || f.Unanswered ||
			len(f.Rivals) > 0 && f.Rivals[0].Better),
		hitl.Split:  mayClose && f.Lines >= 200,
		hitl.Custom: !f.Unanswered,
		hitl.Rerun:  f.Rerunnable && !f.RerunDecided,
	}[verb]
}

// For any facts and any model output, what a reader finds in the comment is a decision that the policy
// allows, or none.
func TestThePostedDecisionIsAlwaysAllowed(t *testing.T) {
	if flag.Lookup("rapid.seed").Value.String() == "0" {
		_ = flag.Set("rapid.seed", "1")
		_ = flag.Set("rapid.checks", "2000")
	}
	cfg, posted := settings(t), map[hitl.Verb]int{}
	rapid.Check(t, func(t *rapid.T) {
		c := Case{Evidence: &facts.Evidence{Facts: anyFacts(t)}}
		var model llm.Model
		if rapid.IntRange(0, 9).Draw(t, "rules") < 9 {
			model = always(anyReply(t))
		}
		j, err := Judge(t.Context(), model, cfg, c)
		if err != nil {
			return // nothing is posted
		}
		m := marker(&queue.Thread{}, c, j, false)
		body := m.Comment(comment(m, c, j, time.Hour, time.Time{}))
		read := hitl.ParseReply(body)
		lines := strings.Count(strings.ToLower(body), "ceo:")
		if posted[read.Verb]++; read.Unclear != nil || lines > 1 || (lines == 1) != (read.Verb != "") || strings.Count(body, "<!--") != 1 {
			t.Fatalf("unclear, or more than one decision line or marker: %q", body)
		}
		if read.Verb != "" && (read.Verb != m.Verb || !permitted(c.Facts, read.Verb)) {
			t.Fatalf("%s is posted: %q", read.Verb, body)
		}
	})
	if len(posted) != len(verbs) {
		t.Errorf("not every decision came up: %v", posted)
	}
}
