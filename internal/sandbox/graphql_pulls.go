package sandbox

import (
	"cmp"
	"fmt"
	"hash/crc32"
	"maps"
	"slices"

	"felipe/internal/pull"
)

func (it *item) nodeID() string { return fmt.Sprintf("PR_%d_%d", it.repo.id, it.number) }

func (r *Repo) node() fields {
	if r.s.byID[r.id] == nil {
		return nil
	}
	return fields{
		"databaseId":         r.id,
		"nameWithOwner":      r.name,
		"defaultBranchRef":   fields{"name": r.branch},
		"squashMergeAllowed": r.allows(pull.Squash),
		"mergeCommitAllowed": r.allows(pull.MergeCommit),
		"rebaseMergeAllowed": r.allows(pull.Rebase),
	}
}

func (q *query) brief(it *item) fields {
	c, out := it.pr, it.node()
	maps.Copy(out, fields{
		"id":          it.nodeID(),
		"isDraft":     c.draft,
		"headRefName": c.branch,
		"headRefOid":  c.head,
		"baseRefName": c.base,
		"baseRefOid":  c.baseThen,
		// The loopback address, because the client makes the clone URL from it.
		"url":               fmt.Sprintf("%s/%s/pull/%d", it.repo.s.URL(), it.repo.name, it.number),
		"isCrossRepository": c.from != it.repo,
		"repository":        it.repo.node(),
		"baseRef":           nil,
		"reviewRequests": nodes(c.requested, func(login string) fields {
			return fields{"requestedReviewer": actor(login)}
		}),
	})
	if tip := it.repo.refs[heads+c.base]; tip != "" {
		out["baseRef"] = fields{"target": fields{"oid": tip}}
	}
	return out
}

func (q *query) pulls() fields {
	all := byCreation(q.repo.items)
	if q.text("direction") == "DESC" {
		slices.Reverse(all)
	}
	states, _ := q.Variables["states"].([]any)
	wanted := func(it *item) bool {
		return it.pr != nil &&
			(states == nil || slices.Contains(states, any(it.graphState()))) &&
			(q.text("branch") == "" || q.text("branch") == it.pr.branch)
	}
	page := connection(all, itemKey, wanted, q.number("size"), q.text("after"), func(it *item) fields {
		out := q.brief(it)
		if !q.flag("bodies") {
			delete(out, "body")
		}
		if q.flag("paths") {
			out["files"] = nodes(it.paths(it.pr.head), func(name string) fields { return fields{"path": name} })
		}
		return out
	})
	return fields{"pullRequests": page}
}

func (q *query) snapshot(it *item, path []any) fields {
	r, c, rules, out := it.repo, it.pr, it.rules(), q.brief(it)
	commit := q.commitNode(r, c.head, append(path, "commits", "nodes", 0, "commit"))
	maps.Copy(out, fields{
		"maintainerCanModify":      c.editable,
		"headRepository":           c.from.node(),
		"mergeable":                "UNKNOWN",
		"mergeStateStatus":         "UNKNOWN",
		"reviewDecision":           orNull(it.reviewDecision(rules)),
		"isMergeQueueEnabled":      rules.MergeQueue,
		"isInMergeQueue":           c.queuedBy != "",
		"latestOpinionatedReviews": nodes(it.opinions(), it.reviewNode),
		"autoMergeRequest":         nil,
		"mergedBy":                 nil,
		"commits":                  fields{"nodes": []fields{{"commit": commit}}},
	})
	if c.unknown > 0 {
		c.unknown--
	} else if it.open {
		state, _ := it.mergeState()
		out["mergeStateStatus"], out["mergeable"] = state, "MERGEABLE"
		if state == pull.Dirty {
			out["mergeable"] = "CONFLICTING"
		}
	}
	if c.merge != nil {
		out["mergedBy"] = actor(c.merge.By)
	}
	if c.armedBy != "" {
		out["autoMergeRequest"] = fields{"enabledBy": actor(c.armedBy)}
	}
	if base, exists := out["baseRef"].(fields); exists {
		base["associatedPullRequests"] = nodes(it.fromBase(), func(under *item) fields {
			node := under.node()
			node["headRefOid"], node["repository"] = under.pr.head, fields{"databaseId": under.repo.id}
			node["baseRefName"] = under.pr.base
			return node
		})
		maps.Copy(base, r.protection(c.base))
		if classic, has := r.classic[c.base]; has && r.role(q.Login) == Admin {
			base["branchProtectionRule"] = fields{"requiresStrictStatusChecks": classic.Strict}
		}
	}
	out["acts"] = q.actsPage(it)
	if wordsOf(q.Query)["reviewThreads"] {
		it.addTalk(out)
	}
	out["oldest"] = q.oldestCommit(it)
	out["headRef"] = it.headRef()
	out["repository"].(fields)["watchlist"] = q.watchlist(r)
	out["baseChanges"] = nodes(c.formerBases, func(name string) fields { return fields{"previousRefName": name} })
	return out
}

func (q *query) checks() fields {
	if q.repo.store.commit(q.text("oid")) == nil {
		return fields{"object": nil}
	}
	return fields{"object": q.commitNode(q.repo, q.text("oid"), []any{"repository", "object"})}
}

func (q *query) checksOfEach() fields {
	out := fields{}
	for i := 0; q.flag(fmt.Sprint("on", i)); i++ {
		slot := fmt.Sprint("c", i)
		out[slot] = nil
		if sha := q.text(slot); q.repo.store.commit(sha) != nil {
			out[slot] = q.commitNode(q.repo, sha, []any{"repository", slot})
		}
	}
	return out
}

// progress is a result as a status and a conclusion.
func progress(r Result) (status string, conclusion any) {
	if r == Pending {
		return "IN_PROGRESS", nil
	}
	return "COMPLETED", r
}

func (r *Repo) suiteNode(c *run, result Result) fields {
	node := fields{"databaseId": c.suite, "app": fields{"slug": c.App}, "workflowRun": nil}
	node["status"], node["conclusion"] = progress(result)
	if c.App == actions {
		node["workflowRun"] = fields{
			"databaseId": c.suite, "runAttempt": r.attempt(c.suite), "event": cmp.Or(c.Event, "pull_request"),
			"workflow": fields{"databaseId": crc32.ChecksumIEEE([]byte(c.Workflow)), "name": c.Workflow},
		}
	}
	return node
}

func (q *query) commitNode(r *Repo, sha string, path []any) fields {
	newest := r.newest(sha)
	results, suites := map[int64]Result{}, []*run{}
	for _, c := range newest {
		so, seen := results[c.suite]
		if !seen && !c.Status {
			suites = append(suites, c)
		}
		if !seen || c.Result == Pending || so != Pending && !c.passes() {
			results[c.suite] = c.Result
		}
	}
	out := fields{"oid": sha, "statusCheckRollup": nil, "checkSuites": nodes(suites, func(c *run) fields {
		return r.suiteNode(c, results[c.suite])
	})}
	listed := slices.DeleteFunc(slices.Clone(r.checks[sha]), func(c *run) bool {
		return c.NoJob || c.Status && !slices.Contains(newest, c)
	})
	if len(listed) == 0 {
		return out
	}
	at := -1
	key := func(c *run) int64 { return c.id }
	page := connection(listed, key, nil, 100, q.text("checksAfter"), func(c *run) fields {
		at++
		link := fmt.Sprintf("http://%s/%s/runs/%d", Host, r.name, c.id)
		switch {
		case c.Status:
			return fields{
				"__typename":  "StatusContext",
				"context":     c.Name,
				"state":       c.Result,
				"description": orNull(c.Summary),
				"targetUrl":   link,
				"createdAt":   c.at,
			}
		case r.settings.UnreadableChecks:
			where := slices.Concat(path, []any{"statusCheckRollup", "contexts", "nodes", at})
			return q.fail("FORBIDDEN", q.inaccessible(), where...)
		}
		node := fields{
			"__typename": "CheckRun",
			"databaseId": c.id,
			"name":       c.Name,
			"summary":    orNull(c.Summary),
			"detailsUrl": link,
			"checkSuite": r.suiteNode(c, results[c.suite]),
		}
		node["status"], node["conclusion"] = progress(c.Result)
		if c.Result != Pending {
			node["completedAt"] = c.at
		}
		return node
	})
	out["statusCheckRollup"] = fields{"contexts": page}
	return out
}
