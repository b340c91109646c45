package pull_test

import (
	"fmt"
	"testing"

	"felipe/internal/pull"
)

func TestBlame(t *testing.T) {
	checks := func(name string, result pull.Result) pull.Checks {
		return pull.FoldChecks([]pull.Check{{Name: name, Result: result}})
	}
	red, green := checks("ci", pull.Fail), checks("ci", pull.Pass)
	const own, shared, mended = "[ci] [] []", "[] [ci] []", "[] [] [ci]"
	for _, c := range []struct {
		title      string
		tip, start pull.Checks
		want       string
	}{
		{"the base was always green", green, green, own},
		{"the base has broken since", red, green, shared},
		{"the base is mended", green, red, mended},
		{"the tip of a red base is being tested", checks("ci", pull.Running), red, shared},
		{"the tip of a red base has no checks yet", pull.FoldChecks(nil), red, shared},
		{"the tip of a green base is being tested", checks("ci", pull.Running), green, own},
		{"the tip of a red base did not run that check", checks("lint", pull.Pass), red, shared},
		{"another check fails on the base", checks("lint", pull.Fail), green, own},
	} {
		b := red.Blame(pull.Line{c.tip}, pull.Line{c.start})
		got := fmt.Sprint(b.Own.Names(pull.Fail), b.Shared.Names(pull.Fail), b.Mended.Names(pull.Fail))
		if got != c.want {
			t.Errorf("%s: %s, want %s", c.title, got, c.want)
		}
	}
}

func TestAWorkflowThatCouldNotStartIsMendedOnceItsJobsPass(t *testing.T) {
	unstartable := pull.FoldChecks([]pull.Check{
		{Name: "CI", Workflow: "7", Run: pull.WorkflowRun{ID: 1}, Result: pull.Fail},
	})
	for workflow, mended := range map[string]bool{"7": true, "8": false} {
		tip := pull.FoldChecks([]pull.Check{{Name: "test", Workflow: workflow, RunID: 2, Result: pull.Pass}})
		if b := unstartable.Blame(pull.Line{tip, unstartable}, pull.Line{unstartable}); b.Rebases() != mended {
			t.Errorf("with a job of workflow %s: %+v", workflow, b)
		}
	}
	redJob := pull.FoldChecks([]pull.Check{{Name: "test", Workflow: "7", RunID: 2, Result: pull.Fail}})
	if b := unstartable.Blame(pull.Line{redJob}, pull.Line{redJob}); !b.HasOwn() {
		t.Errorf("where the workflow starts on the base: %+v", b)
	}
}

func TestAMatrixFailsAsAWhole(t *testing.T) {
	head := pull.FoldChecks([]pull.Check{{Name: "test (b)", Result: pull.Fail}})
	for failed, shared := range map[string]bool{"test (a)": true, "lint (a)": false} {
		base := pull.FoldChecks([]pull.Check{{Name: failed, Result: pull.Fail}, {Name: "test (b)", Result: pull.Cancelled}})
		if b := head.Blame(pull.Line{base}); b.Waits() != shared {
			t.Errorf("where %s fails on the base: %+v", failed, b)
		}
	}
}

func TestAReviewersStatusHidesNoRedBase(t *testing.T) {
	base := pull.FoldChecks([]pull.Check{{Name: "ci", Result: pull.Fail}})
	head := pull.FoldChecks([]pull.Check{{Name: "ci", Result: pull.Fail}, {Name: pull.CIStatus, Result: pull.Fail}})
	if b := head.Blame(pull.Line{base}); !b.Waits() {
		t.Errorf("%+v", b)
	}
}

func TestWhoWroteIt(t *testing.T) {
	for _, c := range []struct {
		author, branch, mention string
		bot                     pull.Bot
	}{
		{"Dependabot[bot]", "dependabot/npm/tar", "", pull.Dependabot},
		{"renovate[bot]", "deps", "", pull.Renovate},
		{"acme-renovate[bot]", "renovate/tar-2.x", "", pull.Renovate},
		{"fleet[bot]", "renovate/tar-2.x", "", ""},
		{"Copilot", "copilot/fix", "@copilot", ""},
		{"claude[bot]", "codex/fix", "@claude", ""},
		{"ann", "codex/fix", "@codex", ""},
		{"ann", "cursor/fix", "@cursor", ""},
		{"claude", "fix", "", ""},
	} {
		pr := pull.Brief{Author: c.author, Branch: c.branch}
		if pr.Bot() != c.bot || pr.AgentMention() != c.mention {
			t.Errorf("%s on %s: %q and %q", c.author, c.branch, pr.Bot(), pr.AgentMention())
		}
	}
}
