package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"felipe/internal/pull"
)

// Rules are what a branch demands of a PR.
type Rules struct {
	Approvals      int
	DismissStale   bool
	ResolveThreads bool
	Checks         []string
	Strict         bool // the head must be up to date, if any check is required
	Methods        []pull.Method
	MergeQueue     bool
	Signatures     bool // every commit must be signed
	NoForcePush    bool
	Classic        bool // branch protection, not a ruleset
}

type ruleset struct {
	ID          int64  `json:"id"`
	Name        string `json:"name"`
	Target      string `json:"target"`
	Enforcement string `json:"enforcement"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
	Rules []rule `json:"rules,omitempty"`
}

type rule struct {
	Type       string          `json:"type"`
	Parameters json.RawMessage `json:"parameters,omitempty"`
}

// SetRules protects a branch, or with a ruleset those that match a pattern or "~ALL",
// in place of what an earlier call set for it.
func (r *Repo) SetRules(branch string, rules Rules) {
	defer r.s.lock()()
	set := &ruleset{ID: r.s.newID(), Name: "Protect " + branch, Target: "branch", Enforcement: "active"}
	r.rulesets = slices.DeleteFunc(r.rulesets, func(old *ruleset) bool { return old.Name == set.Name })
	if delete(r.classic, branch); rules.Classic {
		r.classic[branch] = rules
		return
	}
	set.Conditions.RefName.Include = []string{heads + branch}
	if branch == "~ALL" {
		set.Conditions.RefName.Include = []string{branch}
	}
	add := func(kind string, parameters fields) {
		set.Rules = append(set.Rules, rule{kind, must(json.Marshal(parameters))})
	}
	if rules.Approvals > 0 || rules.DismissStale || rules.ResolveThreads || rules.Methods != nil {
		add("pull_request", fields{
			"required_approving_review_count": rules.Approvals, "dismiss_stale_reviews_on_push": rules.DismissStale,
			"required_review_thread_resolution": rules.ResolveThreads, "allowed_merge_methods": rules.Methods,
			"require_code_owner_review": false, "require_last_push_approval": false,
		})
	}
	if len(rules.Checks) > 0 {
		add("required_status_checks", fields{
			"required_status_checks": each(rules.Checks, func(name string) fields {
				return fields{"context": name}
			}),
			"strict_required_status_checks_policy": rules.Strict,
		})
	}
	if rules.MergeQueue {
		add("merge_queue", fields{"merge_method": "SQUASH"})
	}
	if rules.Signatures {
		set.Rules = append(set.Rules, rule{Type: "required_signatures"})
	}
	if rules.NoForcePush {
		set.Rules = append(set.Rules, rule{Type: "non_fast_forward"})
	}
	r.rulesets = append(r.rulesets, set)
}

// Rules sums up the rulesets and the classic protection of a branch.
func (r *Repo) Rules(branch string) Rules {
	defer r.s.lock()()
	return r.rulesOf(branch)
}

// Rulesets lists the rulesets' names.
func (r *Repo) Rulesets() []string {
	defer r.s.lock()()
	return each(r.rulesets, func(set *ruleset) string { return set.Name })
}

func (r *Repo) activeRulesets(branch string) []*ruleset {
	matches := func(pattern string) bool {
		matched, _ := path.Match(pattern, heads+branch)
		return matched || pattern == "~ALL" || pattern == "~DEFAULT_BRANCH" && branch == r.branch
	}
	var active []*ruleset
	for _, set := range r.rulesets {
		names := set.Conditions.RefName
		covers := slices.ContainsFunc(names.Include, matches) && !slices.ContainsFunc(names.Exclude, matches)
		if set.Enforcement == "active" && covers {
			active = append(active, set)
		}
	}
	return active
}

func (r *Repo) activeRules(branch string) []rule {
	active := []rule{}
	for _, set := range r.activeRulesets(branch) {
		active = append(active, set.Rules...)
	}
	return active
}

// ruleNode is one of the set's rules, as GraphQL has it.
func (set *ruleset) ruleNode(one rule) fields {
	var p ruleParameters
	_ = json.Unmarshal(one.Parameters, &p) // some rules have none
	checks := each(p.Checks, func(c struct{ Context string }) fields { return fields{"context": c.Context} })
	return fields{
		"type":       strings.ToUpper(one.Type),
		"parameters": fields{"strictRequiredStatusChecksPolicy": p.Strict, "requiredStatusChecks": checks},
		"repositoryRuleset": fields{
			"conditions": fields{"refName": fields{"include": set.Conditions.RefName.Include}},
		},
	}
}

// updateRule is classic protection, as GraphQL shows it to any reader.
func (rules Rules) updateRule(pattern string) fields {
	return fields{
		"pattern":                        pattern,
		"allowsForcePushes":              !rules.NoForcePush,
		"requiredStatusCheckContexts":    slices.Clone(rules.Checks),
		"requiredApprovingReviewCount":   rules.Approvals,
		"requiresConversationResolution": rules.ResolveThreads,
		"requiresLinearHistory":          rules.Methods != nil && !slices.Contains(rules.Methods, pull.MergeCommit),
		"requiresSignatures":             rules.Signatures,
	}
}

type ruleParameters struct {
	Approvals      int                        `json:"required_approving_review_count"`
	DismissStale   bool                       `json:"dismiss_stale_reviews_on_push"`
	ResolveThreads bool                       `json:"required_review_thread_resolution"`
	Methods        []pull.Method              `json:"allowed_merge_methods"`
	Checks         []struct{ Context string } `json:"required_status_checks"`
	Strict         bool                       `json:"strict_required_status_checks_policy"`
}

func (r *Repo) rulesOf(branch string) Rules {
	sum := r.classic[branch]
	sum.Checks, sum.Methods = slices.Clone(sum.Checks), slices.Clone(sum.Methods)
	for _, one := range r.activeRules(branch) {
		var p ruleParameters
		_ = json.Unmarshal(one.Parameters, &p) // some rules have none
		sum.Approvals = max(sum.Approvals, p.Approvals)
		sum.DismissStale = sum.DismissStale || p.DismissStale
		sum.ResolveThreads = sum.ResolveThreads || p.ResolveThreads
		sum.Strict, sum.MergeQueue = sum.Strict || p.Strict, sum.MergeQueue || one.Type == "merge_queue"
		sum.Signatures = sum.Signatures || one.Type == "required_signatures"
		sum.NoForcePush = sum.NoForcePush || one.Type == "non_fast_forward"
		for _, c := range p.Checks {
			sum.Checks = append(sum.Checks, c.Context)
		}
		if sum.Methods == nil {
			sum.Methods = p.Methods
		} else if p.Methods != nil {
			sum.Methods = slices.DeleteFunc(sum.Methods, func(m pull.Method) bool {
				return !slices.Contains(p.Methods, m)
			})
		}
	}
	return sum
}

func (it *item) rules() Rules { return it.repo.rulesOf(it.pr.base) }

// mergeState also gives the words with which a merge would be refused.
func (it *item) mergeState() (pull.MergeState, string) {
	r, c, rules := it.repo, it.pr, it.rules()
	if it.mergedTree() == "" {
		return pull.Dirty, "Pull Request is not mergeable"
	}
	lacksReview := cmp.Or(it.reviewDecision(rules), string(Approved)) != string(Approved)
	behind := rules.Strict && len(rules.Checks) > 0 && !rules.MergeQueue && !r.store.descends(c.head, it.baseTip())
	if behind && !lacksReview { // which hides it
		return pull.Behind, fmt.Sprintf("%d of %[1]d required status checks are expected.", len(rules.Checks))
	}
	runs := slices.DeleteFunc(r.newest(c.head), func(c *run) bool { return c.NoJob })
	for _, name := range rules.Checks {
		named := slices.DeleteFunc(slices.Clone(runs), func(c *run) bool { return !strings.EqualFold(c.Name, name) })
		if len(named) == 0 || slices.ContainsFunc(named, func(c *run) bool { return !c.passes() }) {
			return pull.Blocked, fmt.Sprintf("Required status check %q is expected.", name)
		}
	}
	switch {
	case lacksReview:
		return pull.Blocked, fmt.Sprintf("At least %d approving review is required by reviewers with write access.",
			rules.Approvals)
	case rules.Signatures && it.hasUnsigned():
		return pull.Blocked, "Commits must have verified signatures."
	case rules.ResolveThreads && slices.ContainsFunc(c.threads, func(t *Thread) bool { return !t.Resolved }):
		return pull.Blocked, "A conversation must be resolved before this pull request can be merged."
	case slices.ContainsFunc(runs, func(c *run) bool { return !c.passes() }):
		return pull.Unstable, ""
	}
	return pull.Clean, ""
}

// rulesForbid reports whether a ruleset refuses a push. One that wants signatures is enforced at the merge.
func (r *Repo) rulesForbid(branch, from, to string) bool {
	forced := from != "" && to != "" && !r.store.descends(to, from)
	return slices.ContainsFunc(r.activeRules(branch), func(one rule) bool {
		return one.Type != "required_signatures" && (one.Type != "non_fast_forward" || forced)
	})
}
