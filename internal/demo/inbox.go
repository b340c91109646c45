package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/inbox"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
	"felipe/internal/text"
)

var (
	link  = regexp.MustCompile(`\[([^\]]*)\]\([^)]*\)`)
	style = strings.NewReplacer("<code>", "`", "</code>", "`", "<i>", "", "</i>", "", "**", "")
)

// quote shows a comment as a terminal can.
func (d *demo) quote(body string) {
	plain := html.UnescapeString(style.Replace(link.ReplaceAllString(text.Visible(body), "$1")))
	for line := range strings.SplitSeq(text.Printable(plain), "\n") {
		d.say("%s", strings.TrimRight("    "+line, " "))
	}
}

// inbox switches the inbox on only now, so that its one list has all that the earlier acts have left.
func (d *demo) inbox(ctx context.Context) error {
	d.cfg.Inbox, d.cfg.Notify = true, []string{owner}
	if _, err := d.decider().Run(ctx); err != nil {
		return err
	}
	issues := d.hub.Repo(queueRepo).Issues()
	at := slices.IndexFunc(issues, func(i sandbox.Issue) bool { return pull.Has(i.State().Labels, inbox.Label) })
	if at < 0 || len(issues[at].State().Comments) == 0 {
		return errors.New("the inbox has no list")
	}
	box := issues[at]
	d.quote(box.State().Comments[0].Body)

	reply := d.ownersReply()
	d.hub.Advance(d.cfg.Grace)
	box.Comment(owner, reply)
	d.say("\nThe owner replies once:\n")
	d.quote(reply)
	if _, err := d.resumer().Pass(ctx); err != nil {
		return err
	}
	comments := box.State().Comments
	d.say("\nAt the next resume, Felipe answers:\n")
	d.quote(comments[len(comments)-1].Body)
	return nil
}

// ownersReply is about PRs that the rules leave to a person. A model may have settled some of them.
func (d *demo) ownersReply() string {
	var lines []string
	for _, line := range []struct {
		format string
		titles []string
	}{
		{"CEO: approve %s", []string{"Let CI push", "Fail on an error page"}},
		{"CEO: deny %s - never safe", []string{"Fix certificate errors", "Speed up setup"}},
	} {
		var numbers []string
		for _, title := range line.titles {
			if issue := d.issueAbout(title); issue.State().Open {
				numbers = append(numbers, fmt.Sprint(issue.Number()))
			}
		}
		if len(numbers) > 0 {
			lines = append(lines, fmt.Sprintf(line.format, strings.Join(numbers, " ")))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "CEO: freeze")
}
