package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
)

// A route is below repos/OWNER/NAME. {n} is an issue or a PR, {id} one segment, and {name} all the rest.
type route struct {
	op    string
	needs Role
	serve func(*call) reply
}

var routes = []route{
	{"GET repo", Read, (*call).getRepo},
	{"GET collaborators/{id}/permission", Write, (*call).getPermission},
	{"GET labels/{name}", Read, (*call).getLabel},
	{"GET activity", Read, (*call).listActivity},

	{"GET issues", Read, (*call).listIssues},
	{"POST issues", Read, withBody((*call).createIssue)},
	{"PATCH issues/{n}", Read, withBody((*call).setState)},
	{"GET issues/{n}/comments", Read, (*call).listComments},
	{"POST issues/{n}/comments", Read, withBody((*call).createComment)},
	{"POST issues/{n}/labels", Triage, withBody((*call).addLabels)},
	{"DELETE issues/{n}/labels/{name}", Triage, (*call).removeLabel},
	{"GET issues/{n}/events", Read, (*call).listEvents},

	{"POST pulls", Read, withBody((*call).createPull)},
	{"GET pulls/{n}", Read, (*call).getPull},
	{"PATCH pulls/{n}", Read, withBody((*call).updatePull)},
	{"GET pulls/{n}/commits", Read, (*call).listPullCommits},
	{"PUT pulls/{n}/merge", Write, withBody((*call).merge)},
	{"PUT pulls/{n}/merge-async", Write, withBody((*call).mergeAsync)},
	{"GET pulls/{n}/merge-async/{id}", Read, (*call).getMergeAsync},
	{"GET pulls/{n}/reviews", Read, (*call).listReviews},
	{"POST pulls/{n}/reviews", Read, withBody((*call).createReview)},
	{"PUT pulls/{n}/reviews/{id}/dismissals", Write, withBody((*call).dismissReview)},
	{"POST pulls/{n}/requested_reviewers", Triage, withBody((*call).requestReviewers)},
	{"DELETE pulls/{n}/requested_reviewers", Triage, withBody((*call).removeReviewers)},
	{"GET pulls/{n}/comments", Read, (*call).listLineComments},
	{"POST pulls/{n}/comments/{id}/replies", Read, withBody((*call).createReply)},

	{"GET statuses/{id}", Read, (*call).listStatuses},
	{"POST statuses/{id}", Write, withBody((*call).createStatus)},
	{"GET check-runs/{id}/annotations", Read, (*call).listAnnotations},
	{"GET actions/jobs/{id}/logs", Read, (*call).getLog},
	{"GET actions/runs/{id}", Read, (*call).getWorkflowRun},
	{"GET actions/runs/{id}/attempts/1", Read, (*call).getFirstAttempt},
	{"POST actions/runs/{id}/rerun-failed-jobs", Write, (*call).rerunFailedJobs},

	{"GET git/matching-refs/{name}", Read, (*call).listRefs},
	{"GET git/ref/{name}", Read, (*call).getRef},
	{"POST git/refs", Write, withBody((*call).createRef)},
	{"PATCH git/refs/{name}", Write, withBody((*call).updateRef)},
	{"DELETE git/refs/{name}", Write, (*call).deleteRef},
	{"GET git/trees/{id}", Read, (*call).getTree},
	{"GET git/commits/{id}", Read, (*call).getCommit},
	{"POST git/commits", Write, withBody((*call).createCommit)},
	{"GET contents/{name}", Read, (*call).getContents},
	{"GET commits", Read, (*call).listCommits},
	{"GET compare/{name}", Read, (*call).compare},
	{"POST merges", Write, withBody((*call).mergeBranch)},

	{"GET rules/branches/{name}", Read, (*call).listRules},
	{"GET rulesets", Read, (*call).listRulesets},
	{"GET rulesets/{id}", Read, (*call).getRuleset},
	{"POST rulesets", Admin, withBody((*call).saveRuleset)},
	{"PUT rulesets/{id}", Admin, withBody((*call).saveRuleset)},
}

func withBody[T any](serve func(*call, T) reply) func(*call) reply {
	return func(c *call) reply {
		var in T
		if err := json.Unmarshal(c.body, &in); err != nil {
			return refuse(http.StatusBadRequest, "Problems parsing JSON")
		}
		return serve(c, in)
	}
}

func (r route) match(method string, segments []string) (number int, arg string, ok bool) {
	pattern, ok := strings.CutPrefix(r.op, method+" ")
	parts := strings.Split(pattern, "/")
	if !ok || len(segments) < len(parts) {
		return 0, "", false
	}
	for i, part := range parts {
		switch part {
		case "{n}":
			number, _ = strconv.Atoi(segments[i])
		case "{id}":
			arg = segments[i]
		case "{name}":
			return number, strings.Join(segments[i:], "/"), true
		case segments[i]:
		default:
			return 0, "", false
		}
	}
	return number, arg, len(segments) == len(parts)
}

func (c *call) routeREST() func() reply {
	c.Write = c.http.Method != http.MethodGet
	segments := strings.Split(strings.TrimPrefix(c.http.URL.Path, "/"), "/")
	var below []string
	switch {
	case segments[0] == "repos" && len(segments) >= 3:
		c.Repo, below = segments[1]+"/"+segments[2], segments[3:]
	case segments[0] == "users" && len(segments) == 2 && !c.Write:
		c.Op = "GET users/{id}"
		c.arg = segments[1]
		return c.getUser
	case segments[0] == "repositories" && len(segments) >= 2:
		id, _ := strconv.ParseInt(segments[1], 10, 64)
		c.Repo, below = c.s.nameOf(id), segments[2:]
	default:
		return c.unknown
	}
	if len(below) == 0 {
		below = []string{"repo"}
	}
	for _, r := range routes {
		if number, arg, ok := r.match(c.http.Method, below); ok {
			c.Op, c.Number, c.arg = r.op, number, arg
			return func() reply { return c.serveREST(r) }
		}
	}
	return c.unknown
}

func (s *Sandbox) nameOf(id int64) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if r := s.byID[id]; r != nil {
		return r.name
	}
	return ""
}

func (c *call) serveREST(r route) reply {
	defer c.s.lock()()
	c.repo = c.visible(c.Repo)
	if c.repo == nil {
		return notFound()
	}
	if rest, byName := strings.CutPrefix(c.Path, "/repos/"+c.Repo); byName && !strings.EqualFold(c.Repo, c.repo.name) {
		status := http.StatusMovedPermanently
		if c.Write {
			status = http.StatusTemporaryRedirect
		}
		location := fmt.Sprintf("http://api.%s/repositories/%d%s", Host, c.repo.id, rest)
		return refuse(status, "Moved Permanently").with("Location", location)
	}
	c.item = c.repo.item(c.Number)
	switch {
	case strings.Contains(r.op, "{n}") && c.item == nil, strings.Contains(r.op, "pulls/{n}") && c.item.pr == nil:
		return notFound()
	case c.repo.role(c.Login) < r.needs:
		return refuse(http.StatusForbidden, c.inaccessible())
	case c.Write && c.repo.settings.Archived:
		return refuse(http.StatusForbidden, "Repository was archived so is read-only.")
	case strings.Contains(r.op, " rules") && c.repo.settings.FreePlan:
		return refuse(http.StatusForbidden,
			"Upgrade to GitHub Pro or make this repository public to enable this feature.")
	}
	return r.serve(c)
}

func (c *call) param(name string) string { return c.http.URL.Query().Get(name) }

func (c *call) id() int64 {
	id, _ := strconv.ParseInt(c.arg, 10, 64)
	return id
}

// page answers with one page of a list, and a link to the next.
func page[T, U any](c *call, all []T, show func(T) U) reply {
	query := c.http.URL.Query()
	size, _ := strconv.Atoi(query.Get("per_page"))
	number, _ := strconv.Atoi(query.Get("page"))
	size, number = min(cmp.Or(max(size, 0), 30), 100), min(max(number, 1), len(all)+2)
	out := answer(http.StatusOK, each(all[min((number-1)*size, len(all)):min(number*size, len(all))], show))
	if number*size >= len(all) {
		return out
	}
	query.Set("page", strconv.Itoa(number+1))
	next := url.URL{Scheme: "http", Host: "api." + Host, Path: c.http.URL.Path, RawQuery: query.Encode()}
	return out.with("Link", fmt.Sprintf(`<%s>; rel="next"`, &next))
}
