package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
)

// There is no GraphQL engine. Each operation builds all that the sandbox knows, and what the query's
// text never names is then taken out.
var operations = map[string]func(*query) fields{
	"Viewer":         func(q *query) fields { return fields{"viewer": fields{"login": q.Login}} },
	"Repos":          (*query).repos,
	"Setup":          inRepo((*query).setup),
	"IssuesBy":       inRepo((*query).issuesBy),
	"Issues":         inRepo((*query).issues),
	"Issue":          inRepo((*query).issue),
	"Pulls":          inRepo((*query).pulls),
	"Checks":         inRepo((*query).checks),
	"ChecksOfEach":   inRepo((*query).checksOfEach),
	"Runs":           inRepo((*query).runs),
	"Ending":         inRepo((*query).ending),
	"Acts":           inRepo((*query).acts),
	"QueueActs":      inRepo((*query).queueActs),
	"Conversation":   inRepo((*query).conversation),
	"ThreadComments": (*query).threadComments,
	"Summaries":      (*query).summaries,
	"Briefs":         batchOf((*query).voiced),
	"Conversations":  batchOf((*query).talk),
	"Snapshots":      batchOf((*query).snapshot),
	"MergedFrom":     inRepo((*query).mergedPulls),
	"CommitOnBranch": (*query).commitOnBranch,
	"Watchlist":      inRepo(func(q *query) fields { return q.watchedRepo(q.repo) }),
	"Watchlists":     (*query).watchlists,
	"BaseHistory":    inRepo((*query).baseHistory),
	"Fates":          batchOf((*query).fate),
	"Enqueue":        mutation("enqueuePullRequest", (*query).enqueue),
	"Dequeue":        mutation("dequeuePullRequest", (*query).dequeue),
	"Arm":            mutation("enablePullRequestAutoMerge", (*query).arm),
	"Ready":          mutation("markPullRequestReadyForReview", (*query).ready),
	"Disarm":         mutation("disablePullRequestAutoMerge", (*query).disarm),
	"Resolve":        mutation("resolveReviewThread", (*query).resolve),
	"Revert":         mutation("revertPullRequest", (*query).revert),
}

type query struct {
	*call
	Query     string
	Variables fields
	problems  []problem
}

type problem struct {
	Type    string `json:"type,omitempty"`
	Message string `json:"message"`
	Path    []any  `json:"path,omitempty"`
}

func (q *query) text(name string) string {
	s, _ := q.Variables[name].(string)
	return s
}

func (q *query) number(name string) int {
	n, _ := q.Variables[name].(float64)
	return int(n)
}

func (q *query) flag(name string) bool { return q.Variables[name] == true }

// fail records an error, and returns the null that stands beside it.
func (q *query) fail(kind, message string, path ...any) fields {
	q.problems = append(q.problems, problem{kind, message, path})
	return nil
}

func (c *call) routeGraphQL() func() reply {
	q := &query{call: c}
	var in struct {
		Query     string
		Variables fields
	}
	if json.Unmarshal(c.body, &in) != nil {
		return c.unknown
	}
	q.Query, q.Variables = in.Query, in.Variables
	kind, rest, _ := strings.Cut(strings.TrimSpace(q.Query), " ")
	c.Op, c.Write = rest[:max(strings.IndexAny(rest, "( {"), 0)], kind == "mutation"
	if name := cmp.Or(q.text("name"), q.text("r0")); name != "" {
		c.Repo, c.Number = cmp.Or(q.text("owner"), q.text("o0"))+"/"+name, cmp.Or(q.number("number"), q.number("n0"))
	}
	var id int64
	if _, err := fmt.Sscanf(cmp.Or(q.text("id"), q.text("thread")), "PR_%d_%d", &id, &c.Number); err == nil {
		c.Repo = c.s.nameOf(id)
	}
	operation := operations[c.Op]
	if operation == nil {
		return c.unknown
	}
	return func() reply {
		if _, given := q.Variables["size"]; given && (q.number("size") < 1 || q.number("size") > 100) {
			excessive := []problem{{Type: "EXCESSIVE_PAGINATION", Message: "`first` must be from 1 to 100"}}
			return answer(http.StatusOK, fields{"errors": excessive})
		}
		out := fields{"data": q.run(operation)}
		if q.problems != nil {
			out["errors"] = q.problems
		}
		return answer(http.StatusOK, out)
	}
}

func (q *query) run(operation func(*query) fields) fields {
	defer q.s.lock()()
	data := operation(q)
	prune(data, wordsOf(q.Query))
	return data
}

var queryWords sync.Map // the queries are static, so this stays small

func wordsOf(text string) map[string]bool {
	if known, ok := queryWords.Load(text); ok {
		return known.(map[string]bool)
	}
	words := map[string]bool{}
	for _, word := range strings.FieldsFunc(text, func(r rune) bool { return strings.ContainsRune(" \t\n{}():,", r) }) {
		words[word] = true
	}
	queryWords.Store(text, words)
	return words
}

func prune(data fields, words map[string]bool) {
	for name, value := range data {
		if !words[name] {
			delete(data, name)
			continue
		}
		switch value := value.(type) {
		case fields:
			prune(value, words)
		case []fields:
			for _, node := range value {
				prune(node, words)
			}
		}
	}
}

// connection is one page of a list. A cursor names a node, not a position, so that a list may shrink
// between pages: keep is applied after it.
func connection[T any](
	all []T, key func(T) int64, keep func(T) bool, size int, after string, show func(T) fields,
) fields {
	if after != "" {
		all = all[slices.IndexFunc(all, func(v T) bool { return strconv.FormatInt(key(v), 36) == after })+1:]
	}
	nodes, info := []fields{}, fields{"hasNextPage": false, "endCursor": nil}
	for _, v := range all {
		if keep != nil && !keep(v) {
			continue
		}
		if len(nodes) == size {
			info["hasNextPage"] = true
			break
		}
		nodes, info["endCursor"] = append(nodes, show(v)), strconv.FormatInt(key(v), 36)
	}
	return fields{"nodes": nodes, "pageInfo": info}
}

func nodes[T any](all []T, show func(T) fields) fields {
	return fields{"nodes": each(all[:min(len(all), 100)], show), "pageInfo": fields{"hasNextPage": len(all) > 100}}
}

func actor(login string) fields {
	switch name, app := strings.CutSuffix(login, "[bot]"); {
	case login == "":
		return nil
	case app:
		return fields{"__typename": "Bot", "login": name}
	}
	return fields{"__typename": "User", "login": login}
}

func (q *query) noRepo(name, field string) fields {
	return q.fail("NOT_FOUND", "Could not resolve to a Repository with the name '"+name+"'.", field)
}

func (q *query) noPull(number int, field string) fields {
	message := fmt.Sprintf("Could not resolve to a PullRequest with the number of %d.", number)
	return q.fail("NOT_FOUND", message, field, "pullRequest")
}

func inRepo(read func(*query) fields) func(*query) fields {
	return func(q *query) fields {
		q.repo = q.visible(q.Repo)
		if q.repo == nil {
			return fields{"repository": q.noRepo(q.Repo, "repository")}
		}
		q.item = q.repo.item(q.Number)
		out := read(q)
		out["nameWithOwner"] = q.repo.name
		return fields{"repository": out}
	}
}

func batchOf(show func(q *query, it *item, path []any) fields) func(*query) fields {
	return func(q *query) fields {
		out := fields{}
		for i := 0; q.flag(fmt.Sprint("on", i)); i++ {
			slot := strconv.Itoa(i)
			field, name, number := "p"+slot, q.text("o"+slot)+"/"+q.text("r"+slot), q.number("n"+slot)
			if r := q.visible(name); r == nil {
				out[field] = q.noRepo(name, field)
			} else if it := r.item(number); it == nil || it.pr == nil {
				out[field] = fields{"pullRequest": q.noPull(number, field)}
			} else {
				out[field] = fields{"pullRequest": show(q, it, []any{field, "pullRequest"})}
			}
		}
		return out
	}
}
