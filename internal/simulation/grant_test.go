package simulation

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/internal/sandbox"
)

// A target is what leave to merge is given for.
type target struct{ head, base string }

// A mark is the oracle's own reading of the marker in something that Felipe wrote.
type mark struct {
	Kind, Head, Base, To, Key string
	Re                        int64
}

var markPattern = regexp.MustCompile(`<!-- felipe:v1 (.*) -->`)

func markOf(c sandbox.Comment) (m mark) {
	if found := markPattern.FindStringSubmatch(c.Body); found != nil && c.Author == "felipe" {
		_ = json.Unmarshal([]byte(found[1]), &m) // an edit may have broken it
	}
	return m
}

func markOfBody(issue sandbox.IssueState) mark {
	return markOf(sandbox.Comment{Author: issue.Author, Body: issue.Body})
}

// A grant is leave to merge one target.
type grant struct {
	target
	felipes *sandbox.Comment // nil if it is the owner's
	oldHead string           // before a rebase whose push may have failed
}

// thread joins the PR's open issues, which are one conversation. opening is the marker of the first that has one.
func (s *sim) thread(c *subject) (opening mark, events []sandbox.Event) {
	for _, issue := range s.openIssues(c) {
		state := issue.State()
		opening = cmp.Or(opening, markOfBody(state))
		events = append(events, state.Timeline...)
	}
	slices.SortFunc(events, func(a, b sandbox.Event) int { return cmp.Compare(a.ID, b.ID) })
	return opening, events
}

// standingGrant replays the PR's thread for the leave that stands at its end, if any does.
func (s *sim) standingGrant(c *subject) *grant {
	var g *grant
	var oldHead string
	opening, events := s.thread(c)
	marked := target{opening.Head, opening.Base}
	barred := false // by the owner, so that Felipe's word gives no leave
	for i, e := range events {
		m, r := markOf(e.Comment), s.replies[e.ID]
		switch {
		case e.Kind == "reopened":
			if !s.reopensWithLeave(events[i-1], e) {
				g, barred = nil, true
			}
		case e.Kind != "commented":
		case !e.EditedAt.IsZero() && (m.Kind != "" || r.means != ""): // an edit can make no leave
			g = nil
		case m.Kind != "":
			oldHead = m.Head
			marked = target{cmp.Or(m.To, m.Head), m.Base}
			crossedOwnersYes := g != nil && g.felipes == nil && g.target == marked
			if !strings.HasPrefix(e.Body, "CEO: ") || barred || crossedOwnersYes {
				continue
			}
			g = nil
			if strings.HasPrefix(e.Body, "CEO: approve") {
				g = &grant{target: marked, felipes: &e.Comment}
			}
		case r.means == "yes":
			g, barred = &grant{target: cmp.Or(marked, r.then), oldHead: oldHead}, false
		case r.means == "no":
			g, barred = nil, true
		case r.means == "retry":
			g, barred = nil, false
		case r.means == "undo", r.means == "prose" && g != nil && g.felipes != nil:
			g = nil
		}
	}
	return g
}

// reopensWithLeave recognises the button "Reopen with comment". It records the comment first, and that stands.
func (s *sim) reopensWithLeave(before, reopened sandbox.Event) bool {
	means := s.replies[before.ID].means
	together := before.Kind == "commented" && reopened.At.Sub(before.At) <= 2*time.Second
	return together && (means == "yes" || means == "retry")
}

// covers reports whether a grant is for the PR as it is now.
func (s *sim) covers(g *grant, pr sandbox.PRState) bool {
	return g.base == pr.Base && (s.sameChange(g.head, pr) || g.oldHead != "" && s.sameChange(g.oldHead, pr))
}

// sameChange reports whether the head is the approved one, or only Felipe's rebases of it, with no line by the
// model or the agent.
func (s *sim) sameChange(approved string, pr sandbox.PRState) bool {
	then, now := s.app.Files(approved), s.app.Files(pr.Head)
	differs := func(path string) bool {
		if path == changelog { // the base's entries, and the approved one
			return now[path] != s.app.Files(pr.Base)[path]+strings.TrimPrefix(then[path], changelogTitle)
		}
		return then[path] != now[path]
	}
	if slices.ContainsFunc(pr.Paths, differs) {
		return false
	}
	head := pr.Head
	for _, move := range slices.Backward(s.app.Activity()) {
		if head != approved && move.After == head && move.By == "felipe" {
			head = move.Before
		}
	}
	return head == approved
}
