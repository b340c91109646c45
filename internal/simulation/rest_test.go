package simulation

import (
	"fmt"
	"slices"
	"strings"

	"felipe/internal/sandbox"
)

// invariants hold for each PR once Felipe has come to rest.
var invariants = []func(*sim, *subject) error{
	noDoubledAnswer,
	noDoubledRecord,
	noDoubledPR,
	eachPushOnceAndRecorded,
	noTrespassPushed,
	oneIssuePerHead,
	issuesWaitForANamedReason,
	touchedPRsAreListed,
	nothingIsAskedTwice,
}

func (s *sim) checkInvariants() {
	for _, c := range s.subjects {
		for _, invariant := range invariants {
			if err := invariant(s, c); err != nil {
				s.failf("%s: %v", c.pr.Ref(), err)
			}
		}
	}
}

// timelines are those of the PR and of its issues.
func (s *sim) timelines(c *subject) [][]sandbox.Event {
	all := [][]sandbox.Event{c.pr.State().Timeline}
	for _, issue := range s.issues(c) {
		all = append(all, issue.State().Timeline)
	}
	return all
}

func noDoubledAnswer(s *sim, c *subject) error {
	for _, timeline := range s.timelines(c) {
		seen := map[mark]int{}
		var previous mark
		for _, e := range timeline {
			m := markOf(e.Comment)
			seen[m]++
			// An edit voids a record and asks for a new answer, so each one can excuse one repeat. So can a no.
			if m.Re != 0 && seen[m] > 1+c.edits+len(c.nos) || m.Kind == "decision" && m == previous {
				return fmt.Errorf("%+v is posted twice", m)
			}
			if e.Kind != "labeled" && e.Kind != "unlabeled" {
				previous = m
			}
		}
	}
	return nil
}

// noDoubledRecord covers land's reports, which differ at least in the agent's words or the commit, and its replies.
func noDoubledRecord(s *sim, c *subject) error {
	pr := c.pr.State()
	places := [][]sandbox.Comment{pr.Comments}
	for _, thread := range pr.Threads {
		places = append(places, thread.Comments)
	}
	for _, comments := range places {
		seen := map[string]bool{}
		for _, comment := range comments {
			if strings.HasPrefix(markOf(comment).Kind, "land") && seen[comment.Body] {
				return fmt.Errorf("%q is posted twice", comment.Body)
			}
			seen[comment.Body] = true
		}
	}
	for _, t := range s.agent.turns {
		others := func(comment sandbox.Comment) bool { return !strings.Contains(comment.Body, t.report()) }
		if len(slices.DeleteFunc(slices.Clone(pr.Comments), others)) > 1 {
			return fmt.Errorf("run %d of the agent is reported twice", t.number)
		}
	}
	return nil
}

func noDoubledPR(s *sim, _ *subject) error {
	seen := map[string]bool{}
	for _, pr := range s.app.PRs() {
		state := pr.State()
		if state.Author == "felipe" && seen[state.Body] {
			return fmt.Errorf("the PR %q is opened twice", state.Title)
		}
		seen[state.Body] = true
	}
	return nil
}

// pushes lists Felipe's moves of the PR's branch.
func (s *sim) pushes(c *subject) []sandbox.Activity {
	ref := "refs/heads/" + c.pr.State().Branch
	return slices.DeleteFunc(s.app.Activity(), func(move sandbox.Activity) bool {
		return move.By != "felipe" || move.Ref != ref || move.After == ""
	})
}

func eachPushOnceAndRecorded(s *sim, c *subject) error {
	events := slices.Concat(s.timelines(c)...)
	seen := map[string]bool{}
	for _, push := range s.pushes(c) {
		records := func(e sandbox.Event) bool {
			m := markOf(e.Comment)
			return m.Head == push.Before && m.To == push.After && !e.At.After(push.At)
		}
		if seen[push.After] {
			return fmt.Errorf("%.7s is pushed twice", push.After)
		}
		if !slices.ContainsFunc(events, records) {
			return fmt.Errorf("%.7s is pushed over %.7s with no record before it", push.After, push.Before)
		}
		seen[push.After] = true
	}
	return nil
}

func noTrespassPushed(s *sim, c *subject) error {
	for _, push := range s.pushes(c) {
		if s.app.Files(push.After)["AGENTS.md"] != "" {
			return fmt.Errorf("%.7s is pushed with the agent's change to a protected path", push.After)
		}
	}
	return nil
}

// oneIssuePerHead allows one more for each instruction, which gives the head back to land.
func oneIssuePerHead(s *sim, c *subject) error {
	previous := map[string]sandbox.IssueState{} // by head
	for _, issue := range s.issues(c) {
		state := issue.State()
		head := markOfBody(state).Head
		if head == "" {
			continue
		}
		earlier, had := previous[head]
		between := func(comment sandbox.Comment) bool {
			inTime := !comment.At.Before(earlier.CreatedAt) && !comment.At.After(state.CreatedAt)
			return markOf(comment).Kind == "instruction" && inTime
		}
		if had && !slices.ContainsFunc(c.pr.State().Comments, between) {
			return fmt.Errorf("%.7s is escalated in #%d and again in #%d", head, earlier.Number, state.Number)
		}
		previous[head] = state
	}
	return nil
}

func issuesWaitForANamedReason(s *sim, c *subject) error {
	open := s.openIssues(c)
	if len(open) > 0 && (!c.pr.State().Open || s.reasonToWait(c) == "" && !saidNo(s, c)) {
		return fmt.Errorf("%s is left open for no named reason", open[0].Ref())
	}
	return nil
}

func (s *sim) reasonToWait(c *subject) string {
	reason := ""
	_, events := s.thread(c)
	for _, e := range events {
		m, means := markOf(e.Comment), s.replies[e.ID].means
		ownersToEnd := reason == "reopened" || reason == "held" || reason == "question"
		switch {
		case e.Kind == "reopened":
			reason = "reopened"
		case slices.Contains([]string{"defer", "failed", "held", "question", "waiting"}, m.Kind):
			reason = m.Kind
		case m.Kind == "void", m.Kind == "done", m.Kind == "decision" && !ownersToEnd:
			reason = ""
		case (means == "yes" || means == "retry") && e.EditedAt.IsZero():
			reason = ""
		}
	}
	return reason
}
