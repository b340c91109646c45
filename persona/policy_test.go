package persona_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/persona"
)

const day = 24 * time.Hour

var policy = persona.Policy{
	ApproveMaxLines: 200, RebaseMaxLines: 100, SplitMinLines: 500, StaleAfter: 7 * day, RequireChecks: true,
	ProtectedPaths: []string{".github/workflows/**", "**/CLAUDE.md", "/db/"},
}

type facts = persona.Facts

func sound(change func(*facts)) facts {
	f := facts{Open: true, Trusted: true, Lines: 20, Paths: []string{"docs/a.md"}, Checks: persona.ChecksPassed, Mergeability: persona.Mergeable}
	change(&f)
	return f
}

func TestJudgeAndRules(t *testing.T) {
	for _, c := range []struct {
		name    string
		change  func(*facts)
		allowed string
		rules   hitl.Verb
	}{
		{"sound", func(*facts) {}, "[approve custom]", hitl.Approve},
		{"code", func(f *facts) { f.Paths = []string{"docs/conf.py"} }, "[approve custom]", hitl.Defer},
		{"requirements", func(f *facts) { f.Paths = []string{"docs/requirements.txt"} }, "[approve custom]", hitl.Defer},
		{"199 lines", func(f *facts) { f.Lines = 199 }, "[approve custom]", hitl.Approve},
		{"200 lines", func(f *facts) { f.Lines = 200 }, "[split custom]", hitl.Defer},
		{"three areas", func(f *facts) { f.Lines, f.Paths = 300, []string{"a/x.go", "b/x.go", "c/x.go"} }, "[split custom]", hitl.Split},
		{"conflicting", func(f *facts) { f.Mergeability, f.Checks = persona.Conflicting, persona.ChecksNone }, "[approve rebase custom]", hitl.ApproveRebase},
		{"conflicting at 100 lines", func(f *facts) { f.Mergeability, f.Lines = persona.Conflicting, 100 }, "[custom]", hitl.Defer},
		{"behind", func(f *facts) { f.Behind = true }, "[approve approve rebase custom]", hitl.ApproveRebase},
		{"a second rebase", func(f *facts) { f.Mergeability, f.RebaseDecided = persona.Conflicting, true }, "[custom]", hitl.Defer},
		{"failing", func(f *facts) { f.Checks = persona.ChecksFailed }, "[deny custom]", hitl.Defer},
		{"stale and failing", func(f *facts) { f.Checks, f.Waited, f.FailsAlone = persona.ChecksFailed, 8*day, true }, "[deny custom]", hitl.Deny},
		{"failing as the base does", func(f *facts) { f.Checks, f.Waited, f.FailsOnBase = persona.ChecksFailed, 8*day, true }, "[deny custom]", hitl.Defer},
		{"merely stale", func(f *facts) { f.Waited = 8 * day }, "[approve deny custom]", hitl.Approve},
		{"no checks", func(f *facts) { f.Checks = persona.ChecksNone }, "[custom]", hitl.Defer},
		{"cancelled", func(f *facts) { f.Checks = persona.ChecksCancelled }, "[custom]", hitl.Defer},
		{"unreadable checks", func(f *facts) { f.Checks, f.Behind = persona.ChecksUnreadable, true }, "[custom]", hitl.Defer},
		{"running", func(f *facts) { f.Checks = persona.ChecksRunning }, "[]", hitl.Defer},
		{"overruled", func(f *facts) { f.Overruled = true }, "[custom]", hitl.Defer},
		{"draft", func(f *facts) { f.Draft = true }, "[custom]", hitl.Defer},
		{"a stranger's fork", func(f *facts) { f.Trusted = false }, "[custom]", hitl.Defer},
		{"protected, in another case", func(f *facts) { f.Paths = []string{"sub/claude.md"} }, "[custom]", hitl.Defer},
		{"a protected folder", func(f *facts) { f.Paths = []string{"db/notes.md"} }, "[custom]", hitl.Defer},
		{"objected to", func(f *facts) { f.Objectors = []string{"ann"} }, "[custom]", hitl.Defer},
		{"unseen", func(f *facts) { f.Unseen = f.Paths }, "[custom]", hitl.Defer},
		{"a better look-alike", func(f *facts) { f.Rivals = []persona.Rival{{Number: 3, Better: true}} }, "[approve deny custom]", hitl.Defer},
		{"a worse twin", func(f *facts) { f.Rivals = []persona.Rival{{Number: 3, Identical: true}} }, "[approve custom]", hitl.Approve},
		{"a fourth decision", func(f *facts) { f.Decisions = 3 }, "[]", hitl.Defer},
		{"after an undo", func(f *facts) { f.Reserved = true }, "[]", hitl.Defer},
		{"nothing known", func(f *facts) { *f = facts{} }, "[]", hitl.Defer},
	} {
		f := sound(c.change)
		if got := fmt.Sprint(policy.Judge(f).Allowed); got != c.allowed {
			t.Errorf("%s: allowed %s, want %s", c.name, got, c.allowed)
		}
		if got := policy.ByRules(f); got.Verb != c.rules {
			t.Errorf("%s: the rules chose %+v, want %s", c.name, got, c.rules)
		}
	}
}

func TestEvident(t *testing.T) {
	for want, f := range map[string]facts{
		"already in the base": sound(func(f *facts) { f.InBase = true }),
		"PR 4 has the same": sound(func(f *facts) {
			f.Rivals = []persona.Rival{{Number: 3, Better: true}, {Number: 4, Better: true, Identical: true}}
		}),
	} {
		v := policy.Judge(f)
		if c, ok := v.Evident(f); !ok || v.Admit(c).Verb != hitl.Deny || !strings.Contains(c.Reason, want) || v.Allows(hitl.Approve) {
			t.Errorf("%s: %+v, allowed %v", want, c, v.Allowed)
		}
	}
}

func TestStanding(t *testing.T) {
	old, young := time.Unix(1, 0), time.Unix(2, 0)
	ranked := []persona.Standing{
		{Checks: persona.ChecksPassed, Mergeability: persona.Mergeable, Opened: old, Number: 8},
		{Checks: persona.ChecksPassed, Mergeability: persona.Mergeable, Opened: old, Number: 9},
		{Checks: persona.ChecksPassed, Mergeability: persona.Mergeable, Opened: young},
		{Checks: persona.ChecksPassed, Mergeability: persona.Conflicting, Opened: old},
		{Checks: persona.ChecksRunning, Mergeability: persona.Mergeable, Opened: old},
		{Checks: persona.ChecksFailed, Mergeability: persona.Mergeable, Opened: old},
	}
	for i, a := range ranked {
		for j, b := range ranked {
			if a.Beats(b) != (i < j) {
				t.Errorf("%d beats %d: %t", i, j, a.Beats(b))
			}
		}
	}
}

// record reads one ruling a letter: Felipe's approval that stood (a), was overridden (o) or undone (u),
// and its recommendation that was agreed with (y), overridden (n) or left unanswered (-).
func record(letters string) []hitl.Ruling {
	var rulings []hitl.Ruling
	for _, letter := range letters {
		var r hitl.Ruling
		r.Kind, r.Verb, r.Answer.Verb = hitl.KindDecision, hitl.Approve, map[rune]hitl.Verb{'o': hitl.Deny, 'u': hitl.Undo, 'y': hitl.Approve, 'n': hitl.Deny}[letter]
		if strings.ContainsRune("yn-", letter) {
			r.Kind = hitl.KindDefer
		}
		rulings = append(rulings, r)
	}
	return rulings
}

func TestBrake(t *testing.T) {
	for letters, agreements := range map[string]int{
		"": 0, "oo": 0, "oou": 8, "oaaaaaaaou": 1, "oaaaaaaaaou": 0, "oou------------": 8, "oouyyyyyyy": 1, "oouyyyyyyyy": 0, "oouyyyyyyyn": 1,
	} {
		b := persona.BrakeFor(record(letters))
		if b.On() != (agreements > 0) || b.Agreements != agreements {
			t.Errorf("%q: %+v, want %d agreements", letters, b, agreements)
		}
		f := sound(func(f *facts) { f.Brake = b })
		if c := policy.Judge(f).Admit(policy.ByRules(f)); c.Advisory != b.On() {
			t.Errorf("%q: %+v", letters, c)
		}
	}
}

func TestPrecedentsPutTheMostRelevantFirst(t *testing.T) {
	rulings := record("oooao")
	for i, about := range []struct{ repo, remark string }{
		{"acme/web", "billing migration"}, {"acme/app", "wrong colour"}, {"acme/app", "never touch billing"}, {"acme/app", "billing"}, {"acme/web", ""},
	} {
		rulings[i].PR, rulings[i].Remark = hitl.Ref{Repo: about.repo, Number: i}, about.remark
	}
	var got []int
	for _, r := range persona.Precedents(rulings, hitl.Target{PR: hitl.Ref{Repo: "acme/app", Number: 9}}, "Round totals billing/sum.go", 3) {
		got = append(got, r.PR.Number)
	}
	if !slices.Equal(got, []int{2, 1, 0}) {
		t.Errorf("got %v", got)
	}
}
