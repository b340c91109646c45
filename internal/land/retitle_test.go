package land

import (
	"strings"
	"testing"

	"felipe/internal/sandbox"
)

func TestAutoMergeTakesANewTitle(t *testing.T) {
	w := newWorld(t)
	pr, j := w.armed()
	pr.Retitle("ann", "Round the totals")
	w.poll(j)
	w.want("armed by", pr.State().AutoMergeBy, "felipe")
	pr.SetChecks(sandbox.Green...)
	subject, _, _ := strings.Cut(w.app.Log("main")[0].Message, " (#")
	w.want("the subject", subject, "Round the totals")
}

func TestANewTitleDoesNotArmWhatAnOperatorSwitchedOff(t *testing.T) {
	w := newWorld(t)
	pr, j := w.armed()
	pr.DisarmAutoMerge("ann")
	pr.Retitle("ann", "Round the totals")
	w.poll(j)
	w.want("armed by", pr.State().AutoMergeBy, "")
}
