package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	"felipe/internal/pull"
)

// ErrNoRulesets means that the repository's plan has none, so nothing is enforced.
var ErrNoRulesets = errors.New("this repository's plan has no rulesets")

// A Ruleset is a repository's ruleset, as far as Felipe writes one.
type Ruleset struct {
	ID          int64  `json:"id,omitempty"`
	Name        string `json:"name"`
	Target      string `json:"target"`
	Enforcement string `json:"enforcement"`
	Conditions  struct {
		RefName struct {
			Include []string `json:"include"`
			Exclude []string `json:"exclude"`
		} `json:"ref_name"`
	} `json:"conditions"`
	Rules []Rule `json:"rules"`
}

// A Rule is one rule of a ruleset. Of its parameters, only the group for its type is set.
type Rule struct {
	Type       string          `json:"type"`
	Parameters *RuleParameters `json:"parameters,omitempty"`
}

// RuleParameters holds either group.
type RuleParameters struct {
	*ReviewParameters
	*CheckParameters
}

// ReviewParameters belong to the rule "pull_request".
type ReviewParameters struct {
	Approvals      int           `json:"required_approving_review_count"`
	DismissStale   bool          `json:"dismiss_stale_reviews_on_push"`
	CodeOwners     bool          `json:"require_code_owner_review"`
	LastPush       bool          `json:"require_last_push_approval"`
	ResolveThreads bool          `json:"required_review_thread_resolution"`
	Methods        []pull.Method `json:"allowed_merge_methods,omitempty"`
}

// CheckParameters belong to the rule "required_status_checks".
type CheckParameters struct {
	Checks []RequiredCheck `json:"required_status_checks"`
	Strict bool            `json:"strict_required_status_checks_policy"`
}

// A RequiredCheck is a check that must pass, from any source unless App names one.
type RequiredCheck struct {
	Context string `json:"context"`
	App     int64  `json:"integration_id,omitempty"`
}

func planError(err error) error {
	if Status(err) == http.StatusForbidden && mentions(err, "upgrade to github") {
		return fmt.Errorf("%w: %w", ErrNoRulesets, err)
	}
	return err
}

// Rules sums up what rulesets and classic protection demand of a PR.
func (c *Client) Rules(ctx context.Context, pr pull.Snapshot) (pull.Rules, error) {
	listed, err := getAll[Rule](ctx, c, "repos/"+pr.PR.Repo+"/rules/branches/"+escapeRef(pr.Base)+"?per_page=100")
	if errors.Is(planError(err), ErrNoRulesets) || errors.Is(err, ErrNotFound) {
		err = nil
	}
	var sum pull.Rules
	for _, rule := range listed {
		sum = sum.And(rule.demands())
	}
	return sum.And(pr.Classic), wrap(err, "read the rules of %s in %s", pr.Base, pr.PR.Repo)
}

// KnownRules is Rules without those that the token may not read. GitHub still refuses a merge that breaks them.
func (c *Client) KnownRules(ctx context.Context, pr pull.Snapshot) (pull.Rules, error) {
	rules, err := c.Rules(ctx, pr)
	if Refused(err) {
		err = nil
	}
	return rules, err
}

func (r Rule) demands() pull.Rules {
	var d pull.Rules
	switch p := r.Parameters; {
	case r.Type == "required_linear_history":
		d.Forbidden = []pull.Method{pull.MergeCommit}
	case r.Type == "required_signatures":
		d.Signatures = true
	case p != nil && p.CheckParameters != nil:
		for _, check := range p.Checks {
			d.Checks = append(d.Checks, check.Context)
		}
	case p != nil && p.ReviewParameters != nil:
		d.Approvals, d.ResolveThreads = p.Approvals, p.ResolveThreads
		for _, m := range []pull.Method{pull.Squash, pull.MergeCommit, pull.Rebase} {
			if len(p.Methods) > 0 && !slices.Contains(p.Methods, m) {
				d.Forbidden = append(d.Forbidden, m)
			}
		}
	}
	return d
}

// Ruleset finds the repository's own ruleset of that name. Its ID is zero if there is none.
func (c *Client) Ruleset(ctx context.Context, repo, name string) (Ruleset, error) {
	var found Ruleset
	listed, err := getAll[Ruleset](ctx, c, "repos/"+repo+"/rulesets?per_page=100&includes_parents=false")
	if i := slices.IndexFunc(listed, func(r Ruleset) bool { return r.Name == name }); i >= 0 {
		err = c.get(ctx, fmt.Sprintf("repos/%s/rulesets/%d", repo, listed[i].ID), &found)
	}
	return found, wrap(planError(err), "read the rulesets of %s", repo)
}

// SaveRuleset replaces the ruleset with r's ID, or creates it if that is zero.
func (c *Client) SaveRuleset(ctx context.Context, repo string, r Ruleset) error {
	id := r.ID
	r.ID = 0
	var err error
	if id != 0 {
		err = c.send(ctx, http.MethodPut, fmt.Sprintf("repos/%s/rulesets/%d", repo, id), r, nil)
	} else {
		err = c.write(ctx, func(ctx context.Context) error {
			return c.call(ctx, http.MethodPost, "repos/"+repo+"/rulesets", r, nil)
		}, func() (bool, error) {
			made, err := c.Ruleset(ctx, repo, r.Name)
			return made.ID != 0, err
		})
	}
	return wrap(planError(err), "save the ruleset of %s", repo)
}
