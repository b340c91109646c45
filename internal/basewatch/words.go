package basewatch

import (
	"fmt"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/internal/watchlist"
)

// maxPushed is how many commits an issue lists. It names every merge.
const maxPushed = 20

// headline is a break in one line of plain text.
func (j *job) headline(b watchlist.Break) string {
	return fmt.Sprintf("%s broke at %.7s: %s", j.where(), b.Bad, plan.Failing(b))
}

// An alarm is what goes into the issue about a break.
type alarm struct {
	watchlist.Break
	original pull.Brief // the first of Felipe's merges among the suspects
	revert   pull.Brief // zero if there is none
	policy   plan.Policy
}

func (a alarm) ref(pr int) hitl.Ref { return hitl.Ref{Repo: a.original.PR.Repo, Number: pr} }

func (a alarm) hasRevert() bool { return a.revert.PR.Number != 0 }

func (a alarm) mergesItself() bool { return a.hasRevert() && a.policy.MergesReverts() }

// title names no pull request but the revert, as that is what makes it the subject.
func (a alarm) title() string {
	if a.hasRevert() {
		return fmt.Sprintf("Broken base: %s reverts my merge", a.revert.PR)
	}
	return fmt.Sprintf("Broken base: %s of %s", text.Plain(text.Head(a.Base, 100)), a.original.PR.Repo)
}

func (a alarm) marker(headline string) hitl.Marker {
	m := hitl.Marker{Target: a.revert.Target, To: a.Bad, Reason: headline}
	m.Base, m.RepoID = a.Base, a.original.RepoID
	for _, pr := range a.PRs {
		m.Broke = append(m.Broke, a.ref(pr))
	}
	return m
}

func (a alarm) reasonToRevert() string {
	return fmt.Sprintf("as it broke %s on %s", text.Codes(a.Names(), 5), text.Code(a.Base))
}

func (a alarm) markdown() string {
	var b strings.Builder
	repo := strings.TrimSuffix(a.original.URL, fmt.Sprintf("/pull/%d", a.original.PR.Number))
	fmt.Fprintf(&b, "**%s of %s is broken.** %s passed on `%.7s`, and failed on [`%.7s`](%s/commit/%s/checks). ",
		text.Code(a.Base), a.original.PR.Repo, text.Codes(a.Names(), 5), a.Good, a.Bad, repo, a.Bad)
	b.WriteString("Between the two:\n\n")
	for _, pr := range slices.Concat(a.PRs, a.Others) {
		if slices.Contains(a.PRs, pr) {
			fmt.Fprintf(&b, "- %s, merged on my own authority\n", a.ref(pr))
		} else {
			fmt.Fprintf(&b, "- %s\n", a.ref(pr))
		}
	}
	if len(a.Pushed) > 0 {
		short := make([]string, len(a.Pushed))
		for i, sha := range a.Pushed {
			short[i] = fmt.Sprintf("%.7s", sha)
		}
		fmt.Fprintf(&b, "- pushed with no pull request: %s\n", text.Codes(short, maxPushed))
	}
	fmt.Fprintf(&b, "\n%s\n\nI merge nothing into %s unasked until the check passes there again. Your own approvals "+
		"still merge.", a.remedy(), text.Code(a.Base))
	return b.String()
}

func (a alarm) remedy() string {
	switch {
	case a.mergesItself():
		return fmt.Sprintf("%s reverts %s. I will merge it once its checks pass, unless you reply %s.",
			plan.At(a.revert.Target), a.original.PR, plan.Say("hold"))
	case a.hasRevert():
		return fmt.Sprintf("%s reverts %s. Reply %s to merge it, or push a fix, and I will close it.",
			plan.At(a.revert.Target), a.original.PR, plan.Say("approve"))
	}
	return fmt.Sprintf("**This needs a person.** I have reverted nothing, because %s. "+
		"I will close this issue when the check passes.", text.InertLine(strings.TrimSuffix(a.Doubt, "."), 500))
}

func mendedMarkdown(b watchlist.Break) string {
	return fmt.Sprintf("%s passes %s again, so my merges there go on.", text.Code(b.Base), text.Codes(b.Names(), 5))
}

func unmendedMarkdown(b watchlist.Break, revert hitl.Ref) string {
	return fmt.Sprintf("**This needs a person.** %s is merged, and %s still fails %s. I merge nothing there unasked "+
		"until it passes.", revert, text.Code(b.Base), text.Codes(b.Names(), 5))
}
