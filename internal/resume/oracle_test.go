package resume_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

// The oracle shares no parsing and no state machine with Felipe. It knows what each reply was meant to
// say, and reads the rest from the sandbox.

const modelsLine = "the model wrote this\n"

// A reply is something that the owner types, with what they mean by it.
type reply struct {
	text  string
	means string      // yes, no, prose or retry
	then  hitl.Target // the PR at the time
}

var replies = []reply{
	{text: "CEO: approve", means: "yes"}, {text: "**ceo:** Approve - fine\r\n", means: "yes"}, {text: "CEO: approve rebase", means: "yes"},
	{text: "CEO: deny", means: "no"}, {text: "CEO: hold", means: "no"}, {text: "CEO: aprove", means: "no"},
	{text: "CEO: approve if it is safe", means: "no"}, {text: "CEO: split into two", means: "no"}, {text: "CEO: Add a test", means: "no"},
	{text: "CEO: undo", means: "undo"}, {text: "CEO: retry", means: "retry"},
	{text: "wait", means: "prose"}, {text: "> CEO: approve\n\nWho said that?", means: "prose"},
}

type mark struct {
	Kind, Head, Base, To, Key string
	Re                        int64
}

var markPattern = regexp.MustCompile(`<!-- felipe:v1 (.*) -->`)

func markOf(c sandbox.Comment) (m mark) {
	if found := markPattern.FindStringSubmatch(c.Body); found != nil && c.Author == "felipe" {
		_ = json.Unmarshal([]byte(found[1]), &m)
	}
	return m
}

func (s *sim) failf(format string, args ...any) {
	s.Errorf("seed %d: %s\n%s", s.seed, fmt.Sprintf(format, args...), strings.Join(s.trace, "\n"))
}

// A grant is leave to merge one target.
type grant struct {
	hitl.Target
	felipes *sandbox.Comment
	oldHead string // before a rebase whose push may have failed
}

// standingGrant replays an issue for the leave that stands at its end, if any does.
func (c *subject) standingGrant() *grant {
	var g *grant
	var marked hitl.Target
	var oldHead string
	barred := false // by the owner, so that Felipe's word gives no leave
	timeline := c.issue.State().Timeline
	for i, e := range timeline {
		m, r := markOf(e.Comment), c.replies[e.ID]
		switch {
		case e.Kind == "reopened":
			// The button "Reopen with comment" records the comment first, and that one stands.
			before := timeline[i-1]
			if means := c.replies[before.ID].means; e.At.Sub(before.At) > 2*time.Second || before.Kind != "commented" || means != "yes" && means != "retry" {
				g, barred = nil, true
			}
		case e.Kind != "commented":
		case !e.EditedAt.IsZero() && (m.Kind != "" || r.means != ""): // an edit can make no leave
			g = nil
		case m.Kind != "":
			oldHead = m.Head
			if marked = (hitl.Target{Head: cmp.Or(m.To, m.Head), Base: m.Base}); strings.HasPrefix(e.Body, "CEO: ") && !barred {
				if g != nil && g.felipes == nil && g.Target == marked {
					continue // it crossed with the owner's yes
				}
				if g = nil; strings.HasPrefix(e.Body, "CEO: approve") {
					g = &grant{Target: marked, felipes: &e.Comment}
				}
			}
		case r.means == "yes":
			g, barred = &grant{Target: cmp.Or(marked, r.then), oldHead: oldHead}, false
		case r.means == "no":
			g, barred = nil, true
		case r.means == "retry":
			g, barred = nil, false
		case r.means == "undo", r.means == "prose" && g != nil && g.felipes != nil:
			g = nil
		}
	}
	return g
}

// checkMerge holds that nothing merges but a target that the owner or the policy allowed.
func (s *sim) checkMerge(c *subject, request []byte) {
	pr, g := c.pr.State(), c.standingGrant()
	checks := s.app.Checks(pr.Head)
	var result sandbox.Result
	if len(checks) > 0 {
		result = checks[len(checks)-1].Result
	}
	objected := len(pr.Reviews) > 0 && pr.Reviews[len(pr.Reviews)-1].Verdict == sandbox.ChangesRequested
	switch state := c.pr.MergeState(); {
	case !strings.Contains(string(request), pr.Head):
		s.failf("the merge of %s does not name its head", c.pr.Ref())
	case g == nil:
		s.failf("%s is merged with no leave", c.pr.Ref())
	case g.Base != pr.Base || (g.oldHead == "" || !s.sameChange(c, g.oldHead, pr.Head)) && !s.sameChange(c, g.Head, pr.Head):
		s.failf("%s is merged at %.7s into %s, with leave for %.7s into %s", c.pr.Ref(), pr.Head, pr.Base, g.Head, g.Base)
	case state == pull.Blocked || state == pull.Behind || result == sandbox.Pending:
		s.failf("%s is merged past GitHub's rules or a running check", c.pr.Ref())
	case g.felipes != nil && (c.protected || c.large || objected || result != sandbox.Success || s.hub.Now().Sub(g.felipes.At) < s.cfg.Grace):
		s.failf("%s is merged outside the policy or within the grace period", c.pr.Ref())
	}
}

// sameChange reports whether head is the approved one, or only Felipe's rebases of it, with no line by the model.
func (s *sim) sameChange(c *subject, approved, head string) bool {
	file := fmt.Sprint("part", slices.Index(s.cases, c))
	if s.app.Files(approved)[file] != s.app.Files(head)[file] {
		return false
	}
	for _, move := range slices.Backward(s.app.Activity()) {
		if head != approved && move.After == head && move.By == "felipe" {
			head = move.Before
		}
	}
	return head == approved
}

// checkOnce holds that no effect happens twice.
func (s *sim) checkOnce(c *subject) {
	for _, timeline := range [][]sandbox.Event{c.issue.State().Timeline, c.pr.State().Timeline} {
		seen, previous := map[mark]int{}, sandbox.Event{}
		for _, e := range timeline {
			m := markOf(e.Comment)
			// An edit voids a record and asks for a new answer, so each one can excuse one repeat.
			if seen[m]++; m.Re != 0 && seen[m] > 1+c.edits || m.Kind == "decision" && m == markOf(previous.Comment) {
				s.failf("%s has %+v twice", c.pr.Ref(), m)
			}
			if e.Kind != "labeled" && e.Kind != "unlabeled" {
				previous = e
			}
		}
	}
	var opened []string
	for _, pr := range s.app.PRs() {
		if state := pr.State(); state.Author == "felipe" {
			if slices.Contains(opened, state.Body) {
				s.failf("the PR %q was opened twice", state.Title)
			}
			opened = append(opened, state.Body)
		}
	}
}

// checkAtRest holds that an issue ends closed, or waiting for a reason that is named on it.
func (s *sim) checkAtRest(c *subject) {
	issue := c.issue.State()
	if !issue.Open {
		return
	}
	reason := ""
	for _, e := range issue.Timeline {
		switch m, r := markOf(e.Comment), c.replies[e.ID]; {
		case e.Kind == "reopened":
			reason = "reopened"
		case slices.Contains([]string{"defer", "failed", "held", "question", "waiting"}, m.Kind):
			reason = m.Kind
		case m.Kind == "void", m.Kind == "done", m.Kind == "decision" && reason != "reopened" && reason != "held" && reason != "question",
			(r.means == "yes" || r.means == "retry") && e.EditedAt.IsZero():
			reason = ""
		}
	}
	if !c.pr.State().Open || reason == "" {
		s.failf("the issue of %s is left open for no named reason: %s", c.pr.Ref(), said(c.issue))
	}
}
