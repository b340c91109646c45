package github

import (
	"felipe/internal/pull"
)

// A ruleset shows only in rules, and classic protection only in refUpdateRule.
const protectionFields = `
fragment ProtectionFields on Ref {
  rules(first: 30) {
    nodes {
      repositoryRuleset { conditions { refName { include } } }
      parameters {
        ... on RequiredStatusChecksParameters { strictRequiredStatusChecksPolicy requiredStatusChecks { context } }
      }
    }
  }
  refUpdateRule { pattern }
}`

type protectionNode struct {
	Rules connection[struct {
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
		RequiresSignatures                                    bool
	}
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
