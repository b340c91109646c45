package gate

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/sandbox"
)

var usual = Demands{Approvals: 2, Checks: []string{"ci", "semantic-review"}}

func newRepo(t *testing.T) (*sandbox.Sandbox, *sandbox.Repo) {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	return hub, hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin, "bea": sandbox.Write, "cy": sandbox.Write}})
}

func TestApplyWritesOnlyADifference(t *testing.T) {
	hub, repo := newRepo(t)
	apply := func(d Demands, dryRun bool, writes int) []string {
		t.Helper()
		hub.ClearRequests()
		diff, err := Apply(t.Context(), hub.Client("owner"), "acme/app", d, dryRun)
		if err != nil || len(hub.Writes()) != writes {
			t.Fatalf("%v, with %d writes; want %d", err, len(hub.Writes()), writes)
		}
		return slices.DeleteFunc(diff.Lines, func(line string) bool { return line[0] == ' ' })
	}
	apply(usual, true, 0)
	apply(usual, false, 1)
	apply(usual, false, 0)
	other := Demands{Approvals: 2, Checks: []string{"lint", "ci"}}
	if diff := cmp.Diff([]string{`- check "semantic-review" passes`, `+ check "lint" passes`}, apply(other, true, 0)); diff != "" {
		t.Error(diff)
	}
	apply(Demands{Approvals: 1}, false, 1)
	if got := repo.Rules("main"); len(repo.Rulesets()) != 1 || got.Approvals != 1 || !got.DismissStale || !got.ResolveThreads || len(got.Checks) > 0 {
		t.Errorf("rulesets %v demand %+v", repo.Rulesets(), got)
	}
}

func TestApplySaysWhatToDoAboutARefusal(t *testing.T) {
	hub, repo := newRepo(t)
	if _, err := Apply(t.Context(), hub.Client("bea"), "acme/app", usual, false); err == nil || !strings.Contains(err.Error(), "use an admin's") {
		t.Errorf("as a writer: %v", err)
	}
	repo.Configure(sandbox.Settings{FreePlan: true})
	if _, err := Apply(t.Context(), hub.Client("owner"), "acme/app", usual, false); err == nil || !strings.Contains(err.Error(), "upgrade the plan") {
		t.Errorf("on a free plan: %v", err)
	}
}

func TestRequiredChecks(t *testing.T) {
	for content, want := range map[string]string{
		`{"dir": ".shipd"}`: "ci,semantic-review",
		"\ufeff{\r\n\"merge\": {\"required_checks\": [\" a b \", \"A B\", \"c\"]}}\r\n": "a b,c",
		`{"merge": {"required_checks": []}}`:                                            "",
		"{\n\"merge\": {},\n}":                                                          ".shipd-config.json:3: invalid character",
		"":                                                                              ".shipd-config.json:1: unexpected end",
		"null":                                                                          "must be a list of names",
		`{"merge": {"required_checks": "ci"}}`:                                          "must be a list of names",
		`{"merge": {"required_checks": ["ci", null]}}`: "holds an empty name",
		strings.Repeat(" ", maxShipdBytes) + "{}":      "larger than",
	} {
		dir := t.TempDir()
		write(t, dir+"/"+shipdFile, content)
		if got, err := RequiredChecks(dir); err == nil && strings.Join(got, ",") != want || err != nil && (want == "" || !strings.Contains(err.Error(), want)) {
			t.Errorf("%.80q gave %q, %v; want %q", content, got, err, want)
		}
	}
}

func TestStatusNamesExactlyWhatBlocks(t *testing.T) {
	hub, repo := newRepo(t)
	if _, err := Apply(t.Context(), hub.Client("owner"), "acme/app", usual, false); err != nil {
		t.Fatal(err)
	}
	pr := repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a.go": "a\n"}})
	expect := func(state string, starts ...string) {
		t.Helper()
		s, err := ReadStatus(t.Context(), hub.Client("bea"), pr.Ref())
		if err != nil || s.State != state || !slices.EqualFunc(s.Blockers, starts, strings.HasPrefix) {
			t.Fatalf("got %s %q, %v; want %s %q", s.State, s.Blockers, err, state, starts)
		}
	}
	first := pr.Head()[:7]
	pr.Review("bea", sandbox.Approved, "Fine.")
	pr.Review("mallory", sandbox.Approved, "Fine.")
	thread := pr.Review("cy", sandbox.ChangesRequested, "No.", sandbox.LineComment{Path: "a.go", Line: 1, Body: "Why?"})[0]
	pr.Push(sandbox.Change{Files: sandbox.Files{"b.go": "b\n"}, Checks: []sandbox.Check{{Name: "ci", Result: sandbox.Failure}, {Name: "lint"}}})
	pr.Review("mallory", sandbox.Approved, "Fine.")
	expect("blocked", `the required check "semantic-review" has not reported`, `the required check "ci" failed`, "cy requested changes on "+first,
		"it has 0 of 2 approvals", "the review of "+first+" by bea was dismissed", "the thread by cy on a.go:1 is open: http")

	pr.SetChecks(sandbox.Green[0], sandbox.Check{Name: "semantic-review", Status: true})
	pr.Review("bea", sandbox.Approved, "Fine.")
	pr.SetResolved(thread, true)
	pr.Review("cy", sandbox.Approved, "Fine.")
	pr.SetDraft(true)
	expect("blocked", "it is a draft", `the required check "semantic-review" is still running`)

	pr.SetDraft(false)
	pr.SetChecks(sandbox.Check{Name: "semantic-review", Status: true, Result: sandbox.Success})
	expect("ready")
	pr.ArmAutoMerge("bea")
	expect("merged")
}
