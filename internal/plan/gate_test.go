package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/watchlist"
	"felipe/persona"
)

// mergeableView is a small green PR that every authority may merge.
func mergeableView() View {
	now := time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)
	return View{
		Now:      now,
		Gathered: true,
		Policy: Policy{Merge: true, HoldLabels: []string{"hold"}, Policy: persona.Policy{
			ApproveMaxLines: 200, RebaseMaxLines: 100, RequireChecks: true, ProtectedPaths: []string{"CODEOWNERS"},
		}},
		PR: pull.Snapshot{
			Brief:        pull.Brief{State: pull.Open, BaseTip: "base", CreatedAt: now.Add(-time.Hour)},
			Mergeability: persona.Mergeable,
			MergeState:   pull.Clean,
			Checks:       pull.Checks{Read: true, List: []pull.Check{{Name: "ci", Result: pull.Pass}}},
		},
		Facts: persona.Facts{Trusted: true, Lines: 10, Paths: []string{"a.go"}},
	}
}

// blockedBy is the authorities that the gate refuses.
func blockedBy(v View) (blocked Authority) {
	v.PR.Update(&v.Facts, nil)
	for _, by := range []Authority{OwnDecision, OwnRevert, Operator, Land, AutoMerge, Review} {
		if len(MergeBlockers(v, by)) > 0 {
			blocked |= by
		}
	}
	return blocked
}

var obstacles = map[string]struct {
	add   func(*View)
	binds Authority
}{
	"unread":            {func(v *View) { v.Gathered = false }, unasked | Operator | Review},
	"closed":            {func(v *View) { v.PR.State = pull.Closed }, unasked | Operator},
	"undone":            {func(v *View) { v.Facts.Reserved = true }, unasked},
	"overruled":         {func(v *View) { v.Facts.Overruled = true }, unasked},
	"a fork":            {func(v *View) { v.Facts.Trusted = false }, unasked | Review},
	"protected":         {func(v *View) { v.Facts.Paths = []string{"CODEOWNERS"} }, unasked | Review},
	"a binary":          {func(v *View) { v.Facts.Unseen = []string{"logo"} }, OwnDecision | Review},
	"large":             {func(v *View) { v.Facts.Lines = 200 }, OwnDecision},
	"red":               {func(v *View) { v.PR.Checks.List = []pull.Check{{Name: "ci", Result: pull.Fail}} }, unasked},
	"running":           {func(v *View) { v.PR.Checks.List = []pull.Check{{Name: "ci", Result: pull.Running}} }, unasked | Operator},
	"no checks":         {func(v *View) { v.PR.Checks.List = nil }, unasked},
	"objected":          {func(v *View) { v.PR.Opinions = []pull.Opinion{{Author: "ann", Writer: true}} }, unasked},
	"a draft":           {func(v *View) { v.PR.Draft = true }, unasked | Operator},
	"stacked":           {func(v *View) { v.PR.Underneath.Number = 7 }, unasked | Operator},
	"stranded":          {func(v *View) { v.PR.Stranded = "it is stranded" }, unasked | Operator},
	"merged base":       {func(v *View) { v.PR.BaseMerged = 7 }, unasked},
	"merged in another": {func(v *View) { v.PR.MergedWithin = 7 }, unasked},
	"inherited":         {func(v *View) { v.PR.Inherited = []string{"old"} }, unasked | Operator},
	"a rule":            {func(v *View) { v.PR.MergeState = pull.Blocked }, merging},
	"a stop":            {func(v *View) { v.PR.Labels = []string{"hold"} }, unasked | Operator},
	"in queue":          {func(v *View) { v.Landing.InQueue = true }, landing},
	"a broken base":     {func(v *View) { v.PR.Watch.Break = &watchlist.Break{} }, unasked &^ OwnRevert},
	"an unjudged base":  {func(v *View) { v.PR.Watch.Unknown = "no answer" }, unasked &^ OwnRevert},
	"RETEST":            {func(v *View) { v.Policy.Retest = true }, unasked},
	"ADVISE":            {func(v *View) { v.Policy.Advise = true }, unasked},
	"MERGE=false":       {func(v *View) { v.Policy.Merge = false }, unasked | Operator},
}

func TestWhomEachObstacleBinds(t *testing.T) {
	if blocked := blockedBy(mergeableView()); blocked != 0 {
		t.Fatalf("a sound PR is blocked for %05b", blocked)
	}
	for name, obstacle := range obstacles {
		v := mergeableView()
		obstacle.add(&v)
		if got := blockedBy(v); got != obstacle.binds {
			t.Errorf("%s binds %05b, want %05b", name, got, obstacle.binds)
		}
	}
}

func TestOneObstacleNeverHidesAnother(t *testing.T) {
	for first, earlier := range obstacles {
		for second, later := range obstacles {
			v := mergeableView()
			earlier.add(&v)
			later.add(&v)
			if blockedBy(v)&later.binds != later.binds {
				t.Errorf("%s hides %s", first, second)
			}
		}
	}
}

func TestTheGateAsksEveryRuleThatThePolicyHasForAnApproval(t *testing.T) {
	v := mergeableView()
	for _, r := range v.Policy.Judge(v.Facts).Rules {
		isItsRow := func(row rule) bool { return row.name == r.Name && row.binds&OwnDecision != 0 }
		if slices.ContainsFunc(r.For, hitl.Verb.Approves) && !slices.ContainsFunc(gate, isItsRow) {
			t.Errorf("the gate has no row for %q", r.Name)
		}
	}
}

// The loops act on the first blocker alone.
func TestTheRowsAreGroupedByRemedy(t *testing.T) {
	var remedies []Remedy
	for _, row := range gate {
		remedies = append(remedies, row.remedy)
	}
	want := []Remedy{Yield, AskFirst, Ask, Fix, Hold, Wait, LeaveMerge, NewBase, Rebase, WaitForGitHub}
	if diff := cmp.Diff(want, slices.Compact(remedies)); diff != "" {
		t.Error(diff)
	}
}
