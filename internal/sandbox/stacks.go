package sandbox

import (
	"net/http"
	"slices"
)

func (c *call) updatePull(in struct{ State, Base string }) reply {
	switch {
	case in.Base == "":
		return c.setState(struct{ State string }{in.State})
	case c.repo.role(c.Login) < Write:
		return refuse(http.StatusForbidden, c.inaccessible())
	case !c.item.open:
		return invalid("Cannot change the base branch of a closed pull request.")
	case c.repo.refs[heads+in.Base] == "":
		return invalid("Proposed base branch '" + in.Base + "' was not found")
	case in.Base != c.item.pr.base:
		c.item.retarget(in.Base, c.act())
		c.item.dismissStale(c.act())
	}
	return answer(http.StatusOK, restPull(c.item))
}

// mergedPulls lists the merged PRs from $branch.
func (q *query) mergedPulls() fields {
	merged := slices.DeleteFunc(slices.Clone(q.repo.items), func(it *item) bool {
		return it.pr == nil || it.pr.merge == nil || it.pr.branch != q.text("branch")
	})
	return fields{"pullRequests": nodes(merged, q.parent)}
}

func (q *query) parent(it *item) fields {
	out := q.brief(it)
	out["mergeCommit"] = nil
	if it.pr.merge != nil {
		out["mergeCommit"] = fields{"oid": it.pr.merge.Commit}
	}
	return out
}

// oldestCommit lists a PR's first commit, with the merged PRs that have it too. GitHub adds the open ones.
func (q *query) oldestCommit(it *item) fields {
	r := it.repo
	_, own := r.store.since(it.baseTip(), it.pr.head)
	return nodes(own[:min(len(own), 1)], func(sha string) fields {
		sharing := slices.DeleteFunc(slices.Clone(r.items), func(other *item) bool {
			if other.pr == nil || other.pr.merge == nil {
				return true
			}
			_, merged := r.store.since(other.pr.merge.Onto, other.pr.merge.Head)
			return !slices.Contains(merged, sha)
		})
		return fields{"commit": fields{"associatedPullRequests": nodes(sharing, q.parent)}}
	})
}

func (it *item) headRef() fields {
	if it.pr.from.refs[heads+it.pr.branch] == "" {
		return nil
	}
	return it.pr.from.protection(it.pr.branch)
}

// protection is the rules of a branch, as GraphQL's Ref has them.
func (r *Repo) protection(branch string) fields {
	var rules []fields
	for _, set := range r.activeRulesets(branch) {
		for _, one := range set.Rules {
			rules = append(rules, set.ruleNode(one))
		}
	}
	out := fields{"rules": fields{"nodes": rules}, "refUpdateRule": nil}
	if classic, has := r.classic[branch]; has {
		out["refUpdateRule"] = classic.updateRule(branch)
	}
	return out
}
