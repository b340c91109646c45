package land

import (
	"strings"
	"testing"
	"time"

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

func TestASecondArmingIsTakenBackFromAHeadThatLandNeverSaw(t *testing.T) {
	w := newWorld(t)
	pr, j := w.armed()
	pr.Retitle("ann", "Round the totals")
	w.poll(j)
	w.want("armed again by", pr.State().AutoMergeBy, "felipe")

	w.hub.Advance(time.Minute)
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Running })
	pr.Push(sandbox.Change{Files: sandbox.Files{"more.txt": "more\n"}})
	w.want("armed over the push by", pr.State().AutoMergeBy, "felipe")
	w.poll(w.machine().newJob(pr.Ref()))
	w.want("armed on the new head by", pr.State().AutoMergeBy, "")
}
