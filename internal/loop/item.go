// Package loop holds what Felipe's loops have in common. A loop offers one pass, which returns an
// Item for each thing that it looked at. Lock keeps a second copy off the machine, and Schedule
// repeats the pass. Neither is needed for safety: the state is on GitHub, and passes may be repeated.
package loop

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// An Item is what one pass did about one issue or pull request. Its JSON form is a line of --json.
type Item struct {
	Issue    int     `json:"issue"`
	PR       string  `json:"pr"`
	Head     string  `json:"head"`
	Decision string  `json:"decision"`
	Detail   string  `json:"detail,omitempty"`
	Reason   string  `json:"reason"`
	Outcome  Outcome `json:"outcome"`
	Tokens   int     `json:"tokens,omitempty"`
}

// An Outcome is how an item ended, in one word.
type Outcome string

// The outcomes. All but the last four change something on GitHub.
const (
	Posted     Outcome = "posted"
	Deferred   Outcome = "deferred"
	Advised    Outcome = "advised"
	Merged     Outcome = "merged"
	Closed     Outcome = "closed"
	Split      Outcome = "split"
	Instructed Outcome = "instructed"
	Labelled   Outcome = "labelled"
	Rebased    Outcome = "rebased"
	Reran      Outcome = "reran"
	Readied    Outcome = "readied"
	Asked      Outcome = "asked"
	Answered   Outcome = "answered"
	Held       Outcome = "held"
	Voided     Outcome = "voided"
	Undone     Outcome = "undone"
	Escalated  Outcome = "escalated"
	Reviewed   Outcome = "reviewed"
	Waiting    Outcome = "waiting"
	Postponed  Outcome = "postponed"
	Skipped    Outcome = "skipped"
	Failed     Outcome = "failed"
)

// Acted reports whether the pass did something about the item.
func (o Outcome) Acted() bool {
	return !slices.Contains([]Outcome{"", Waiting, Postponed, Skipped, Failed}, o)
}

// rank puts what was done first, and failures last, where the eye stops.
func (o Outcome) rank() int {
	switch {
	case o.Acted():
		return 0
	case o == Failed:
		return 2
	}
	return 1
}

// Summary counts the items by outcome: "14 posted, 2 deferred, 1 failed".
func Summary(items []Item) string {
	if len(items) == 0 {
		return "nothing to do"
	}
	counts := map[Outcome]int{}
	for _, item := range items {
		counts[item.Outcome]++
	}
	outcomes := slices.SortedFunc(maps.Keys(counts), func(a, b Outcome) int {
		return cmp.Or(a.rank()-b.rank(), counts[b]-counts[a], cmp.Compare(a, b))
	})
	parts := make([]string, len(outcomes))
	for i, o := range outcomes {
		parts[i] = fmt.Sprintf("%d %s", counts[o], o)
	}
	return strings.Join(parts, ", ")
}

// AnyFailed reports whether the command should exit 1.
func AnyFailed(items []Item) bool {
	return slices.ContainsFunc(items, func(item Item) bool { return item.Outcome == Failed })
}
