package reader

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"felipe/internal/change"
	"felipe/internal/llm"
	"felipe/internal/text"
)

// severities are in the order in which findings are shown. Only the last lets a PR merge.
var severities = []string{"high", "medium", "low"}

// A Finding is one thing that is wrong with a change. Its text is the model's.
type Finding struct {
	change.Place
	Severity string
	Text     string
}

// Blocks reports whether the finding stands in the way of a merge.
func (f Finding) Blocks() bool { return f.Severity != "low" }

// An Answer is what the model made of a diff, or of one part of it.
type Answer struct {
	Summary  string
	Findings []Finding
}

// Blocking lists the findings that stand in the way of a merge.
func (a Answer) Blocking() []Finding {
	return slices.DeleteFunc(slices.Clone(a.Findings), func(f Finding) bool { return !f.Blocks() })
}

// parseAnswer refuses what it would have to guess at: an absent list would otherwise read as an approval.
func parseAnswer(reply string) (Answer, error) {
	var raw struct {
		Summary  string
		Findings *[]struct {
			Severity, Path, Text string
			Line                 json.RawMessage
		}
	}
	if err := llm.DecodeJSON(reply, &raw); err != nil {
		return Answer{}, err
	}
	if raw.Findings == nil {
		return Answer{}, errors.New(`"findings" is missing; with none, it is an empty list`)
	}
	a := Answer{Summary: text.Line(raw.Summary)}
	for _, r := range *raw.Findings {
		// A line that is no number only moves the finding to the review's body.
		line, _ := strconv.Atoi(strings.Trim(string(r.Line), `" `))
		f := Finding{
			Place:    change.Place{Path: strings.TrimSpace(r.Path), Line: line},
			Severity: strings.ToLower(text.Line(r.Severity)),
			Text:     strings.TrimSpace(text.Printable(r.Text)),
		}
		switch {
		case !slices.Contains(severities, f.Severity):
			return Answer{}, fmt.Errorf(`"severity" is %q, which is not high, medium or low`, text.Head(f.Severity, 40))
		case f.Text == "":
			return Answer{}, errors.New(`a finding has no "text"`)
		}
		a.Findings = append(a.Findings, f)
	}
	if a.Summary == "" && len(a.Findings) == 0 {
		return Answer{}, errors.New(`"summary" is empty`)
	}
	return a, nil
}

// join makes one answer of the parts', with each finding once and the gravest first.
func join(parts []Answer, inDiff map[change.Place]bool) Answer {
	var all Answer
	var summaries []string
	seen := map[Finding]bool{}
	for _, part := range parts {
		if !slices.Contains(summaries, part.Summary) {
			summaries = append(summaries, part.Summary)
		}
		for _, f := range part.Findings {
			for _, prefix := range []string{"./", "/", "b/"} {
				p := change.Place{Path: strings.TrimPrefix(f.Path, prefix), Line: f.Line}
				if !inDiff[f.Place] && inDiff[p] {
					f.Place = p
				}
			}
			if !seen[f] {
				seen[f], all.Findings = true, append(all.Findings, f)
			}
		}
	}
	slices.SortStableFunc(all.Findings, func(a, b Finding) int {
		return slices.Index(severities, a.Severity) - slices.Index(severities, b.Severity)
	})
	all.Summary = strings.TrimSpace(strings.Join(summaries, " "))
	return all
}
