package review

import (
	"fmt"
	"html"
	"slices"
	"strings"

	"felipe/internal/pull"
	"felipe/internal/text"
)

const maxRemark = 1500

// speakers lists everyone who said something.
func speakers(said pull.Conversation) []string {
	var logins []string
	for _, c := range said.Comments {
		logins = append(logins, c.Author)
	}
	for _, r := range said.Reviews {
		logins = append(logins, r.Author)
	}
	for _, t := range said.Threads {
		for _, c := range t.Comments {
			logins = append(logins, c.Author)
		}
	}
	slices.Sort(logins)
	return slices.Compact(logins)
}

// earlier is the discussion among the trusted, in about budget bytes. Threads come before other remarks
// when not all fits, as that is where findings are answered, and new comes before old.
func earlier(said pull.Conversation, trusted map[string]bool, budget int) string {
	remark := func(c pull.Comment) string {
		words := text.Line(html.UnescapeString(text.Visible(c.Body)))
		if !trusted[c.Author] || words == "" {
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
			entries = append(entries, fmt.Sprintf("Thread on %s, %s:\n%s", text.Line(place{t.Path, t.Line}.String()), state, words))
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
