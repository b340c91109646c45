package resume_test

import (
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

// resolvedByTheModel returns a PR whose conflict resume has just had resolved, with no check on the new head yet.
func (w *world) resolvedByTheModel() (sandbox.PR, sandbox.Issue) {
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{"README.md": "mine\n"}})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"README.md": "theirs\n"}})
	w.model = func(p prompts.Prompt) (any, error) {
		if p.Name == "resolution" {
			return `{"resolved": true, "text": "theirs\nmine\n"}`, nil
		}
		return "CEO: approve", nil
	}
	issue.Comment("owner", "CEO: approve rebase")
	w.resume()
	return pr, issue
}

func TestDecideWaitsForTheChecksOfAHeadThatResumeJustRebased(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.resolvedByTheModel()
	w.decide()
	w.expect(pr, issue, "open: rebase")
}

func TestOnlyOneProcessDecidesARebasedHead(t *testing.T) {
	w := newWorld(t)
	pr, issue := w.resolvedByTheModel()
	pr.SetChecks(sandbox.Green...)
	w.hub.Advance(time.Hour)
	asked := 0
	var meanwhile []loop.Item
	w.model = func(prompts.Prompt) (any, error) {
		if asked++; asked == 1 {
			meanwhile = w.decide()
		}
		return "CEO: approve", nil
	}
	w.resume()
	w.expect(pr, issue, "open: rebase decision")
	if asked != 1 || meanwhile[0].Outcome.Acted() {
		t.Errorf("the model was asked %d times, and decide did %+v", asked, meanwhile)
	}
}

func TestAPanicFailsOneThreadAndNotThePass(t *testing.T) {
	w := newWorld(t)
	w.stuck(sandbox.PRSpec{})
	w.model = func(prompts.Prompt) (any, error) { panic("a bug") }
	d, _ := w.loops()
	if items, err := d.Pass(w.Context()); err != nil || len(items) != 1 || items[0].Outcome != loop.Failed {
		t.Errorf("got %+v, %v", items, err)
	}
}
