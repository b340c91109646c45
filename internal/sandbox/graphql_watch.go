package sandbox

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"
)

var watchlistField = regexp.MustCompile(`watchlist: object\(expression: "([^"]+)"\)`)

// watchlist is the commit that the query asks for under that name.
func (q *query) watchlist(r *Repo) fields {
	asked := watchlistField.FindStringSubmatch(q.Query)
	if asked == nil || r.refs[asked[1]] == "" {
		return nil
	}
	sha := r.refs[asked[1]]
	return fields{"oid": sha, "message": strings.TrimRight(r.store.commit(sha).message, "\n")}
}

func (r *Repo) pushedAt() time.Time {
	if len(r.activity) == 0 {
		return time.Time{}
	}
	return slices.MaxFunc(r.activity, func(a, b Activity) int { return a.At.Compare(b.At) }).At
}

func (q *query) watchedRepo(r *Repo) fields {
	return fields{
		"nameWithOwner": r.name, "isArchived": r.settings.Archived, "pushedAt": r.pushedAt(),
		"watchlist": q.watchlist(r),
	}
}

func (q *query) watchlists() fields {
	owned := slices.DeleteFunc(slices.Collect(maps.Values(q.s.byID)), func(r *Repo) bool {
		return !strings.EqualFold(r.owner(), q.text("owner")) || q.visible(r.name) == nil
	})
	slices.SortFunc(owned, func(a, b *Repo) int {
		return cmp.Or(b.pushedAt().Compare(a.pushedAt()), cmp.Compare(a.id, b.id))
	})
	key := func(r *Repo) int64 { return r.id }
	page := connection(owned, key, nil, q.number("size"), q.text("after"), q.watchedRepo)
	return fields{"repositoryOwner": fields{"repositories": page}}
}

func (q *query) fate(it *item, _ []any) fields {
	out := q.brief(it)
	out["mergedBy"], out["mergeCommit"] = nil, nil
	if m := it.pr.merge; m != nil {
		out["mergedBy"], out["mergeCommit"] = actor(m.By), fields{"oid": m.Commit}
	}
	last := []fields{}
	for _, e := range it.timeline {
		if e.Kind == "auto_merge_enabled" || e.Kind == "auto_merge_disabled" {
			last = []fields{{"__typename": actTypes[e.Kind], "createdAt": e.At, "reasonCode": e.Body}}
		}
	}
	out["acts"] = fields{"nodes": last}
	return out
}

// baseHistory lists a commit's ancestors, side branches too, each before its parents.
func (q *query) baseHistory() fields {
	r := q.repo
	from := cmp.Or(r.refs[q.text("from")], q.text("from"))
	commits := r.store.history(from)
	if len(commits) == 0 {
		return fields{"databaseId": r.id, "object": nil}
	}
	slices.Reverse(commits)
	at := -1
	history := nodes(commits[:min(len(commits), q.number("size"))], func(sha string) fields {
		at++
		node := q.commitNode(r, sha, []any{"repository", "object", "history", "nodes", at})
		parents := r.store.commit(sha).parents
		node["parents"] = nodes(parents[:min(len(parents), 1)], func(sha string) fields { return fields{"oid": sha} })
		node["associatedPullRequests"] = nodes(r.pullsThatBrought(sha), q.brief)
		return node
	})
	return fields{"databaseId": r.id, "object": fields{"oid": from, "history": history}}
}

func (r *Repo) pullsThatBrought(sha string) []*item {
	return slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool {
		if it.pr == nil || it.pr.merge == nil {
			return true
		}
		_, brought := r.store.since(it.pr.merge.Onto, it.pr.merge.Commit)
		return !slices.Contains(brought, sha)
	})
}
