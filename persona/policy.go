package persona

import (
	"fmt"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"felipe/hitl"
	"felipe/internal/text"
)

// maxDecisions ends a ping-pong between Felipe and an agent.
const maxDecisions = 3

// A Rule is one condition of the policy, as it turned out.
type Rule struct {
	Name   string
	For    []hitl.Verb // the decisions that need it
	Passed bool
	Says   string // what was found, in words that stand alone
}

// A Verdict is what the policy allows, and why. Deferring is always allowed.
type Verdict struct {
	Allowed []hitl.Verb
	Rules   []Rule
	brake   Brake
}

// Protected returns those of the paths that are never merged without a person.
func (p Policy) Protected(paths []string) []string {
	var hits []string
	for _, path := range paths {
		if slices.ContainsFunc(p.ProtectedPaths, func(glob string) bool {
			// On macOS and Windows, claude.md is the file that an agent reads as CLAUDE.md.
			glob, path := strings.ToLower(strings.Trim(glob, "/")), strings.ToLower(path)
			return doublestar.MatchUnvalidated(glob, path) || doublestar.MatchUnvalidated(glob+"/**", path)
		}) {
			hits = append(hits, path)
		}
	}
	return hits
}

// Stale reports whether the queue issue has waited too long.
func (p Policy) Stale(f Facts) bool {
	return f.Waited > p.StaleAfter
}

// Judge works out which decisions the facts allow.
func (p Policy) Judge(f Facts) Verdict {
	rules := slices.Concat(rulesForAll(f), p.rulesToApprove(f), p.rulesForOne(f), rulesToFinish(f))
	v := Verdict{brake: f.Brake, Rules: rules}
	for _, verb := range decisions {
		if len(v.Against(verb)) == 0 {
			v.Allowed = append(v.Allowed, verb)
		}
	}
	return v
}

var (
	counted   = []hitl.Verb{hitl.Approve, hitl.ApproveRebase, hitl.Deny, hitl.Split, hitl.Custom}
	decisions = slices.Concat(counted, []hitl.Verb{hitl.Rerun})
	approvals = []hitl.Verb{hitl.Approve, hitl.ApproveRebase}
)

func rule(name string, verbs []hitl.Verb, passed bool, yes, no string) Rule {
	if passed {
		return Rule{Name: name, For: verbs, Passed: true, Says: yes}
	}
	return Rule{Name: name, For: verbs, Says: no}
}

func rulesForAll(f Facts) []Rule {
	return []Rule{
		rule("open", decisions, f.Open, "it is open", "it is not open"),
		rule("undone", decisions, !f.Reserved,
			"no operator has undone a decision on it", "after an undo, only an operator decides on it"),
		rule("decisions", counted, f.Decisions < maxDecisions,
			fmt.Sprintf("it has had fewer than %d decisions", maxDecisions),
			fmt.Sprintf("it has had %d decisions already", f.Decisions)),
		rule("workflows", decisions, !f.Unapproved,
			"no workflow awaits approval", "its workflows await a person's approval on GitHub"),
		rule("checks", decisions, f.Checks != ChecksRunning || f.Unapproved,
			"no check is running", checksSay[ChecksRunning]),
		rule("unknown", decisions, f.Mergeability != MergeUnknown,
			"its mergeability is known", "GitHub has not said whether it conflicts"),
	}
}

// rulesToApprove say whether a PR is sound.
func (p Policy) rulesToApprove(f Facts) []Rule {
	survivor, _ := f.Survivor()
	protected := p.Protected(f.Paths)
	return []Rule{
		rule("overruled", approvals, !f.Overruled, "no operator has spoken against it",
			"an operator's last word on it, on an issue that is now closed, was not to merge it"),
		rule("draft", approvals, !f.Draft, "it is no draft", "it is a draft"),
		rule("fork", approvals, f.Trusted,
			"it is from this repository or by an operator", "it is from the fork of someone who is no operator"),
		rule("protected", approvals, len(protected) == 0,
			"it touches no protected path", "it touches the protected "+text.List(protected, 3)),
		rule("objections", approvals, len(f.Objectors) == 0,
			"nobody requests changes", "changes are requested by "+text.List(f.Objectors, 3)),
		p.unreadRule(f),
		rule("in-base", approvals, !f.InBase, "its change is not in the base yet", "its change is already in the base"),
		rule("duplicate", approvals, !survivor.Identical,
			"no better PR has the same patch", fmt.Sprintf("PR %d has the same patch", survivor.Number)),
	}
}

// rulesForOne are those that a single decision needs.
func (p Policy) rulesForOne(f Facts) []Rule {
	approve := []hitl.Verb{hitl.Approve}
	rebase := []hitl.Verb{hitl.ApproveRebase}
	size := text.Count(f.Lines, "line")
	grounds := p.groundsToDeny(f)
	return []Rule{
		p.sizeRule(f, hitl.Approve),
		rule("conflict", approve, f.Mergeability != Conflicting, "it has no conflict", "it conflicts with its base"),
		rule("green", approve, f.Checks == ChecksPassed || f.Checks == ChecksNone && !p.RequireChecks,
			checksSay[f.Checks], checksSay[f.Checks]),

		p.sizeRule(f, hitl.ApproveRebase),
		rule("needs-rebase", rebase, f.Mergeability == Conflicting || f.Behind || f.mended(),
			"it conflicts or is behind", "it needs no rebase"),
		rule("green", rebase, f.Checks != ChecksFailed && f.Checks != ChecksUnreadable || f.mended(),
			"no check failed, other than what the base has mended", checksSay[f.Checks]),
		rule("rebased", rebase, !f.RebaseDecided,
			"no rebase was approved for this head before", "a rebase of this head was approved once already"),

		rule("grounds", []hitl.Verb{hitl.Deny}, len(grounds) > 0,
			strings.Join(grounds, ", and "), "it is not stale, failing, a duplicate or already in the base"),
		rule("large", []hitl.Verb{hitl.Split}, f.Lines >= p.ApproveMaxLines,
			fmt.Sprintf("%s is at least %d", size, p.ApproveMaxLines),
			fmt.Sprintf("it is under %d lines", p.ApproveMaxLines)),
	}
}

var checksSay = map[Checks]string{
	ChecksUnreadable: "the token cannot read its checks", ChecksNone: "no check has passed on this head",
	ChecksRunning: "its checks are still running", ChecksCancelled: "a check was cancelled",
	ChecksFailed: "a check failed", ChecksPassed: "its checks passed",
}

func (p Policy) groundsToDeny(f Facts) []string {
	var grounds []string
	if p.Stale(f) {
		grounds = append(grounds, "it is stale")
	}
	if f.Checks == ChecksFailed && !f.FailsOnBase && !f.MendedOnBase {
		grounds = append(grounds, "a check failed")
	}
	if f.Unanswered {
		grounds = append(grounds, unanswered)
	}
	if survivor, ok := f.Survivor(); ok {
		grounds = append(grounds, fmt.Sprintf("PR %d is better and looks like a duplicate", survivor.Number))
	}
	if f.InBase {
		grounds = append(grounds, "its change is already in the base")
	}
	return grounds
}

// Allows reports whether Felipe may give this decision.
func (v Verdict) Allows(verb hitl.Verb) bool {
	return verb == hitl.Defer || slices.Contains(v.Allowed, verb)
}

// Against lists what the failed rules of a decision found.
func (v Verdict) Against(verb hitl.Verb) []string {
	var found []string
	for _, r := range v.Rules {
		if !r.Passed && slices.Contains(r.For, verb) && !slices.Contains(found, r.Says) {
			found = append(found, r.Says)
		}
	}
	return found
}
