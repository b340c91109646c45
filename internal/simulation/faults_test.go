package simulation

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"felipe/internal/sandbox"
)

// A fault is what befalls one write.
type fault struct {
	name      string
	lost      bool // GitHub never gets it
	replyLost bool
	crash     bool // nothing more of the process reaches GitHub
	meanwhile bool // somebody acts just before it
}

var faults = []fault{
	{name: "lost", lost: true},
	{name: "reply lost", replyLost: true},
	{name: "crash before", lost: true, crash: true},
	{name: "crash after", replyLost: true, crash: true},
	{name: "meanwhile", meanwhile: true},
	{name: "meanwhile", meanwhile: true},
}

// drawFault returns the zero fault for a write that is spared.
func (s *sim) drawFault(write string) fault {
	odds := 4
	if isClaim(write) {
		odds = 16 // a lease is four writes, and land should mostly get past them
	}
	if s.calm || !s.oneIn(odds) {
		return fault{}
	}
	f := pick(s, faults...)
	f.meanwhile = f.meanwhile && !s.willing
	s.logf("%s: %s", write, f.name)
	return f
}

// RoundTrip carries a process's requests to the sandbox, past the oracle and the faults.
func (p *process) RoundTrip(req *http.Request) (*http.Response, error) {
	p.polls.Load()
	if p.crashed {
		p.stop()
		return nil, p.ctx.Err()
	}
	if err := req.Context().Err(); err != nil {
		return nil, err
	}
	if p.loop == "land" || p.loop == repairLoop.name {
		p.noticeTurn()
	}
	var body []byte
	if req.Body != nil {
		body, _ = io.ReadAll(req.Body)
		req.Body = io.NopCloser(bytes.NewReader(body))
	}
	if req.Method == http.MethodGet || bytes.HasPrefix(body, []byte(`{"query":"query`)) {
		return p.hub.RoundTrip(req)
	}
	return p.write(req, string(body))
}

func (p *process) write(req *http.Request, body string) (*http.Response, error) {
	f := p.drawFault(req.Method + " " + req.URL.Path)
	if strings.HasSuffix(req.URL.Path, "/merge") {
		p.beforeMerge(req.URL.Path, body, f)
	} else if f.meanwhile {
		p.disturb(pick(p.sim, p.subjects...))
	}
	if f.crash {
		p.crashed = true
		defer p.stop()
	}
	if f.lost {
		return nil, io.ErrUnexpectedEOF
	}
	resp, err := p.hub.RoundTrip(req)
	if err == nil && f.replyLost {
		return nil, errors.Join(io.ErrUnexpectedEOF, resp.Body.Close())
	}
	return resp, err
}

// beforeMerge lets only a push come between Felipe's last look and its request: GitHub can pin a merge to a
// head, but not to a thread or a base.
func (p *process) beforeMerge(path, body string, f fault) {
	for _, c := range p.subjects {
		if strings.HasSuffix(path, fmt.Sprintf("/%d/merge", c.pr.Number())) {
			p.checkMerge(c, p.loop, body)
			if f.meanwhile {
				authorPushes(p.sim, c)
			}
			return
		}
	}
	p.failf("%s sends %s, for a PR that nobody gave it", p.loop, path)
}

// injectPushFaults does for git what RoundTrip does for the API. Its hooks run outside the bubble, where they
// may not cancel a context, so a process learns of its crash at its next request.
func (s *sim) injectPushFaults() {
	var f fault
	refuse := func(sandbox.Request) bool {
		if s.running.crashed {
			return true
		}
		f = s.drawFault("git push")
		s.running.crashed = f.crash
		if f.meanwhile {
			s.disturb(pick(s, s.subjects...))
		}
		return f.lost
	}
	loseReply := func(sandbox.Request) bool { return f.replyLost && !s.running.crashed }
	for _, injected := range []sandbox.Fault{
		{Op: "git push", Times: sandbox.Always, When: refuse, Status: http.StatusBadGateway},
		{Op: "git push", Times: sandbox.Always, When: loseReply, Status: http.StatusBadGateway, Perform: true},
	} {
		s.t.Cleanup(s.hub.Inject(injected))
	}
}
