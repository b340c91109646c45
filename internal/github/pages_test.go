package github_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/sandbox"
)

// itemsIn is how many items a query asks for, as a page or as a batch.
func itemsIn(r sandbox.Request) int {
	var in struct{ Variables struct{ Size int } }
	_ = json.Unmarshal([]byte(r.Body), &in) // REST has none
	return max(in.Variables.Size, strings.Count(r.Body, `"on`))
}

func (w *world) sizesOf(op string) (sizes []int) {
	for _, r := range w.hub.Requests() {
		if r.Op == op {
			sizes = append(sizes, itemsIn(r))
		}
	}
	return sizes
}

func (w *world) withPulls(n int) []hitl.Ref {
	refs := []hitl.Ref{w.pr.Ref()}
	for len(refs) < n {
		refs = append(refs, w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{fmt.Sprint(len(refs)): "x"}}).Ref())
	}
	return refs
}

func TestAHeavyQueryShrinksAtOnceAndFarEnough(t *testing.T) {
	for kind, fault := range map[string]sandbox.Fault{
		"resource limits": {TooHeavy: true},
		"a timeout":       {Status: http.StatusGatewayTimeout},
	} {
		t.Run(kind, func(t *testing.T) {
			w := newWorld(t)
			refs := w.withPulls(24)
			fault.Times = sandbox.Always
			fault.When = func(r sandbox.Request) bool { return itemsIn(r) > 10 }
			w.hub.Inject(fault)

			equal(t, len(must(w.Pulls(w.ctx, name, github.PullFilter{}))(t)), 24)
			equal(t, w.sizesOf("Pulls"), []int{100, 50, 25, 12, 6, 12, 6, 6, 6})
			for i, found := range w.Briefs(w.ctx, refs) {
				ok(t, found.Err)
				equal(t, found.Value.PR, refs[i])
			}
			equal(t, w.sizesOf("Briefs"), []int{24, 12, 6, 12, 6, 6, 6})
		})
	}
}

func TestPagesGrowAgainAfterAnOutage(t *testing.T) {
	w := newWorld(t)
	w.withPulls(30)
	w.hub.Inject(sandbox.Fault{Op: "Pulls", Times: 7, Status: http.StatusBadGateway})
	equal(t, len(must(w.Pulls(w.ctx, name, github.PullFilter{}))(t)), 30)
	equal(t, w.sizesOf("Pulls")[7:], []int{1, 2, 4, 8, 16})
}

func TestOneEnormousPRFailsOnlyItself(t *testing.T) {
	w := newWorld(t)
	refs := w.withPulls(8)
	holdsTheFirst := func(r sandbox.Request) bool { return r.Number == 1 }
	w.hub.Inject(sandbox.Fault{Op: "Snapshots", When: holdsTheFirst, Times: sandbox.Always, TooHeavy: true})
	found := w.Snapshots(w.ctx, refs)
	says(t, found[0].Err, "Resource limits")
	for _, other := range found[1:] {
		ok(t, other.Err)
	}
}

func TestTheBudgetsFollowTheReplies(t *testing.T) {
	w := newWorld(t)
	rest, _ := w.Budgets()
	equal(t, rest.Share(), 1)
	must(w.Repo(w.ctx, name))(t)
	must(w.Repo(w.ctx, name))(t)
	must(w.Login(w.ctx))(t)
	rest, graphQL := w.Budgets()
	equal(t, []int{rest.Remaining, graphQL.Remaining, rest.Limit}, []int{4998, 4999, 5000})
}
