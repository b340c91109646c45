package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/plan"
)

func loadPolicy(t *testing.T, policy string, environ ...string) (*Settings, error) {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "policy.toml"), policy)
	return Load(write(t, filepath.Join(dir, "config.env"), ""), append(environ, "HOME="+dir))
}

// The sample is of version 1, which every later release has to read.
func TestEntriesApplyInOrderOverTheSettings(t *testing.T) {
	sample := read(t, "testdata/policy-v1.toml")
	for name, content := range map[string]string{
		"as it is": sample, "from Windows": "\uFEFF" + strings.ReplaceAll(sample, "\n", "\r\n"),
	} {
		s, err := loadPolicy(t, content, "FELIPE_PROTECTED_PATHS=keys/**", "FELIPE_UNCOUNTED=docs")
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		want := plan.Policy{
			Advise: true, Grace: 48 * time.Hour, ApprovedLabel: "ready", SubmitReview: true, MaxDecisions: 4,
			ChecksSettle: s.ChecksSettle, HoldLabels: []string{"wait, please"}, Retest: true, AutoRevert: true,
			Mention: "@fixer", AllowRisks: []string{"tls"}, MergeMethod: "rebase",
			Committer: plan.Committer{Name: "Till Bot", Address: "till@shop.example"},
		}
		want.ApproveMaxLines, want.RebaseMaxLines, want.ReviewMaxLines, want.SplitMinLines = 20, 10, 300, 400
		want.ProtectedPaths = []string{"keys/**", "db/**", "**/*.{pem,key}", "**/.gitattributes"}
		if diff := cmp.Diff(want, s.For("Shop/Till")); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
		if web := s.For("shop/web"); web.ApproveMaxLines != 600 || !web.Uncounted.Docs || web.Advise {
			t.Errorf("%s: shop/web has %+v", name, web)
		}
		other := s.For("other/till")
		if other.ApproveMaxLines != 200 || strings.Join(other.ProtectedPaths, " ") != "keys/** **/.gitattributes" {
			t.Errorf("%s: a repository with no entry has %+v", name, other)
		}
	}
}

func TestTheSampleAndTheDocsHaveEveryKey(t *testing.T) {
	sample, docs := read(t, "testdata/policy-v1.toml"), read(t, "../../docs/repositories.md")
	for _, key := range repoKeys {
		if !strings.Contains(sample, "\n"+key+" = ") || !strings.Contains(docs, "`"+key+"`") {
			t.Errorf("%s is missing", key)
		}
	}
}

func TestAProblemInThePolicyIsNamed(t *testing.T) {
	const entry = "version = 1\n[[repo]]\nmatch = 'shop/*'\n"
	for content, want := range map[string]string{
		entry + "Advise = true":                   "[[repo]] number 1: Advise is not a key: did you mean advise?",
		entry + "FELIPE_GRACE = '1h'":             "did you mean grace?",
		entry + "operators = ['eve']":             "operators is the same for every repository",
		entry + "colour = 'red'":                  "colour is not a key",
		entry + "stale_days = 1.5":                `stale_days must be a whole number from 0 to 36500, not "1.5"`,
		entry + "merge = [true]":                  "merge must be true or false",
		entry + "grace = 90":                      "grace must be a duration",
		entry + "grace = 3h":                      "line 4, grace: ",
		entry + "approved_label = true":           "approved_label must be text in quotes",
		entry + "merge_method = 'fast'":           "merge_method must be squash, merge or rebase",
		entry + "hold_labels = ['[a']":            "hold_labels must be",
		entry + "allow_risks = [1]":               "allow_risks must be a list of texts",
		entry + "protected_paths = ['!db/**']":    "protected_paths must be",
		entry + "advise = true\nadvise = false":   "advise",
		"[[repo]]\nmatch = 'shop/*'":              "version must be 1",
		"version = 1\nadvise = true":              "advise is not a key here",
		"version = 1\n[repo]\nmatch = 'shop/*'":   "repo must be written [[repo]]",
		"version = 1\n[[repo]]\nmatch = '*/till'": "match must be owner/name",
		"version = 1\n[[repo]]\nmatch = []":       "match must name the repositories",
		"version = 1\nrepo = ['shop/till']":       "match must name the repositories",
	} {
		_, err := loadPolicy(t, content)
		if err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), "policy.toml: ") {
			t.Errorf("%q:\n got %v\nwant %s", content, err, want)
		}
	}
}

func TestAPolicyThatIsMeantToBeThereMustBe(t *testing.T) {
	dir := t.TempDir()
	named := write(t, filepath.Join(dir, "named.env"), "FELIPE_POLICY_FILE=rules/all.toml")
	if _, err := Load(named, []string{"HOME=" + dir}); err == nil || !strings.Contains(err.Error(), "all.toml") {
		t.Errorf("a missing file: %v", err)
	}
	write(t, filepath.Join(dir, "rules/all.toml"), "version = 1\n[[repo]]\nmatch = 'a/b'\nadvise = true")
	if s, err := Load(named, []string{"HOME=" + dir}); err != nil || !s.For("a/b").Advise {
		t.Errorf("a path from the settings' folder: %v", err)
	}
	if err := os.Symlink("moved.toml", filepath.Join(dir, "policy.toml")); err != nil {
		t.Fatal(err)
	}
	if _, err := Load(write(t, filepath.Join(dir, "plain.env"), ""), []string{"HOME=" + dir}); err == nil {
		t.Error("a link to nothing was taken for no policy")
	}
}

func TestHoldLabels(t *testing.T) {
	labels := []string{"Do-Not-Merge/work-in-progress", "[WIP]", "household", "ON HOLD", "legal/eu"}
	for value, want := range map[string][]string{
		"":                                 {"Do-Not-Merge/work-in-progress", "ON HOLD"},
		"FELIPE_HOLD_LABELS=[wip], legal*": {"[WIP]", "legal/eu"},
		"FELIPE_HOLD_LABELS=none":          nil,
	} {
		if got := mustLoad(t, value).For("a/b").Holding(labels); !slices.Equal(got, want) {
			t.Errorf("%q holds %q", value, got)
		}
	}
	if _, err := load(t, "FELIPE_HOLD_LABELS=hold,[legal"); err == nil || !strings.Contains(err.Error(), "[legal") {
		t.Errorf("a bad glob: %v", err)
	}
}

func TestDurationsTakeDays(t *testing.T) {
	for value, want := range map[string]time.Duration{
		"3d": 72 * time.Hour, "1D12h": 36 * time.Hour, "0.5d": 12 * time.Hour, "90m": 90 * time.Minute,
		"d": 0, "1d2": 0, "1d-2h": 0, "200000d": 0,
	} {
		if got, err := ParseDuration(value); got != want || (err == nil) != (want != 0) {
			t.Errorf("%s: %v, %v", value, got, err)
		}
	}
}
