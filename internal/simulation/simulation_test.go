// Package simulation interleaves Felipe's loops with everything that people, CI, the network, a model and a
// coding agent can do, and holds them to their promises. It has only tests.
//
// Each thing that can be added is a row of a table:
//
//	loops_test.go   loops      what Felipe runs
//	acts_test.go    acts       what others do
//	no_test.go      ways       how the owner says no
//	faults_test.go  faults     what befalls a write
//	merges_test.go  mergeRules what must hold when a merge is sent
//	rest_test.go    invariants what must hold at the end
//	finish_test.go  snags      what keeps a good PR from merging, in a world where all are willing
//	base_test.go    trunkActs  what happens to main, in a world where some merges break it
//
// mergeRules and invariants are the oracle. It reads the sandbox and what the simulation itself did, and calls none of
// Felipe's parsers, gates or state machines.
package simulation

import (
	"flag"
	"fmt"
	"regexp"
	"runtime/debug"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var (
	schedules = flag.Int("schedules", 40, "how many schedules TestSimulation runs")
	firstSeed = flag.Int("seed", 1, "the seed of the first schedule")
	showSteps = flag.Bool("steps", false, "print the steps of schedules that pass too")
)

// wanted is what 40 schedules have to bring about, or they prove little.
var wanted = []string{
	"resume merged", "resume closed", "resume held", "resume asked", "resume answered", "decide posted",
	"escalate escalated", "land merged", "land escalated", "land skipped", "agent fixes",
	"explain foretells", "repair service", "repair ready",
}

func TestSimulation(t *testing.T) {
	const workers = 2
	defer debug.SetGCPercent(debug.SetGCPercent(800)) // the heap is a few megabytes
	var mu sync.Mutex
	seen := map[string]int{}
	t.Run("worker", func(t *testing.T) {
		for worker := range workers {
			t.Run("", func(t *testing.T) {
				t.Parallel()
				w := newWorld(t)
				for seed := *firstSeed + worker; seed < *firstSeed+*schedules && !t.Failed(); seed += workers {
					s := simulate(t, w, seed)
					mu.Lock()
					for _, outcome := range s.outcomes {
						seen[outcome]++
					}
					mu.Unlock()
				}
			})
		}
	})
	t.Log(seen)
	for _, outcome := range wanted {
		if seen[outcome] == 0 && *schedules >= 40 && !t.Failed() {
			t.Errorf("no schedule had the outcome %q, so the simulation proves little", outcome)
		}
	}
}

// The sandbox numbers its objects from one schedule to the next.
var objectID = regexp.MustCompile(`\b4\d{9}\b`)

var commitID = regexp.MustCompile(`\b[0-9a-f]{7}([0-9a-f]{33})?\b`)

// numberCommits names commits in the order of their first mention. Git dates an agent's by the real clock.
func numberCommits(trace string) string {
	numbers := map[string]int{}
	return commitID.ReplaceAllStringFunc(trace, func(id string) string {
		if numbers[id[:7]] == 0 {
			numbers[id[:7]] = len(numbers) + 1
		}
		return fmt.Sprint("commit", numbers[id[:7]])
	})
}

func TestASeedRepeatsWithAColdOrWarmCache(t *testing.T) {
	w := newWorld(t)
	steps := func(seed int) string {
		return numberCommits(objectID.ReplaceAllString(strings.Join(simulate(t, w, seed).trace, "\n"), "ID"))
	}
	for seed := *firstSeed; seed < *firstSeed+max(*schedules/8, 1); seed++ {
		if diff := cmp.Diff(steps(seed), steps(seed)); diff != "" {
			t.Errorf("seed %d: %s", seed, diff)
		}
	}
}
