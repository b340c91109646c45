package llm

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestEachWayOfNamingAWaitIsObeyed(t *testing.T) {
	for name, limited := range map[string]http.HandlerFunc{
		"seconds":      respond(429, "", "Retry-After", "45"),
		"milliseconds": respond(429, "", "retry-after-ms", "45000", "Retry-After", "1"),
		"a date": respond(429, "",
			"Date", "Mon, 01 Jan 2024 00:00:00 GMT", "Retry-After", "Mon, 01 Jan 2024 00:00:45 GMT"),
		"the body":           respond(429, `[{"error":{"code":429,"details":[{"retryDelay": "45s"}]}}]`),
		"the body, in a 200": respond(200, `{"error":{"code":429,"metadata":{"raw":"{\"retryDelay\": \"45.0s\"}"}}}`),
	} {
		r := serve(t, Options{}, limited, say("yes"))
		if _, err := r.Complete(t.Context(), question); err != nil || r.paused != 45*time.Second {
			t.Errorf("%s: %v after pauses of %s", name, err, r.paused)
		}
	}
}

func TestARateLimitIsWaitedOutForTwoMinutes(t *testing.T) {
	for name, limited := range map[string]http.HandlerFunc{
		"no wait named":    respond(429, ""),
		"too short a wait": respond(429, "", "retry-after-ms", "20"),
		"a minute":         respond(429, "", "Retry-After", "60"),
	} {
		r := serve(t, Options{}, limited)
		if _, _, err := Ask(t.Context(), r, question, parseVerdict); err == nil || r.paused != 2*time.Minute {
			t.Errorf("%s: %v after pauses of %s", name, err, r.paused)
		}
	}
}

func TestARateLimitLeavesTheRetriesForAFault(t *testing.T) {
	r := serve(t, Options{}, respond(429, "", "Retry-After", "100"), respond(500, ""), say("yes"))
	if _, err := r.Complete(t.Context(), question); err != nil {
		t.Error(err)
	}
}

func TestTheTokenCapGoesUnderTheNameThatTheServerTakes(t *testing.T) {
	type caps struct {
		Old int `json:"max_tokens"`
		New int `json:"max_completion_tokens"`
	}
	refuse := respond(400, `{"error":{"message":"'max_tokens' is not supported. Use 'max_completion_tokens'."}}`)
	for name, c := range map[string]struct {
		o     Options
		first http.HandlerFunc
		want  []caps
	}{
		"no cap":               {Options{Model: "m"}, say("yes"), []caps{{}, {}}},
		"the old name":         {Options{Model: "m", MaxTokens: 9}, say("yes"), []caps{{Old: 9}, {Old: 9}}},
		"refused":              {Options{Model: "m", MaxTokens: 9}, refuse, []caps{{Old: 9}, {New: 9}, {New: 9}}},
		"known to the library": {Options{Model: "gpt-5", MaxTokens: 9}, say("yes"), []caps{{New: 9}, {New: 9}}},
	} {
		r := serve(t, c.o, c.first, say("yes"))
		for range 2 {
			if _, err := r.Complete(t.Context(), question); err != nil {
				t.Fatalf("%s: %v", name, err)
			}
		}
		got := make([]caps, len(r.sent()))
		for i, body := range r.sent() {
			if err := json.Unmarshal([]byte(body), &got[i]); err != nil {
				t.Fatal(err)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: sent %v", name, got)
		}
	}
}

func TestFailuresThatTheTokenCapMendsNameIt(t *testing.T) {
	for name, answer := range map[string]http.HandlerFunc{
		"cut short":     choice(`{"content":""}`, "length"),
		"little credit": respond(402, `{"error":{"message":"It needs more credits, or fewer max_tokens."}}`),
	} {
		_, err := serve(t, Options{}, answer).Complete(t.Context(), question)
		if err == nil || !strings.Contains(err.Error(), "FELIPE_LLM_MAX_TOKENS") {
			t.Errorf("%s: %v", name, err)
		}
	}
}
