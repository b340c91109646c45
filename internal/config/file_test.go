package config

import "testing"

func TestAnEmptyLineGivesWayToAValue(t *testing.T) {
	const empty, set = "FELIPE_QUEUE_REPO=\n", "FELIPE_QUEUE_REPO=acme/fleet\n"
	for _, content := range []string{empty + set, set + empty, empty + set + empty} {
		if got := mustLoad(t, content).QueueRepo; got != "acme/fleet" {
			t.Errorf("%q: got %q", content, got)
		}
	}
	if _, err := load(t, set+empty+"FELIPE_QUEUE_REPO=acme/app\n"); err == nil {
		t.Error("two values are accepted with an empty line between them")
	}
}
