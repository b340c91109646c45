package github

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"felipe/internal/pull"
)

const setupQuery = `query Setup($owner: String!, $name: String!) {
  repository(owner: $owner, name: $name) {
    squashMergeAllowed mergeCommitAllowed rebaseMergeAllowed
    defaultBranchRef {
      name target { oid }
      refUpdateRule {
        requiredStatusCheckContexts requiredApprovingReviewCount
        requiresCodeOwnerReviews requiresLinearHistory requiresSignatures
      }
    }
  }
}`

// A Setup is how a repository takes pull requests into its default branch, by rulesets and classic protection
// together. It can be read with no pull request at hand.
type Setup struct {
	Branch, Tip string        // empty if there is no commit yet
	Methods     []pull.Method // that the repository allows, whatever the rules say
	Rules       pull.Rules
	CodeOwners  bool            // they must approve
	LastPush    bool            // somebody other than the last pusher must approve
	RuleTypes   []string        // as rulesets name them, such as "merge_queue"
	Pinned      []RequiredCheck // those that a ruleset takes from one App only
}

type setupNode struct {
	SquashMergeAllowed, MergeCommitAllowed, RebaseMergeAllowed bool
	DefaultBranchRef                                           struct {
		Name          string
		Target        struct{ Oid string }
		RefUpdateRule struct {
			RequiredStatusCheckContexts  []string
			RequiredApprovingReviewCount int
			RequiresCodeOwnerReviews     bool
			RequiresLinearHistory        bool
			RequiresSignatures           bool
		}
	}
}

// Setup reads a repository's Setup.
func (c *Client) Setup(ctx context.Context, repo string) (Setup, error) {
	var data struct{ Repository setupNode }
	problems, err := splitPartial(c.query(ctx, setupQuery, repoVars(repo), &data))
	_, problems = problems.take("refUpdateRule") // a token may be barred from it
	s := data.Repository.setup()
	if err := cmp.Or(err, problems.err()); err != nil || s.Branch == "" {
		return s, wrap(err, "read the settings of %s", repo)
	}
	listed, err := getAll[Rule](ctx, c, "repos/"+repo+"/rules/branches/"+escapeRef(s.Branch)+"?per_page=100")
	if errors.Is(planError(err), ErrNoRulesets) || errors.Is(err, ErrNotFound) {
		return s, nil
	}
	for _, rule := range listed {
		s.add(rule)
	}
	return s, wrap(err, "read the rules of %s in %s", s.Branch, repo)
}

func (n setupNode) setup() Setup {
	ref := n.DefaultBranchRef
	classic := ref.RefUpdateRule
	s := Setup{
		Branch: ref.Name, Tip: ref.Target.Oid, CodeOwners: classic.RequiresCodeOwnerReviews,
		Rules: pull.Rules{
			Checks: classic.RequiredStatusCheckContexts, Approvals: classic.RequiredApprovingReviewCount,
			Signatures: classic.RequiresSignatures,
		},
	}
	if classic.RequiresLinearHistory {
		s.add(Rule{Type: "required_linear_history"})
	}
	if n.SquashMergeAllowed {
		s.Methods = append(s.Methods, pull.Squash)
	}
	if n.MergeCommitAllowed {
		s.Methods = append(s.Methods, pull.MergeCommit)
	}
	if n.RebaseMergeAllowed {
		s.Methods = append(s.Methods, pull.Rebase)
	}
	return s
}

func (s *Setup) add(rule Rule) {
	s.Rules = s.Rules.And(rule.demands())
	s.RuleTypes = append(s.RuleTypes, rule.Type)
	if p := rule.Parameters; p != nil && p.ReviewParameters != nil {
		s.CodeOwners = s.CodeOwners || p.CodeOwners
		s.LastPush = s.LastPush || p.LastPush
	}
	if p := rule.Parameters; p != nil && p.CheckParameters != nil {
		fromAnyApp := func(c RequiredCheck) bool { return c.App <= 0 }
		s.Pinned = append(s.Pinned, slices.DeleteFunc(slices.Clone(p.Checks), fromAnyApp)...)
	}
}
