package review

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"felipe/internal/claim"
	"felipe/internal/github"
	"felipe/internal/sandbox"
)

// A mortal is a runner's connection to GitHub. Once the runner is killed nothing more gets through, so it
// cannot tidy up.
type mortal struct {
	hub   *sandbox.Sandbox
	dies  func(*http.Request) bool // after this write
	dead  atomic.Bool
	kills *atomic.Int32
}

func (m *mortal) RoundTrip(req *http.Request) (*http.Response, error) {
	if m.dead.Load() {
		return nil, context.Canceled
	}
	resp, err := m.hub.RoundTrip(req)
	if err == nil && req.Method == http.MethodPost && resp.StatusCode < 300 && m.dies(req) {
		m.kills.Add(1)
		m.dead.Store(true)
	}
	return resp, err
}

func TestEightRunnersAndManyDeathsGiveOneReviewPerHead(t *testing.T) {
	const runners, pulls, pushes = 8, 6, 4
	w := newWorld(t)
	var prs []sandbox.PR
	for range pulls {
		prs = append(prs, w.open())
	}
	var kills atomic.Int32
	// race starts the runners at once. Each dies just after its first write to that path, if there is one.
	race := func(fatal string) {
		var all sync.WaitGroup
		for range runners {
			options := w.hub.Options("bea")
			options.Sleep = func(context.Context, time.Duration) error { return nil }
			options.Transport = &mortal{hub: w.hub, kills: &kills, dies: func(req *http.Request) bool {
				return fatal != "" && strings.Contains(req.URL.Path, fatal)
			}}
			r := w.reviewer()
			var err error
			if r.GitHub, err = github.New(options); err != nil {
				t.Fatal(err)
			}
			all.Go(func() {
				if _, err := r.Pass(t.Context()); err != nil {
					t.Error(err)
				}
			})
		}
		all.Wait()
	}

	for push, fatal := range [pushes]string{"", "/git/refs", "/statuses/", "/reviews"} {
		for _, pr := range prs {
			pr.Push(sandbox.Change{Files: sandbox.Files{"a.go": fmt.Sprintln(pr.Number(), push)}})
			pr.RequestReview("bea")
		}
		if race(fatal); fatal != "" && kills.Swap(0) == 0 {
			t.Fatalf("no runner died at %s", fatal)
		}
		race("") // too early to take over
		if fatal == "" {
			w.expectCalls(pulls)
		} else if !slices.ContainsFunc(prs, func(pr sandbox.PR) bool { return len(pr.State().Reviews) == push }) && fatal != "/reviews" {
			t.Fatalf("deaths at %q: the dead runners' claims did not hold", fatal)
		}
		w.hub.Advance(claim.Expiry + time.Minute)
		race("")
		for _, pr := range prs {
			reviews := pr.State().Reviews
			if len(reviews) != push+1 || reviews[push].Head != pr.Head() || w.repo.Status(pr.Head(), status).Result != sandbox.Success {
				t.Fatalf("deaths at %q: PR %d has %d reviews and the status %+v", fatal, pr.Number(), len(reviews), w.repo.Status(pr.Head(), status))
			}
		}
	}
	for _, pr := range prs {
		pr.Close("owner")
	}
	if race(""); len(w.repo.Refs("refs/felipe/")) > 0 {
		t.Errorf("claims are left: %v", w.repo.Refs("refs/felipe/"))
	}
}
