package config

import (
	"time"

	"felipe/internal/plan"
	"felipe/persona"
)

// For is the policy of the repository "owner/name". No loop reads these settings any other way.
func (s *Settings) For(_ string) plan.Policy {
	return plan.Policy{
		Policy: persona.Policy{
			ApproveMaxLines: s.ApproveMaxLines,
			RebaseMaxLines:  s.RebaseMaxLines,
			SplitMinLines:   s.SplitMinLines,
			StaleAfter:      time.Duration(s.StaleDays) * 24 * time.Hour,
			ProtectedPaths:  s.ProtectedPaths,
			RequireChecks:   s.RequireChecks,
		},
		Operators:     s.Operators,
		Advise:        s.Advise,
		Grace:         s.Grace,
		Merge:         s.Merge,
		ApprovedLabel: s.ApprovedLabel,
		SubmitReview:  s.SubmitReview,
		ChecksSettle:  s.ChecksSettle,
	}
}
