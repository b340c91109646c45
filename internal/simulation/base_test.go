package simulation

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"felipe/internal/sandbox"
)

const (
	// poison ends the name of a file with which a PR is green, and main is red.
	poison         = ".poison"
	stepsOnTheBase = 30
)

// A trunk is what the oracle knows about main and its own CI.
type trunk struct {
	tips []string // oldest first
	// evident is the first failing commit of a break that was plain to see when the running resume began.
	evident string
}

// trunkActs are what happens to main while Felipe merges into it.
var trunkActs = []struct {
	name   string
	weight int
	do     func(*sim)
}{
	{"main's checks finish", 8, (*sim).finishOnTrunk},
	{"the PRs' checks finish", 4, (*sim).finishOnPRs},
	{"the owner approves a PR", 3, (*sim).ownerApprovesOne},
	{"the owner pushes a note", 1, func(s *sim) { s.ownerPushes(sandbox.Files{"NOTES": s.app.Tip("main")}) }},
	{"the owner breaks main", 1, func(s *sim) { s.ownerPushes(sandbox.Files{"own" + poison: s.app.Tip("main")}) }},
	{"the owner edits the poison", 1, func(s *sim) { s.ownerPushes(s.poisonReplacedBy(s.app.Tip("main"))) }},
	{"the owner mends main", 2, func(s *sim) { s.ownerPushes(s.poisonReplacedBy(sandbox.Deleted)) }},
}

// Some merges break main. Its checks are slow, flaky or cancelled, the owner pushes there too, and Felipe's writes
// are lost and its processes crash.
func TestSomeMergesBreakTheBase(t *testing.T) {
	w := newWorld(t)
	w.cfg.Grace = 0
	seen := map[string]int{}
	count := max(*schedules/4, min(*schedules, 40)) // each is long
	for seed := *firstSeed; seed < *firstSeed+count && !t.Failed(); seed++ {
		w.reset(t)
		w.cfg.AutoRevert = seed%2 == 0
		w.cfg.Retest = seed%5 == 0
		s := &sim{
			world: w, seed: seed, rng: rand.New(rand.NewPCG(uint64(seed), 2)), willing: true,
			replies: map[int64]reply{},
		}
		synctest.Test(t, func(t *testing.T) {
			s.t = t
			s.agent = s.newAgent()
			s.arrangeTrunk()
			s.injectPushFaults()
			for range stepsOnTheBase {
				s.stepOnTrunk()
			}
			s.calmTrunk()
			for _, outcome := range s.checkTrunk() {
				seen[outcome]++
			}
			if t.Failed() || *showSteps {
				t.Logf("the steps of seed %d:\n%s", seed, strings.Join(s.trace, "\n"))
			}
		})
	}
	t.Log(seen)
	for _, outcome := range []string{"re-run", "revert merged", "revert closed", "issue with no revert"} {
		if seen[outcome] == 0 && *schedules >= 40 && !t.Failed() {
			t.Errorf("no schedule had the outcome %q, so the simulation proves little", outcome)
		}
	}
}

func (s *sim) arrangeTrunk() {
	s.trunk.tips = []string{s.app.Tip("main")}
	s.app.SetChecks(s.app.Tip("main"), smoke(sandbox.Success)...)
	for i := range 4 {
		c := &subject{file: fmt.Sprint("part", i, pick(s, "", poison))}
		c.pr = s.app.OpenPR(sandbox.PRSpec{
			Files: sandbox.Files{c.file: lines(3, fmt.Sprint("part", i))}, Age: time.Hour,
			Checks: pick(s, sandbox.Green, sandbox.Running),
		})
		if s.oneIn(2) {
			s.enqueue(c, time.Hour)
		}
		s.subjects = append(s.subjects, c)
		s.logf("%s adds %s", c.pr.Ref(), c.file)
	}
	s.app.OnHead(func(pr sandbox.PR, _ string) []sandbox.Check {
		if !slices.ContainsFunc(s.subjects, func(c *subject) bool { return c.pr.Number() == pr.Number() }) {
			s.subjects = append(s.subjects, &subject{pr: pr, revert: true})
		}
		return pick(s, sandbox.Green, sandbox.Running)
	})
	s.app.OnTip("main", func(sha string) []sandbox.Check {
		s.trunk.tips = append(s.trunk.tips, sha)
		truth := s.truthAbout(sha)
		result := pick(s, truth, truth, truth, sandbox.Pending, sandbox.Pending, sandbox.Failure, sandbox.Cancelled)
		s.logf("main is at %.7s, and its check is %s", sha, result)
		return smoke(result)
	})
	s.app.OnRerun(func(again sandbox.Rerun) []sandbox.Check {
		return smoke(pick(s, s.truthAbout(again.SHA), sandbox.Pending))
	})
}

func smoke(result sandbox.Result) []sandbox.Check {
	return []sandbox.Check{{Name: "smoke", Event: "push", Result: result}}
}

func isPoison(file string) bool { return strings.HasSuffix(file, poison) }

// truthAbout is how main's check ends on a commit when nothing disturbs it.
func (s *sim) truthAbout(sha string) sandbox.Result {
	if slices.ContainsFunc(slices.Collect(maps.Keys(s.app.Files(sha))), isPoison) {
		return sandbox.Failure
	}
	return sandbox.Success
}

func (s *sim) stepOnTrunk() {
	s.hub.Advance(pick(s, time.Second, time.Minute, 5*time.Minute))
	if s.oneIn(3) {
		var lots []int
		for i, a := range trunkActs {
			lots = append(lots, slices.Repeat([]int{i}, a.weight)...)
		}
		a := trunkActs[pick(s, lots...)]
		s.logf("%s", a.name)
		a.do(s)
		return
	}
	s.runOnTrunk(pick(s, "resume", "resume", "resume", "decide", "land"), pick(s, s.subjects...))
}

func (s *sim) runOnTrunk(name string, subjects ...*subject) {
	if b := s.trunkBreak(); b.confirmed && name == "resume" {
		s.trunk.evident = b.commit
	}
	s.run(loops[slices.IndexFunc(loops, func(l loopKind) bool { return l.name == name })], subjects...)
	s.trunk.evident = ""
}

// calmTrunk stops the faults, and gives resume the time to deal with what is there.
func (s *sim) calmTrunk() {
	s.calm = true
	s.logf("the faults stop")
	for range maxCalmRounds {
		s.hub.ClearRequests()
		s.finishOnTrunk()
		s.finishOnPRs()
		s.hub.Advance(5 * time.Minute)
		s.runOnTrunk("resume")
		if len(s.hub.Writes()) == 0 {
			return
		}
	}
	s.failf("Felipe never stops writing")
}

func (s *sim) finishOnTrunk() {
	for _, sha := range s.trunk.tips {
		if s.resultOn(sha) == sandbox.Pending && (s.calm || !s.oneIn(4)) {
			s.app.SetChecks(sha, smoke(s.truthAbout(sha))...)
		}
	}
}

func (s *sim) finishOnPRs() {
	for _, c := range s.subjects {
		if s.checkResult(c) == sandbox.Pending {
			c.pr.SetChecks(sandbox.Green...)
		}
	}
}

// ownerApprovesOne takes the newest PR in the queue, which is a revert if there is one.
func (s *sim) ownerApprovesOne() {
	for _, c := range slices.Backward(s.subjects) {
		if open := s.openIssues(c); len(open) > 0 && c.pr.State().Open {
			yes := reply{text: "CEO: approve", means: "yes", then: target{c.pr.Head(), "main"}}
			s.replies[open[0].Comment("owner", yes.text)] = yes
			return
		}
	}
}

func (s *sim) ownerPushes(files sandbox.Files) {
	if len(files) > 0 {
		s.app.Push("main", sandbox.Change{By: "owner", Files: files})
	}
}

func (s *sim) poisonReplacedBy(content string) sandbox.Files {
	files := sandbox.Files{}
	for file := range s.app.Files("main") {
		if isPoison(file) {
			files[file] = content
		}
	}
	return files
}
