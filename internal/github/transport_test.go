package github_test

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/sandbox"
)

// near allows for a loaded machine: a pause is counted from when the limit was met.
func near(t *testing.T, got, want time.Duration) {
	t.Helper()
	if got < want*2/3 || got > want+2*time.Second {
		t.Errorf("paused for %v, want %v", got, want)
	}
}

func TestEachFormOfRateLimitIsWaitedOut(t *testing.T) {
	for limit, want := range map[sandbox.Limit]time.Duration{
		sandbox.Primary: 4 * time.Minute, sandbox.Secondary: 4 * time.Minute, sandbox.TooMany: 4 * time.Minute, sandbox.SecondaryBare: time.Minute,
	} {
		for api, read := range map[string]func(*world) error{
			"REST":    func(w *world) error { return errOf(w.Repo(w.ctx, name)) },
			"GraphQL": func(w *world) error { return errOf(w.Login(w.ctx)) },
		} {
			t.Run(fmt.Sprint(api, limit), func(t *testing.T) {
				w := newWorld(t)
				w.hub.Inject(sandbox.Fault{Limit: limit, Wait: 4 * time.Minute})
				ok(t, read(w))
				equal(t, len(w.pauses), 1)
				near(t, w.pauses[0], want)
			})
		}
	}
}

func TestALongLimitFailsAtOnce(t *testing.T) {
	for limit, graphQLToo := range map[sandbox.Limit]bool{sandbox.Primary: false, sandbox.Secondary: true} {
		t.Run(fmt.Sprint(limit), func(t *testing.T) {
			w := newWorld(t)
			w.hub.Inject(sandbox.Fault{Limit: limit, Wait: time.Hour})
			for range 2 {
				is(t, errOf(w.Repo(w.ctx, name)), github.ErrRateLimited)
			}
			equal(t, errOf(w.Login(w.ctx)) != nil, graphQLToo)
			equal(t, []int{w.count("GET repo"), len(w.pauses)}, []int{1, 0})
		})
	}
}

func TestAGraphQLLimitWithPointsLeft(t *testing.T) {
	t.Parallel()
	calls := 0
	client := answering(t, func(w http.ResponseWriter, _ *http.Request) {
		calls++
		w.Header().Set("X-Ratelimit-Remaining", "3")
		w.Header().Set("X-Ratelimit-Reset", fmt.Sprint(time.Now().Add(time.Hour).Unix()))
		fmt.Fprint(w, `{"errors": [{"type": "RATE_LIMIT", "message": "API rate limit already exceeded"}]}`)
	})
	is(t, errOf(client.Login(t.Context())), github.ErrRateLimited)
	equal(t, calls, 4)
}

func TestReadsAreRetriedUnlessRefused(t *testing.T) {
	for title, c := range map[string]struct {
		fault    sandbox.Fault
		requests int
		fails    bool
	}{
		"dropped":   {sandbox.Fault{Drop: true, Times: 2}, 3, false},
		"three 502": {sandbox.Fault{Status: http.StatusBadGateway, Times: 3}, 4, false},
		"down":      {sandbox.Fault{Status: http.StatusServiceUnavailable, Times: sandbox.Always}, 4, true},
		"plain 403": {sandbox.Fault{Status: http.StatusForbidden}, 1, true},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.hub.Inject(c.fault)
			equal(t, errOf(w.Repo(w.ctx, name)) != nil, c.fails)
			equal(t, w.count("GET repo"), c.requests)
		})
	}
}

func TestReadsFollowARename(t *testing.T) {
	w := newWorld(t)
	old := w.pr.Ref()
	w.repo.Rename("acme/renamed")
	equal(t, must(w.Repo(w.ctx, name))(t).Name, "acme/renamed")
	equal(t, must(w.Snapshot(w.ctx, old))(t).PR, w.pr.Ref())
	ok(t, w.Comment(w.ctx, old, marked))
	equal(t, []int{w.hub.Writes()[0].Status, len(w.pr.State().Comments)}, []int{http.StatusTemporaryRedirect, 1})
}

func TestA301DoesNotTurnAWriteIntoARead(t *testing.T) {
	t.Parallel()
	var arrived string
	client := answering(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/moved" {
			http.Redirect(w, r, "/moved", http.StatusMovedPermanently)
			return
		}
		arrived = r.Method + " " + string(must(io.ReadAll(r.Body))(t))
	})
	ok(t, client.Comment(t.Context(), hitl.Ref{Repo: name, Number: 1}, "hi"))
	equal(t, arrived, `POST {"body":"hi"}`)
}

func TestTimeIsGitHubs(t *testing.T) {
	w := newWorld(t)
	for _, step := range []time.Duration{48 * time.Hour, -96 * time.Hour} {
		w.hub.Advance(step)
		before := w.hub.Now()
		must(w.Repo(w.ctx, name))(t)
		if now := w.Now(); now.Before(before) || now.After(w.hub.Now().Add(time.Second)) {
			t.Errorf("it is %v, and the client says %v", before, now)
		}
	}
}

func TestACancelledCallSendsNothing(t *testing.T) {
	w := newWorld(t)
	ctx, cancel := context.WithCancel(w.ctx)
	cancel()
	is(t, w.Comment(ctx, w.pr.Ref(), marked), context.Canceled)
	equal(t, w.hub.Requests(), nil)
}

func paced(o *github.Options) { o.Unpaced = false }

// The pauses are not really taken, so each is a second longer than the last, less the time that the test took.
func TestWritesComeInABurstAndThenOneASecond(t *testing.T) {
	w := newWorld(t, paced)
	for range 20 {
		ok(t, w.AddLabel(w.ctx, w.pr.Ref(), "x"))
	}
	equal(t, w.pauses, nil)
	for range 120 {
		ok(t, w.AddLabel(w.ctx, w.pr.Ref(), "x"))
	}
	near(t, w.pauses[len(w.pauses)-1], 120*time.Second)

	ctx, waited, err := w.AwaitWriteSlot(w.ctx)
	ok(t, err)
	before := len(w.pauses)
	ok(t, w.AddLabel(ctx, w.pr.Ref(), "x"))
	equal(t, []any{waited, len(w.pauses)}, []any{true, before})
	ok(t, w.AddLabel(ctx, w.pr.Ref(), "x"))
	equal(t, len(w.pauses), before+1)
}

func TestTheHoursWritesAreSharedThroughTheLedger(t *testing.T) {
	ledger := filepath.Join(t.TempDir(), "state", "writes")
	w := newWorld(t)
	shared := func(o *github.Options) { o.Ledger = ledger }
	clients := []*github.Client{w.client(self, paced, shared), w.client(self, paced, shared)}
	for i := range 500 {
		ok(t, clients[i%2].AddLabel(w.ctx, w.pr.Ref(), "x"))
	}
	is(t, w.client(self, paced, shared).AddLabel(w.ctx, w.pr.Ref(), "x"), github.ErrWriteBudget)
	equal(t, len(w.hub.Writes()), 500)
}
