package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"felipe/internal/text"
	"felipe/prompts"
)

const (
	approve = `{"reason":"Small and green.","decision":"approve"}`
	deny    = `{"reason":"Stale.","decision":"deny"}`
	key     = "sk-test-0123456789"
	token   = "a-github-token-value"
)

var question = prompts.Prompt{Name: "decision", System: "You judge pull requests.", User: "A small change.", Schema: json.RawMessage(
	`{"type":"object","properties":{"reason":{"type":"string"},"decision":{"type":"string","enum":["approve","deny"]}},"required":["reason","decision"],"additionalProperties":false}`)}

type verdict struct{ Reason, Decision string }

func parseVerdict(reply string) (v verdict, err error) {
	if err = DecodeJSON(reply, &v); err == nil && v.Decision != "approve" && v.Decision != "deny" {
		err = fmt.Errorf("unknown decision %q", v.Decision)
	}
	return v, err
}

func newClient(t *testing.T, o Options) *Client {
	t.Helper()
	c, err := New(o)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func respond(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		for pair := range slices.Chunk(header, 2) {
			w.Header().Set(pair[0], pair[1])
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, body)
	}
}

func choice(message, finish string) http.HandlerFunc {
	return respond(200, fmt.Sprintf(`{"error":null,"choices":[{"message":%s,"finish_reason":%q}],"usage":{"prompt_tokens":30,"completion_tokens":5}}`, message, finish))
}

func say(content string) http.HandlerFunc {
	return choice(fmt.Sprintf(`{"content":%q}`, content), "stop")
}

// A rig is a client, a server that gives its answers in turn and repeats the last, and what passed between them.
type rig struct {
	*Client
	mu     sync.Mutex
	bodies []string
	paused time.Duration
}

func serve(t *testing.T, o Options, answers ...http.HandlerFunc) *rig {
	t.Helper()
	r := &rig{}
	hub := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if request.URL.Path != "/v1/chat/completions" || request.Header.Get("Authorization") != "Bearer "+key {
			t.Errorf("got %s with %q", request.URL, request.Header.Get("Authorization"))
		}
		body, _ := io.ReadAll(request.Body)
		r.mu.Lock()
		answer := answers[min(len(r.bodies), len(answers)-1)]
		r.bodies = append(r.bodies, string(body))
		r.mu.Unlock()
		answer(w, request)
	}))
	t.Cleanup(hub.Close)
	o.BaseURL = " " + hub.URL + "/v1/chat/completions/"
	o.Model = cmp.Or(o.Model, "gpt-5-mini")
	o.APIKey = key + "\r\n"
	o.Secrets = text.NewSecrets(token)
	r.Client = newClient(t, o)
	r.backend.(*server).pause = func(_ context.Context, d time.Duration) error {
		r.paused += d
		return nil
	}
	return r
}

func (r *rig) sent() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.bodies)
}

func TestServerAnswers(t *testing.T) {
	hangUp := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, answers := range map[string][]http.HandlerFunc{
		"plain":             {say("yes")},
		"BOM":               {respond(200, "\ufeff"+`{"choices":[{"message":{"content":"\ufeffyes\r\n"}}]}`)},
		"parts":             {choice(`{"content":[{"type":"thinking","text":"no"},{"type":"text","text":"y"},{"type":"text","text":"es"}]}`, "stop")},
		"reasoning fields":  {choice(`{"content":"yes","reasoning":"no","reasoning_content":"no"}`, "stop")},
		"inline thinking":   {say("no</think>yes")},
		"after a 500":       {respond(500, "oops"), say("yes")},
		"after a 429":       {respond(429, `{"error":{"message":"slow down"}}`), say("yes")},
		"after 200 + error": {respond(200, `{"error":{"message":"busy","code":503}}`), say("yes")},
		"after silence":     {say(" "), say("yes")},
		"after a hang-up":   {hangUp, say("yes")},
	} {
		t.Run(name, func(t *testing.T) {
			r := serve(t, Options{}, answers...)
			reply, err := r.Complete(t.Context(), question)
			if err != nil || reply.Text != "yes" || len(r.sent()) != len(answers) || reply.Usage.Total() == 0 || r.Used() != reply.Usage {
				t.Errorf("got %+v, %v after %d calls", reply, err, len(r.sent()))
			}
		})
	}
}

func TestServerFailures(t *testing.T) {
	for name, c := range map[string]struct {
		answer http.HandlerFunc
		calls  int
		want   string
	}{
		"500":               {respond(500, "oops"), 4, "HTTP 500: oops (tried 4 times)"},
		"200 + error":       {respond(200, `{"error":{"message":"Overloaded"}}`), 4, "Overloaded"},
		"error in a choice": {respond(200, `{"choices":[{"message":{"content":"yes"},"error":{"code":402,"message":"pay"}}]}`), 1, "no credit"},
		"error in an array": {respond(400, `[{"error":{"code":400,"message":"bad model"}}]`), 1, "HTTP 400: bad model"},
		"error as a string": {respond(404, `{"error":"no such model"}`), 1, "no such model (check FELIPE_LLM_BASE_URL"},
		"a web page":        {respond(200, "<html>"), 4, "check FELIPE_LLM_BASE_URL"},
		"no choices":        {respond(200, `{}`), 4, "empty"},
		"only reasoning":    {choice(`{"content":null,"reasoning_content":"yes"}`, "stop"), 4, "empty"},
		"only thinking":     {say("<think>yes</think>"), 1, "empty"},
		"cut":               {choice(`{"content":"yes"}`, "length"), 1, "token limit"},
		"filtered":          {choice(`{"content":"yes"}`, "content_filter"), 1, "refused"},
		"broken off":        {choice(`{"content":"yes"}`, "error"), 4, "broke off"},
		"OpenAI credit":     {respond(429, `{"error":{"message":"x","type":"insufficient_quota"}}`), 1, "no credit"},
		"Z.ai credit":       {respond(429, `{"error":{"code":"1113","message":"x"}}`), 1, "no credit"},
		"Anthropic credit":  {respond(400, `{"error":{"message":"Your credit balance is too low"}}`), 1, "no credit"},
		"wrong key":         {respond(401, `{"error":{"message":"Incorrect key: `+key+`"}}`), 1, "REDACTED (check FELIPE_LLM_API_KEY)"},
		"key at the cut":    {respond(400, strings.Repeat("x", 290)+key), 1, "xREDACTED"},
		"long wait":         {respond(429, "", "Retry-After", "3600"), 1, "wait 1h"},
		"long wait by date": {respond(503, "", "Date", "Mon, 01 Jan 2024 00:00:00 GMT", "Retry-After", "Mon, 01 Jan 2024 00:05:00 GMT"), 1, "wait 5m0s"},
		"overflow as 500":   {respond(500, `{"error":{"message":"x","type":"exceed_context_size_error"}}`), 1, ErrTooLong.Error()},
		"overflow as 400":   {respond(400, `{"error":{"message":"This model's maximum context length is 8192"}}`), 1, ErrTooLong.Error()},
		"endless": {func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = w.Write(make([]byte, 1<<16))
			}
		}, 1, "over 1048576 bytes"},
	} {
		t.Run(name, func(t *testing.T) {
			r := serve(t, Options{}, c.answer)
			_, reply, err := Ask(t.Context(), r, question, parseVerdict)
			if err == nil || !strings.Contains(err.Error(), c.want) || len(r.sent()) != c.calls || reply.Text != "" {
				t.Fatalf("got %q, %v after %d calls", reply.Text, err, len(r.sent()))
			}
			if errors.Is(err, ErrMalformed) || errors.Is(err, ErrTooLong) != (c.want == ErrTooLong.Error()) || r.paused > 5*time.Second {
				t.Errorf("%v, after pauses of %s", err, r.paused)
			}
		})
	}
}

func TestPausesAreObeyedAndSharedWithTheRepair(t *testing.T) {
	busy := respond(503, "", "Retry-After", "8")
	r := serve(t, Options{}, busy, say("hm"), busy)
	if _, _, err := Ask(t.Context(), r, question, parseVerdict); err == nil || r.paused != 16*time.Second {
		t.Errorf("got %v after pauses of %s", err, r.paused)
	}
}

func TestFormatStepsDownAndIsRemembered(t *testing.T) {
	refuse := respond(422, `{"error":{"message":"This response_format type is unavailable now"}}`)
	r := serve(t, Options{}, refuse, refuse, refuse, refuse, say("yes"), refuse, say("yes"))
	for i := range 4 {
		if _, err := r.Complete(t.Context(), question); (err != nil) != (i == 0) {
			t.Fatalf("call %d: %v", i, err)
		}
	}
	var got []string
	for _, body := range r.sent() {
		var request struct {
			Format struct {
				Type   string
				Schema struct{ Name string } `json:"json_schema"`
			} `json:"response_format"`
		}
		if err := json.Unmarshal([]byte(body), &request); err != nil || !strings.Contains(body, `\"additionalProperties\"`) {
			t.Errorf("no schema in the prompt of %s", body)
		}
		got = append(got, request.Format.Type+request.Format.Schema.Name)
	}
	// The first question never got an answer, so it taught nothing.
	want := []string{"json_schemadecision", "json_object", "", "json_schemadecision", "json_object", "json_object", "", ""}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAskRepairsOnce(t *testing.T) {
	r := serve(t, Options{}, say(`{"decision":"merge"}`), say(approve), say("hm"))
	got, reply, err := Ask(t.Context(), r, question, parseVerdict)
	if err != nil || got.Decision != "approve" || reply.Usage != (Usage{60, 10}) {
		t.Fatalf("got %+v, %+v, %v", got, reply, err)
	}
	for _, want := range []string{question.System, question.User, `"name":"decision"`, "unknown decision"} {
		if !strings.Contains(r.sent()[1], want) {
			t.Errorf("the repair lacks %q", want)
		}
	}
	_, reply, err = Ask(t.Context(), r, question, parseVerdict)
	if !errors.Is(err, ErrMalformed) || reply.Text != "hm" || len(r.sent()) != 4 || r.Used().Total() != 140 {
		t.Errorf("got %+v, %v after %d calls", reply, err, len(r.sent()))
	}
}

func TestSecretsPassNeitherWay(t *testing.T) {
	r := serve(t, Options{}, say(token+" "+key))
	reply, err := r.Complete(t.Context(), prompts.Prompt{System: key, User: token})
	if body := r.sent()[0]; err != nil || reply.Text != "REDACTED REDACTED" || strings.Contains(body, key) || strings.Contains(body, token) {
		t.Errorf("sent %s, got %q, %v", body, reply.Text, err)
	}
}

func TestRedirects(t *testing.T) {
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("followed to another port") }))
	defer other.Close()
	r := serve(t, Options{}, respond(307, "", "Location", "/v1/chat/completions"), respond(307, "", "Location", other.URL))
	if _, err := r.Complete(t.Context(), question); err == nil || !strings.Contains(err.Error(), "redirected to "+other.URL) {
		t.Error(err)
	}
}

// net/http reads the proxy variables once, so the client runs in a process of its own.
func TestProxyFromTheEnvironment(t *testing.T) {
	if os.Getenv("FELIPETEST_PROXIED") != "" {
		if _, err := newClient(t, Options{BaseURL: "http://model.invalid/v1", Model: "m"}).Complete(t.Context(), question); err != nil {
			t.Error(err)
		}
		return
	}
	proxy := httptest.NewServer(say("yes"))
	defer proxy.Close()
	child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
	child.Env = []string{"FELIPETEST_PROXIED=1", "HTTP_PROXY=" + proxy.URL}
	if out, err := child.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestTimeoutIsNotRetried(t *testing.T) {
	r := serve(t, Options{Timeout: 50 * time.Millisecond}, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	_, err := r.Complete(t.Context(), question)
	if !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "FELIPE_LLM_TIMEOUT") || r.paused != 0 {
		t.Errorf("got %v after pauses of %s", err, r.paused)
	}
}

func TestConcurrency(t *testing.T) {
	var running atomic.Int32
	full := make(chan struct{})
	open := sync.OnceFunc(func() { time.AfterFunc(50*time.Millisecond, func() { close(full) }) })
	r := serve(t, Options{Concurrency: 3, Timeout: time.Minute}, func(w http.ResponseWriter, request *http.Request) {
		if n := running.Add(1); n > 3 {
			t.Errorf("%d calls at once", n)
		} else if n == 3 {
			open()
		}
		select {
		case <-full:
		case <-request.Context().Done():
		}
		running.Add(-1)
		say("yes")(w, request)
	})
	var calls sync.WaitGroup
	for range 9 {
		calls.Go(func() {
			if _, err := r.Complete(t.Context(), question); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
}

func TestDroppedPrompt(t *testing.T) {
	code := strings.Repeat("+\tif err := save(ctx, order); err != nil {\n", 1000)
	for name, c := range map[string]struct {
		prompt, usage string
		want          bool
	}{
		"all read":          {code, `"prompt_tokens":14000`, false},
		"not counted":       {code, `"prompt_tokens":0`, false},
		"cached apart":      {code, `"prompt_tokens":900,"prompt_tokens_details":{"cached_tokens":13000}`, false},
		"mostly spaces":     {strings.Repeat("x"+strings.Repeat(" ", 80), 1000), `"prompt_tokens":2100`, false},
		"cut to a context":  {code, `"prompt_tokens":8192`, true},
		"far under the sum": {code, `"prompt_tokens":2050`, true},
	} {
		r := serve(t, Options{}, respond(200, `{"choices":[{"message":{"content":"yes"}}],"usage":{`+c.usage+`}}`))
		if _, err := r.Complete(t.Context(), prompts.Prompt{User: c.prompt}); errors.Is(err, ErrTooLong) != c.want || (err != nil) != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
}

func TestNewNamesTheSetting(t *testing.T) {
	for _, c := range []struct {
		o    Options
		want string
	}{
		{Options{}, "FELIPE_LLM_BASE_URL"},
		{Options{BaseURL: "localhost:8080", Model: "m"}, "FELIPE_LLM_BASE_URL"},
		{Options{BaseURL: "http://localhost"}, "FELIPE_LLM_MODEL"},
		{Options{BaseURL: "http://localhost", Model: "m", APIKey: "a\nb"}, "FELIPE_LLM_API_KEY"},
		{Options{Command: "cat | cat"}, "FELIPE_LLM_COMMAND"},
		{Options{Command: "no-such-program"}, "FELIPE_LLM_COMMAND: no-such-program is not in PATH"},
	} {
		if _, err := New(c.o); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: %v", c.o, err)
		}
	}
}
