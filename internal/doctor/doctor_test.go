package doctor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"felipe/internal/config"
	"felipe/internal/doctor"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

// A world has an empty queue, and acme/app with one green PR.
type world struct {
	*testing.T
	hub     *sandbox.Sandbox
	repo    *sandbox.Repo
	app     *sandbox.App // signs in, if set
	environ []string
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	w := &world{T: t, hub: hub}
	w.add("acme/queue", sandbox.Write).AddLabel("mago:hitl")
	w.repo = w.add("acme/app", sandbox.Write)
	w.open(w.repo, "fleet[bot]", sandbox.Green)
	return w
}

func (w *world) add(name string, role sandbox.Role) *sandbox.Repo {
	return w.hub.AddRepo(name, sandbox.RepoSpec{Roles: sandbox.Roles{"felipe": role}})
}

func (w *world) open(repo *sandbox.Repo, author string, checks []sandbox.Check) {
	repo.OpenPR(sandbox.PRSpec{Author: author, Files: sandbox.Files{"a.md": "a\n"}, Checks: checks})
}

func (w *world) set(settings ...string) { w.environ = append(w.environ, settings...) }

// expect runs the doctor. Its findings about GitHub that are not ok must match the patterns, in order.
func (w *world) expect(patterns ...string) (report string) {
	w.Helper()
	cfg, err := config.Load("", append(w.environ, "HOME="+w.TempDir(), "FELIPE_QUEUE_REPO=acme/queue"))
	if err != nil {
		w.Fatal(err)
	}
	options := w.hub.Options("felipe")
	if w.app != nil {
		options = w.app.Options()
	}
	gh, err := github.New(options)
	if err != nil {
		w.Fatal(err)
	}
	var troubles []string
	d := &doctor.Doctor{GitHub: gh, Settings: cfg, Report: func(f doctor.Finding) {
		line := fmt.Sprintf("%s %s: %s [%s]", f.Level, f.Check, f.Found, f.Fix)
		report += line + "\n"
		if f.Level != doctor.OK && f.Check != "model" {
			troubles = append(troubles, line)
		}
	}}
	d.Git = git.NewCache(git.Options{
		Dir: w.TempDir(), TokenFor: gh.Token, Environ: []string{"PATH=" + os.Getenv("PATH")},
	})
	d.Run(w.Context())
	want := regexp.MustCompile("^" + strings.Join(patterns, ".*\n") + ".*$")
	if len(troubles) != len(patterns) || !want.MatchString(strings.Join(troubles, "\n")) {
		w.Errorf("want %q, got:\n%s", patterns, report)
	}
	if writes, unknown := w.hub.Writes(), w.hub.Errors(); len(writes)+len(unknown) > 0 {
		w.Error(writes, unknown)
	}
	return report
}

func TestEachRepositoryOfAGlobIsTried(t *testing.T) {
	w := newWorld(t)
	w.add("acme/old", sandbox.Write).Configure(sandbox.Settings{Archived: true})
	w.add("acme/locked", sandbox.Read)
	report := w.expect("FAIL acme/locked: felipe cannot write.*FELIPE_REPOS")
	if !strings.Contains(report, "ok acme/app:") || strings.Contains(report, "acme/old") {
		t.Error(report)
	}
}

func TestNamesThatLeadNowhere(t *testing.T) {
	w := newWorld(t)
	w.add("acme/old", sandbox.Write).Configure(sandbox.Settings{Archived: true})
	w.add("acme/was", sandbox.Write).Rename("acme/is")
	w.set("FELIPE_REPOS=acme/app,ACME/APP,acme/typo,acme/old,acme/was,acme/x*,nobody/*")
	report := w.expect(`FAIL acme/x\*: it matches no`, `FAIL nobody/\*: .*not found`, "FAIL acme/typo: .*not found",
		"FAIL acme/old: .*archived", "FAIL acme/was: it is now acme/is")
	if strings.Count(strings.ToLower(report), "ok acme/app:") != 1 {
		t.Error(report)
	}
}

func TestARuleThatAppliesToNoRepositoryIsNoted(t *testing.T) {
	w := newWorld(t)
	file := filepath.Join(t.TempDir(), "policy.toml")
	const rules = "version = 1\n[[repo]]\nmatch = ['ACME/a*', 'acme/paymnets']\nadvise = true\n"
	if err := os.WriteFile(file, []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	w.set("FELIPE_POLICY_FILE=" + file)
	w.expect("note policy.toml: acme/paymnets matches no repository")
}

func TestAWritersReadOnlyTokenIsFoundWithNoWrite(t *testing.T) {
	w := newWorld(t)
	w.hub.MakeReadOnly("felipe")
	w.set("FELIPE_REPOS=acme/app")
	w.expect("FAIL acme/app: the token is read-only.*Contents: write")
}

func TestChecks(t *testing.T) {
	w := newWorld(t)
	w.repo.Configure(sandbox.Settings{UnreadableChecks: true})
	w.open(w.add("acme/docs", sandbox.Write), "ann", nil)
	w.add("acme/new", sandbox.Write)
	const unreadable = "FAIL acme/app: the token cannot read checks.*classic token"
	w.expect(unreadable, "note acme/docs: no check ran on its newest PRs.*FELIPE_REQUIRE_CHECKS=false",
		"note acme/new: no check ran on main.*require_checks = false")
	w.set("FELIPE_REQUIRE_CHECKS=false")
	w.expect(unreadable)
}

func TestAPRThatMayGetMoreChecksProvesNoneMissing(t *testing.T) {
	w := newWorld(t)
	repo := w.add("acme/new", sandbox.Write)
	repo.SetRules("main", sandbox.Rules{Checks: []string{"all-green"}})
	w.open(repo, "fleet[bot]", sandbox.Running)
	w.expect("note acme/new: .*all-green, which Felipe has not seen run")
	w.open(repo, "fleet[bot]", sandbox.Green)
	w.expect("FAIL acme/new: .*all-green, which none of the newest PRs has")
}

func TestRulesThatBlockEveryMergeAndWhatMendsThem(t *testing.T) {
	protect := func(rules sandbox.Rules) func(*world) { return func(w *world) { w.repo.SetRules("main", rules) } }
	for name, c := range map[string]struct {
		arrange func(*world)
		want    string
		mend    string
	}{
		"a review": {
			protect(sandbox.Rules{Approvals: 1, Checks: []string{"CI"}}),
			"note acme/app: .*1 approving review.*FELIPE_SUBMIT_REVIEW=true", "FELIPE_SUBMIT_REVIEW=true",
		},
		"a review, by classic protection": {
			protect(sandbox.Rules{Approvals: 1, Classic: true}),
			"note acme/app: .*submit_review = true", "FELIPE_SUBMIT_REVIEW=true",
		},
		"two reviews": {
			func(w *world) {
				protect(sandbox.Rules{Approvals: 2})(w)
				w.set("FELIPE_SUBMIT_REVIEW=true")
			},
			"note acme/app: .*Felipe gives one.*run reviewers", "FELIPE_MERGE=false",
		},
		"a review of its own PRs": {
			func(w *world) {
				protect(sandbox.Rules{Approvals: 1})(w)
				w.open(w.repo, "felipe", sandbox.Green)
				w.set("FELIPE_SUBMIT_REVIEW=true")
			},
			"note acme/app: .*its own account", "FELIPE_MERGE=false",
		},
		"a check that nothing reports": {
			protect(sandbox.Rules{Checks: []string{"ci", "biuld"}}),
			"FAIL acme/app: .*require biuld, which none", "FELIPE_MERGE=false",
		},
		"no method in common": {
			func(w *world) {
				protect(sandbox.Rules{Methods: []pull.Method{pull.Squash}})(w)
				w.repo.Configure(sandbox.Settings{Methods: []pull.Method{pull.Rebase}})
			},
			"FAIL acme/app: .*no merge method in common", "FELIPE_MERGE=false",
		},
		"only a method that GitHub cannot sign": {
			protect(sandbox.Rules{Methods: []pull.Method{pull.Rebase}, Signatures: true}),
			"FAIL acme/app: .*no merge method in common\nnote acme/app: .*signed", "FELIPE_MERGE=false",
		},
		"another method": {
			func(w *world) {
				protect(sandbox.Rules{Methods: []pull.Method{pull.Squash}})(w)
				w.set("FELIPE_MERGE_METHOD=rebase")
			},
			"note acme/app: .*FELIPE_MERGE_METHOD=squash", "FELIPE_MERGE_METHOD=squash",
		},
		"restricted updates": {
			func(w *world) { w.repo.AddRule("main", "update") },
			"FAIL acme/app: .*restrict updates.*FELIPE_MERGE=false", "FELIPE_MERGE=false",
		},
		"signatures": {protect(sandbox.Rules{Signatures: true}), "note acme/app: .*signed", "FELIPE_MERGE=false"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.set("FELIPE_REPOS=acme/app")
			c.arrange(w)
			w.expect(strings.Split(c.want, "\n")...)
			w.set(c.mend)
			w.expect()
		})
	}
}

func TestAnAppsInstallationsAndPermissions(t *testing.T) {
	const mentions = "note mentions: an App's mentions start no agent.*FELIPE_AGENT"
	w := newWorld(t)
	w.open(w.add("globex/site", sandbox.Write), "ann", sandbox.Green)
	w.app = w.hub.AddApp("acme-felipe", "acme")
	w.set("FELIPE_REPOS=acme/app,globex/site")
	w.expect("FAIL App for globex: .*not installed for globex.*Install App", mentions, "FAIL globex/site: .*installed")

	w.app.Install("globex")
	w.expect(mentions)

	w.set("FELIPE_REPOS=acme/app")
	w.app.SetPermission("workflows", "")
	w.app.SetPermission("issues", "read")
	w.expect("FAIL App for acme: it lacks the permission Issues: write.*/settings/installations/",
		"note App for acme: it lacks the permission Workflows: write, so Felipe cannot rebase", mentions)
}
