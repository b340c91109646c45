package land

import (
	"testing"

	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/sandbox"
	"felipe/internal/status"
)

func TestTheQueueListsAPRThatOnlyLandHasWorkedOn(t *testing.T) {
	w := newWorld(t)
	l := w.machine()
	l.FixOnly = true
	pr := w.red()
	w.open("other.txt", sandbox.Green).Comment("owner", "Nobody has worked on this one.")
	w.land(l, pr, loop.Outcome("ready"), "the queue")
	for _, wantIssue := range []int{0, 1} {
		listed, err := (&status.Reader{GitHub: l.GitHub, Settings: l.Settings}).Queue(w.Context(), "")
		if err != nil || len(listed) != 1 {
			t.Fatalf("%+v, %v", listed, err)
		}
		if s := listed[0]; s.PR != pr.Ref().String() || s.Issue != wantIssue || s.WaitsOn != plan.OnFelipe || s.NextAt.IsZero() {
			t.Errorf("it is listed as %+v", s)
		}
		w.enqueue(pr)
	}
}
