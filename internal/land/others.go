package land

import (
	"fmt"
	"slices"
	"strings"

	"felipe/internal/pull"
)

// objectors lists those who request changes and count. A named reviewer does, whatever their role.
func (v view) objectors() []string {
	return v.pr.Objectors(slices.Concat(v.cfg.Operators, v.Reviewers))
}

// awaited lists the reviewers named on the command line who have not reviewed this head.
func (v view) awaited() []string {
	return slices.DeleteFunc(slices.Clone(v.Reviewers), func(login string) bool {
		_, done := v.talk.reviews(login, v.pr.Head)
		return done
	})
}

// toAsk lists whose review is wanted and not requested: the named reviewers, and, once their findings are
// dealt with, whoever requested changes to an earlier head.
func (v view) toAsk() []string {
	logins := v.awaited()
	for _, login := range v.objectors() {
		if _, done := v.talk.reviews(login, v.pr.Head); !done && !pull.Has(logins, login) && len(v.talk.findings(v.pr.Head)) == 0 {
			logins = append(logins, login)
		}
	}
	return slices.DeleteFunc(logins, func(login string) bool { return pull.Has(v.pr.Requested, login) || v.tried[v.askKey(login)] })
}

// askKey is the same all through one head, unless a late review of an earlier head uses up the request.
func (v view) askKey(login string) string {
	n, _ := v.talk.reviews(login, v.pr.Head)
	return fmt.Sprint("ask ", strings.ToLower(login), " ", n)
}

// mayArm reports whether GitHub can be left to merge this head. It merges as soon as the branch's rules
// hold, so whatever land is still waiting for has to be something that those rules wait for too.
func (v view) mayArm() bool {
	pr, lacking := v.pr, v.lackingApprovals()
	optional := func(c pull.Check) bool { return !pull.Has(v.rules.Checks, c.Name) && !(c.IsReview() && lacking > 0) }
	build := func(c pull.Check) bool { return !c.IsReview() }
	switch {
	case !v.cfg.Merge, !v.mine(), pr.Draft, pr.Underneath.Number != 0, v.hopeless() != "", v.unmergeable() != "":
		return false
	case v.pushed != "", len(v.talk.findings(pr.Head)) > 0, len(pr.Checks.With(pull.Fail, pull.Cancelled)) > 0:
		return false
	case slices.ContainsFunc(pr.Checks.With(pull.Running), optional):
		return false
	case v.settling(), v.cfg.RequireChecks && !slices.ContainsFunc(pr.Checks.With(pull.Running, pull.Pass), build):
		return false // a check that has yet to register may be an optional one, and fail
	case len(v.objectors()) > 0, len(v.awaited()) > lacking:
		return false
	}
	return !slices.ContainsFunc(v.setup.hooks, func(h hook) bool { return h.event == loopStart && h.abort })
}

// lackingApprovals is how many more the branch's rules wait for.
func (v view) lackingApprovals() int {
	n := v.rules.Approvals
	for _, o := range v.pr.Opinions {
		if o.Approves && o.Writer {
			n--
		}
	}
	return max(n, 0)
}
