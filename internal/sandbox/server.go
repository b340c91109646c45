package sandbox

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

// fields is a JSON object on its way out. The sandbox spells GitHub's names out itself, and shares no
// wire type with the client, so that a slip in either shows.
type fields = map[string]any

// A reply with no status is never sent.
type reply struct {
	status int
	header http.Header
	body   []byte
}

func answer(status int, body any) reply {
	return reply{status, http.Header{"Content-Type": {"application/json; charset=utf-8"}}, must(json.Marshal(body))}
}

func refuse(status int, message string) reply { return answer(status, fields{"message": message}) }

func notFound() reply { return refuse(http.StatusNotFound, "Not Found") }

func invalid(why string) reply {
	return answer(http.StatusUnprocessableEntity, fields{
		"message": "Validation Failed",
		"errors":  []fields{{"code": "custom", "message": why}},
	})
}

func (r reply) with(name, value string) reply {
	r.header.Set(name, value)
	return r
}

func each[T, U any](list []T, f func(T) U) []U {
	out := make([]U, len(list))
	for i, v := range list {
		out[i] = f(v)
	}
	return out
}

// orNull is null for a zero value.
func orNull[T comparable](v T) any {
	if v == *new(T) {
		return nil
	}
	return v
}

// A call is a request being served.
type call struct {
	Request
	s     *Sandbox
	http  *http.Request
	body  []byte
	grant *grant // if it came with an installation's token
	repo  *Repo
	item  *item
	arg   string // what the route's wildcard matched
}

func (c *call) act() act { return act{c.Login, c.s.now()} }

// unknown records a request that the sandbox cannot serve.
func (c *call) unknown() reply {
	defer c.s.lock()()
	what := fmt.Sprintf("the sandbox does not know %s %s%s %s", c.http.Method, c.http.Host, c.Path, c.Op)
	c.s.errs = append(c.s.errs, what)
	return refuse(http.StatusBadRequest, what)
}

// ServeHTTP serves the API and git, directly or as a proxy. It forwards nothing.
func (s *Sandbox) ServeHTTP(w http.ResponseWriter, req *http.Request) {
	out := s.exchange(req)
	if out.status == 0 {
		panic(http.ErrAbortHandler)
	}
	maps.Copy(w.Header(), out.header)
	w.WriteHeader(out.status)
	_, _ = w.Write(out.body) // the client may have left
}

// RoundTrip serves a request with no socket.
func (s *Sandbox) RoundTrip(req *http.Request) (*http.Response, error) {
	out := s.exchange(req)
	if out.status == 0 {
		return nil, cmp.Or(req.Context().Err(), io.ErrUnexpectedEOF)
	}
	return &http.Response{
		StatusCode:    out.status,
		Status:        fmt.Sprint(out.status, " ", http.StatusText(out.status)),
		Proto:         "HTTP/1.1",
		ProtoMajor:    1,
		ProtoMinor:    1,
		Header:        out.header,
		Body:          io.NopCloser(bytes.NewReader(out.body)),
		ContentLength: int64(len(out.body)),
		Request:       req,
	}, nil
}

func (s *Sandbox) exchange(req *http.Request) reply {
	c := &call{s: s, http: req, Request: Request{Path: req.URL.RequestURI()}}
	if req.Body != nil {
		defer req.Body.Close()
		var err error
		c.body, err = io.ReadAll(req.Body)
		if err != nil {
			return reply{}
		}
	}
	if req.Context().Err() != nil {
		return reply{}
	}
	perform := c.route()
	faults := s.faultsFor(c.Request)
	for _, f := range faults {
		select {
		case <-time.After(f.Latency):
		case <-req.Context().Done(): // GitHub, too, carries on with a request whose sender has left
		}
		if f.Before != nil {
			f.Before(c.Request)
		}
	}
	var out reply
	failing := slices.IndexFunc(faults, Fault.fails)
	if failing < 0 || faults[failing].Perform {
		out = perform()
	}
	if failing >= 0 {
		out = faults[failing].reply(req.URL.Path == "/graphql", s.Now())
	}
	c.Status = out.status
	s.mu.Lock()
	s.log = append(s.log, c.Request)
	s.mu.Unlock()
	for _, f := range faults {
		if f.After != nil {
			f.After(c.Request)
		}
	}
	if out.status != 0 {
		c.charge(out)
		out.header.Set("Date", s.Now().Format(http.TimeFormat))
	}
	return out
}

// route fills in the Request, and returns what performs it.
func (c *call) route() (perform func() reply) {
	_, token, _ := strings.Cut(c.http.Header.Get("Authorization"), " ")
	if _, password, ok := c.http.BasicAuth(); ok {
		token = password
	}
	c.signIn(token)
	switch host, path := cmp.Or(c.http.Host, c.http.URL.Host), c.http.URL.Path; {
	case host == c.s.addr && strings.HasPrefix(path, logsPath):
		c.Op = "download log"
		return c.downloadLog
	case (host == c.s.addr || host == Host) && gitPath.MatchString(path):
		perform = c.routeGit()
	case host != "api."+Host && host != c.s.addr:
		return c.unknown
	case path == "/app" || strings.HasPrefix(path, "/app/"):
		return c.routeApp(token)
	case path == "/graphql":
		c.Body = string(c.body)
		perform = c.routeGraphQL()
	default:
		c.Body = string(c.body)
		perform = c.routeREST()
	}
	if c.Login == "" {
		return func() reply {
			return refuse(http.StatusUnauthorized, "Bad credentials").with("WWW-Authenticate", `Basic realm="GitHub"`)
		}
	}
	if needs := c.missingPermission(); needs != "" {
		return func() reply {
			return refuse(http.StatusForbidden, c.inaccessible()).with("X-Accepted-GitHub-Permissions", needs)
		}
	}
	return perform
}

// visible finds a repository that the caller may see.
func (c *call) visible(name string) *Repo {
	if r := c.s.repos[strings.ToLower(name)]; r != nil && r.role(c.Login) > None && c.reaches(r) {
		return r
	}
	return nil
}

func (c *call) inaccessible() string {
	if isApp(c.Login) {
		return "Resource not accessible by integration"
	}
	return "Resource not accessible by personal access token"
}
