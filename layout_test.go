package felipe_test

import (
	"fmt"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
)

// A package may import only from the rows above its own. Test files may import any.
var rows = []string{
	"internal/text internal/veto internal/filekind",
	"prompts systemd internal/lockfile",
	"hitl",
	"persona internal/watchlist",
	"internal/pull internal/loop internal/commitmsg internal/risk",
	"internal/plan",
	"internal/config internal/proc internal/journal internal/inbox",
	"internal/github internal/git internal/llm internal/agent internal/notify",
	"internal/change",
	"internal/trust internal/hooks internal/merge internal/reconcile internal/rewrite internal/claim internal/sign",
	"internal/facts internal/queue internal/branch",
	"internal/reader",
	"internal/basewatch",
	"internal/decide internal/escalate internal/resume internal/land internal/review internal/gate internal/install",
	"internal/backtest internal/status internal/report internal/doctor",
	"internal/rehearse",
	"internal/sandbox internal/sandbox/loopback",
	"internal/demo",
	"cmd/felipe",
}

// The public packages, and all that they can import, stand in the first rows and do no I/O.
const pureRows = 4

var (
	standardIO    = []string{"os", "net", "syscall", "log", "database", "plugin", "io/ioutil", "path/filepath", "crypto/tls"}
	pureLibraries = []string{
		"net/url", "golang.org/x/text", "github.com/yuin/goldmark", "github.com/bmatcuk/doublestar",
		"github.com/pelletier/go-toml", "gopkg.in/yaml.v3",
	}
)

func rowOf(pkg string) int {
	return slices.IndexFunc(rows, func(row string) bool { return slices.Contains(strings.Fields(row), pkg) })
}

func mayDoIO(imported string) bool {
	under := func(root string) bool { return strings.HasPrefix(imported+"/", root+"/") }
	first, _, _ := strings.Cut(imported, "/")
	return !slices.ContainsFunc(pureLibraries, under) && (strings.Contains(first, ".") || slices.ContainsFunc(standardIO, under))
}

func violations(t *testing.T, tree fs.FS) []string {
	t.Helper()
	var found []string
	err := fs.WalkDir(tree, ".", func(file string, entry fs.DirEntry, err error) error {
		switch name := path.Base(file); {
		case err != nil:
			return err
		case entry.IsDir() && file != "." && (name == "testdata" || name[0] == '.' || name[0] == '_'):
			return fs.SkipDir
		case entry.IsDir() || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go"):
			return nil
		}
		row := rowOf(path.Dir(file))
		if row < 0 {
			found = append(found, file+" is in no row")
			return nil
		}
		source, err := fs.ReadFile(tree, file)
		if err != nil {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, source, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, spec := range parsed.Imports {
			imported, _ := strconv.Unquote(spec.Path.Value)
			if pkg, ours := strings.CutPrefix(imported, "felipe/"); ours && rowOf(pkg) >= row {
				found = append(found, fmt.Sprintf("%s imports %s, which is in no higher row", file, pkg))
			} else if !ours && row < pureRows && mayDoIO(imported) {
				found = append(found, fmt.Sprintf("%s imports %s, which may do I/O", file, imported))
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return found
}

func TestImportsPointUp(t *testing.T) {
	for _, violation := range violations(t, os.DirFS(".")) {
		t.Error(violation)
	}
}

func TestEachKindOfViolationIsFound(t *testing.T) {
	importing := func(pkg string) *fstest.MapFile {
		return &fstest.MapFile{Data: fmt.Appendf(nil, "package p\nimport %q", pkg)}
	}
	got := violations(t, fstest.MapFS{
		"hitl/down.go":          importing("felipe/persona"),
		"hitl/down_test.go":     importing("felipe/persona"),
		"hitl/http.go":          importing("net/http"),
		"hitl/library.go":       importing("github.com/cli/go-gh/v2"),
		"hitl/up.go":            importing("felipe/internal/text"),
		"hitl/url.go":           importing("net/url"),
		"internal/git/peer.go":  importing("felipe/internal/github"),
		"internal/git/shell.go": importing("os/exec"),
		"internal/util/util.go": importing("fmt"),
	})
	want := []string{
		"hitl/down.go imports persona, which is in no higher row",
		"hitl/http.go imports net/http, which may do I/O",
		"hitl/library.go imports github.com/cli/go-gh/v2, which may do I/O",
		"internal/git/peer.go imports internal/github, which is in no higher row",
		"internal/util/util.go is in no row",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}
