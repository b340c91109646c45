package config

import (
	"time"

	"felipe/persona"
)

// Policy is the limits that the settings put on decisions.
func (s *Settings) Policy() persona.Policy {
	return persona.Policy{
		ApproveMaxLines: s.ApproveMaxLines, RebaseMaxLines: s.RebaseMaxLines, SplitMinLines: s.SplitMinLines,
		StaleAfter: time.Duration(s.StaleDays) * 24 * time.Hour, ProtectedPaths: s.ProtectedPaths, RequireChecks: s.RequireChecks,
	}
}
