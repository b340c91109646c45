package plan

import (
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

// A subject is what the gate's rules look at: a view, and what the policy makes of it.
type subject struct {
	View
	review   bool            // whether it needs a full review
	verb     hitl.Verb       // the approval whose conditions apply
	verdict  persona.Verdict // on the facts as they are
	bestCase persona.Verdict // if all that is still open turns out well
}

func newSubject(v View, by Authority) subject {
	s := subject{View: v, verb: hitl.Approve}
	policy := v.Policy.Policy
	facts := v.Facts
	if by&ownOrder != 0 && v.Phase == hitl.Ordered {
		if v.Order.Verb == hitl.ApproveRebase { // it may have been approved under either limit
			policy.ApproveMaxLines = max(policy.ApproveMaxLines, policy.RebaseMaxLines)
		}
		if v.rebaseOrdered() || v.needsRebase() {
			s.verb, facts = hitl.ApproveRebase, v.factsForRebase()
		}
	}
	s.review = v.Policy.NeedsReview(bestCaseFacts(facts, s.verb), s.verb)
	s.verdict = policy.Judge(facts)
	s.bestCase = policy.Judge(bestCaseFacts(facts, s.verb))
	return s
}

// bestCaseFacts settles what is still open in the way that favours a decision.
func bestCaseFacts(f persona.Facts, verb hitl.Verb) persona.Facts {
	switch {
	case verb == hitl.Deny && (f.Checks == persona.ChecksRunning || f.Checks == persona.ChecksUnreadable):
		f.Checks = persona.ChecksFailed
	case verb.Approves() && f.Checks == persona.ChecksFailed && f.FailsOnBase:
		f.Checks, f.Behind = persona.ChecksPassed, true // once the base is mended
	case f.Checks != persona.ChecksFailed && f.Checks != persona.ChecksCancelled:
		f.Checks = persona.ChecksPassed
	}
	if f.Mergeability == persona.MergeUnknown {
		f.Mergeability = persona.Mergeable
		f.Behind = true
	}
	return f
}

// failure is what one of the policy's rules found, if it failed.
func (s subject) failure(verdict persona.Verdict, name string) string {
	for _, r := range verdict.Rules {
		if r.Name == name && !r.Passed && slices.Contains(r.For, s.verb) {
			return r.Says
		}
	}
	return ""
}

// failsPolicy asks one rule of [persona.Policy.Judge], and fails only where waiting cannot help.
func failsPolicy(name string) func(subject) string {
	return func(s subject) string { return s.failure(s.bestCase, name) }
}

// failsOnGitHub asks [pull.Snapshot.Blockers] for one cause.
func failsOnGitHub(cause pull.Cause) func(subject) string {
	return func(s subject) string { return s.PR.BlockedBy(cause) }
}

// when is says if the condition holds, and otherwise nothing.
func when(condition bool, says string) string {
	if condition {
		return says
	}
	return ""
}

func notGathered(s subject) string {
	return when(!s.Gathered, "it has not been read in full")
}

func isRevert(s subject) string {
	return when(s.PR.IsRevert(), "it is a revert, which is left to the operator who asked for it")
}

func inGrace(s subject) string {
	return when(s.Phase == hitl.Ordered && s.graceLeft() > 0, "operators may still override the decision")
}

func baseIsGone(s subject) string {
	return when(s.PR.BaseTip == "", "its base branch is gone")
}

func asksForPerson(s subject) string {
	return when(pull.Has(s.PR.Labels, pull.NeedsHuman), "it is labelled "+pull.NeedsHuman)
}

func workflowsAwaitApproval(s subject) string {
	return when(len(s.PR.Checks.Unapproved()) > 0, s.PR.BlockedBy(pull.ChecksPending))
}

func changesNothing(s subject) string {
	return when(len(s.Facts.Paths) == 0, "it changes nothing")
}

// lacksReview is for an approval from a time when the rules asked for none.
func lacksReview(s subject) string {
	approved := s.Phase == hitl.Ordered && s.Order.Own && s.Order.Verb.Approves()
	return when(approved && s.review && !s.Order.Reviewed, "it needs a full review, and has had none")
}

func isStranded(s subject) string { return when(s.PR.NewBase == "", s.PR.Stranded) }

func baseMayBeDead(s subject) string {
	const says = "its base is the branch of PR %d, which has been merged, so a merge may lead nowhere"
	return when(s.PR.BaseMerged != 0, fmt.Sprintf(says, s.PR.BaseMerged))
}

func wasMergedWithin(s subject) string {
	return when(s.PR.MergedWithin != 0, fmt.Sprintf("all its commits were merged as part of PR %d", s.PR.MergedWithin))
}

func baseWasMerged(s subject) string {
	return when(s.PR.NewBase != "", "its base branch has been merged into "+s.PR.NewBase)
}

func holdsInheritedCommits(s subject) string {
	return when(len(s.PR.Inherited) > 0, pull.SaysInherited)
}

func objectedSinceApproval(s subject) string {
	since := func(o pull.Opinion) bool { return !o.Approves && o.Writer && o.At.After(s.Order.At) }
	return when(slices.ContainsFunc(s.PR.Opinions, since), "a reviewer requested changes afterwards")
}

func mergeabilityUnknown(s subject) string {
	return when(!s.PR.Settled(), pull.SaysNotComputed)
}

func onlyAdvises(s subject) string {
	return when(s.Policy.Advise, "FELIPE_ADVISE is true")
}

func mergingIsOff(s subject) string {
	return when(!s.Policy.Merge, "FELIPE_MERGE is false")
}

func checksUnreadable(s subject) string {
	return when(!s.PR.Checks.Read, "the token cannot read its checks")
}

func checksDidNotPass(s subject) string {
	names := text.List(s.PR.Checks.Names(pull.Fail, pull.Cancelled), 5)
	return when(s.failure(s.bestCase, "green") != "", "these checks did not pass: "+names)
}

// checksToCome waits for checks that run, or that have yet to pass.
func checksToCome(s subject) string {
	switch {
	case s.failure(s.verdict, "checks") != "":
		return s.PR.BlockedBy(pull.ChecksPending)
	case s.failsWithBase():
		return s.redBase()
	case s.Facts.Checks == persona.ChecksNone && s.failure(s.verdict, "green") != "":
		return s.failure(s.verdict, "green") + " (FELIPE_REQUIRE_CHECKS=false is for a repository with no CI)"
	}
	return when(checksDidNotPass(s) == "", s.failure(s.verdict, "green"))
}

func checksMayRegister(s subject) string {
	return when(s.Settling() && !s.needsRebase(), "checks may still be registering")
}

// failedSinceApproval is for an operator, who passed over what was red at the time and not over what they
// could not know. After a rebase, the rule "green" sees to that.
func failedSinceApproval(s subject) string {
	var names []string
	waited := s.Order.WaitsFor == string(pull.ChecksPending)
	for _, c := range s.PR.Checks.With(pull.Fail, pull.Cancelled) {
		if c.Finished.After(s.Order.At) || waited && (c.Finished.IsZero() || c.Finished.Equal(s.Order.At)) {
			names = append(names, c.Name)
		}
	}
	failedSince := len(names) > 0 && s.Order.Verb == hitl.Approve && !s.Order.Carried
	return when(failedSince, "these checks failed afterwards: "+text.List(names, 5))
}
