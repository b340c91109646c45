package simulation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"felipe/internal/llm"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

// A model answers at random, while the world moves on.
type model struct{ *sim }

func (model) Name() string { return "random" }

func (m model) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	s := m.sim
	if !s.calm && !s.willing && s.oneIn(6) {
		s.disturb(pick(s, s.subjects...))
	}
	if !s.calm && !s.willing && s.oneIn(10) {
		return llm.Reply{Text: pick(s, "No idea.", "")}, pick(s, nil, errors.New("the model is down"))
	}
	return llm.Reply{Text: s.answer(p)}, nil
}

func (s *sim) answer(p prompts.Prompt) string {
	c := s.subjects[0]
	if last := s.subjects[len(s.subjects)-1]; strings.Contains(p.User, last.file) {
		c = last
	}
	switch p.Name {
	case "resolution":
		return fmt.Sprintf(`{"resolved":%t,"text":"the model wrote this\n"}`, s.willing || !s.oneIn(4))
	case "review":
		c.reviewed = s.willing || !s.oneIn(3)
		if c.reviewed {
			return `{"summary":"Sound.","findings":[]}`
		}
		return `{"summary":"Flawed.","findings":[{"severity":"high","text":"It loses data"}]}`
	case "split":
		const parts = `{"parts":[{"title":"One","files":[%q]},{"title":"Two","files":[%q]}]}`
		return fmt.Sprintf(parts, c.file, c.file+".more")
	}
	if s.willing {
		return willingAnswer(p.User)
	}
	// Most answers fit the PR, or the policy would defer nearly all of them.
	fitting := "approve"
	if state := c.pr.MergeState(); state == pull.Dirty || state == pull.Behind {
		fitting = "approve rebase"
	} else if s.checkResult(c) == sandbox.Failure {
		fitting = "rerun"
	}
	if s.oneIn(3) {
		return "CEO: " + pick(s, "approve", "approve rebase", "deny", "split into two", "Add a test", "defer")
	}
	return "CEO: " + fitting
}
