package land

import (
	"fmt"
	"slices"
	"strings"

	"felipe/internal/pull"
)

// objectionsCountFrom lists those whose request for changes counts, whatever their role.
func (v view) objectionsCountFrom() []string { return slices.Concat(v.policy.Operators, v.Reviewers) }

// awaited lists the reviewers named on the command line who have not reviewed this head.
func (v view) awaited() []string {
	return slices.DeleteFunc(slices.Clone(v.Reviewers), func(login string) bool {
		_, done := v.said.reviews(login, v.pr.Head)
		return done
	})
}

// toAsk lists whose review is wanted and not requested: the named reviewers, and, once their findings are
// dealt with, whoever requested changes to an earlier head.
func (v view) toAsk() []string {
	logins := v.awaited()
	for _, login := range v.pr.Objectors(v.objectionsCountFrom()) {
		_, done := v.said.reviews(login, v.pr.Head)
		if !done && !pull.Has(logins, login) && len(v.findings()) == 0 {
			logins = append(logins, login)
		}
	}
	return slices.DeleteFunc(logins, func(login string) bool {
		return pull.Has(v.pr.Requested, login) || v.tried[v.askKey(login)]
	})
}

// askKey is the same all through one head, unless a late review of an earlier head uses up the request.
func (v view) askKey(login string) string {
	n, _ := v.said.reviews(login, v.pr.Head)
	return fmt.Sprint("ask ", strings.ToLower(login), " ", n)
}
