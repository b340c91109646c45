package sandbox

import (
	"fmt"
	"maps"
	"slices"
)

func (q *query) summaries() fields {
	out := fields{}
	for i := 0; q.flag(fmt.Sprint("on", i)); i++ {
		field, name := fmt.Sprint("p", i), q.text(fmt.Sprint("o", i))+"/"+q.text(fmt.Sprint("r", i))
		r := q.visible(name)
		if r == nil {
			out[field] = q.noRepo(name, field)
			continue
		}
		open := func(it *item) bool { return it.pr != nil && it.open }
		page := connection(byCreation(r.items), itemKey, open, q.number("size"), q.text("after"), q.summary)
		out[field] = fields{"nameWithOwner": r.name, "pullRequests": page}
	}
	return out
}

func (q *query) summary(it *item) fields {
	out := q.brief(it)
	comments := len(it.pr.reviews)
	for _, e := range it.timeline {
		if e.Kind == "commented" {
			comments++
		}
	}
	for _, thread := range it.pr.threads {
		comments += len(thread.Comments)
	}
	out["updatedAt"], out["totalCommentsCount"] = it.updatedAt, comments
	out["statusCheckRollup"] = it.repo.tally(it.pr.head)
	if tip := it.baseTip(); tip != "" {
		out["baseRef"] = fields{"target": fields{"oid": tip, "statusCheckRollup": it.repo.tally(tip)}}
	}
	return out
}

// tally counts a commit's checks by their state.
func (r *Repo) tally(sha string) fields {
	runs, statuses := map[Result]int{}, map[Result]int{}
	for _, c := range r.newest(sha) {
		switch {
		case c.Status:
			statuses[c.Result]++
		case !c.NoJob:
			runs[c.Result]++
		}
	}
	if len(runs)+len(statuses) == 0 {
		return nil
	}
	list := func(counts map[Result]int) []fields {
		states := slices.Sorted(maps.Keys(counts))
		return each(states, func(s Result) fields { return fields{"state": s, "count": counts[s]} })
	}
	return fields{"contexts": fields{"checkRunCountsByState": list(runs), "statusContextCountsByState": list(statuses)}}
}
