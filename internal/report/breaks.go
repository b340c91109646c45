package report

import (
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/queue"
	"felipe/internal/text"
)

// A Break is a base that one of Felipe's merges broke.
type Break struct {
	At       time.Time `json:"at"`
	PRs      []string  `json:"prs"` // more than one if the cause could not be told
	Revert   string    `json:"revert,omitempty"`
	Reason   string    `json:"reason"`
	Issue    int       `json:"issue"`
	IssueURL string    `json:"issue_url"`
	Open     bool      `json:"open"` // the issue is
}

// Line words the break, without its issue.
func (b Break) Line() string {
	return text.Line(fmt.Sprintf("after %s, %s", text.List(b.PRs, 5), b.Reason))
}

// addBreak counts the issue about a break. What is decided there is no PR that Felipe handled.
func (r *Report) addBreak(t *queue.Thread) {
	if t.Issue.Open {
		r.Open++
	} else if t.Alarm.At.Before(r.Since) {
		return
	}
	b := Break{
		At: t.Alarm.At, Revert: t.Alarm.Revert.String(), Reason: t.Alarm.Says,
		Issue: t.Issue.Ref.Number, IssueURL: t.Issue.URL, Open: t.Issue.Open,
	}
	for _, merge := range t.Alarm.Merges {
		b.PRs = append(b.PRs, merge.PR.String())
	}
	r.Breaks = append(r.Breaks, b)
}

// brokeBase reports whether a break is put down to a pull request's merge.
func brokeBase(threads []*queue.Thread) func(hitl.Target) bool {
	var blamed []hitl.Target
	for _, t := range threads {
		if t.Alarm != nil {
			blamed = append(blamed, t.Alarm.Merges...)
		}
	}
	return func(pr hitl.Target) bool { return slices.ContainsFunc(blamed, pr.SamePR) }
}
