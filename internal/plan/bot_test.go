package plan_test

import (
	"testing"
	"time"

	"felipe/internal/plan"
	"felipe/internal/pull"
)

func TestOnlyDependabotIgnoresAnApp(t *testing.T) {
	for author, ignores := range map[string]bool{"dependabot[bot]": true, "renovate[bot]": false} {
		pr := pull.Snapshot{Brief: pull.Brief{Author: author}}
		if why := (plan.BotRebase{}).Obstacle(pr, "felipe[bot]", time.Time{}); (why != "") != ignores {
			t.Errorf("%s: %q", author, why)
		}
	}
}
