package llm

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"time"

	"felipe/internal/text"
)

// Servers share no error codes, so their words decide.
var (
	overflow = regexp.MustCompile(`(?i)context[ _](length|size|window)|(prompt|input) is too long|` +
		`exceeds max length|exceeds the maximum number of tokens`)
	noCredit = regexp.MustCompile(`(?i)insufficient[ _](quota|balance|credits?|funds)|` +
		`credit balance|"code":\s*"?1113\b`)
	badFormat = regexp.MustCompile(`(?i)response[_ ]?format|json[_ ](schema|object|mode)|structured[_ ]output`)
)

// A failure is a call that gave no answer, and what may be done about it.
type failure struct {
	message   string
	transient bool
	rateLimit bool
	badFormat bool
	badCap    bool          // the server wants the token cap under its newer name
	wait      time.Duration // that the server asked for
}

func (f *failure) Error() string { return f.message }

// transport stands between go-openai and the network. The library has no limit on a body, and loses
// the message of an error that comes with status 200, so every failure is read here.
type transport struct {
	client *http.Client
	redact func(string) string
}

func newTransport(concurrency int, redact func(string) string) transport {
	return transport{redact: redact, client: &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, ForceAttemptHTTP2: true, TLSHandshakeTimeout: 20 * time.Second,
			MaxIdleConnsPerHost: concurrency, IdleConnTimeout: time.Minute,
		},
		// Neither the key nor the prompt goes to another scheme, host or port than the configured one.
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			first := via[0]
			if len(via) > 3 || next.Method != first.Method ||
				next.URL.Scheme != first.URL.Scheme || next.URL.Host != first.URL.Host {
				return http.ErrUseLastResponse
			}
			return nil
		},
	}}
}

// Do returns a response only if it is JSON and holds no error.
func (t transport) Do(request *http.Request) (*http.Response, error) {
	response, err := t.client.Do(request)
	if err != nil {
		var untrusted *tls.CertificateVerificationError
		return nil, &failure{message: t.redact(err.Error()), transient: !errors.As(err, &untrusted)}
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, MaxReply+1))
	_ = response.Body.Close()
	if err != nil {
		return nil, &failure{message: "read the reply: " + t.redact(err.Error()), transient: true}
	}
	if len(body) > MaxReply {
		return nil, fmt.Errorf("the reply is over %d bytes", MaxReply)
	}
	decoded := text.Decode(body)
	if err := t.check(response, decoded); err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewBufferString(decoded))
	return response, nil
}

func (t transport) check(response *http.Response, body string) error {
	status := response.StatusCode
	problem, found := readProblem(body)
	if status/100 == 2 && !found && json.Valid([]byte(body)) {
		return nil
	}
	said := cmp.Or(problem.message, body)
	if status/100 == 3 {
		said = "redirected to " + response.Header.Get("Location")
	}
	// Redact before shortening, which could cut a secret in two.
	f := &failure{message: fmt.Sprintf("HTTP %d: %s", status, text.Head(t.redact(text.Line(said)), 300))}
	if status/100 == 2 && found {
		status, body = cmp.Or(problem.status, http.StatusBadGateway), problem.raw
	}
	switch {
	case status/100 == 2:
		f.message += " (not a chat completion: check FELIPE_LLM_BASE_URL)"
		f.transient = true
	case status == http.StatusPaymentRequired && strings.Contains(body, "max_tokens"):
		f.message += " (the credit does not cover the longest reply: add some, or set a lower FELIPE_LLM_MAX_TOKENS)"
	case status == http.StatusPaymentRequired || noCredit.MatchString(body):
		f.message += " (the account has no credit)"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		f.message += " (check FELIPE_LLM_API_KEY)"
	case status == http.StatusRequestEntityTooLarge ||
		status != http.StatusTooManyRequests && overflow.MatchString(body):
		return fmt.Errorf("%w: %s", ErrTooLong, f.message)
	default:
		f.rateLimit = status == http.StatusTooManyRequests
		f.badFormat = !f.rateLimit && badFormat.MatchString(body)
		f.transient = status >= 500 || f.rateLimit || status == http.StatusRequestTimeout
		f.badCap = !f.transient && strings.Contains(body, "max_completion_tokens")
		f.wait = namedWait(response.Header, body, time.Now())
		if status/100 == 3 || status == http.StatusNotFound || status == http.StatusMethodNotAllowed {
			f.message += " (check FELIPE_LLM_BASE_URL, which usually ends in /v1, and FELIPE_LLM_MODEL)"
		}
	}
	return f
}

// A problem is the "error" member of a body.
type problem struct {
	raw, message string
	status       int // if its code is an HTTP status
}

// readProblem finds an error at the top of a body, in its first choice (OpenRouter), or in an array (Gemini).
func readProblem(body string) (p problem, found bool) {
	type holder struct{ Error json.RawMessage }
	var (
		top struct {
			holder
			Choices []holder
		}
		list []holder
	)
	// Whatever has another shape stays empty.
	_ = json.Unmarshal([]byte(body), &top)
	_ = json.Unmarshal([]byte(body), &list)
	for _, h := range append(append([]holder{top.holder}, top.Choices...), list...) {
		switch string(h.Error) {
		case "", "null", "false", `""`, "{}":
			continue
		}
		var detail struct {
			Message string
			Code    int
		}
		if json.Unmarshal(h.Error, &detail.Message) != nil {
			_ = json.Unmarshal(h.Error, &detail)
		}
		p = problem{raw: string(h.Error), message: cmp.Or(detail.Message, string(h.Error))}
		if detail.Code >= 400 && detail.Code < 600 {
			p.status = detail.Code
		}
		return p, true
	}
	return problem{}, false
}
