package simulation

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

var (
	armingLoop = loopKind{name: "land", run: func(p *process, subjects []*subject) ([]loop.Item, error) {
		lander := p.lander()
		lander.AutoMerge = true
		return p.landEach(lander, subjects)
	}}
	resumeLoop = loopKind{name: "resume", run: (*process).resume}
)

// armedActs are what can happen while GitHub waits for the check.
var armedActs = []act{
	{"the owner says no", 6, isOpen, ownerSaysNo},
	{"the owner relents", 6, saidNo, ownerRelents},
	{"the author pushes", 2, isOpen, authorPushes},
	{"the author drops a table", 1, isOpen, dropTable},
	{"the owner retargets", 1, isOpen, retarget},
}

// GitHub merges an armed PR without asking. So whatever was lost or crashed before, one undisturbed run of land or of
// resume has to leave auto-merge off wherever land itself would not merge.
func TestAutoMergeIsNeverLeftOnAgainstTheRules(t *testing.T) {
	w := newWorld(t)
	var outcomes []string
	for seed := *firstSeed; seed < *firstSeed+max(*schedules/2, 20) && !t.Failed(); seed++ {
		w.reset(t)
		rng := rand.New(rand.NewPCG(uint64(seed), 3))
		s := &sim{world: w, seed: seed, rng: rng, willing: true, slowCheck: true, replies: map[int64]reply{}}
		synctest.Test(t, func(t *testing.T) {
			s.t = t
			s.agent = s.newAgent()
			s.injectPushFaults()
			s.awaitCheck()
			if t.Failed() || *showSteps {
				t.Logf("the steps of seed %d:\n%s", seed, strings.Join(s.trace, "\n"))
			}
		})
		outcomes = append(outcomes, s.outcomes...)
	}
	for _, outcome := range []string{"land takes it back", "resume takes it back", "GitHub merges"} {
		if !slices.Contains(outcomes, outcome) && !t.Failed() {
			t.Errorf("no schedule had the outcome %q, so the simulation proves little", outcome)
		}
	}
}

func (s *sim) awaitCheck() {
	s.app.Push("release", sandbox.Change{Files: sandbox.Files{"VERSION": "1\n"}, Age: 72 * time.Hour})
	for _, base := range []string{"main", "release"} {
		s.app.SetRules(base, sandbox.Rules{Checks: []string{"ci"}})
	}
	s.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Running })
	c := &subject{file: "part"}
	files := sandbox.Files{c.file: lines(3, c.file)}
	c.pr = s.app.OpenPR(sandbox.PRSpec{Files: files, Checks: sandbox.Running, Age: time.Hour})
	s.subjects = []*subject{c}

	for range pick(s, 1, 2, 3, 4) {
		s.hub.Advance(pick(s, time.Second, time.Minute, 10*time.Minute))
		s.run(armingLoop, c)
		s.hub.Advance(pick(s, 0, time.Second, time.Minute))
		s.doOneOf(armedActs, c)
		wasArmed := isArmed(c)
		if s.oneIn(2) {
			s.run(pick(s, armingLoop, resumeLoop), c)
		}
		l := pick(s, armingLoop, resumeLoop)
		s.runUndisturbed(l, c)
		if isArmed(c) {
			s.checkArmed(c)
		} else if wasArmed {
			s.outcomes = append(s.outcomes, l.name+" takes it back")
		}
	}
	c.pr.SetChecks(sandbox.Green...)
	if c.pr.State().Merged {
		s.outcomes = append(s.outcomes, "GitHub merges")
	}
}

func isArmed(c *subject) bool { return c.pr.State().AutoMergeBy != "" }

// checkArmed holds an armed PR to the rules of land's own merges, other than those that GitHub waits for.
func (s *sim) checkArmed(c *subject) {
	m := mergeRequest{sim: s, c: c, pr: c.pr.State(), by: byLand}
	if no := s.standingNo(c, byLand); no != "" {
		s.failf("auto-merge is on in spite of %s", no)
	}
	if m.dropsTable() || len(s.openIssues(c)) > 0 {
		s.failf("auto-merge is on for a PR that a person has to decide on")
	}
}
