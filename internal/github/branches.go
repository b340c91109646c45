package github

import (
	"felipe/internal/pull"
)

// A ruleset shows only in rules, and classic protection only in refUpdateRule.
const protectionFields = `
fragment ProtectionFields on Ref {
  rules(first: 30) {
    nodes {
      type
      repositoryRuleset { conditions { refName { include } } }
      parameters {
        ... on RequiredStatusChecksParameters { strictRequiredStatusChecksPolicy requiredStatusChecks { context } }
      }
    }
  }
  refUpdateRule { pattern allowsForcePushes }
}`

type protectionNode struct {
	Rules connection[struct {
		Type              string
		RepositoryRuleset struct {
			Conditions struct{ RefName struct{ Include []string } }
		}
		Parameters struct {
			StrictRequiredStatusChecksPolicy bool
			RequiredStatusChecks             []struct{ Context string }
		}
	}]
	BranchProtectionRule struct{ RequiresStrictStatusChecks bool } // only of a base
	RefUpdateRule        struct {
		Pattern                                               string
		RequiredStatusCheckContexts                           []string
		RequiredApprovingReviewCount                          int
		RequiresConversationResolution, RequiresLinearHistory bool
		RequiresSignatures, AllowsForcePushes                 bool
	}
}

func (p protectionNode) forbidsForcePush() bool {
	for _, rule := range p.Rules.Nodes {
		if rule.Type == "NON_FAST_FORWARD" {
			return true
		}
	}
	return p.RefUpdateRule.Pattern != "" && !p.RefUpdateRule.AllowsForcePushes
}

func (n *pullNode) isLongLived(name string, p protectionNode) bool {
	b := pull.Branch{Name: name, Default: name == n.Repository.DefaultBranchRef.Name}
	for _, rule := range p.Rules.Nodes {
		b.ProtectedAs = append(b.ProtectedAs, rule.RepositoryRuleset.Conditions.RefName.Include)
	}
	if pattern := p.RefUpdateRule.Pattern; pattern != "" {
		b.ProtectedAs = append(b.ProtectedAs, []string{pattern})
	}
	return b.LongLived()
}
