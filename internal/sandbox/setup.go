package sandbox

import (
	"time"
)

// MakeReadOnly turns a login's token into a fine-grained one that may read everything and write nothing. The
// account keeps its roles, and GitHub goes on showing those.
func (s *Sandbox) MakeReadOnly(login string) {
	token := s.Token(login)
	defer s.lock()()
	reads := &installation{permissions: map[string]string{}}
	for _, route := range routePermissions {
		reads.permissions[route[1]] = "read"
	}
	s.grants[token] = &grant{reads, login, s.now().Add(365 * 24 * time.Hour)}
}

// AddRule adds a ruleset with one rule that takes no parameters, such as "update".
func (r *Repo) AddRule(branch, kind string) {
	defer r.s.lock()()
	set := &ruleset{ID: r.s.newID(), Name: kind, Target: "branch", Enforcement: "active", Rules: []rule{{Type: kind}}}
	set.Conditions.RefName.Include = []string{heads + branch}
	r.rulesets = append(r.rulesets, set)
}

func (q *query) setup() fields {
	r := q.repo
	ref := r.protection(r.branch)
	ref["name"] = r.branch
	ref["target"] = fields{"oid": r.refs[heads+r.branch]}
	node := r.node()
	node["defaultBranchRef"] = ref
	return node
}
