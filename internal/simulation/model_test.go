package simulation

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"felipe/internal/llm"
	"felipe/prompts"
)

// A model answers at random, while the world moves on.
type model struct{ *sim }

func (model) Name() string { return "random" }

func (m model) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	s := m.sim
	if !s.calm && s.oneIn(6) {
		s.disturb(pick(s, s.subjects...))
	}
	if !s.calm && s.oneIn(10) {
		return llm.Reply{Text: pick(s, "No idea.", "")}, pick(s, nil, errors.New("the model is down"))
	}
	return llm.Reply{Text: s.answer(p)}, nil
}

func (s *sim) answer(p prompts.Prompt) string {
	switch p.Name {
	case "resolution":
		return fmt.Sprintf(`{"resolved":%t,"text":"the model wrote this\n"}`, !s.oneIn(4))
	case "split":
		file := "part0"
		if strings.Contains(p.User, "part1") {
			file = "part1"
		}
		return fmt.Sprintf(`{"parts":[{"title":"One","files":[%q]},{"title":"Two","files":[%q]}]}`, file, file+".more")
	}
	return "CEO: " + pick(s, "approve", "approve", "approve", "approve", "approve", "approve rebase", "approve rebase",
		"deny", "split into two", "Add a test", "defer")
}
