package github

import (
	"context"

	"felipe/internal/pull"
)

// wantsUpToDate reports whether the base's rules are known to demand a head that contains its tip. That rule has no
// effect with no required check. GitHub shows its classic form to admins alone.
func (n *pullNode) wantsUpToDate() bool {
	base := n.BaseRef
	for _, rule := range base.Rules.Nodes {
		if p := rule.Parameters; p.StrictRequiredStatusChecksPolicy && len(p.RequiredStatusChecks) > 0 {
			return true
		}
	}
	required := base.RefUpdateRule.RequiredStatusCheckContexts
	return base.BranchProtectionRule.RequiresStrictStatusChecks && len(required) > 0
}

// mergeState is GitHub's, except where BLOCKED hides BEHIND: a wait would never get that PR merged.
func (c *Client) mergeState(ctx context.Context, n *pullNode, pr pull.Snapshot) (pull.MergeState, error) {
	blocked := pr.MergeState == pull.Blocked && pr.State == pull.Open && pr.BaseTip != ""
	if !blocked || pr.MergeQueue || !n.wantsUpToDate() {
		return pr.MergeState, nil
	}
	switch upToDate, err := c.Contains(ctx, pr.PR.Repo, pr.Head, pr.BaseTip); {
	case upToDate, Refused(err):
		return pull.Blocked, nil
	case err != nil:
		return "", err
	}
	return pull.Behind, nil
}
