package review

import (
	"fmt"
	"slices"
	"strings"

	"felipe/internal/change"
	"felipe/internal/facts"
	"felipe/internal/pull"
	"felipe/internal/text"
)

const maxRemark = 1500

// earlier is the discussion among the trusted, in about budget bytes. Threads come before other remarks
// when not all fits, as that is where findings are answered, and new comes before old.
func earlier(said pull.Conversation, heard func(pull.Comment) bool, budget int) string {
	remark := func(c pull.Comment) string {
		words := facts.Said(c.Body)
		if !heard(c) || words == "" {
			return ""
		}
		return c.Author + ": " + text.Head(words, maxRemark) + "\n"
	}
	remarks := slices.Clone(said.Comments)
	for _, r := range said.Reviews {
		remarks = append(remarks, r.Comment)
	}
	slices.SortStableFunc(remarks, func(a, b pull.Comment) int { return a.At.Compare(b.At) })
	var entries []string
	for _, c := range remarks {
		entries = append(entries, remark(c))
	}
	for _, t := range said.Threads {
		state, words := "open", ""
		if t.Resolved {
			state = "resolved"
		}
		for _, c := range t.Comments {
			words += remark(c)
		}
		if words != "" {
			place := text.Line(change.Place{Path: t.Path, Line: t.Line}.String())
			entries = append(entries, fmt.Sprintf("Thread on %s, %s:\n%s", place, state, words))
		}
	}
	var kept []string
	for _, entry := range slices.Backward(entries) {
		if entry != "" && len(entry) <= budget {
			kept, budget = append(kept, entry), budget-len(entry)
		}
	}
	slices.Reverse(kept)
	return strings.Join(kept, "\n")
}
