package doctor

import (
	"fmt"
	"slices"
	"strings"

	"felipe/internal/gate"
	"felipe/internal/github"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// A repoView is what bears on every merge into a repository's default branch.
type repoView struct {
	github.Setup
	policy      plan.Policy
	isQueue     bool
	onTip       pull.Checks
	onPulls     []pull.Checks // of the newest PRs into that branch
	finished    []pull.State  // of those of them that have all the checks that they will get
	hasOwnPulls bool          // one of the newest PRs is by Felipe's own login
}

// judge lists what would keep every PR from merging. A failure is certain. A note may be the owner's intent,
// such as a review that people give.
func (v repoView) judge() []Finding {
	if v.Tip == "" {
		return nil
	}
	findings := v.judgeChecks()
	if v.policy.Merge { // otherwise somebody else has to get past the rules
		findings = slices.Concat(findings, v.judgeRequired(), v.judgeSources(), v.judgeMethods(), v.judgeReviews(),
			v.judgeOthers())
	}
	return findings
}

// change words a setting for one repository, and for all.
func change(key, value string) string {
	return fmt.Sprintf("set %s = %s for it in policy.toml (or FELIPE_%s=%s for all)",
		key, value, strings.ToUpper(key), strings.Trim(value, `"`))
}

func failure(found, fix string) []Finding { return []Finding{{Level: Fail, Found: found, Fix: fix}} }
func note(found, fix string) []Finding    { return []Finding{{Level: Note, Found: found, Fix: fix}} }

func hasBuild(checks pull.Checks) bool {
	return slices.ContainsFunc(checks.List, func(c pull.Check) bool { return !c.IsReview() })
}

// neverReported lists the required checks that none of the PRs has.
func (v repoView) neverReported() []string {
	missing := v.Rules.Checks
	for _, checks := range v.onPulls {
		missing = checks.Missing(missing)
	}
	return missing
}

// seenEnough reports whether another PR's checks could change no finding.
func (v repoView) seenEnough() bool {
	return slices.ContainsFunc(v.onPulls, hasBuild) && len(v.neverReported()) == 0
}

func (v repoView) checksAreReadable() bool {
	return v.onTip.Read && !slices.ContainsFunc(v.onPulls, func(c pull.Checks) bool { return !c.Read })
}

func (v repoView) judgeChecks() []Finding {
	switch {
	case !v.checksAreReadable():
		return failure("the token cannot read checks, so nothing here can be approved",
			"use a classic token, or an App with Checks, Commit statuses and Actions; see docs/permissions.md")
	case !v.policy.RequireChecks, slices.ContainsFunc(v.onPulls, hasBuild):
		return nil
	case len(v.onPulls) == 0 && (v.isQueue || hasBuild(v.onTip)):
		return nil
	}
	where := v.Branch
	if len(v.onPulls) > 0 {
		where = "its newest PRs"
	}
	return note("no check ran on "+where+", and Felipe approves nothing that has none",
		"if it has no CI, "+change("require_checks", "false"))
}

func (v repoView) judgeRequired() []Finding {
	missing := v.neverReported()
	if len(v.onPulls) == 0 {
		missing = v.onTip.Missing(missing)
	}
	if len(missing) == 0 || !v.checksAreReadable() {
		return nil
	}
	found := fmt.Sprintf("the rules of %s require %s, which ", v.Branch, text.List(missing, 5))
	fix := "have a workflow report that name on every PR, or take it out of the rules"
	if pull.Has(missing, pull.CIStatus) {
		fix += ". 'felipe gate install' writes the one for " + pull.CIStatus + "; " + gate.PublicNote
	}
	// A PR that has ended may be older than a check that the branch has.
	proves := func(pr pull.State) bool { return pr == pull.Open || len(v.onTip.Missing(missing)) > 0 }
	if slices.ContainsFunc(v.finished, proves) {
		return failure(found+"none of the newest PRs has, so they cannot merge", fix)
	}
	return note(found+"Felipe has not seen run", fix)
}

// judgeSources finds a required check that the rules take from one App only, and that another reports.
func (v repoView) judgeSources() (findings []Finding) {
	for _, required := range v.Pinned {
		var apps []int64
		for _, checks := range v.onPulls {
			for _, c := range checks.List {
				if c.Name == required.Context && c.AppID != 0 {
					apps = append(apps, c.AppID)
				}
			}
		}
		if len(apps) > 0 && !slices.Contains(apps, required.App) {
			found := fmt.Sprintf("the rules of %s take %s only from App %d, but App %d reports it, so no PR can merge",
				v.Branch, required.Context, required.App, apps[0])
			findings = append(findings, failure(found, "in the ruleset, change that check's source")...)
		}
	}
	return findings
}

func (v repoView) judgeMethods() []Finding {
	if slices.Contains(v.RuleTypes, "merge_queue") { // it has a method of its own
		return nil
	}
	wanted := pull.Method(v.policy.MergeMethod)
	switch used, found := (pull.Snapshot{Methods: v.Methods}).Method(v.Rules, wanted); {
	case !found:
		return failure("the repository and the rules of "+v.Branch+" have no merge method in common",
			"under Settings, General, Pull Requests, allow one that the rules allow")
	case wanted != "" && used != wanted:
		return note(fmt.Sprintf("it does not allow the method %s, so Felipe will use %s", wanted, used),
			change("merge_method", fmt.Sprintf("%q", used)))
	}
	return nil
}

func (v repoView) judgeReviews() []Finding {
	const reviewers = "run reviewers (docs/review.md)"
	wants := fmt.Sprintf("the rules of %s want %s", v.Branch, text.Count(v.Rules.Approvals, "approving review"))
	switch {
	case v.CodeOwners:
		return note("the rules of "+v.Branch+" want a code owner's review, so a merge of owned files waits for one",
			"if that is not meant, take it out of the rules")
	case v.Rules.Approvals == 0:
		return nil
	case !v.policy.SubmitReview:
		return note(wants+" and Felipe gives none, so every merge waits",
			"to have Felipe's approval give one, "+change("submit_review", "true")+"; or "+reviewers)
	case v.Rules.Approvals > 1:
		return note(wants+" and Felipe gives one, so every merge waits", reviewers+", or lower the number")
	case v.hasOwnPulls:
		return note(wants+", which Felipe cannot give to the PRs of its own account",
			"give Felipe an account or an App of its own")
	case v.LastPush:
		return note(wants+" from somebody other than the last pusher, so a PR that Felipe rebased waits", reviewers)
	}
	return nil
}

func (v repoView) judgeOthers() (findings []Finding) {
	has := func(kind string) bool { return slices.Contains(v.RuleTypes, kind) }
	rules := "the rules of " + v.Branch
	if has("update") {
		findings = failure(rules+" restrict updates, and Felipe passes over no rule",
			"take that rule out, or have Felipe only label: "+change("merge", "false"))
	}
	if v.Rules.Signatures {
		findings = append(findings, note(rules+" want signed commits, so a PR with an unsigned one cannot merge",
			"have your agents sign their commits")...)
	}
	if has("required_deployments") {
		findings = append(findings, note(rules+" want a deployment of each PR, so every merge waits for one",
			"deploy PRs from a workflow, or take that rule out")...)
	}
	return findings
}
