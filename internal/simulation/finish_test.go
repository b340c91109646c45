package simulation

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"felipe/internal/sandbox"
	"felipe/internal/status"
)

// touchedPRsAreListed holds `felipe queue` to every open PR that Felipe has opened, written about in the queue,
// or reported on.
func touchedPRsAreListed(s *sim, c *subject) error {
	listed, err := (&status.Reader{GitHub: s.hub.MemoryClient("felipe"), Settings: s.cfg}).Queue(s.t.Context(), "")
	if err != nil {
		return err
	}
	written := slices.ContainsFunc(s.issues(c), func(issue sandbox.Issue) bool {
		intact := func(comment sandbox.Comment) bool { return comment.Author == "felipe" && comment.EditedAt.IsZero() }
		return issue.State().Author == "felipe" || slices.ContainsFunc(issue.State().Comments, intact)
	})
	written = written || slices.ContainsFunc(c.pr.State().Comments, func(comment sandbox.Comment) bool {
		return comment.Author == "felipe" && comment.EditedAt.IsZero() && markOf(comment).Kind == "land"
	})
	var errs []error
	for _, pr := range s.app.PRs() {
		// The parts of a split that was stopped half-way are on no record, and escalate finds them.
		made := pr.State().Author == "felipe" && s.isAnnounced(pr)
		if !pr.State().Open || !made && !(written && pr.Number() == c.pr.Number()) {
			continue
		}
		switch i := slices.IndexFunc(listed, func(l status.Standing) bool { return l.PR == pr.Ref().String() }); {
		case i < 0:
			errs = append(errs, fmt.Errorf("%s is open, and the queue does not list it", pr.Ref()))
		case listed[i].WaitsOn == "" || listed[i].WaitsOn == "nobody" || listed[i].Next == "":
			errs = append(errs, fmt.Errorf("nobody acts next on %+v", listed[i]))
		case listed[i].WaitsOn == "Felipe" && listed[i].NextAt.IsZero():
			errs = append(errs, fmt.Errorf("there is no time for the next step on %+v", listed[i]))
		}
	}
	return errors.Join(errs...)
}

// isAnnounced reports whether Felipe has said on an issue that is now closed that it opened the PR.
func (s *sim) isAnnounced(pr sandbox.PR) bool {
	names := func(c sandbox.Comment) bool {
		return c.Author == "felipe" && c.EditedAt.IsZero() && strings.Contains(c.Body, pr.Ref().String()+",")
	}
	return slices.ContainsFunc(s.queue.Issues(), func(issue sandbox.Issue) bool {
		return !issue.State().Open && slices.ContainsFunc(issue.State().Comments, names)
	})
}

const (
	changelog      = "CHANGELOG.md"
	changelogTitle = "# Changes\n"
	// roundsPerPR bounds how long the willing world takes, once the faults have stopped.
	roundsPerPR  = 6
	faultyRounds = 3
)

// snags are what keeps a good PR from merging. Each changes the PR that is about to be opened.
var snags = map[string]func(c *subject, spec *sandbox.PRSpec) (onBase sandbox.Files){
	"nothing": func(*subject, *sandbox.PRSpec) sandbox.Files { return nil },
	"a changelog": func(c *subject, spec *sandbox.PRSpec) sandbox.Files {
		spec.Files[changelog] = changelogTitle + "- " + c.file + "\n"
		return nil
	},
	"a flaky job": func(_ *subject, spec *sandbox.PRSpec) sandbox.Files {
		spec.Checks = sandbox.Red
		return nil
	},
	"a missing test": func(c *subject, spec *sandbox.PRSpec) sandbox.Files {
		spec.Files[c.file+".todo"] = "Add a test.\n"
		return nil
	},
	"a conflict":  func(c *subject, _ *sandbox.PRSpec) sandbox.Files { return sandbox.Files{c.file: "theirs\n"} },
	"a lock file": conflictInLockFile,
	"Dependabot": func(c *subject, spec *sandbox.PRSpec) sandbox.Files {
		spec.Author = "dependabot[bot]"
		return conflictInLockFile(c, spec)
	},
	"Copilot's draft": func(_ *subject, spec *sandbox.PRSpec) sandbox.Files {
		spec.Author, spec.Draft = "copilot-swe-agent[bot]", true
		return nil
	},
}

func conflictInLockFile(c *subject, spec *sandbox.PRSpec) sandbox.Files {
	spec.Files[c.file+".d/go.sum"] = "acme.example/" + c.file + " v1.1.0 h1:AAAA\n"
	return sandbox.Files{c.file + ".d/go.sum": "acme.example/zip v1.1.0 h1:BBBB\n"}
}

// With authors who do as they are asked and a model that approves what it can, every PR ends merged, and nothing is
// asked twice. Writes are lost and processes crash in the first rounds.
func TestAWillingWorldMergesEverything(t *testing.T) {
	w := newWorld(t)
	for seed := *firstSeed; seed < *firstSeed+max(*schedules/4, 1) && !t.Failed(); seed++ {
		w.reset(t)
		s := &sim{world: w, seed: seed, rng: rand.New(rand.NewPCG(uint64(seed), 1)), willing: true}
		synctest.Test(t, func(t *testing.T) {
			s.t = t
			s.agent = s.newAgent()
			s.arrangeSnags()
			s.injectPushFaults()
			s.finish()
			s.checkInvariants()
			if t.Failed() || *showSteps {
				t.Logf("the steps of seed %d:\n%s", seed, strings.Join(s.trace, "\n"))
			}
		})
	}
}

func (s *sim) arrangeSnags() {
	const age = 48 * time.Hour
	s.app.Push("main", sandbox.Change{Files: sandbox.Files{changelog: changelogTitle}, Age: 2 * age})
	s.app.SetRules("main", pick(s, sandbox.Rules{}, sandbox.Rules{Checks: []string{"ci"}, Strict: true}))
	for i := range 4 {
		c := &subject{file: fmt.Sprint("part", i)}
		spec := sandbox.PRSpec{Files: sandbox.Files{c.file: lines(3, c.file)}, Checks: sandbox.Green, Age: age}
		snag := pick(s, append(slices.Sorted(maps.Keys(snags)), "a changelog", "a changelog")...)
		onBase := snags[snag](c, &spec)
		c.pr = s.app.OpenPR(spec)
		if onBase != nil {
			s.app.Push("main", sandbox.Change{Files: onBase, Age: time.Hour})
		}
		if spec.Draft {
			c.pr.RequestReview("owner")
		}
		s.enqueue(c, time.Hour)
		s.subjects = append(s.subjects, c)
		s.logf("%s has %s", c.pr.Ref(), snag)
	}
	s.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return pick(s, sandbox.Green, sandbox.Running) })
	s.app.OnRerun(func(sandbox.Rerun) []sandbox.Check { return sandbox.Green })
}

func (s *sim) finish() {
	for round := 0; !s.allClosed(); round++ {
		if round == faultyRounds+roundsPerPR*len(s.subjects) {
			s.failf("after %d rounds, not all is merged", round)
			return
		}
		s.calm = round >= faultyRounds
		for _, l := range loops {
			if l.name != "land" {
				s.hub.Advance(30 * time.Minute)
				s.run(l)
			}
		}
		for _, c := range s.subjects {
			s.oblige(c)
			if err := touchedPRsAreListed(s, c); err != nil {
				s.failf("%v", err)
			}
		}
	}
	for _, c := range s.subjects {
		if !c.pr.State().Merged {
			s.failf("%s is closed unmerged", c.pr.Ref())
		}
	}
}

// oblige finishes the PR's checks, and has its author do what Felipe has asked of this head.
func (s *sim) oblige(c *subject) {
	pr := c.pr.State()
	if s.checkResult(c) == sandbox.Pending {
		c.pr.SetChecks(sandbox.Green...)
	}
	asks := func(comment sandbox.Comment) bool {
		m := markOf(comment)
		return m.Head == pr.Head && (m.Kind == "instruction" || m.Kind == "bot-rebase")
	}
	if pr.Open && slices.ContainsFunc(pr.Comments, asks) {
		s.logf("%s: its author pushes %.7s", c.pr.Ref(), c.pr.Recreate(sandbox.Change{
			Files: sandbox.Files{c.file: lines(4, c.file)},
		}))
	}
}

// willingAnswer is the first decision that helps, among those that the prompt allows.
func willingAnswer(prompt string) string {
	_, rest, _ := strings.Cut(prompt, "\nAllowed: ")
	line, _, _ := strings.Cut(rest, "\n")
	allowed := strings.Split(line, ", ")
	if strings.Contains(prompt, ".todo") {
		return "CEO: Add the test"
	}
	for _, verb := range []string{"rerun", "approve rebase", "approve"} {
		if slices.Contains(allowed, verb) {
			return "CEO: " + verb
		}
	}
	return "CEO: defer"
}

// nothingIsAskedTwice covers bots, and Felipe's own re-runs and instructions. An operator may repeat themselves.
func nothingIsAskedTwice(s *sim, c *subject) error {
	asked := map[string]int{}
	for _, comment := range c.pr.State().Comments {
		if m := markOf(comment); m.Kind == "bot-rebase" || m.Kind == "instruction" && s.willing {
			asked[m.Kind+" for "+m.Head]++
		}
	}
	for _, again := range s.app.Reruns() {
		if s.willing {
			asked["re-run of "+again.SHA]++
		}
	}
	for request, times := range asked {
		if times > 1 {
			return fmt.Errorf("the %s is asked for %d times", request, times)
		}
	}
	return nil
}
