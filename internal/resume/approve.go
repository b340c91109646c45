package resume

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

const (
	// maxRebases ends a chase after a base that keeps moving.
	maxRebases = 5
	// turnLength is how long other PRs wait for one that was rebased.
	turnLength = time.Hour
)

// needsRebase reports whether an approved rebase is still to do, or has to be done again.
func (v view) needsRebase() bool {
	if v.Order.Verb != hitl.ApproveRebase || !v.cfg.Merge || v.pr.Queued {
		return false
	}
	if v.Order.Carried {
		return slices.ContainsFunc(v.pr.Blockers(), pull.Blocker.NeedsRebase)
	}
	return !v.upToDate
}

// rejudge holds Felipe's own order to the policy once more. It stops the order if the policy no longer
// allows it, or cannot tell yet.
func (v view) rejudge() (s step, stopped bool) {
	o, f, policy, verb := v.Order, v.evidence.Facts, v.cfg.Policy(), v.Order.Verb
	if o.Carried && !v.needsRebase() {
		verb, policy.ApproveMaxLines = hitl.Approve, policy.RebaseMaxLines
	}
	if o.Survivor != 0 {
		if v.Survivor == pull.Merged {
			return step{}, false
		}
		if !slices.ContainsFunc(f.Rivals, func(r persona.Rival) bool { return r.Number == o.Survivor && r.Better }) {
			return v.void(fmt.Sprintf("PR %d is no longer the better duplicate", o.Survivor)), true
		}
	}
	verdict := policy.Judge(f)
	if verdict.Allows(verb) && v.pr.Settled() {
		return step{}, false
	}
	if best := policy.Judge(hopeful(f, verb)); !best.Allows(verb) {
		return v.void(strings.Join(best.Against(verb), "; ")), true
	}
	if !v.pr.Settled() {
		return v.wait(string(pull.NotComputed), "GitHub has not said whether it can merge"), true
	}
	return v.awaitChecks(verdict.Against(verb)[0]), true
}

// hopeful settles what is still open in the way that favours the decision.
func hopeful(f persona.Facts, verb hitl.Verb) persona.Facts {
	switch {
	case verb == hitl.Deny && (f.Checks == persona.ChecksRunning || f.Checks == persona.ChecksUnreadable):
		f.Checks = persona.ChecksFailed
	case f.Checks != persona.ChecksFailed && f.Checks != persona.ChecksCancelled:
		f.Checks = persona.ChecksPassed
	}
	if f.Mergeability == persona.MergeUnknown {
		f.Mergeability, f.Behind = persona.Mergeable, true
	}
	return f
}

// awaitChecks is wait, with no notice after a rebase: its record has said so already.
func (v view) awaitChecks(why string) step {
	s := v.wait(string(pull.ChecksPending), why)
	if v.Order.Carried && s.marker.Kind == hitl.KindWaiting {
		s.action, s.holdsTurn = rest, v.now.Sub(v.Order.RebasedAt) < turnLength
	}
	return s
}

// approve is the next step of an approval that is an operator's, or that the policy still allows.
func (v view) approve() step {
	o, pr, checks := v.Order, v.pr, v.pr.Checks.State()
	wanting := !v.labelled || !v.reviewed
	switch {
	case !v.cfg.Merge:
		s := v.done(loop.Labelled, "labelled "+v.cfg.ApprovedLabel,
			fmt.Sprintf("Labelled %s %s, %s. Merging it is left to you.", v.subject(), text.Code(v.cfg.ApprovedLabel), v.whose()))
		return v.giving(s, wanting)
	case pr.Queued && o.Queued:
		if s := v.wait("queue", "it is in the merge queue"); s.marker.Kind == hitl.KindFailed {
			return s
		}
		return step{outcome: loop.Waiting, says: "it is in the merge queue"}
	case o.Queued:
		return v.fail("the merge queue dropped it, most likely because a check failed there")
	case o.Own && pr.Stranded != "":
		return v.fail(pr.Stranded + "; change its base, or approve it as it is")
	case v.needsRebase():
		return v.rebase()
	case v.settling():
		return step{outcome: loop.Waiting, says: "for checks to register on the rebased head", holdsTurn: true}
	case o.Verb == hitl.ApproveRebase && (checks == persona.ChecksFailed || checks == persona.ChecksCancelled):
		return v.fail("it is up to date, but these checks did not pass: " + text.List(pr.Checks.Names(pull.Fail, pull.Cancelled), 5))
	case o.Verb == hitl.ApproveRebase && checks != persona.ChecksPassed && (checks != persona.ChecksNone || v.cfg.RequireChecks):
		return v.awaitChecks("the checks of its new head have not passed yet")
	case len(v.newlyFailed()) > 0:
		return v.askAgain(hitl.KindQuestion, "these checks failed afterwards: "+text.List(v.newlyFailed(), 5))
	case slices.ContainsFunc(pr.Opinions, func(r pull.Opinion) bool { return !r.Approves && r.Writer && r.At.After(o.At) }):
		return v.askAgain(hitl.KindQuestion, "a reviewer requested changes afterwards")
	}

	s := v.merged()
	s.action = mergePR
	if blockers := pr.Blockers(); len(blockers) > 0 {
		if s = v.blocked(blockers[0]); s.marker.Kind != hitl.KindWaiting {
			return s
		}
		// A label that somebody takes off while the PR waits is not put back at every pass.
		wanting = !v.reviewed || !v.labelled && o.WaitsFor == ""
	}
	return v.giving(s, wanting)
}

// giving has the label and the review given before a step. What an earlier approval of the same target
// was given serves again; what one of another target was given is taken back first.
func (v view) giving(s step, wanting bool) step {
	if v.Lapsed == nil || v.Lapsed.Target.Is(v.PR.Target) || v.gave {
		s.takeBack = nil
	}
	s.give = wanting || s.takeBack != nil
	return s
}

func (v view) blocked(b pull.Blocker) step {
	switch {
	case !b.NeedsRebase():
		return v.wait(string(b.Cause), b.Says)
	case v.Order.Own && v.cfg.Policy().Judge(v.evidence.Facts).Allows(hitl.ApproveRebase):
		return v.void(b.Says)
	}
	return v.fail(b.Says + ", so it needs a rebase first")
}

// newlyFailed lists the checks that failed after an operator approved. They passed over what was red at
// the time, not over what they could not know.
func (v view) newlyFailed() []string {
	var names []string
	waited := v.Order.WaitsFor == string(pull.ChecksPending)
	for _, c := range v.pr.Checks.With(pull.Fail, pull.Cancelled) {
		if c.Finished.After(v.Order.At) || waited && (c.Finished.IsZero() || c.Finished.Equal(v.Order.At)) {
			names = append(names, c.Name)
		}
	}
	return names
}

func (v view) rebase() step {
	switch pr := v.pr; {
	case pr.Fork && (pr.HeadRepo == "" || !pr.Editable):
		return v.fail("its branch is in a fork that maintainers may not push to")
	case !pr.Fork && pr.Branch == pr.DefaultBranch:
		return v.fail("its branch is the repository's default branch, which I never rewrite")
	case len(v.Order.Rebases) >= maxRebases:
		return v.fail(fmt.Sprintf("I have rebased it %d times, and it still needs another", maxRebases))
	case pr.MergeState == pull.Behind && v.turn.Number != 0 && !v.turn.Is(pr.PR):
		return step{takeBack: v.Lapsed, outcome: loop.Waiting, says: fmt.Sprintf("for its turn, after %s", v.turn)}
	}
	// The new head has to earn the label: its patch may turn out to be another.
	s := step{action: rebasePR, takeBack: v.Lapsed, outcome: loop.Rebased, says: "rebased onto " + v.pr.Base}
	if v.Order.Carried {
		s.takeBack = &v.Order
	}
	return s
}
