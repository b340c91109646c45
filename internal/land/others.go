package land

import (
	"fmt"
	"slices"
	"strings"

	"felipe/internal/pull"
	"felipe/persona"
)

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
	for _, login := range v.pr.Objectors(v.cfg.Operators) {
		if _, done := v.talk.reviews(login, v.pr.Head); !done && !pull.Has(logins, login) && len(v.talk.findings(v.pr.Head)) == 0 {
			logins = append(logins, login)
		}
	}
	return slices.DeleteFunc(logins, func(login string) bool { return pull.Has(v.pr.Requested, login) || v.tried[v.askKey(login)] })
}

// askKey changes with each review: a late one of an earlier head uses up the request for this one.
func (v view) askKey(login string) string {
	n, _ := v.talk.reviews(login, v.pr.Head)
	return fmt.Sprint("ask ", strings.ToLower(login), " ", n)
}

// mayArm reports whether GitHub can be left to merge this head. It merges as soon as the branch's rules
// hold, so whatever land is still waiting for has to be something that those rules wait for too.
func (v view) mayArm() bool {
	pr, checks, reviewed := v.pr, v.pr.Checks.State(), v.rules.Approvals > 0
	optional := func(c pull.Check) bool { return !pull.Has(v.rules.Checks, c.Name) && !(c.IsReview() && reviewed) }
	switch {
	case !v.cfg.Merge, !v.mine(), pr.Draft, pr.Underneath.Number != 0, v.hopeless() != "", v.unmergeable() != "":
		return false
	case v.pushed != "", len(v.talk.findings(pr.Head)) > 0, len(pr.Checks.With(pull.Fail, pull.Cancelled)) > 0:
		return false
	case slices.ContainsFunc(pr.Checks.With(pull.Running), optional):
		return false
	case checks != persona.ChecksPassed && len(v.rules.Checks) == 0 && (v.cfg.RequireChecks || v.settling()):
		return false
	case !reviewed && len(pr.Objectors(v.cfg.Operators))+len(v.awaited()) > 0:
		return false
	}
	return !slices.ContainsFunc(v.setup.hooks, func(h hook) bool { return h.event == loopStart && h.abort })
}
