package sandbox

import (
	"net/http"
	"slices"
	"strings"
)

func (q *query) ending() fields {
	it := q.item
	if it == nil || it.pr == nil {
		return fields{"pullRequest": q.noPull(q.Number, "repository")}
	}
	out := q.brief(it)
	out["mergeCommit"] = nil
	if it.pr.merge != nil {
		out["mergeCommit"] = fields{"oid": it.pr.merge.Commit}
	}
	renames := slices.DeleteFunc(slices.Clone(it.timeline), func(e *Event) bool { return e.Kind != "renamed" })
	out["timelineItems"] = nodes(renames, func(e *Event) fields {
		return fields{"createdAt": e.At, "previousTitle": e.Body}
	})
	return fields{"pullRequest": out}
}

// runs lists every check run by suite. A run starts and ends in the second in which it was reported.
func (q *query) runs() fields {
	var suites [][]*run
	for _, c := range q.repo.checks[q.text("oid")] {
		at := slices.IndexFunc(suites, func(suite []*run) bool { return suite[0].suite == c.suite })
		switch {
		case c.Status || c.NoJob:
		case q.repo.settings.UnreadableChecks:
			return fields{"object": q.fail("FORBIDDEN", q.inaccessible(), "repository", "object", "checkSuites")}
		case at < 0:
			suites = append(suites, []*run{c})
		default:
			suites[at] = append(suites[at], c)
		}
	}
	return fields{"object": fields{"checkSuites": nodes(suites, func(suite []*run) fields {
		node := q.repo.suiteNode(suite[0], outcome(suite))
		node["checkRuns"] = nodes(suite, func(c *run) fields {
			node := fields{"databaseId": c.id, "name": c.Name, "summary": orNull(c.Summary), "startedAt": c.at}
			node["status"], node["conclusion"] = progress(c.Result)
			if c.Result != Pending {
				node["completedAt"] = c.at
			}
			return node
		})
		return node
	})}}
}

func (c *call) listStatuses() reply {
	listed := []fields{}
	for _, s := range slices.Backward(c.repo.checks[c.arg]) {
		if s.Status {
			listed = append(listed, fields{
				"context":     s.Name,
				"state":       strings.ToLower(string(s.Result)),
				"description": orNull(s.Summary),
				"created_at":  s.at,
			})
		}
	}
	return answer(http.StatusOK, listed)
}
