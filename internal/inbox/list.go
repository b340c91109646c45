package inbox

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"sort"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/text"
)

// maxComing is how much of what Felipe is about to do a list shows when it cannot show everything.
const maxComing = 10

// A List is the queue at one moment.
type List struct {
	Needs    []Entry              // oldest first
	Coming   []Entry              // likewise
	Waiting  int                  // threads that wait for checks, a stop's end or a decision
	Did      map[loop.Outcome]int // since Since
	Since    time.Time
	Frozen   map[string]time.Time // until when, by repository
	Notify   []string
	QueueURL string // of the open queue issues
}

// digest stands for what needs a person, whether or not there is room to show it.
func (l List) digest() string {
	if len(l.Needs) == 0 {
		return ""
	}
	h := sha256.New()
	for _, e := range l.Needs {
		fmt.Fprintln(h, e.Issue, e.Head, e.Base, e.need)
	}
	return fmt.Sprintf("%.8x", h.Sum(nil))
}

// Changed reports whether what needs a person differs from the last list.
func (b *Box) Changed(l List) bool { return l.digest() != b.last.digest }

// Comment words a list. It shows as much as fits in a comment.
func (b *Box) Comment(l List) string {
	if !slices.ContainsFunc(l.Needs, b.isNews) {
		l.Notify = nil // a list that only got shorter, or has what an operator did, calls nobody
	}
	fits := func(needs, coming int) bool { return len(l.comment(needs, coming)) <= maxBody }
	coming := min(len(l.Coming), maxComing)
	needs := sort.Search(len(l.Needs), func(n int) bool { return !fits(n+1, coming) })
	if needs == len(l.Needs) {
		coming += sort.Search(len(l.Coming)-coming, func(n int) bool { return !fits(needs, coming+n+1) })
	}
	return l.comment(needs, coming)
}

// isNews is false for a broken base, whose own issue has called for help already.
func (b *Box) isNews(e Entry) bool {
	listed := func(s Shown) bool { return s.Issue == e.Issue && s.Is(e.Target) && s.Need == e.need }
	return e.cause != heldByYou && e.cause != brokenBase && !slices.ContainsFunc(b.last.shown, listed)
}

// comment is made for a phone and for email: no table, and each reply just below what it is about.
func (l List) comment(needs, coming int) string {
	var rec record
	for _, e := range slices.Concat(l.Needs[:needs], l.Coming[:coming]) {
		rec.Shown = append(rec.Shown, Shown{Issue: e.Issue, Target: e.Target, Need: e.need})
	}
	parts := []string{l.headline(), l.frozen()}
	for _, group := range byCause(l.Needs[:needs]) {
		parts = append(parts, "### "+string(group[0].cause))
		for _, e := range group {
			parts = append(parts, e.paragraph())
		}
		parts = append(parts, replyLines(group))
	}
	if left := len(l.Needs) - needs; left > 0 {
		parts = append(parts, fmt.Sprintf(
			"**%d more did not fit.** See [the queue](%s), and answer them on their own issues.",
			left, l.QueueURL))
	}
	if len(l.Coming) > 0 {
		parts = append(parts, "### I am about to")
		parts = append(parts, byIntent(l.Coming[:coming])...)
		if left := len(l.Coming) - coming; left > 0 {
			parts = append(parts, fmt.Sprintf("And %d more: see [the queue](%s).", left, l.QueueURL))
		}
		parts = append(parts, "To stop one: "+say("hold", l.Coming[0].Issue)+"\nTo stop all: "+say("freeze"))
	}
	parts = append(parts, "---", l.total())
	return comment(hitl.Marker{Kind: kindList, Key: l.digest()}, rec, paragraphs(parts...))
}

func (l List) headline() string {
	headline := fmt.Sprintf("**%d need you.**", len(l.Needs))
	switch len(l.Needs) {
	case 0:
		headline = "**Nothing needs you now.**"
	case 1:
		headline = "**1 needs you.**"
	}
	if len(l.Notify) > 0 {
		headline += " @" + strings.Join(l.Notify, " @")
	}
	return headline
}

func (l List) frozen() string {
	byEnd := map[string][]string{}
	for _, repo := range slices.Sorted(maps.Keys(l.Frozen)) {
		end := untilWords(l.Frozen[repo])
		byEnd[end] = append(byEnd[end], repo)
	}
	var lines []string
	for _, end := range slices.Sorted(maps.Keys(byEnd)) {
		lines = append(lines, "**Frozen** "+end+": "+text.Codes(byEnd[end], 5))
	}
	return strings.Join(lines, "\n")
}

// byIntent gives each entry one line, under what is to be done in its repository and the time to object by.
func byIntent(entries []Entry) []string {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b Entry) int {
		return cmp.Or(strings.Compare(a.facts, b.facts), strings.Compare(a.PR.Repo, b.PR.Repo))
	})
	var groups []string
	for len(entries) > 0 {
		first := entries[0]
		lines := []string{""}
		due := first.due
		for len(entries) > 0 && entries[0].facts == first.facts && entries[0].PR.Repo == first.PR.Repo {
			if entries[0].due.Before(due) {
				due = entries[0].due
			}
			lines = append(lines, entries[0].heading())
			entries = entries[1:]
		}
		lines[0] = "**" + strings.TrimSuffix(sentence(first.facts), ".") + "** · " + first.PR.Repo
		if !due.IsZero() {
			lines[0] += " · from " + plan.Clock(due)
		}
		groups = append(groups, strings.Join(lines, "\n"))
	}
	return groups
}

func byCause(entries []Entry) [][]Entry {
	var groups [][]Entry
	for _, e := range entries {
		i := slices.IndexFunc(groups, func(group []Entry) bool { return group[0].cause == e.cause })
		if i < 0 {
			i = len(groups)
			groups = append(groups, nil)
		}
		groups[i] = append(groups[i], e)
	}
	slices.SortFunc(groups, func(a, b []Entry) int { return a[0].cause.rank() - b[0].cause.rank() })
	return groups
}

// replyLines are the lines that would settle a group either way. Nobody should approve risks by pasting a line.
func replyLines(group []Entry) string {
	byVerb := map[hitl.Verb][]int{}
	for _, e := range group {
		if e.Head == "" || e.cause == onGitHub {
			continue
		}
		byVerb[hitl.Deny] = append(byVerb[hitl.Deny], e.Issue)
		if yes := cmp.Or(e.approval, hitl.Approve); e.cause != risky {
			byVerb[yes] = append(byVerb[yes], e.Issue)
		}
	}
	var lines []string
	for _, verb := range slices.Sorted(maps.Keys(byVerb)) {
		lines = append(lines, say(string(verb), byVerb[verb]...))
	}
	if len(lines) == 0 {
		return ""
	}
	return "Reply " + strings.Join(lines, " or ")
}

func (l List) total() string {
	var did []string
	for _, outcome := range slices.Sorted(maps.Keys(l.Did)) {
		did = append(did, fmt.Sprintf("%d %s", l.Did[outcome], outcome))
	}
	if i := slices.IndexFunc(did, func(s string) bool { return strings.HasSuffix(s, string(loop.Merged)) }); i > 0 {
		did = slices.Concat(did[i:i+1], did[:i], did[i+1:])
	}
	total := "Since " + l.Since.UTC().Format("2 Jan") + ": " + cmp.Or(strings.Join(did, ", "), "nothing settled") + "."
	if l.Waiting > 0 {
		total += fmt.Sprintf(" Still waiting: %d.", l.Waiting)
	}
	return total
}
