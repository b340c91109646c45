package land

import (
	"crypto/sha256"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/text"
)

var (
	ignoreMark = regexp.MustCompile(`(?i)<!--\s*felipe:ignore\s*-->`)
	signature  = regexp.MustCompile(`(?im)^[\s*_–—-]*felipe \(ai ceo\)[\s*_]*\z`)
	botCommand = regexp.MustCompile(`(?i)^\s*@dependabot [^\n]*\s*\z`)
	quotedLine = regexp.MustCompile(`(?m)^[ \t]*>.*`)
)

// A remark is one comment whose words count.
type remark struct {
	By, Text string
	id       string    // a letter for its place, and GitHub's id
	words    string    // the digest of the comment's text
	at       time.Time // of its last edit, or its writing
	casual   bool      // by an App, and neither a review nor the start of a thread
}

// key changes with the text, so a remark that is edited is a new one.
func (r remark) key() string { return r.id + "-" + r.words }

func digest(parts ...string) string {
	return fmt.Sprintf("%.5x", sha256.Sum256([]byte(strings.Join(parts, "\x00"))))
}

// remark keeps a comment if it is an operator's or an App's own words, a review by Felipe, or an instruction.
func (t conversation) remark(place string, c pull.Comment) (remark, bool) {
	said := text.VisibleWithCode(text.Decode([]byte(text.Printable(c.Body))))
	r := remark{By: c.Author, id: fmt.Sprint(place, c.ID), words: digest(said), at: latest(c.At, c.EditedAt)}
	m, marked := hitl.ParseMarker(c.Body)
	switch {
	case said == "", !t.Vouches(c), botCommand.MatchString(said),
		ignoreMark.MatchString(quotedLine.ReplaceAllString(c.Body, "")):
		return r, false
	case !marked && t.isOrder(c):
		return r, false
	case marked:
		r.Text = unescape(said)
		return r, m.Kind == kindReview || m.Kind == hitl.KindInstruction
	case signature.MatchString(hitl.ParseReply(c.Body).Remark): // by the script that Felipe replaces
		return r, false
	}
	r.Text, r.casual = t.withoutStrangers(said, c), pull.IsApp(c.Author) && place != "r"
	// The line comments of Felipe's reviews have no marker.
	return r, place == "t" || t.MayInstruct(c)
}

// unescape undoes the escapes that made text inert in one of Felipe's comments.
func unescape(inert string) string { return text.Printable(html.UnescapeString(inert)) }

// withoutStrangers blanks the lines that a comment quotes from a stranger. Only what the stranger wrote
// before it counts, or copying a finding would hide it.
func (t conversation) withoutStrangers(said string, c pull.Comment) string {
	return quotedLine.ReplaceAllStringFunc(said, func(line string) string {
		words := strings.Trim(line, "> \t")
		if words != "" && slices.ContainsFunc(t.strangers, func(s pull.Comment) bool {
			return !latest(s.At, s.EditedAt).After(c.At) && strings.Contains(s.Body, words)
		}) {
			return "> (words by someone who is no operator)"
		}
		return line
	})
}

func (t conversation) threadRemarks(thread pull.Thread) []remark {
	var remarks, reopened []remark
	for i, c := range thread.Comments {
		if r, ok := t.remark("t", c); ok {
			r.casual = r.casual && i > 0
			remarks = append(remarks, r)
		}
		// Whoever opens again what land resolved is saying that it is not fixed.
		if m, _ := c.Marker(t.Self); m.Kind == kindReply && m.Key == string(resolved) && !thread.Resolved {
			const says = "This thread was resolved after an earlier fix, and somebody has opened it again."
			reopened = []remark{{By: t.Self, Text: says, id: fmt.Sprint("u", c.ID), words: digest(says)}}
		}
	}
	return append(remarks, reopened...)
}
