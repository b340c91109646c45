package facts

import (
	"context"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/change"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/internal/trust"
)

const (
	discussionBytes = 6000
	remarkBytes     = 1200
	// An App's comment outside a thread is mostly a walkthrough, a preview link or a table of coverage.
	appRemarkBytes = 600
)

// Review Apps fold away their boilerplate, and their prompts for other agents.
var foldedAway = regexp.MustCompile(`(?is)<details\b.*?</details>|</details>|<img\b[^>]*>|!\[[^\]]*\]\([^)]*\)`)

// discussion is what operators and review Apps said on a PR.
func (s *Survey) discussion(ctx context.Context, pr pull.Brief, said pull.Conversation) (string, error) {
	speakers, err := s.g.roles.Speakers(ctx, "", pr, said)
	return quoteDiscussion(said, speakers, pr.Author, s.g.gh.Secrets().Certain()), err
}

// Said is a comment on one line, as a model gets it. Felipe's own have word joiners, to keep them inert.
func Said(body string) string {
	return text.Line(text.Spell(strings.ReplaceAll(html.UnescapeString(text.Visible(body)), "\u2060", "")))
}

// A remark is a comment or a whole thread, ready to show.
type remark struct {
	text   string
	weight int
}

// When not all fits, operators come before open threads, and those before an App's other comments.
const (
	byApp = iota
	inThread
	byOperator
)

func quoteDiscussion(said pull.Conversation, speakers trust.Speakers, author string, secrets text.Secrets) string {
	quote := func(c pull.Comment, weight int) remark {
		words, limit := text.Visible(secrets.Redact(c.Body)), remarkBytes
		switch operator := pull.Has(speakers.Operators, c.Author); {
		case !speakers.MayInstruct(c):
			return remark{}
		case !operator && strings.EqualFold(c.Author, author): // an agent is not its own reviewer
			return remark{}
		case operator:
			weight = byOperator
		case weight == byApp:
			limit = appRemarkBytes
			fallthrough
		default:
			words = foldedAway.ReplaceAllString(words, "")
		}
		words = Said(words)
		if words == "" {
			return remark{}
		}
		return remark{c.Author + ": " + text.Head(words, limit) + "\n", weight}
	}
	comments := slices.Clone(said.Comments)
	for _, r := range said.Reviews {
		if r.State != "DISMISSED" {
			comments = append(comments, r.Comment)
		}
	}
	slices.SortStableFunc(comments, func(a, b pull.Comment) int { return a.At.Compare(b.At) })
	var all []remark
	for _, c := range comments {
		all = append(all, quote(c, byApp))
	}
	for _, t := range said.Threads {
		var thread remark
		for _, c := range t.Comments {
			r := quote(c, inThread)
			thread = remark{thread.text + r.text, max(thread.weight, r.weight)}
		}
		if thread.text != "" && !t.Resolved {
			all = append(all, remark{threadHeading(t) + text.Head(thread.text, 2*remarkBytes), thread.weight})
		}
	}
	return fitByWeight(all, discussionBytes)
}

func threadHeading(t pull.Thread) string {
	place := text.Line(text.Spell(change.Place{Path: t.Path, Line: t.Line}.String()))
	if t.Outdated {
		return fmt.Sprintf("Open thread on %s, whose lines have changed since:\n", place)
	}
	return fmt.Sprintf("Open thread on %s:\n", place)
}

// fitByWeight keeps the remarks that fit, the weighty and the new first, in the order that they had.
func fitByWeight(all []remark, room int) string {
	kept, left := make([]bool, len(all)), 0
	for _, weight := range []int{byOperator, inThread, byApp} {
		for i, r := range slices.Backward(all) {
			switch {
			case r.weight != weight || r.text == "":
			case len(r.text) <= room:
				kept[i], room = true, room-len(r.text)
			default:
				left++
			}
		}
	}
	var b strings.Builder
	for i, r := range all {
		if kept[i] {
			b.WriteString(strings.TrimSuffix(r.text, "\n") + "\n")
		}
	}
	if left > 0 {
		fmt.Fprintf(&b, "(%s not shown)\n", text.Count(left, "more comment"))
	}
	return b.String()
}
