package simulation

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"felipe/internal/agent"
	"felipe/internal/sandbox"
)

// A codingAgent is testdata/agent.sh, with its behaviours drawn in advance.
type codingAgent struct {
	command    *agent.Agent
	dir        string
	behaviours []string

	mu    sync.Mutex // land reads side by side
	turns []turn
}

// A turn is one run of the agent.
type turn struct {
	number    int
	behaviour string
	prompt    string
}

// report is what the agent printed.
func (t turn) report() string { return fmt.Sprintf("This was run %d of the agent.", t.number) }

func (s *sim) newAgent() *codingAgent {
	a := &codingAgent{dir: s.t.TempDir()}
	for range 8 {
		behaviour := pick(s, "fixes", "fixes", "fixes", "declines", "declines", "fails", "trespasses", "asks")
		a.behaviours = append(a.behaviours, behaviour)
	}
	script, err := filepath.Abs("testdata/agent.sh")
	if err != nil {
		s.t.Fatal(err)
	}
	command := fmt.Sprintf("sh '%s' '%s' %s", script, a.dir, strings.Join(a.behaviours, " "))
	a.command, err = agent.New(agent.Options{Command: command, Environ: s.cfg.Environ})
	if err != nil {
		s.t.Fatal(err)
	}
	return a
}

// noticeTurn learns of a turn at land's first request after it. What others do here, they did during the turn.
func (s *sim) noticeTurn() {
	a := s.agent
	a.mu.Lock()
	defer a.mu.Unlock()
	number := len(a.turns)
	prompt, err := os.ReadFile(filepath.Join(a.dir, fmt.Sprint(number)))
	if err != nil {
		return
	}
	t := turn{number: number, behaviour: a.behaviours[number%len(a.behaviours)], prompt: string(prompt)}
	s.logf("the agent %s in its run %d", t.behaviour, number)
	s.outcomes = append(s.outcomes, "agent "+t.behaviour)
	for _, c := range s.subjects {
		for _, f := range c.findings {
			if strings.Contains(t.prompt, string(f)) && s.isAnswered(c, f) {
				s.failf("the agent gets a second turn for %q", f)
			}
		}
	}
	a.turns = append(a.turns, t)
	if !s.calm && s.oneIn(4) {
		s.disturb(pick(s, s.subjects...))
	}
}

// isAnswered reports whether the agent read a finding, and then either its fix reached the PR's head or its
// word that nothing needs fixing reached the PR.
func (s *sim) isAnswered(c *subject, f finding) bool {
	pr := c.pr.State()
	return slices.ContainsFunc(s.agent.turns, func(t turn) bool {
		switch {
		case !strings.Contains(t.prompt, string(f)):
			return false
		case t.behaviour == "fixes":
			return s.app.Files(pr.Head)[fmt.Sprint("fix", t.number)] != ""
		}
		quotes := func(comment sandbox.Comment) bool { return strings.Contains(comment.Body, t.report()) }
		return t.behaviour == "declines" && slices.ContainsFunc(pr.Comments, quotes)
	})
}
