package sandbox

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

func (c *call) getRepo() reply {
	r, role := c.repo, c.repo.role(c.Login)
	if isApp(c.Login) {
		role = None // whatever it may really do
	}
	return answer(http.StatusOK, fields{
		"id": r.id, "full_name": r.name, "clone_url": c.s.URL() + "/" + r.name + ".git", "default_branch": r.branch,
		"archived": r.settings.Archived, "has_issues": true,
		"permissions": fields{
			"admin":  role >= Admin,
			"push":   role >= Write,
			"triage": role >= Triage,
			"pull":   role >= Read,
		},
	})
}

func (c *call) getPermission() reply {
	role := c.repo.role(c.arg)
	if isApp(c.arg) {
		role = None
	}
	return answer(http.StatusOK, fields{"permission": [...]string{"none", "read", "read", "write", "admin"}[role]})
}

func (c *call) getLabel() reply {
	if i := indexFold(c.repo.labels, c.arg); i >= 0 {
		return answer(http.StatusOK, restLabel(c.repo.labels[i]))
	}
	return notFound()
}

func (c *call) listActivity() reply {
	ref := c.param("ref")
	log := slices.DeleteFunc(slices.Clone(c.repo.activity), func(a Activity) bool {
		return ref != "" && a.Ref != ref && a.Ref != heads+ref
	})
	slices.Reverse(log)
	return page(c, log, func(a Activity) fields {
		return fields{
			"ref": a.Ref, "before": cmp.Or(a.Before, zeroSHA), "after": cmp.Or(a.After, zeroSHA), "timestamp": a.At,
			"activity_type": a.Type, "actor": restUser(a.By),
		}
	})
}

func (c *call) createStatus(in struct{ Context, State, Description string }) reply {
	switch {
	case c.repo.store.commit(c.arg) == nil:
		return refuse(http.StatusUnprocessableEntity, "No commit found for SHA: "+c.arg)
	case !slices.Contains([]string{"pending", "success", "failure", "error"}, in.State):
		return invalid("state is not included in the list")
	case utf8.RuneCountInString(in.Description) > 140:
		return invalid("description is too long (maximum is 140 characters)")
	}
	status := Check{
		Name:    cmp.Or(in.Context, "default"),
		Result:  Result(strings.ToUpper(in.State)),
		Summary: in.Description,
		Status:  true,
	}
	c.repo.setChecks(c.arg, []Check{status}, c.s.now())
	return answer(http.StatusCreated, fields{"context": status.Name, "state": in.State})
}

func (c *call) listAnnotations() reply {
	found := c.repo.run(c.id())
	switch {
	case c.repo.settings.UnreadableChecks:
		return refuse(http.StatusForbidden, c.inaccessible()).with("X-Accepted-GitHub-Permissions", "checks=read")
	case found == nil:
		return notFound()
	}
	return page(c, found.Annotations, func(a Annotation) fields {
		return fields{
			"path":             a.Path,
			"start_line":       a.Line,
			"message":          a.Message,
			"annotation_level": cmp.Or(a.Level, "failure"),
		}
	})
}

// A log is served from another host, with no token.
const logsPath = "/_logs/"

func (c *call) getLog() reply {
	if found := c.repo.run(c.id()); found == nil || found.App != actions {
		return notFound()
	}
	location := fmt.Sprintf("%s%s%d/%d", c.s.URL(), logsPath, c.repo.id, c.id())
	return refuse(http.StatusFound, "Found").with("Location", location)
}

func (c *call) downloadLog() reply {
	defer c.s.lock()()
	var repo, id int64
	_, err := fmt.Sscanf(c.Path, logsPath+"%d/%d", &repo, &id)
	if err != nil || c.s.byID[repo] == nil || c.s.byID[repo].run(id) == nil {
		return notFound()
	}
	found := c.s.byID[repo].run(id)
	out := reply{status: http.StatusOK, header: http.Header{"Content-Type": {"text/plain"}}}
	stamp := found.at.Format("2006-01-02T15:04:05.0000000Z ")
	for line := range strings.Lines(found.Log) {
		out.body = append(append(out.body, stamp...), line...)
	}
	return out
}

func (c *call) restRef(name string) fields {
	return fields{"ref": name, "object": fields{"type": "commit", "sha": c.repo.refs[name]}}
}

func (c *call) listRefs() reply {
	names := slices.DeleteFunc(slices.Sorted(maps.Keys(c.repo.refs)), func(name string) bool {
		return !strings.HasPrefix(name, "refs/"+c.arg)
	})
	return answer(http.StatusOK, each(names, c.restRef))
}

func (c *call) getRef() reply {
	if c.repo.refs["refs/"+c.arg] == "" {
		return notFound()
	}
	return answer(http.StatusOK, c.restRef("refs/"+c.arg))
}

var badRefName = regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|/\.|\.lock(/|$)|[./]$`)

type refRequest struct {
	Ref, SHA string
	Force    bool
}

func (c *call) createRef(in refRequest) reply {
	if !strings.HasPrefix(in.Ref, "refs/") || strings.Count(in.Ref, "/") < 2 || badRefName.MatchString(in.Ref) {
		return refuse(http.StatusUnprocessableEntity, in.Ref+" is not a valid ref name.")
	}
	if c.repo.refs[in.Ref] != "" {
		return refuse(http.StatusUnprocessableEntity, "Reference already exists")
	}
	for name := range c.repo.refs {
		if strings.HasPrefix(name, in.Ref+"/") || strings.HasPrefix(in.Ref, name+"/") {
			return refuse(http.StatusUnprocessableEntity, "Reference update failed")
		}
	}
	if path := c.newWorkflow(in.SHA); path != "" {
		return refuse(http.StatusForbidden, "refusing to create the workflow "+path+" without `workflows` permission")
	}
	return c.putRef(http.StatusCreated, in.Ref, in.SHA)
}

func (c *call) updateRef(in refRequest) reply {
	switch now := c.repo.refs["refs/"+c.arg]; {
	case now == "":
		return refuse(http.StatusUnprocessableEntity, "Reference does not exist")
	case !in.Force && !c.repo.store.descends(in.SHA, now):
		return refuse(http.StatusUnprocessableEntity, "Update is not a fast forward")
	}
	return c.putRef(http.StatusOK, "refs/"+c.arg, in.SHA)
}

func (c *call) putRef(status int, name, sha string) reply {
	if c.repo.store.commit(sha) == nil {
		return refuse(http.StatusUnprocessableEntity, "Object does not exist")
	}
	if why := c.moveRef(name, c.repo.refs[name], sha); why != "" {
		return refuse(http.StatusUnprocessableEntity, why)
	}
	return answer(status, c.restRef(name))
}

func (c *call) deleteRef() reply {
	name := "refs/" + c.arg
	if c.repo.refs[name] == "" {
		return refuse(http.StatusUnprocessableEntity, "Reference does not exist")
	}
	if why := c.moveRef(name, c.repo.refs[name], ""); why != "" {
		return refuse(http.StatusUnprocessableEntity, why)
	}
	return reply{status: http.StatusNoContent, header: http.Header{}}
}

func (c *call) restCommit(status int, sha string) reply {
	found := c.repo.store.commit(sha)
	if found == nil {
		return notFound()
	}
	link := func(sha string) fields { return fields{"sha": sha} }
	return answer(status, fields{
		"sha":       sha,
		"message":   strings.TrimRight(found.message, "\n"),
		"tree":      link(found.tree),
		"parents":   each(found.parents, link),
		"committer": fields{"date": found.at},
	})
}

func (c *call) getCommit() reply { return c.restCommit(http.StatusOK, c.arg) }

func (c *call) createCommit(in struct {
	Message, Tree string
	Parents       []string
}) reply {
	st := c.repo.store
	st.put("tree", nil) // every repository has the empty tree
	unknown := func(sha string) bool { return st.commit(sha) == nil }
	if st.get(in.Tree).kind != "tree" || slices.ContainsFunc(in.Parents, unknown) {
		return refuse(http.StatusUnprocessableEntity, "Tree or parent SHA does not exist")
	}
	return c.restCommit(http.StatusCreated, st.putCommit(in.Tree, in.Message, c.act(), in.Parents...))
}

func (c *call) listRules() reply {
	return page(c, c.repo.activeRules(c.arg), func(r rule) rule { return r })
}

func (c *call) listRulesets() reply {
	return page(c, c.repo.rulesets, func(set *ruleset) fields {
		return fields{"id": set.ID, "name": set.Name, "target": set.Target, "enforcement": set.Enforcement}
	})
}

func (c *call) rulesetAt() int {
	return slices.IndexFunc(c.repo.rulesets, func(set *ruleset) bool { return set.ID == c.id() })
}

func (c *call) getRuleset() reply {
	if at := c.rulesetAt(); at >= 0 {
		return answer(http.StatusOK, c.repo.rulesets[at])
	}
	return notFound()
}

var mandatory = map[string][]string{
	"pull_request": {
		"required_approving_review_count", "dismiss_stale_reviews_on_push", "require_code_owner_review",
		"require_last_push_approval", "required_review_thread_resolution",
	},
	"required_status_checks": {"required_status_checks", "strict_required_status_checks_policy"},
}

func (c *call) saveRuleset(in ruleset) reply {
	for _, r := range in.Rules {
		var given fields
		_ = json.Unmarshal(r.Parameters, &given) // some rules have none
		for _, name := range mandatory[r.Type] {
			if given[name] == nil {
				return invalid("Invalid rule '" + r.Type + "': " + name + " is missing")
			}
		}
	}
	switch at := c.rulesetAt(); {
	case slices.ContainsFunc(c.repo.rulesets, func(set *ruleset) bool {
		return set.Name == in.Name && set.ID != c.id()
	}):
		return invalid("Name must be unique")
	case at >= 0:
		in.ID, c.repo.rulesets[at] = c.id(), &in
		return answer(http.StatusOK, in)
	case c.arg != "":
		return notFound()
	}
	in.ID, c.repo.rulesets = c.s.newID(), append(c.repo.rulesets, &in)
	return answer(http.StatusCreated, in)
}
