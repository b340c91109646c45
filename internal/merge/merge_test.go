package merge_test

import (
	"net/http"
	"testing"
	"time"

	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/sandbox"
)

// approved is a PR that an operator may merge.
func approved(t *testing.T) (*sandbox.Sandbox, *merge.Merger, plan.View) {
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	repo := hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"felipe": sandbox.Admin}})
	gh := hub.MemoryClient("felipe")
	pr, err := gh.Snapshot(t.Context(), repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a": "a\n"}}).Ref())
	if err != nil {
		t.Fatal(err)
	}
	v := plan.View{PR: pr, Gathered: true, Policy: plan.Policy{Merge: true}}
	pr.Update(&v.Facts, nil)
	return hub, merge.New(gh), v
}

func TestOnlyRefusalsCloseTogetherAreFinal(t *testing.T) {
	for apart, want := range map[time.Duration]merge.Outcome{0: merge.Refused, 24 * time.Hour: merge.LookAgain} {
		hub, merger, v := approved(t)
		hub.Inject(sandbox.Fault{Op: "PUT pulls/{n}/merge", Status: http.StatusMethodNotAllowed, Times: sandbox.Always})
		var last merge.Result
		for range 3 {
			hub.Advance(apart)
			last, _ = merger.Attempt(t.Context(), v, plan.Operator)
		}
		if last.Outcome != want {
			t.Errorf("%s apart: got %+v", apart, last)
		}
	}
}

func TestTheGateIsAskedWhateverTheCallerThinks(t *testing.T) {
	hub, merger, v := approved(t)
	v.PR.Draft = true
	result, err := merger.Attempt(t.Context(), v, plan.Operator)
	if err == nil {
		err = merger.Arm(t.Context(), v)
	}
	if result.Outcome != merge.Blocked || err != nil || len(hub.Writes()) > 0 {
		t.Errorf("got %+v and %v, after the writes %+v", result, err, hub.Writes())
	}
}
