package github_test

import (
	"testing"
	"time"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

func TestBlockedDoesNotHideBehind(t *testing.T) {
	checks := []string{"ci"}
	for title, c := range map[string]struct {
		rules sandbox.Rules
		moved bool
		want  pull.MergeState
	}{
		"a ruleset":          {sandbox.Rules{Strict: true, Checks: checks}, true, pull.Behind},
		"classic protection": {sandbox.Rules{Strict: true, Checks: checks, Classic: true}, true, pull.Behind},
		"up to date":         {sandbox.Rules{Strict: true, Checks: checks}, false, pull.Blocked},
		"no such rule":       {sandbox.Rules{Checks: checks}, true, pull.Blocked},
		"no required check":  {sandbox.Rules{Strict: true}, true, pull.Blocked},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.repo.SetRole(self, sandbox.Admin)
			if c.moved {
				w.repo.Push("main", sandbox.Change{Files: sandbox.Files{"newer.txt": "newer\n"}})
			}
			c.rules.Approvals = 1
			w.repo.SetRules("main", c.rules)
			equal(t, w.snapshot().MergeState, c.want)
		})
	}
}

func TestPollingSlowsAsTheBudgetFalls(t *testing.T) {
	now := time.Now()
	for _, c := range []struct {
		left          int
		resetIn, want time.Duration
	}{
		{2500, time.Hour, 30 * time.Second},
		{2000, time.Hour, time.Minute},
		{1200, time.Hour, 2 * time.Minute},
		{900, time.Hour, 30 * time.Minute},
		{0, 5 * time.Minute, 5*time.Minute + time.Second},
		{0, time.Second, 30 * time.Second},
	} {
		budget := github.Budget{Remaining: c.left, Limit: 5000, Reset: now.Add(c.resetIn)}
		equal(t, budget.Pause(30*time.Second, now), c.want)
	}
	equal(t, github.Budget{}.Pause(time.Second, now), time.Second)
}
