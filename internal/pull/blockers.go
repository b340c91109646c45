package pull

import (
	"fmt"
	"slices"

	"felipe/internal/text"
	"felipe/persona"
)

// Rules are what a branch demands of a PR. The zero value demands nothing.
type Rules struct {
	Checks         []string
	Approvals      int
	ResolveThreads bool
	Signatures     bool // every commit must be signed
	Forbidden      []Method
}

// And is the stricter of two sets of rules: rulesets and classic protection both apply.
func (r Rules) And(other Rules) Rules {
	checks := slices.Concat(r.Checks, other.Checks)
	slices.Sort(checks)
	return Rules{
		Checks:         slices.Compact(checks),
		Approvals:      max(r.Approvals, other.Approvals),
		ResolveThreads: r.ResolveThreads || other.ResolveThreads,
		Forbidden:      slices.Concat(r.Forbidden, other.Forbidden),
		Signatures:     r.Signatures || other.Signatures,
	}
}

// A Cause is a kind of thing that keeps a PR from merging.
type Cause string

// The first two need a new head. The rest can clear while Felipe waits.
const (
	HasConflict   Cause = "conflict"
	IsBehind      Cause = "behind"
	IsDraft       Cause = "draft"
	IsStacked     Cause = "stacked"
	ChecksPending Cause = "checks"
	NotComputed   Cause = "unknown"
	RuleUnmet     Cause = "rule"
)

// SaysNotComputed words the cause NotComputed.
const SaysNotComputed = "GitHub has not said whether it can merge"

// SaysInherited words why a head with inherited commits counts as behind.
const SaysInherited = "it still holds the commits of the PR that it was stacked on"

// A Blocker is one reason why a PR cannot merge now.
type Blocker struct {
	Cause Cause
	Says  string // plain text, with outside names in it
}

// Blockers lists what no decision passes over, not even an operator's. An admin's token would merge
// past much of it, so GitHub's own refusal cannot be relied on.
func (s Snapshot) Blockers() []Blocker {
	var all []Blocker
	add := func(blocked bool, cause Cause, says string) {
		if blocked {
			all = append(all, Blocker{cause, says})
		}
	}
	add(s.Mergeability == persona.Conflicting || s.MergeState == Dirty, HasConflict, "it conflicts with "+s.Base)
	add(s.MergeState == Behind && !s.MergeQueue, IsBehind, "it is behind "+s.Base+", and the rules want it up to date")
	// While the PR underneath is open, its merge will call for a rebase anyway.
	add(len(s.Inherited) > 0 && s.Underneath.Number == 0, IsBehind, SaysInherited)
	add(s.Checks.State() == persona.ChecksRunning, ChecksPending, s.pendingChecks())
	add(s.Draft, IsDraft, "it is a draft")
	add(s.Underneath.Number != 0, IsStacked,
		fmt.Sprintf("it is stacked on PR %d, which is still open", s.Underneath.Number))
	add(s.MergeState == Blocked, RuleUnmet, s.unmetRule())
	known := []MergeState{Clean, HasHooks, Unstable, Behind}
	unknown := !s.Settled() || !slices.Contains(known, s.MergeState)
	add(len(all) == 0 && unknown, NotComputed, SaysNotComputed)
	return all
}

// BlockedBy is what the blocker with that cause says, or nothing.
func (s Snapshot) BlockedBy(cause Cause) string {
	for _, b := range s.Blockers() {
		if b.Cause == cause {
			return b.Says
		}
	}
	return ""
}

func (s Snapshot) pendingChecks() string {
	if held := s.Checks.Unapproved(); len(held) > 0 {
		return "these workflows await a person's approval on GitHub: " + text.List(held, 5)
	}
	return "checks are running: " + text.List(s.Checks.Names(Running), 5)
}

// unmetRule guesses, as GitHub gives no reason with BLOCKED.
func (s Snapshot) unmetRule() string {
	switch failed := s.Checks.Names(Fail, Cancelled); {
	case len(s.Objectors(nil)) > 0:
		return "changes are requested by " + text.List(s.Objectors(nil), 3)
	case s.NeedsReview:
		return "the branch's rules want an approving review"
	case len(failed) > 0:
		return "the branch's rules block it, and these checks did not pass: " + text.List(failed, 5)
	}
	return "a rule of the branch is not met, such as a required check or an open review thread"
}
