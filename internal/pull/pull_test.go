package pull_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"felipe/internal/pull"
	"felipe/persona"
)

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Errorf("%s: -want +got:\n%s", what, diff)
	}
}

func checks(results ...pull.Result) pull.Checks {
	c := pull.Checks{Read: true}
	for i, r := range results {
		c.List = append(c.List, pull.Check{Name: string(rune('a' + i)), Result: r})
	}
	return c
}

func TestResultOf(t *testing.T) {
	for given, want := range map[string]pull.Result{
		"COMPLETED SUCCESS": pull.Pass, "SUCCESS SUCCESS": pull.Pass,
		"COMPLETED SKIPPED": pull.Skipped, "COMPLETED NEUTRAL": pull.Skipped, "COMPLETED CANCELLED": pull.Cancelled,
		"QUEUED ": pull.Running, "WAITING ": pull.Running, "IN_PROGRESS SUCCESS": pull.Running, "COMPLETED STALE": pull.Running,
		"PENDING PENDING": pull.Running, "EXPECTED EXPECTED": pull.Running,
		"COMPLETED FAILURE": pull.Fail, "COMPLETED TIMED_OUT": pull.Fail, "COMPLETED ACTION_REQUIRED": pull.Fail,
		"COMPLETED STARTUP_FAILURE": pull.Fail, "COMPLETED NEW_WORD": pull.Fail, "COMPLETED ": pull.Fail, "ERROR ERROR": pull.Fail, " ": pull.Fail,
	} {
		status, conclusion, _ := strings.Cut(given, " ")
		equal(t, given, pull.ResultOf(status, conclusion), want)
	}
}

func TestChecksState(t *testing.T) {
	own := func(result pull.Result, others ...pull.Result) pull.Checks {
		c := checks(others...)
		for _, name := range []string{"Room-Review/ada", pull.CIStatus, pull.CIJob} {
			c.List = append(c.List, pull.Check{Name: name, Result: result})
		}
		return c
	}
	for name, c := range map[string]struct {
		checks pull.Checks
		want   persona.Checks
	}{
		"unread":              {pull.Checks{}, persona.ChecksUnreadable},
		"none":                {checks(), persona.ChecksNone},
		"all skipped":         {checks(pull.Skipped), persona.ChecksNone},
		"passed and skipped":  {checks(pull.Pass, pull.Skipped), persona.ChecksPassed},
		"one cancelled":       {checks(pull.Pass, pull.Cancelled), persona.ChecksCancelled},
		"failed, cancelled":   {checks(pull.Cancelled, pull.Fail), persona.ChecksFailed},
		"failed and running":  {checks(pull.Fail, pull.Running), persona.ChecksRunning},
		"only own reviews":    {own(pull.Pass), persona.ChecksNone},
		"own reviews, failed": {own(pull.Fail, pull.Pass), persona.ChecksPassed},
	} {
		equal(t, name, c.checks.State(), c.want)
	}
}

func TestFoldKeepsEachChecksNewestRun(t *testing.T) {
	old, newest := pull.Check{Name: "ci", Source: "a", RunID: 1}, pull.Check{Name: "ci", Source: "a", RunID: 2, Result: pull.Pass}
	other := pull.Check{Name: "ci", Source: "b", RunID: 3}
	for name, listed := range map[string][]pull.Check{"in order": {old, other, newest}, "reversed": {newest, other, old}} {
		equal(t, name, pull.FoldChecks(listed), pull.Checks{Read: true, List: []pull.Check{newest, other}})
	}
}

func TestMissing(t *testing.T) {
	equal(t, "missing", checks(pull.Fail, pull.Skipped).Missing([]string{"A", "b", "c"}), []string{"c"})
}

func TestBlockers(t *testing.T) {
	type causes = []pull.Cause
	for name, c := range map[string]struct {
		change func(*pull.Snapshot)
		want   causes
		says   string
	}{
		"clean":             {change: func(*pull.Snapshot) {}},
		"hooks":             {change: func(s *pull.Snapshot) { s.MergeState = pull.HasHooks }},
		"optional failure":  {change: func(s *pull.Snapshot) { s.MergeState, s.Checks = pull.Unstable, checks(pull.Fail) }},
		"behind in a queue": {change: func(s *pull.Snapshot) { s.MergeState, s.MergeQueue = pull.Behind, true }},
		"behind":            {func(s *pull.Snapshot) { s.MergeState = pull.Behind }, causes{pull.IsBehind}, "behind main"},
		"conflicting":       {func(s *pull.Snapshot) { s.Mergeability = persona.Conflicting }, causes{pull.HasConflict}, "conflicts with main"},
		"dirty draft":       {func(s *pull.Snapshot) { s.MergeState, s.Draft = pull.Dirty, true }, causes{pull.HasConflict, pull.IsDraft}, ""},
		"running":           {func(s *pull.Snapshot) { s.Checks = checks(pull.Pass, pull.Running) }, causes{pull.ChecksPending}, "running: b"},
		"stacked":           {func(s *pull.Snapshot) { s.Underneath.Number = 7 }, causes{pull.IsStacked}, "PR 7"},
		"unknown":           {func(s *pull.Snapshot) { s.Mergeability = persona.MergeUnknown }, causes{pull.NotComputed}, ""},
		"a new state":       {func(s *pull.Snapshot) { s.MergeState = "NEW_WORD" }, causes{pull.NotComputed}, ""},
		"the zero value":    {func(s *pull.Snapshot) { *s = pull.Snapshot{} }, causes{pull.NotComputed}, ""},
		"blocked":           {func(s *pull.Snapshot) { s.MergeState = pull.Blocked }, causes{pull.RuleUnmet}, "a rule of the branch"},
		"wants a review":    {func(s *pull.Snapshot) { s.MergeState, s.NeedsReview = pull.Blocked, true }, causes{pull.RuleUnmet}, "approving review"},
		"required failure":  {func(s *pull.Snapshot) { s.MergeState, s.Checks = pull.Blocked, checks(pull.Fail) }, causes{pull.RuleUnmet}, "did not pass: a"},
		"objected to": {func(s *pull.Snapshot) {
			s.MergeState, s.Opinions = pull.Blocked, []pull.Opinion{{Author: "ann", Writer: true}}
		}, causes{pull.RuleUnmet}, "requested by ann"},
	} {
		s := pull.Snapshot{Mergeability: persona.Mergeable, MergeState: pull.Clean, Checks: checks(pull.Pass)}
		s.State, s.Base = pull.Open, "main"
		c.change(&s)
		var got causes
		for _, b := range s.Blockers() {
			got = append(got, b.Cause)
			equal(t, name+": "+b.Says, strings.Contains(b.Says, c.says), true)
		}
		equal(t, name, got, c.want)
	}
}

func TestMethod(t *testing.T) {
	type methods = []pull.Method
	all := methods{pull.MergeCommit, pull.Rebase, pull.Squash}
	for name, c := range map[string]struct {
		allowed, ruleset, classic methods
		want                      pull.Method
	}{
		"squash first": {allowed: all, want: pull.Squash},
		"no squash":    {allowed: all[:2], want: pull.MergeCommit},
		"both narrow":  {all, methods{pull.Squash}, methods{pull.MergeCommit}, pull.Rebase},
		"none left":    {allowed: all[:1], classic: all[:1]},
	} {
		got, found := pull.Snapshot{Methods: c.allowed}.Method(pull.Rules{Forbidden: c.ruleset}.And(pull.Rules{Forbidden: c.classic}), "")
		equal(t, name, []any{got, found}, []any{c.want, c.want != ""})
	}
}

func TestTheStricterRulesWin(t *testing.T) {
	a, b := pull.Rules{Checks: []string{"lint", "ci"}, Approvals: 2}, pull.Rules{Checks: []string{"ci"}, Approvals: 1, ResolveThreads: true}
	want := pull.Rules{Checks: []string{"ci", "lint"}, Approvals: 2, ResolveThreads: true}
	equal(t, "both ways", []pull.Rules{a.And(b), b.And(a)}, []pull.Rules{want, want})
}

func TestObjectorsLeaveOutStrangers(t *testing.T) {
	s := pull.Snapshot{Opinions: []pull.Opinion{
		{Author: "writer", Writer: true}, {Author: "lint[bot]"}, {Author: "Operator"}, {Author: "stranger"}, {Author: "fan", Writer: true, Approves: true},
	}}
	equal(t, "objectors", s.Objectors([]string{"operator"}), []string{"writer", "lint[bot]", "Operator"})
}
