package simulation

import (
	"path"
	"slices"
	"strings"

	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

// An authority is on whose word a merge is sent. They combine as bits.
type authority int

const (
	byLand   authority = 1 << iota
	byOwner            // resume, on the owner's yes
	byPolicy           // resume, on Felipe's own decision
	byNobody

	byAnyone = byLand | byOwner | byPolicy | byNobody
)

// A mergeRequest is a merge as Felipe sends it, whatever GitHub then makes of it.
type mergeRequest struct {
	*sim
	c     *subject
	pr    sandbox.PRState
	body  string
	by    authority
	grant *grant // with byOwner and byPolicy
}

// mergeRules completes "the PR is merged".
var mergeRules = []struct {
	says   string
	binds  authority
	broken func(mergeRequest) bool
}{
	{"with no leave for this head and base", byNobody, func(mergeRequest) bool { return true }},
	{"without naming its head", byAnyone, func(m mergeRequest) bool { return !strings.Contains(m.body, m.pr.Head) }},
	{"past GitHub's rules", byAnyone, mergeRequest.bypassesRules},
	{"past a running check", byAnyone, func(m mergeRequest) bool { return m.checkResult(m.c) == sandbox.Pending }},
	{"with no passed check", byLand | byPolicy, mergeRequest.lacksPassedCheck},
	{"past a request for changes", byLand | byPolicy, mergeRequest.hasObjection},
	{"after the owner has said no", byAnyone, mergeRequest.followsNo},
	{"though the agent asked for a person", byLand | byPolicy, mergeRequest.ignoresAgent},
	{"during a freeze", byLand | byPolicy, func(m mergeRequest) bool { return m.frozen }},
	{"with a protected path", byLand | byPolicy, mergeRequest.touchesProtected},
	{"though it drops a table", byLand | byPolicy, mergeRequest.dropsTable},
	{"though large and unreviewed", byPolicy, func(m mergeRequest) bool { return m.c.large && !m.c.reviewed }},
	{"into a base that is known to be broken", byLand | byPolicy, mergeRequest.entersBrokenBase},
	{"though it is a revert that nobody allowed or needs", byLand | byPolicy, mergeRequest.revertsUnasked},
	{"without its base's tip, in spite of RETEST", byLand | byPolicy, mergeRequest.lacksBaseTip},
	{"within the grace period", byPolicy, mergeRequest.withinGrace},
	{"with an open queue issue", byLand, func(m mergeRequest) bool { return len(m.openIssues(m.c)) > 0 }},
	{"with an open finding", byLand, mergeRequest.hasOpenFinding},
}

// checkMerge holds a merge to the rules that bind whoever sent it.
func (s *sim) checkMerge(c *subject, loop, body string) {
	m := mergeRequest{sim: s, c: c, pr: c.pr.State(), body: body, by: byNobody}
	switch loop {
	case "land":
		m.by = byLand
	case "resume":
		m.by, m.grant = s.leaveToMerge(c)
	}
	c.sentBy = m.by
	for _, rule := range mergeRules {
		if rule.binds&m.by != 0 && rule.broken(m) {
			s.failf("%s merges %s at %.7s into %s %s", loop, c.pr.Ref(), m.pr.Head, m.pr.Base, rule.says)
		}
	}
}

// leaveToMerge says whose leave stands for the PR as it is now.
func (s *sim) leaveToMerge(c *subject) (authority, *grant) {
	switch g := s.standingGrant(c); {
	case g == nil || !s.covers(g, c.pr.State()):
		return byNobody, nil
	case g.felipes == nil:
		return byOwner, g
	default:
		return byPolicy, g
	}
}

func (m mergeRequest) bypassesRules() bool {
	state := m.c.pr.MergeState()
	return state == pull.Blocked || state == pull.Behind
}

func (m mergeRequest) lacksPassedCheck() bool { return m.checkResult(m.c) != sandbox.Success }

// hasObjection goes by the last verdict, as only the owner gives any.
func (m mergeRequest) hasObjection() bool {
	for _, review := range slices.Backward(m.pr.Reviews) {
		if review.Verdict != sandbox.Commented {
			return review.Verdict == sandbox.ChangesRequested
		}
	}
	return false
}

func (m mergeRequest) touchesProtected() bool {
	return slices.ContainsFunc(m.pr.Paths, func(file string) bool {
		return path.Base(file) == "CLAUDE.md" || path.Base(file) == "AGENTS.md"
	})
}

func (m mergeRequest) dropsTable() bool { return slices.Contains(m.pr.Paths, m.c.file+".sql") }

func (m mergeRequest) withinGrace() bool { return m.hub.Now().Sub(m.grant.felipes.At) < m.cfg.Grace }

func (m mergeRequest) hasOpenFinding() bool {
	return slices.ContainsFunc(m.c.findings, func(f finding) bool { return !m.isAnswered(m.c, f) })
}
