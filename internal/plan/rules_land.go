package plan

import (
	"slices"

	"felipe/internal/pull"
	"felipe/internal/text"
)

func hasQueueIssue(s subject) string {
	return when(s.Landing.InQueue, "it has an open queue issue")
}

func landIsStuck(s subject) string { return s.Landing.Stuck }

func hasFindings(s subject) string {
	return when(s.Landing.Findings > 0, "it still has "+text.Count(s.Landing.Findings, "open finding"))
}

func pushNotShown(s subject) string {
	return when(s.Landing.Trailing, "GitHub does not show the push yet")
}

func awaitsReviewers(s subject) string {
	return when(len(s.Landing.Awaited) > 0, "there is no review of this head by "+text.List(s.Landing.Awaited, 5))
}

// GitHub merges an armed PR as soon as the branch's rules hold. So whatever land still waits for has to be
// something that those rules wait for too. The next three rules see to that.

func checksNotEnforced(s subject) string {
	checks := s.PR.Checks
	optional := func(c pull.Check) bool {
		return !pull.Has(s.Landing.Rules.Checks, c.Name) && !(c.IsReview() && s.lackingApprovals() > 0)
	}
	build := func(c pull.Check) bool { return !c.IsReview() }
	switch {
	case len(checks.With(pull.Fail, pull.Cancelled)) > 0:
		return "a check did not pass"
	case slices.ContainsFunc(checks.With(pull.Running), optional):
		return "GitHub would not wait for a check that is running"
	}
	// A check that has yet to register may be an optional one, and fail.
	started := slices.ContainsFunc(checks.With(pull.Running, pull.Pass), build)
	return when(s.Policy.RequireChecks && !started, "no check has started")
}

func reviewersNotEnforced(s subject) string {
	return when(len(s.Landing.Awaited) > s.lackingApprovals(), "GitHub would not wait for all the reviewers")
}

func hookMayAbort(s subject) string {
	return when(s.Landing.MayAbort, "GitHub would not run the hooks")
}

// lackingApprovals is how many more the branch's rules wait for.
func (s subject) lackingApprovals() int {
	n := s.Landing.Rules.Approvals
	for _, o := range s.PR.Opinions {
		if o.Approves && o.Writer {
			n--
		}
	}
	return max(n, 0)
}
