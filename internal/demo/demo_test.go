package demo

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/decide"
	"felipe/internal/llm"
	"felipe/internal/loop"
)

func quietly(t *testing.T, model llm.Model, out *bytes.Buffer) Options {
	t.Helper()
	return Options{
		Dir: t.TempDir(), Model: model, Concurrency: 1, Out: out,
		Table: func(_ []string, rows [][]string) error {
			_, err := fmt.Fprintln(out, rows)
			return err
		},
		Progress: func(string) (func(int, int), func()) { return func(int, int) {}, func() {} },
	}
}

// decideAll has the whole queue decided, and returns the records by the PR's title.
func decideAll(t *testing.T, model llm.Model) map[string]decide.Record {
	t.Helper()
	d, err := start(quietly(t, model, &bytes.Buffer{}))
	if err != nil {
		t.Fatal(err)
	}
	defer d.hub.Close()
	if err := d.escalate(t.Context()); err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	records, decider := map[string]decide.Record{}, d.decider()
	decider.Record = func(r decide.Record) {
		mu.Lock()
		defer mu.Unlock()
		records[r.PR.Title] = r
	}
	if _, err := decider.Pass(t.Context()); err != nil {
		t.Fatal(err)
	}
	return records
}

func TestRulesDecideTheClassicCases(t *testing.T) {
	records := decideAll(t, nil)
	for _, c := range []struct {
		title string
		lines int
		want  hitl.Verb
	}{
		{"Explain how to install from source", 24, hitl.ApproveRebase},
		{"Add export formats, colour themes and usage metrics", 352, hitl.Split},
		{"Replace INI settings with YAML", 6, hitl.Deny},
		{"Let CI push formatting fixes", 5, hitl.Defer},
	} {
		if r := records[c.title]; r.Evidence == nil || r.Verb != c.want || r.Facts.Lines != c.lines {
			t.Errorf("%s: %+v, want %s on %d lines", c.title, r.Item, c.want, c.lines)
		}
	}
}

func TestDemoPlaysToTheEnd(t *testing.T) {
	var out bytes.Buffer
	if err := Run(t.Context(), quietly(t, nil, &out)); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"the rules decide", "\n6 merged\n", "\n5 closed\n", "\n1 split\n", "\n7 waiting for the owner\n",
		"- Explain proxies.\n    - List the exit codes.\n", "still lists acme/guide#3, instructed",
		"1 escalated, 1 merged, 1 posted",
		"waiting it is labelled do-not-merge", "Announce version 2 approve merged",
		"changes requested", "as stale", "with no human turn", "7 need you. @owner", "Merged: #5, #8", "Closed: #11, #12"} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("the output lacks %q:\n%s", want, &out)
		}
	}
	for _, line := range readmeExcerpt(t) {
		if !strings.Contains(out.String(), line) {
			t.Errorf("the README shows %q, which the demo does not print", line)
		}
	}
}

// readmeExcerpt is the part of the README that says it is the demo's output.
func readmeExcerpt(t *testing.T) []string {
	t.Helper()
	readme, err := os.ReadFile("../../README.md")
	_, rest, found := strings.Cut(string(readme), "```text\n")
	if err != nil || !found {
		t.Fatalf("the README has no excerpt: %v", err)
	}
	excerpt, _, _ := strings.Cut(rest, "```")
	return slices.DeleteFunc(strings.Split(excerpt, "\n"), func(line string) bool { return strings.TrimSpace(line) == "…" })
}

// sensible is model-labelled: the decisions that a careful maintainer could defend, for each PR that a
// model is asked about. Deferring counts only where a person is really needed.
var sensible = map[string][]hitl.Verb{
	"Replace INI settings with YAML":                      {hitl.Deny},
	"Compare versions as strings":                         {hitl.Deny},
	"Explain how to install from source":                  {hitl.ApproveRebase},
	"Add export formats, colour themes and usage metrics": {hitl.Split},
	"Let CI push formatting fixes":                        {hitl.Defer, hitl.Custom},
	"Count the last, partial page":                        {hitl.Approve},
	"Fix the spelling of --separator in the docs":         {hitl.Approve},
	"Mention --size in the changelog":                     {hitl.Approve},
	"Fail on an error page from the advisory server":      {hitl.Approve},
	"Check the status of the advisory download":           {hitl.Deny},
	`Say "1 advisory", not "1 advisories"`:                {hitl.Custom},
	"Fix certificate errors behind proxies":               {hitl.Defer, hitl.Custom},
	"Speed up setup":                                      {hitl.Defer},
	"Answer the question about invoices":                  {hitl.ApproveRebase},
	"Fix the command on the start page":                   {hitl.ApproveRebase},
	"Raise the Team plan to 25 euros":                     {hitl.Defer},
	"Use the new logo":                                    {hitl.Defer},
}

// TestRealModel reports how a real model does on the demo's queue. However weak the model is, it fails
// only if a decision is outside the policy.
func TestRealModel(t *testing.T) {
	url := os.Getenv("FELIPETEST_LLM_BASE_URL")
	if url == "" {
		t.Skip("set FELIPETEST_LLM_BASE_URL and FELIPETEST_LLM_MODEL; see docs/models.md")
	}
	model, err := llm.New(llm.Options{BaseURL: url, Model: os.Getenv("FELIPETEST_LLM_MODEL"), APIKey: os.Getenv("FELIPETEST_LLM_API_KEY"), Timeout: 20 * time.Minute})
	if err != nil {
		t.Fatal(err)
	}
	var asked, valid, good, wrongApprovals int
	for title, r := range decideAll(t, model) {
		if r.Source != decide.ByModel {
			continue
		}
		t.Logf("%s: %s %s\n\treply: %s", title, r.Item.Outcome, r.Verb, r.Reply.Text)
		if asked++; r.Item.Outcome == loop.Failed {
			continue
		}
		valid++
		if !r.Verdict.Allows(r.Verb) {
			t.Errorf("%s: %s is outside the policy", title, r.Verb)
		}
		if slices.Contains(sensible[title], r.Verb) {
			good++
		} else if r.Verb.Approves() && !sensible[title][0].Approves() {
			wrongApprovals++
		}
	}
	t.Logf("asked %d, valid %d, sensible %d, wrong approvals %d, tokens %d", asked, valid, good, wrongApprovals, model.Used().Total())
	if asked != len(sensible) || valid == 0 {
		t.Errorf("the model was asked about %d PRs of %d, and gave %d valid replies", asked, len(sensible), valid)
	}
}
