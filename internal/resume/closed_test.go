package resume_test

import (
	"testing"
	"time"

	"felipe/internal/sandbox"
)

func TestANoOutlastsAnIssueThatClosedBeforeFelipeAnswered(t *testing.T) {
	w := newWorld(t)
	for name, c := range map[string]struct {
		beforeClose, afterClose func(sandbox.PR, sandbox.Issue)
		want                    string
	}{
		"nothing": {want: "merged: decision done"},
		"a thumbs-down on the decision": {want: "open: defer", beforeClose: func(_ sandbox.PR, issue sandbox.Issue) {
			issue.Dislike("owner", issue.State().Comments[0].ID)
		}},
		"a remark on the PR": {want: "open: defer", beforeClose: func(pr sandbox.PR, _ sandbox.Issue) {
			pr.Comment("owner", "Is this the right place?")
		}},
		"a remark once it is closed": {want: "merged: decision done", afterClose: func(pr sandbox.PR, _ sandbox.Issue) {
			pr.Comment("owner", "Is this the right place?")
		}},
		"the label": {want: "open: defer", afterClose: func(pr sandbox.PR, _ sandbox.Issue) {
			pr.Label("owner", "needs-human-review")
		}},
	} {
		t.Log(name)
		w.reset()
		pr, first := w.stuck(sandbox.PRSpec{})
		w.decide()
		closeIssue := func(sandbox.PR, sandbox.Issue) { first.Close("owner") }
		for _, act := range []func(sandbox.PR, sandbox.Issue){c.beforeClose, closeIssue, c.afterClose} {
			if w.hub.Advance(time.Minute); act != nil {
				act(pr, first)
			}
		}
		w.hub.Advance(10 * 24 * time.Hour)
		second := w.enqueue(pr, 0)
		w.decide()
		w.resume()
		w.expect(pr, second, c.want)
	}
}

func TestThePRGoesOnWhenTheLabelThatBroughtItBackIsOff(t *testing.T) {
	w := newWorld(t)
	pr, first := w.stuck(sandbox.PRSpec{})
	w.decide()
	first.Close("owner")
	pr.Label("owner", "needs-human-review")
	w.hub.Advance(time.Minute)
	second := w.enqueue(pr, 0)
	w.decide()
	pr.Unlabel("owner", "needs-human-review")
	w.decide()
	w.resume()
	w.expect(pr, second, "merged: defer decision done")
}
