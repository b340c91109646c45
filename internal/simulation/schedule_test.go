package simulation

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"felipe/internal/sandbox"
)

const (
	stepsPerSchedule = 14
	maxCalmRounds    = 20
)

// A sim is one schedule.
type sim struct {
	*world
	t        *testing.T
	seed     int
	rng      *rand.Rand
	subjects []*subject
	agent    *codingAgent
	running  *process
	polls    atomic.Int64 // shows the race detector that land wakes after what was done between its polls
	trunk    trunk
	frozen   bool
	calm     bool // the faults have stopped
	willing  bool // nobody stands in the way, and the model approves what it can

	slowCheck bool // it does not finish while land waits

	replies  map[int64]reply // by comment
	trace    []string
	outcomes []string // such as "land merged"
}

// simulate runs one schedule in a synctest bubble. There this machine's clock moves only while all wait, so
// Felipe's pauses cost nothing and its estimate of GitHub's time does not depend on the load.
func simulate(t *testing.T, w *world, seed int) *sim {
	t.Helper()
	w.reset(t)
	w.cfg.ReviewMaxLines = 800 * (seed % 2)
	w.cfg.Inbox = seed%4 == 1
	s := &sim{world: w, seed: seed, rng: rand.New(rand.NewPCG(uint64(seed), 0)), replies: map[int64]reply{}}
	synctest.Test(t, func(t *testing.T) {
		s.t = t
		s.agent = s.newAgent()
		s.arrange()
		s.injectPushFaults()
		if s.oneIn(2) { // or the owner would mostly speak before Felipe
			s.run(decideLoop)
		}
		for range stepsPerSchedule {
			s.hub.Advance(pick(s, 0, time.Second, time.Minute, 2*time.Hour, 2*time.Hour))
			s.step()
			if s.allClosed() && s.oneIn(3) { // only an undo or a reopening could still matter
				break
			}
		}
		s.calmDown()
		s.checkInvariants()
		s.checkInbox()
		if t.Failed() || *showSteps {
			t.Logf("the steps of seed %d:\n%s", seed, strings.Join(s.trace, "\n"))
		}
	})
	return s
}

func (s *sim) step() {
	c := pick(s, s.subjects...)
	if s.rng.IntN(5) < 2 {
		s.disturb(c)
		return
	}
	l := pickByWeight(s, loops, func(l loopKind) int { return l.weight(s, c) })
	if l.name == "land" && s.seed%3 == 0 { // these owners run the service in its place
		l = repairLoop
	}
	s.run(l, c)
}

func (s *sim) allClosed() bool {
	return !slices.ContainsFunc(s.subjects, func(c *subject) bool { return isOpen(s, c) || len(s.openIssues(c)) > 0 })
}

// calmDown stops the faults, and runs all loops until they have nothing more to write.
func (s *sim) calmDown() {
	s.calm = true
	s.logf("the faults stop")
	if s.frozen {
		s.logf("%s", toggleFreeze(s, nil))
	}
	for range maxCalmRounds {
		s.hub.ClearRequests()
		for _, c := range s.subjects {
			if result := s.checkResult(c); result == "" || result == sandbox.Pending {
				c.pr.SetChecks(sandbox.Green...)
			}
		}
		s.hub.Advance(2 * time.Hour)
		unqueued := slices.DeleteFunc(slices.Clone(s.subjects), func(c *subject) bool { return !isUnqueued(s, c) })
		for _, l := range loops {
			s.run(l, unqueued...)
		}
		if !slices.ContainsFunc(s.hub.Writes(), func(r sandbox.Request) bool { return !isClaim(r.Path) }) {
			return
		}
	}
	s.failf("Felipe never stops writing")
}

// isClaim recognises the writes of a lease. Each new land process takes one to learn that it has handed over.
func isClaim(path string) bool {
	return strings.Contains(path, "/git/commits") || strings.Contains(path, "/git/refs")
}

func (s *sim) logf(format string, args ...any) {
	s.trace = append(s.trace, s.hub.Now().Format("02 15:04:05 ")+fmt.Sprintf(format, args...))
}

func (s *sim) failf(format string, args ...any) {
	s.logf("FAILED: "+format, args...)
	s.t.Errorf("seed %d: %s", s.seed, fmt.Sprintf(format, args...))
}

func (s *sim) oneIn(n int) bool { return s.rng.IntN(n) == 0 }

func pick[T any](s *sim, from ...T) T { return from[s.rng.IntN(len(from))] }

func pickByWeight[T any](s *sim, from []T, weight func(T) int) T {
	var lots []T
	for _, option := range from {
		lots = append(lots, slices.Repeat([]T{option}, weight(option))...)
	}
	return pick(s, lots...)
}
