package backtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

// advise runs a backtest with no model, under a policy.toml.
func (w *world) advise(policy string) string {
	dir := w.TempDir()
	file := filepath.Join(dir, "policy.toml")
	w.check(os.WriteFile(file, []byte(policy), 0o600))
	cfg, err := config.Load("", []string{"HOME=" + dir, "FELIPE_POLICY_FILE=" + file})
	w.check(err)
	cache := git.NewCache(git.Options{Dir: dir, Token: w.hub.Token("felipe")})
	tester := Tester{GitHub: w.hub.Client("felipe"), Git: cache, Settings: cfg}
	results, err := tester.Run(w.Context(), "acme/app", 50)
	w.check(err)
	return Advice(results, policy != "")
}

func (w *world) sized(name string, lines int, checks []sandbox.Check) sandbox.PR {
	content := strings.Repeat(fmt.Sprintf("# %s\n", name), lines)
	return w.app.OpenPR(sandbox.PRSpec{Title: name, Files: sandbox.Files{name: content}, Checks: checks})
}

func TestTheAdviceDoesWhatItSays(t *testing.T) {
	w := newWorld(t)
	for name, lines := range map[string]int{
		"small.py": 5, "test_a.py": 900, "test_b.py": 2000, "large.py": 300, "huge.py": 4000, "CODEOWNERS": 1,
	} {
		w.merge(w.sized(name, lines, sandbox.Green), pull.Squash)
	}
	w.sized("unwanted.py", 700, sandbox.Green).Close("owner")
	const want = `
The rules kept 5 of 6 merged and 1 of 1 closed pull requests from approval:
  MERGED  CLOSED  CAUSE
       4       1  its size is too large
       1       0  it touches a protected path

What would have let more through to the model, each on top of the lines above it:
  MERGED  CLOSED  SETTING
       2       0  FELIPE_UNCOUNTED=generated,tests,docs
       1       1  FELIPE_REVIEW_MAX_LINES=800

The same for this repository alone, in policy.toml:
  version = 1
  [[repo]]
  match = "acme/app"
  review_max_lines = 800
  uncounted = ["generated", "tests", "docs"]
`
	got := w.advise("")
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatal(diff)
	}
	_, policy, _ := strings.Cut(got, "policy.toml:")
	after := w.advise(policy)
	const existing = "version = 1\n[[repo]]\nmatch = 'acme/*'\nreview_max_lines = 0\n"
	if _, more, _ := strings.Cut(w.advise(existing), "policy.toml:"); w.advise(existing+more) != after {
		t.Errorf("it does not work at the end of a file:%s", more)
	}
	if !strings.Contains(after, "kept 2 of 6 merged and 0 of 1 closed") || !strings.Contains(after, "No setting") {
		t.Error(after)
	}
}

func TestTwoSettingsThatOnlyHelpTogetherAreAdvisedTogether(t *testing.T) {
	w := newWorld(t)
	w.merge(w.sized("large.py", 1000, nil), pull.Squash)
	const want = "1       0  FELIPE_REVIEW_MAX_LINES=1500 and FELIPE_REQUIRE_CHECKS=false"
	if got := w.advise(""); !strings.Contains(got, want) || !strings.Contains(got, "no check passed") {
		t.Error(got)
	}
}
