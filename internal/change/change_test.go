package change

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/git"
	"felipe/internal/plan"
	"felipe/internal/sandbox"
	"felipe/internal/text"
)

var allKinds = plan.Uncounted{Generated: true, Tests: true, Docs: true}

// read makes a pull request in a real repository, and reads it.
func read(t *testing.T, base, head sandbox.Files, o Options) *Change {
	t.Helper()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	repo := hub.AddRepo("shop/till", sandbox.RepoSpec{Files: base, Roles: sandbox.Roles{"felipe": sandbox.Write}})
	pr := repo.OpenPR(sandbox.PRSpec{Files: head})
	cache := git.NewCache(git.Options{
		Dir: t.TempDir(), Token: hub.Token("felipe"), Environ: []string{"PATH=" + os.Getenv("PATH")},
	})
	c, err := Read(t.Context(), cache.Repo(repo.CloneURL()), git.Pair{Base: repo.Tip("main"), Head: pr.Head()}, o)
	if err == nil {
		err = c.LoadContext(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func lines(n int, word string) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, "%s %d\n", word, i+1)
	}
	return b.String()
}

func cargoLock(crates int, version string) string {
	lock := "version = 3\n"
	for i := range crates {
		lock += fmt.Sprintf("\n[[package]]\nname = \"crate%d\"\nversion = %q\n", i, version)
	}
	return lock
}

func expectPaths(t *testing.T, what string, cuts []Cut, want ...string) {
	t.Helper()
	if !slices.Equal(Paths(cuts), want) {
		t.Errorf("%s: got %v, want %v", what, cuts, want)
	}
}

func TestTheSizeLeavesOutOnlyWhatIsSurelyOfThatKind(t *testing.T) {
	t.Parallel()
	moved := lines(40, "moved")
	c := read(t, sandbox.Files{
		".gitattributes": "gen/** linguist-generated\nown.snap -linguist-generated\n",
		"pay.go":         moved, "tax.go": lines(40, "tax"),
	}, sandbox.Files{
		"main.go": lines(1, "a"), "main_test.go": lines(20, "b"), "docs/use.md": lines(300, "c"),
		"gen/api.go": lines(4000, "d"), "own.snap": lines(2, "e"),
		"pay.go": sandbox.Deleted, "pay_test.go": moved + "one more\n",
		"tax.go": sandbox.Deleted, "gen/tax.go": lines(43, "tax"),
	}, Options{Budget: 48000, Uncounted: allKinds})
	if diff := cmp.Diff(Size{Files: 7, Counted: 7, Tests: 20, Docs: 300, Generated: 4000}, c.Size()); diff != "" {
		t.Error(diff)
	}
	if size := c.WithUncounted(plan.Uncounted{}).Size(); size.Counted != 4327 || size.LeftOut() != nil {
		t.Errorf("with every line counted: %+v", size)
	}
}

func TestASummaryCountsAsReadOnlyWhereItMay(t *testing.T) {
	t.Parallel()
	base := sandbox.Files{"Cargo.lock": cargoLock(200, "1.0.0"), "sub/Cargo.lock": cargoLock(2, "1.0.0")}
	c := read(t, base, sandbox.Files{
		"Cargo.lock": cargoLock(200, "1.2.0"), "sub/Cargo.lock": "<<<<<<< ours\n", "rebar.lock": lines(3, "hex"),
		"flake.lock": lines(900, "input"), "page.snap": lines(900, "node"), "docs/shot.png": "\x89PNG\x00",
	}, Options{Budget: 4000, Uncounted: allKinds})

	shown := c.Fit()
	expectPaths(t, "unread", shown.Unread, "sub/Cargo.lock")
	expectPaths(t, "cut", shown.Cuts, "flake.lock")
	for _, want := range []string{"crate0 1.0.0 -> 1.2.0", "page.snap (added, +900 -0)", "docs/shot.png"} {
		if !strings.Contains(shown.Summaries, want) {
			t.Errorf("the summaries lack %q:\n%s", want, shown.Summaries)
		}
	}
	if !strings.Contains(shown.Text, "+hex 3") || strings.Contains(shown.Text, "+node") {
		t.Errorf("the wrong files are shown line by line:\n%s", shown.Text)
	}
	d := c.Divide()
	expectPaths(t, "unread in parts", d.Unread, "flake.lock", "sub/Cargo.lock")
	if len(d.Parts) != 1 || strings.Contains(d.Parts[0], "1.2.0") || d.Summaries != shown.Summaries {
		t.Errorf("the parts are %q, beside %q", d.Parts, d.Summaries)
	}

	counted := c.WithUncounted(plan.Uncounted{}).Fit()
	expectPaths(t, "unread, if counted", counted.Unread, "docs/shot.png", "sub/Cargo.lock")
	expectPaths(t, "cut, if counted", counted.Cuts, "flake.lock", "page.snap")
}

func TestNothingCrowdsOutASmallFile(t *testing.T) {
	t.Parallel()
	// Together the first three fill all that git is asked for at first.
	c := read(t, sandbox.Files{"README": "Hello\n"}, sandbox.Files{
		"a.snap": lines(1050, "snapshot"), "b.go": lines(1050, "largest1"), "c.go": lines(150, "middle"),
		"y.go": lines(20, "small"), "z.go": lines(20, "least"),
	}, Options{Budget: 2200, Uncounted: allKinds})
	shown := c.Fit()
	expectPaths(t, "cut", shown.Cuts, "b.go", "c.go")
	if !strings.Contains(shown.Text, "+small 20\n") || !strings.Contains(shown.Text, "+least 20\n") {
		t.Error(shown.Text)
	}
	expectPaths(t, "unread in parts", c.Divide().Unread)
}

// In each sample, the lines from BEGIN to END are the function around the line that says "old".
var functions = map[string]string{
	"go": "package a\n\nfunc other() {\nPAD}\n\n// BEGIN\nfunc f(\n\ta int,\n) error {\nPAD\tif a {\n\t\told()\n\t}\n" +
		"again:\nPAD} // END\n\nfunc last() {\nPAD}\n",
	"py": "class A:\n  def other(self):\n  PAD\n  @route('BEGIN')\n  def f(self):\n  PAD    try:\n      old()\n" +
		"    except E:\n      pass\n  PAD    return 'END'\n\n  def last(self):\n  PAD",
	"cs": "namespace N\n{\n public class A\n {\n  void Other()\n  {\n  PAD  }\n\n  void BEGIN()\n  {\n" +
		"  PAD#if X\n    old();\n#endif\n  PAD  } // END\n\n  void Last()\n  {\n  PAD  }\n }\n}\n",
	"rb": "module M\n def other\n PAD end\n\n def BEGIN\n PAD  old\n PAD end # END\n\n def last\n PAD end\nend\n",
}

func TestTheFunctionAroundAHunkIsShownAndNoOther(t *testing.T) {
	t.Parallel()
	base, head := sandbox.Files{}, sandbox.Files{}
	for language, sample := range functions {
		var source strings.Builder
		for line := range strings.Lines(sample) {
			if indent, rest, padded := strings.Cut(line, "PAD"); padded {
				line = strings.Repeat(indent+"  step()\n", 20) + rest
			}
			source.WriteString(line)
		}
		base["a."+language] = strings.ReplaceAll(source.String(), "\n", "\r\n")
		head["a."+language] = strings.Replace(base["a."+language], "old", "new", 1)
	}
	shown := read(t, base, head, Options{Budget: 48000}).Fit()
	for _, patch := range strings.Split(shown.Text, "diff --git ")[1:] {
		_, hunk, _ := strings.Cut(patch, "\n@@")
		rows := strings.Split(strings.TrimSpace(hunk), "\n")[1:]
		if !strings.Contains(rows[0], "BEGIN") || !strings.Contains(rows[len(rows)-1], "END") {
			t.Errorf("it does not show just the function:\n%s", patch)
		}
		if _, ok := (File{File: git.File{Patch: patch}}).hunks(); !ok {
			t.Errorf("it is no patch:\n%s", patch)
		}
	}
}

func TestTheCodeAroundAHunkKeepsToTheBudgetAndHoldsNoSecret(t *testing.T) {
	t.Parallel()
	const token = "a-token-of-felipes-own"
	body := func(n int) string { return "func f() {\n\t// " + token + "\u200B\n" + lines(n, "\tstep") + "}" }
	base := sandbox.Files{"long.go": body(5000), "short.go": body(20)}
	head := sandbox.Files{
		"long.go":  strings.Replace(base["long.go"], "step 2500\n", "mended\n", 1),
		"short.go": strings.Replace(base["short.go"], "step 20\n", "mended\n", 1),
	}
	c := read(t, base, head, Options{Budget: 2000, Secrets: text.NewSecrets(token)})
	shown := c.Fit()
	if len(shown.Missing()) > 0 || len(shown.Text) > c.Budget {
		t.Errorf("%d bytes, with %v missing", len(shown.Text), shown.Missing())
	}
	for _, got := range []string{shown.Text, strings.Join(c.Divide().Parts, "")} {
		if strings.Contains(got, token) || !strings.Contains(got, "<U+200B>") || !strings.Contains(got, "step 2490\n") {
			t.Error(got)
		}
	}
}
