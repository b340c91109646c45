package notify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/loop"
	"felipe/internal/text"
)

// maxBody leaves room under the 4,096 bytes past which ntfy makes a message an attachment, and the
// 4,000 characters that Slack advises.
const maxBody = 3500

// A Digest is what one run did.
type Digest struct {
	Queue string // owner/name
	Items []loop.Item
	Err   error // what stopped the run, if anything
}

// news are the items worth a message: failures, then those that need a person, then the rest.
func (d Digest) news() []loop.Item {
	items := slices.DeleteFunc(slices.Clone(d.Items), func(item loop.Item) bool {
		return !item.Outcome.Acted() && item.Outcome != loop.Failed
	})
	urgency := map[loop.Outcome]int{loop.Failed: 2, loop.Deferred: 1, loop.Asked: 1}
	slices.SortStableFunc(items, func(a, b loop.Item) int { return urgency[b.Outcome] - urgency[a.Outcome] })
	return items
}

func (d Digest) failed() bool {
	return d.Err != nil || loop.AnyFailed(d.Items)
}

func (d Digest) text(secrets text.Secrets) string {
	// Redacting comes before cutting, which would leave half a secret unrecognised.
	clean := func(s string, limit int) string { return inert(text.Head(secrets.Redact(text.Line(s)), limit)) }

	var b strings.Builder
	b.WriteString(strings.TrimSpace("Felipe "+clean(d.Queue, 140)) + ": ")
	if d.Err != nil {
		b.WriteString("the run failed: " + clean(d.Err.Error(), 400))
		if len(d.Items) > 0 {
			b.WriteString("\n" + loop.Summary(d.Items))
		}
	} else {
		b.WriteString(loop.Summary(d.Items))
	}
	news := d.news()
	for i, item := range news {
		subject := cmp.Or(item.PR, fmt.Sprintf("issue %d", item.Issue))
		line := fmt.Sprintf("\n• %s %s", clean(subject, 150), item.Outcome)
		if item.Decision != "" && item.Outcome != loop.Deferred {
			line += " (" + clean(item.Decision, 30) + ")"
		}
		if item.Reason != "" {
			line += ": " + clean(item.Reason, 160)
		}
		if b.Len()+len(line) > maxBody {
			fmt.Fprintf(&b, "\n… and %d more", len(news)-i)
			break
		}
		b.WriteString(line)
	}
	return b.String()
}

var (
	// Look-alikes, since services that take Slack's format agree on no escapes.
	markup = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "&", "＆", "`", "'", "](", "] (", "://", ":\u2060//")
	// Chat programs and phones make a link of a bare domain too.
	domainDot = regexp.MustCompile(`\.(\pL\pL|\d+\.\d+\.\d)`)
)

// inert keeps outside text readable, but no mention, link or image.
func inert(s string) string {
	return domainDot.ReplaceAllString(markup.Replace(s), "\u2024$1")
}
