package claim_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/sandbox"
)

type world struct {
	*testing.T
	hub  *sandbox.Sandbox
	repo *sandbox.Repo
	pr   sandbox.PR
	key  claim.Key
	tick time.Duration
}

func newWorld(t *testing.T) *world {
	t.Parallel()
	hub, err := sandbox.New(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(hub.Close)
	w := &world{T: t, hub: hub, repo: hub.AddRepo("acme/app", sandbox.RepoSpec{Roles: sandbox.Roles{"bea": sandbox.Write}})}
	w.pr = w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"a": "a\n"}})
	w.key = claim.Key{PR: w.pr.Ref(), Name: "room-review/bea", Head: w.pr.Head()}
	return w
}

// try claims with a client of its own, as another machine would.
func (w *world) try(key claim.Key) (*claim.Lease, error) {
	return claim.Acquire(w.Context(), w.hub.MemoryClient("bea"), key, claim.Options{Holder: "tower", Tick: w.tick})
}

func (w *world) win(key claim.Key) *claim.Lease {
	w.Helper()
	lease, err := w.try(key)
	w.want(err, nil)
	return lease
}

func (w *world) lose() {
	w.Helper()
	_, err := w.try(w.key)
	w.want(err, claim.ErrHeld)
}

func (w *world) want(got, want error) {
	w.Helper()
	if !errors.Is(got, want) {
		w.Fatalf("got error %v, want %v", got, want)
	}
}

func TestEachGenerationHasOneWinner(t *testing.T) {
	w := newWorld(t)
	for generation := range 12 { // past 9, where the refs no longer sort by number
		var winners atomic.Int32
		var runners sync.WaitGroup
		for range 8 {
			runners.Go(func() {
				if _, err := w.try(w.key); err == nil {
					winners.Add(1)
				} else if !errors.Is(err, claim.ErrHeld) {
					t.Error(err)
				}
			})
		}
		if runners.Wait(); winners.Load() != 1 {
			t.Fatalf("generation %d has %d winners", generation+1, winners.Load())
		}
		w.hub.Advance(claim.Expiry + time.Second)
	}
}

func TestASilentHolderIsReplacedAndCannotComeBack(t *testing.T) {
	w := newWorld(t)
	first := w.win(w.key)
	w.hub.Advance(9 * time.Minute)
	w.lose()
	w.hub.Advance(2 * time.Minute)
	w.want(w.win(w.key).Release(t.Context()), nil)
	w.want(first.Check(t.Context()), claim.ErrLost)
	w.want(context.Cause(first.Context()), claim.ErrLost)
	w.win(w.key)
	w.want(first.Release(t.Context()), nil)
	w.lose()
}

func TestReleaseWorksAfterAStopSignal(t *testing.T) {
	w := newWorld(t)
	lease := w.win(w.key)
	stopped, stop := context.WithCancel(t.Context())
	stop()
	w.want(lease.Release(stopped), nil)
	w.want(lease.Release(stopped), nil)
	w.want(lease.Check(t.Context()), claim.ErrLost)
	w.win(w.key)
}

func TestHeartbeatsAreRareAndKeepTheClaim(t *testing.T) {
	w := newWorld(t)
	lease := w.win(w.key)
	w.hub.ClearRequests()
	for range 30 {
		w.hub.Advance(time.Minute)
		w.want(lease.Check(t.Context()), nil)
		w.lose()
	}
	if n := len(w.hub.Writes()); n != 12 {
		t.Errorf("%d writes in half an hour, want 12", n)
	}
}

func TestASpentWriteBudgetLosesNoClaim(t *testing.T) {
	w := newWorld(t)
	options := w.hub.Options("bea")
	options.Unpaced = false
	options.Ledger = filepath.Join(t.TempDir(), "writes")
	gh, err := github.New(options)
	w.want(err, nil)
	lease, err := claim.Acquire(t.Context(), gh, w.key, claim.Options{})
	w.want(err, nil)

	spent := strings.Repeat(fmt.Sprintln(time.Now().Unix()), 500)
	w.want(os.WriteFile(options.Ledger, []byte(spent), 0o600), nil)
	w.want(gh.AddLabel(t.Context(), w.pr.Ref(), "x"), github.ErrWriteBudget)
	for range 3 {
		w.hub.Advance(6 * time.Minute)
		w.want(lease.Check(t.Context()), nil)
		w.lose()
	}
	w.want(lease.Release(t.Context()), nil)
	w.win(w.key)
}

func TestAClaimThatWasNeverConfirmedIsFound(t *testing.T) {
	w := newWorld(t)
	w.hub.Inject(sandbox.Fault{Op: "POST git/refs", Perform: true, Status: 502, Times: sandbox.Always})
	w.want(w.win(w.key).Release(t.Context()), nil)
	w.want(w.win(w.key).Check(t.Context()), nil)
}

func TestTheHeartbeatRunsByItselfAndNoticesALoss(t *testing.T) {
	w := newWorld(t)
	w.tick = time.Millisecond
	beat := make(chan struct{})
	w.hub.Inject(sandbox.Fault{Op: "PATCH git/refs/{name}", After: func(sandbox.Request) { close(beat) }})
	lease := w.win(w.key)
	w.hub.Advance(6 * time.Minute)
	<-beat
	w.pr.Close("bea")
	w.want(claim.Sweep(t.Context(), w.hub.MemoryClient("bea"), "acme/app"), nil)
	<-lease.Context().Done()
	w.want(context.Cause(lease.Context()), claim.ErrLost)
}

func TestARivalGivesWayToAHolderThatWakesUp(t *testing.T) {
	w := newWorld(t)
	holder := w.win(w.key)
	w.hub.Advance(time.Hour)
	var woke error
	w.hub.Inject(sandbox.Fault{Op: "POST git/refs", Before: func(sandbox.Request) { woke = holder.Check(t.Context()) }})
	w.lose()
	w.want(woke, nil)
	w.lose()
}

func TestLostRepliesLoseNoClaim(t *testing.T) {
	w := newWorld(t)
	w.hub.Inject(sandbox.Fault{Op: "POST git/refs", Perform: true, Status: 502})
	lease := w.win(w.key)
	w.hub.Advance(5 * time.Minute)
	mend := w.hub.Inject(sandbox.Fault{Op: "PATCH git/refs/{name}", Perform: true, Status: 502, Times: sandbox.Always})
	if err := lease.Check(t.Context()); err == nil || errors.Is(err, claim.ErrLost) {
		t.Fatalf("a heartbeat with no answer gave %v", err)
	}
	mend()
	w.want(lease.Check(t.Context()), nil)
	w.want(lease.Release(t.Context()), nil)
	w.win(w.key)
}

func TestAnyNameIsAClaimOfItsOwn(t *testing.T) {
	w := newWorld(t)
	for _, name := range []string{"", "a b", "a/b", "a_b", "../../heads/main", "x.lock", "@{-1}", "名", "前", strings.Repeat("n", 5000)} {
		w.win(claim.Key{PR: w.key.PR, Name: name, Head: w.key.Head})
		w.win(claim.Key{PR: w.key.PR, Name: name})
	}
	_, err := w.try(claim.Key{PR: w.key.PR, Name: "A B"})
	w.want(err, claim.ErrHeld)
	if n := len(w.repo.Refs("refs/felipe/claims/v1/1/")); n != 20 {
		t.Errorf("%d refs, want 20", n)
	}
}

func TestSweepTakesOnlyClosedPRsClaims(t *testing.T) {
	w := newWorld(t)
	open := w.repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"b": "b\n"}})
	swept, kept := w.win(w.key), w.win(claim.Key{PR: open.Ref(), Name: "land"})
	w.pr.Close("bea")
	w.want(claim.Sweep(t.Context(), w.hub.MemoryClient("bea"), "acme/app"), nil)
	w.want(kept.Check(t.Context()), nil)
	w.pr.Reopen("bea")
	w.win(w.key) // the first generation again, under the same name
	w.want(swept.Check(t.Context()), claim.ErrLost)
}

func TestClaimsOfVersion1AreUnderstood(t *testing.T) {
	w := newWorld(t)
	for sample, want := range map[string]error{"v1-held.txt": claim.ErrHeld, "v1-released.txt": nil} {
		message, err := os.ReadFile("testdata/" + sample)
		w.want(err, nil)
		sha := w.repo.Push("scratch", sandbox.Change{Files: sandbox.Files{sample: "x"}, Message: string(message)})
		w.repo.SetRef("bea", "refs/felipe/claims/v1/1/room_review_bea-7333d8d24b40/"+sha+"/1", sha)
		_, err = w.try(claim.Key{PR: w.key.PR, Name: w.key.Name, Head: sha})
		if w.want(err, want); err != nil && !strings.Contains(err.Error(), "process 4711 on tower") {
			t.Errorf("%v does not name the holder", err)
		}
	}
}

func TestAForksNewWorkflowDoesNotKeepActionsFromClaiming(t *testing.T) {
	w := newWorld(t)
	pr := w.repo.OpenPR(sandbox.PRSpec{Fork: true, Author: "visitor", Files: sandbox.Files{".github/workflows/new.yml": "on: push\n"}})
	gh := w.hub.MemoryClient("github-actions[bot]")
	err := gh.CreateRef(t.Context(), "acme/app", github.GitRef{Name: "refs/pins/1", SHA: pr.Head()})
	if github.Status(err) != http.StatusForbidden {
		t.Fatalf("a ref to the head itself gave %v", err)
	}
	lease, err := claim.Acquire(t.Context(), gh, claim.Key{PR: pr.Ref(), Head: pr.Head()}, claim.Options{})
	w.want(err, nil)
	w.want(lease.Release(t.Context()), nil)
}
