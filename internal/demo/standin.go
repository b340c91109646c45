package demo

import (
	"context"
	"encoding/json"
	"fmt"
	"path"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/llm"
	"felipe/prompts"
)

// standIn takes the model's place, when there is none, in the jobs that the rules cannot do. It works
// from the real prompts, by rules of thumb that would not do for real code. It makes no decisions.
type standIn struct {
	// As a reviewer, it says this of each new line that holds lookFor.
	lookFor, severity, says string
}

func (standIn) Name() string { return "stand-in" }

func (s standIn) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	var answer any
	switch p.Name {
	case "resolution":
		answer = keepBothSides(p.User)
	case "split":
		answer = groupByFolder(p.User)
	case "review":
		answer = s.review(p.User)
	default:
		return llm.Reply{}, fmt.Errorf("the stand-in cannot answer the prompt %s", p.Name)
	}
	encoded, err := json.Marshal(answer)
	return llm.Reply{Text: string(encoded), Model: s.Name()}, err
}

// fenced returns the text in the fence that follows a heading of a prompt.
func fenced(prompt, heading string) string {
	_, rest, _ := strings.Cut(prompt, heading+"\n")
	bar, rest, _ := strings.Cut(rest, "\n")
	inside, _, _ := strings.Cut(rest, "\n"+bar)
	return inside + "\n"
}

type resolution struct {
	Resolved bool   `json:"resolved"`
	Text     string `json:"text"`
}

// keepBothSides resolves a conflict only where both sides added lines.
func keepBothSides(prompt string) resolution {
	if strings.TrimSpace(fenced(prompt, "What both sides started from:")) != "" {
		return resolution{}
	}
	return resolution{true, fenced(prompt, "The base branch has:") + fenced(prompt, "The pull request has:")}
}

type plan struct {
	Parts []hitl.Part `json:"parts"`
}

func groupByFolder(prompt string) plan {
	var p plan
	for line := range strings.Lines(fenced(prompt, "Its files:")) {
		var file string
		if _, err := fmt.Sscanf(line, "%q", &file); err != nil {
			continue
		}
		title := "Add " + path.Dir(file)
		i := slices.IndexFunc(p.Parts, func(part hitl.Part) bool { return part.Title == title })
		if i < 0 {
			i, p.Parts = len(p.Parts), append(p.Parts, hitl.Part{Title: title})
		}
		p.Parts[i].Files = append(p.Parts[i].Files, file)
	}
	return p
}

type finding struct {
	Severity string `json:"severity"`
	Path     string `json:"path"`
	Line     int    `json:"line"`
	Text     string `json:"text"`
}

type verdict struct {
	Summary  string    `json:"summary"`
	Findings []finding `json:"findings"`
}

func (s standIn) review(prompt string) verdict {
	v := verdict{Summary: fmt.Sprintf("Looked for %q in the new lines.", s.lookFor), Findings: []finding{}}
	if s.severity == "low" && strings.Contains(prompt, s.says) {
		return v // it was said before, and answered
	}
	for line := range strings.Lines(fenced(prompt, "## Diff")) {
		var number int
		_, err := fmt.Sscan(strings.Replace(line, "+", " ", 1), &number)
		if err == nil && strings.Contains(line, s.lookFor) {
			v.Findings = append(v.Findings, finding{s.severity, flowFile, number, s.says})
		}
	}
	return v
}
