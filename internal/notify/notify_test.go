package notify_test

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/notify"
	"felipe/internal/text"
)

const token = "ghp_0123456789abcdef"

type message struct {
	header http.Header
	body   string
}

func send(t *testing.T, format string, d notify.Digest) []message {
	t.Helper()
	var got []message
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		got = append(got, message{r.Header, string(body)})
	}))
	err := notify.Send(t.Context(), notify.Options{URL: server.URL, Format: format, Secrets: text.NewSecrets(token)}, d)
	server.Close()
	if err != nil {
		t.Fatal(err)
	}
	return got
}

func TestSlackGetsOneDigestWithTheUrgentFirst(t *testing.T) {
	got := send(t, "slack", notify.Digest{Queue: "acme/fleet", Items: []loop.Item{
		{PR: "acme/app#1", Outcome: loop.Posted, Decision: "approve", Reason: "Small and green."},
		{PR: "acme/app#2", Outcome: loop.Skipped},
		{PR: "acme/app#3", Outcome: loop.Deferred, Decision: "defer", Reason: "It changes billing."},
		{Issue: 9, Outcome: loop.Failed, Reason: "no reply"},
	}})
	var payload struct{ Text string }
	if len(got) != 1 || json.Unmarshal([]byte(got[0].body), &payload) != nil || got[0].header.Get("Content-Type") != "application/json" {
		t.Fatalf("got %v", got)
	}
	want := `Felipe acme/fleet: 1 deferred, 1 posted, 1 skipped, 1 failed
• issue 9 failed: no reply
• acme/app#3 deferred: It changes billing.
• acme/app#1 posted (approve): Small and green.`
	if payload.Text != want {
		t.Errorf("got:\n%s", payload.Text)
	}
}

func TestAnIdleRunSendsNothing(t *testing.T) {
	if got := send(t, "slack", notify.Digest{Items: []loop.Item{{Outcome: loop.Skipped}, {Outcome: loop.Waiting}}}); len(got) != 0 {
		t.Errorf("got %v", got)
	}
	if err := notify.Send(t.Context(), notify.Options{}, notify.Digest{Err: io.EOF}); err != nil {
		t.Errorf("with no webhook: %v", err)
	}
}

func TestAFailedRunReachesNtfy(t *testing.T) {
	got := send(t, "ntfy", notify.Digest{Queue: "acme/fleet", Err: errors.New("bad credentials " + token)})
	if len(got) != 1 || got[0].body != "Felipe acme/fleet: the run failed: bad credentials REDACTED" || got[0].header.Get("Tags") != "warning" {
		t.Errorf("got %v", got)
	}
}

func TestOutsideTextIsInertAndBounded(t *testing.T) {
	reason := "<!channel> <@U1> @here [a](b) https://evil.example/x www.evil.example 10.0.0.1\n• forged "
	reason += strings.Repeat("x", 150-len(reason)) + token // across the cut
	d := notify.Digest{Queue: "acme/fleet", Err: errors.New(strings.Repeat("<@>", 10_000))}
	for range 1000 {
		d.Items = append(d.Items, loop.Item{PR: "acme/app#1", Outcome: loop.Posted, Reason: reason})
	}
	body := send(t, "ntfy", d)[0].body
	for _, live := range []string{"<", "@", "](", "://", "evil.example", "10.0.0.1", "\n• forged", "ghp_"} {
		if strings.Contains(body, live) {
			t.Errorf("the digest holds %q", live)
		}
	}
	if len(body) > 4000 || !strings.Contains(body, "channel") || !strings.HasSuffix(body, " more") {
		t.Errorf("%d bytes:\n%s", len(body), body)
	}
}

func TestAnErrorNeverHoldsTheURL(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.RawQuery {
		case "gone":
			http.Error(w, "no hook at "+r.URL.Path, http.StatusNotFound)
		case "moved":
			http.Redirect(w, r, r.URL.Path, http.StatusFound)
		case "dropped":
			panic(http.ErrAbortHandler)
		case "slow":
			_, _ = io.Copy(io.Discard, r.Body)
			<-r.Context().Done()
		}
	}))
	defer server.Close()
	for suffix, want := range map[string]string{"?gone": "404", "?moved": "302", "?dropped": "send the digest", "?slow": "in time", "%zz": "not a URL"} {
		wait := time.Minute
		if suffix == "?slow" {
			wait = 50 * time.Millisecond
		}
		ctx, cancel := context.WithTimeout(t.Context(), wait)
		err := notify.Send(ctx, notify.Options{URL: server.URL + "/T0P-SECRET" + suffix}, notify.Digest{Err: io.EOF})
		cancel()
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "T0P") || strings.Contains(err.Error(), "127.0.0.1") {
			t.Errorf("%s: %v", suffix, err)
		}
	}
}
