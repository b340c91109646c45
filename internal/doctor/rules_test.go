package doctor

import (
	"testing"

	"felipe/internal/github"
	"felipe/internal/pull"
)

func TestACheckFromAnotherAppThanTheRulesWant(t *testing.T) {
	for reporter, want := range map[int64]int{7: 0, 8: 1, 0: 0} {
		v := repoView{onPulls: []pull.Checks{{Read: true, List: []pull.Check{{Name: "ci", AppID: reporter}}}}}
		v.Pinned = []github.RequiredCheck{{Context: "ci", App: 7}}
		if found := v.judgeSources(); len(found) != want {
			t.Errorf("from App %d: %+v", reporter, found)
		}
	}
}
