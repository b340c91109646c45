package review

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"felipe/internal/llm"
	"felipe/internal/text"
)

// severities are in the order in which findings are shown. Only the last lets a PR merge.
var severities = []string{"high", "medium", "low"}

type finding struct {
	place
	severity string
	text     string
}

func (f finding) blocks() bool { return f.severity != "low" }

// An answer is what the model made of a diff, or of one part of it.
type answer struct {
	summary  string
	findings []finding
}

// parseAnswer refuses what it would have to guess at: an absent list would otherwise read as an approval.
func parseAnswer(reply string) (answer, error) {
	var raw struct {
		Summary  string
		Findings *[]struct {
			Severity, Path, Text string
			Line                 json.RawMessage
		}
	}
	if err := llm.DecodeJSON(reply, &raw); err != nil {
		return answer{}, err
	}
	if raw.Findings == nil {
		return answer{}, errors.New(`"findings" is missing; with none, it is an empty list`)
	}
	a := answer{summary: text.Line(raw.Summary)}
	for _, r := range *raw.Findings {
		// A line that is no number only moves the finding to the review's body.
		line, _ := strconv.Atoi(strings.Trim(string(r.Line), `" `))
		f := finding{place{strings.TrimSpace(r.Path), line}, strings.ToLower(text.Line(r.Severity)), strings.TrimSpace(text.Printable(r.Text))}
		switch {
		case !slices.Contains(severities, f.severity):
			return answer{}, fmt.Errorf(`"severity" is %q, which is not high, medium or low`, text.Head(f.severity, 40))
		case f.text == "":
			return answer{}, errors.New(`a finding has no "text"`)
		}
		a.findings = append(a.findings, f)
	}
	if a.summary == "" && len(a.findings) == 0 {
		return answer{}, errors.New(`"summary" is empty`)
	}
	return a, nil
}

// join makes one answer of the parts', with each finding once and the gravest first.
func join(parts []answer, inDiff map[place]bool) answer {
	var all answer
	var summaries []string
	seen := map[finding]bool{}
	for _, part := range parts {
		if !slices.Contains(summaries, part.summary) {
			summaries = append(summaries, part.summary)
		}
		for _, f := range part.findings {
			for _, prefix := range []string{"./", "/", "b/"} {
				if p := (place{strings.TrimPrefix(f.path, prefix), f.line}); !inDiff[f.place] && inDiff[p] {
					f.place = p
				}
			}
			if !seen[f] {
				seen[f], all.findings = true, append(all.findings, f)
			}
		}
	}
	slices.SortStableFunc(all.findings, func(a, b finding) int {
		return slices.Index(severities, a.severity) - slices.Index(severities, b.severity)
	})
	all.summary = strings.TrimSpace(strings.Join(summaries, " "))
	return all
}
