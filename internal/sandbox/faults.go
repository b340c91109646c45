package sandbox

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"
)

// A Request is one request, as the log and the faults see it.
type Request struct {
	Login string
	// Op is a GraphQL operation's name ("Snapshots"), a REST route below its repository as in the table
	// in rest.go ("PUT pulls/{n}/merge"), "git refs", "git fetch" or "git push".
	Op     string
	Repo   string // as it was asked for; of a batch, the first
	Number int    // of the issue or PR, if it names one
	Path   string // with the query
	Body   string // empty for git
	Write  bool
	Status int // zero until it is answered, and if the reply was dropped
}

// A Limit is one of the forms of a rate limit.
type Limit int

// In GraphQL, Primary comes with status 200.
const (
	Primary       Limit = iota + 1 // 403, nothing remaining, and a reset time
	Secondary                      // 403 with Retry-After
	SecondaryBare                  // 403 that says so only in its message; Wait is not sent
	TooMany                        // 429 with Retry-After
)

// Always is the Times of a fault that stays until it is removed.
const Always = -1

// A Fault watches or disturbs requests. With only Before or After it is a hook.
type Fault struct {
	Op    string             // empty matches any
	When  func(Request) bool // nil matches any
	Skip  int                // matches to let by first
	Times int                // zero is once

	Latency time.Duration // of real time
	Before  func(Request)
	After   func(Request) // before the reply is sent

	Status   int    // answer with this
	Message  string // and these words
	Drop     bool   // or not at all
	Perform  bool   // although the request takes effect
	TooHeavy bool   // or, in GraphQL, with 200 and RESOURCE_LIMITS_EXCEEDED at a field
	Limit    Limit
	Wait     time.Duration // that the limit asks for; default: a minute
}

// Writes is a When that matches what can change something.
func Writes(r Request) bool { return r.Write }

// Inject adds a fault. Every matching fault's hooks run, and the first one that fails the request decides how.
func (s *Sandbox) Inject(f Fault) (remove func()) {
	defer s.lock()()
	f.Times, f.Wait = cmp.Or(f.Times, 1), cmp.Or(f.Wait, time.Minute)
	s.faults = append(s.faults, &f)
	return func() {
		defer s.lock()()
		f.Times = 0
	}
}

func (s *Sandbox) faultsFor(r Request) []Fault {
	s.mu.Lock()
	s.faults = slices.DeleteFunc(s.faults, func(f *Fault) bool { return f.Times == 0 })
	matching := slices.Clone(s.faults)
	s.mu.Unlock()
	matching = slices.DeleteFunc(matching, func(f *Fault) bool {
		return f.Op != "" && f.Op != r.Op || f.When != nil && !f.When(r)
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	var due []Fault
	for _, f := range matching {
		if f.Skip > 0 {
			f.Skip--
		} else if f.Times != 0 {
			f.Times--
			due = append(due, *f)
		}
	}
	return due
}

func (f Fault) fails() bool { return f.Status != 0 || f.Drop || f.TooHeavy || f.Limit != 0 }

func (f Fault) reply(graphql bool, now time.Time) reply {
	const secondary = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
	seconds := fmt.Sprint(int(f.Wait.Seconds()))
	switch f.Limit {
	case Primary:
		out := refuse(http.StatusForbidden, "API rate limit exceeded")
		if graphql {
			limited := []problem{{Type: "RATE_LIMITED", Message: "API rate limit exceeded"}}
			out = answer(http.StatusOK, fields{"errors": limited})
		}
		return out.with("X-Ratelimit-Remaining", "0").with("X-Ratelimit-Reset", fmt.Sprint(now.Add(f.Wait).Unix()))
	case Secondary:
		return refuse(http.StatusForbidden, secondary).with("Retry-After", seconds)
	case SecondaryBare:
		return refuse(http.StatusForbidden, secondary)
	case TooMany:
		return refuse(http.StatusTooManyRequests, "Too Many Requests").with("Retry-After", seconds)
	}
	switch {
	case f.Drop:
		return reply{}
	case f.TooHeavy:
		heavy := problem{"RESOURCE_LIMITS_EXCEEDED", "Resource limits for this query exceeded.", []any{"repository"}}
		return answer(http.StatusOK, fields{"data": fields{"repository": nil}, "errors": []problem{heavy}})
	case graphql && f.Status == http.StatusOK:
		return answer(http.StatusOK, fields{"errors": []problem{{Message: f.Message}}})
	}
	return refuse(f.Status, cmp.Or(f.Message, http.StatusText(f.Status)))
}

// Requests is the log, in the order answered.
func (s *Sandbox) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.log)
}

// Writes is the writes in the log, refused ones too.
func (s *Sandbox) Writes() []Request {
	return slices.DeleteFunc(s.Requests(), func(r Request) bool { return !r.Write })
}

// ClearRequests empties the log, which otherwise only grows.
func (s *Sandbox) ClearRequests() {
	defer s.lock()()
	s.log = nil
}
