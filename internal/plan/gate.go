package plan

import (
	"slices"
	"time"

	"felipe/hitl"
	"felipe/persona"
)

// An Authority is on whose word a head would merge.
type Authority int

// Each is one bit, so that a rule can bind several.
const (
	OwnDecision Authority = 1 << iota // Felipe's approval in the queue
	Operator                          // an operator's approval
	Land                              // land's own merge
	AutoMerge                         // GitHub's merge, which land arms
	OwnRevert                         // its approval of the revert of its own breaking merge
	Review                            // an approval by `felipe review`

	// rebased is added to Operator once there is a head whose checks they cannot have seen.
	rebased

	landing  = Land | AutoMerge
	ownOrder = OwnDecision | OwnRevert
	unasked  = ownOrder | landing
	merging  = ownOrder | Operator | Land
)

// A Remedy is what clears a blocker. Explain prints it.
type Remedy string

// The gate lists its rules in this order.
const (
	Yield         Remedy = "leave it alone"                // it is somebody else's to decide
	AskFirst      Remedy = "ask a person, before any work" // work on it would be unsafe or in vain
	Ask           Remedy = "ask a person"
	Fix           Remedy = "fix it"
	Hold          Remedy = "wait until the stop ends"
	Wait          Remedy = "wait"
	LeaveMerge    Remedy = "leave the merge to others" // all else holds, and the owner has said so
	NewBase       Remedy = "move it to a new base"
	Rebase        Remedy = "rebase it"
	WaitForGitHub Remedy = "wait for GitHub's rules"
)

// A rule is one row of the gate.
type rule struct {
	name   string // a notice of waiting stores it, so it never changes
	binds  Authority
	remedy Remedy
	check  func(subject) string // what is in the way, or nothing
}

// gate is every condition of every merge. The first that fails decides what a loop does next. A name can have
// several rows, where the authorities or the remedies differ. docs/extending.md shows how to add one.
var gate = []rule{
	{"queue-issue", landing, Yield, hasQueueIssue},
	{"gathered", unasked | Operator | Review, Yield, notGathered},
	{"open", unasked | Operator, Yield, failsPolicy("open")},
	{"undone", unasked, Yield, failsPolicy("undone")},
	{heldRule, landing, Yield, isHeld},
	{"revert", landing, Yield, isRevert},
	{"revert", OwnDecision, Yield, isAlarm},
	{"grace", OwnDecision, Yield, inGrace},

	{"stuck", landing, AskFirst, landIsStuck},
	{"fork", unasked | Review, AskFirst, failsPolicy("fork")},
	{workflowsRule, unasked, AskFirst, workflowsAwaitApproval},
	{"base", landing, AskFirst, baseIsGone},
	{"needs-human", landing, AskFirst, asksForPerson},
	{"checks-readable", landing, AskFirst, checksUnreadable},

	{"overruled", unasked, Ask, failsPolicy("overruled")},
	{"protected", unasked | Review, Ask, failsPolicy("protected")},
	{"risk", unasked | Review, Ask, raisesSignal},
	{"empty", landing | Review, Ask, changesNothing},
	{"unread", OwnDecision | Review, Ask, failsPolicy("unread")},
	{"stranded", unasked, Ask, isStranded},
	{"merged-base", unasked, Ask, baseMayBeDead},
	{"merged-within", unasked, Ask, wasMergedWithin},
	{"size", OwnDecision, Ask, failsPolicy("size")},
	{"reviewed", OwnDecision, Ask, lacksReview},
	{"decisions", OwnDecision, Ask, failsPolicy("decisions")},
	{"rebased", OwnDecision, Ask, failsPolicy("rebased")},
	{"needs-rebase", OwnDecision, Ask, failsPolicy("needs-rebase")},
	{"in-base", ownOrder, Ask, failsPolicy("in-base")},
	{"duplicate", OwnDecision, Ask, failsPolicy("duplicate")},
	{"failed-since", Operator, Ask, failedSinceApproval},
	{"objected-since", Operator, Ask, objectedSinceApproval},

	{"green", unasked | rebased, Fix, checksDidNotPass},
	{"stranded", Operator, Fix, isStranded},
	{"objections", unasked, Fix, failsPolicy("objections")},
	{"review-status", unasked | rebased, Fix, reviewerObjects},
	{"findings", landing, Fix, hasFindings},
	{"draft", ownOrder, Fix, failsPolicy("draft")},
	{"conflict", OwnDecision, Fix, failsPolicy("conflict")},

	{"stops", anyWord, Hold, nil}, // stands for the rows of the table in stops.go

	{"pushed", landing, Wait, pushNotShown},
	{settlingRule, unasked | Operator, Wait, checksMayRegister},
	{"checks", ownOrder | Land | rebased, Wait, checksToCome},
	{"checks", AutoMerge, Wait, checksNotEnforced},
	{"reviewers", Land, Wait, awaitsReviewers},
	{"reviewers", AutoMerge, Wait, reviewersNotEnforced},
	{"retest", AutoMerge, Wait, retestNotEnforced},
	{"hooks", AutoMerge, Wait, hookMayAbort},
	{"unknown", ownOrder | Land, Wait, mergeabilityUnknown},

	{"advise", unasked, LeaveMerge, onlyAdvises},
	{"merge", unasked | Operator, LeaveMerge, mergingIsOff},

	// Nobody passes over GitHub's own rules, though an admin's token could. Auto-merge waits for most by itself.
	{"old-base", merging | AutoMerge, NewBase, baseWasMerged},
	{"inherited", AutoMerge, Rebase, holdsInheritedCommits},
	{"conflict", merging, Rebase, failsOnGitHub("conflict")},
	{"behind", merging, Rebase, failsOnGitHub("behind")},
	{"mended", ownOrder | Operator, Rebase, needsMendedBase},
	{"retest", ownOrder | Land, Rebase, lacksBaseTip},
	{"checks", merging, WaitForGitHub, failsOnGitHub("checks")},
	{"draft", merging | AutoMerge, WaitForGitHub, failsOnGitHub("draft")},
	{"stacked", merging | AutoMerge, WaitForGitHub, failsOnGitHub("stacked")},
	{"rule", merging, WaitForGitHub, failsOnGitHub("rule")},
	{"unknown", merging, WaitForGitHub, failsOnGitHub("unknown")},
}

const (
	settlingRule  = "settling"
	workflowsRule = "workflows"
)

// A Blocker is a rule of the gate that a head fails.
type Blocker struct {
	Rule   string `json:"rule"`
	Says   string `json:"says"` // plain text, with outside names in it
	Remedy Remedy `json:"remedy"`

	Since time.Time `json:"since,omitzero"` // when a stop began
}

// Blockers are in the gate's order.
type Blockers []Blocker

// MergeBlockers lists all that keeps the head in v from merging on an authority. With none, it may merge now.
func MergeBlockers(v View, by Authority) Blockers {
	if by == Operator && (v.Order.Verb == hitl.ApproveRebase || v.Order.Carried) && v.Policy.Merge && !v.needsRebase() {
		by |= rebased
	}
	s := newSubject(v, by)
	var blockers Blockers
	for _, r := range gate {
		if r.binds&by == 0 {
			continue
		}
		if r.remedy == Hold {
			blockers = append(blockers, v.stopsFor(by)...)
		} else if says := r.check(s); says != "" {
			blockers = append(blockers, Blocker{Rule: r.name, Says: says, Remedy: r.remedy})
		}
	}
	return blockers
}

// First is the blocker that decides what to do next. It is zero if there is none.
func (bs Blockers) First() Blocker {
	if len(bs) == 0 {
		return Blocker{}
	}
	return bs[0]
}

// With keeps the blockers that have one of these remedies.
func (bs Blockers) With(remedies ...Remedy) Blockers {
	return slices.DeleteFunc(slices.Clone(bs), func(b Blocker) bool { return !slices.Contains(remedies, b.Remedy) })
}

// Has reports whether any blocker has one of these remedies.
func (bs Blockers) Has(remedies ...Remedy) bool { return len(bs.With(remedies...)) > 0 }

// Reasons lists what each blocker says.
func (bs Blockers) Reasons() []string {
	reasons := make([]string, len(bs))
	for i, b := range bs {
		reasons[i] = b.Says
	}
	return reasons
}

// Verdict is what Felipe may decide: what the policy allows, less the approvals that the gate would refuse.
func Verdict(v View) persona.Verdict {
	verdict := v.Policy.Judge(v.WithoutStoppedTime().Facts)
	for _, b := range MergeBlockers(v, OwnDecision).With(AskFirst, Ask, Fix) {
		if slices.ContainsFunc(verdict.Rules, func(r persona.Rule) bool { return r.Name == b.Rule }) {
			continue // the policy has judged it, for each decision apart
		}
		approvals := []hitl.Verb{hitl.Approve, hitl.ApproveRebase}
		verdict.Rules = append(verdict.Rules, persona.Rule{Name: b.Rule, For: approvals, Says: b.Says})
		verdict.Allowed = slices.DeleteFunc(verdict.Allowed, hitl.Verb.Approves)
	}
	return v.withStops(verdict)
}
