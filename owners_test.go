package felipe_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/plan"
)

// A use is one selector, such as m.gh.Merge, in one function of the product.
type use struct {
	pkg, function  string
	receiver, name string
	called         bool
}

// standsIn matches the packages that play GitHub, people or agents.
var standsIn = regexp.MustCompile(`^internal/(sandbox|demo|rehearse)/`)

// uses lists them in the order of the source.
func uses(t *testing.T) (all []use) {
	t.Helper()
	err := filepath.WalkDir(".", func(file string, _ fs.DirEntry, err error) error {
		if err != nil || standsIn.MatchString(file) || path.Ext(file) != ".go" || strings.HasSuffix(file, "_test.go") {
			return err
		}
		parsed, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
		if err != nil {
			return err
		}
		for _, declaration := range parsed.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				all = append(all, usesIn(path.Dir(file), function)...)
			}
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return all
}

func usesIn(pkg string, function *ast.FuncDecl) (all []use) {
	called := map[ast.Expr]bool{}
	ast.Inspect(function, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.CallExpr:
			called[n.Fun] = true
		case *ast.SelectorExpr:
			all = append(all, use{pkg, function.Name.Name, types.ExprString(n.X), n.Sel.Name, called[n]})
		}
		return true
	})
	return all
}

func TestEachWayToMergeIsCalledOnceAndAfterTheGate(t *testing.T) {
	var got []string
	var gated use
	for _, u := range uses(t) {
		switch {
		case u.name == "MergeBlockers":
			gated = u
		case !u.called || !slices.Contains([]string{"Merge", "Enqueue", "ArmAutoMerge"}, u.name):
		case u.pkg != gated.pkg || u.function != gated.function:
			t.Errorf("%s.%s calls %s without asking the gate", u.pkg, u.function, u.name)
		default:
			got = append(got, u.pkg+" "+u.name)
		}
	}
	want := []string{"internal/merge Enqueue", "internal/merge Merge", "internal/merge ArmAutoMerge"}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnePackagePushesAndOneAwaitsAWriteSlot(t *testing.T) {
	got := map[string][]string{}
	for _, u := range uses(t) {
		watched := u.receiver == "git" && u.name == "Push" || u.name == "AwaitWriteSlot" && u.pkg != "internal/github"
		if watched && !slices.Contains(got[u.name], u.pkg) {
			got[u.name] = append(got[u.name], u.pkg)
		}
	}
	want := map[string][]string{"Push": {"internal/branch"}, "AwaitWriteSlot": {"internal/reconcile"}}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

var holdsSettings = regexp.MustCompile(`(?i)(^|\.)(cfg|settings)$`)

func TestPolicyComesOnlyFromFor(t *testing.T) {
	asksFor := 0
	for _, u := range uses(t) {
		if !holdsSettings.MatchString(u.receiver) || u.pkg == "internal/config" {
			continue
		}
		if u.name == "For" {
			asksFor++
		}
		// MaxDecisions also bounds a whole run.
		if _, isPolicy := reflect.TypeFor[plan.Policy]().FieldByName(u.name); isPolicy && u.name != "MaxDecisions" {
			t.Errorf("%s.%s reads %s.%s, which a repository may have its own of", u.pkg, u.function, u.receiver, u.name)
		}
	}
	if asksFor == 0 {
		t.Error("this test no longer recognises the settings")
	}
}
