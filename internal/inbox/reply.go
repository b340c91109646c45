package inbox

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/text"
)

// These bound the work that one comment can cause, and keep its answer within GitHub's limit.
const (
	maxNumbers = 200
	maxLines   = 200
	maxRemark  = 500
	maxReading = 100_000 // bytes: the text around the decisions is read once for each
)

const (
	numbers   = `#?\d{1,9}\b(?:(?:[\s,;&+]|\band\b)+#?\d{1,9}\b)*`
	verbs     = `approve(?:[ -]rebase)?|merge|lgtm|deny|close|reject|hold|retry|rerun|split`
	emphasis  = "*_`"
	firstWord = `^[\s*_` + "`" + `]*`
)

var (
	decisionLine = regexp.MustCompile(`(?i)` + firstWord + `CEO[\s*_` + "`" + `]*[:：](.*)`)
	// slip is a line that was meant as a decision, but does not start as one.
	slip = regexp.MustCompile(`(?i)` + firstWord + `(?:@\S+ +)?(?:CEO\b|(?:please,? )?` +
		`(?:` + verbs + `|yes|no|wait|stop|freeze|unfreeze|(?:do not|don['’]?t) \w+)` +
		`[\s,:*_]*(?:(?:on|not) )?(?:#?\d|all\b|\S+/\S|until\b|[.!]*$))`)
	// addressed is a decision with its issues: "approve 12 15 - fine", "12 15: use a constant".
	addressed = regexp.MustCompile(`^([\pL\s,&'’*_` + "`" + `-]*?[\s*_` + "`" + `]|)(` + numbers + `)(.*)`)
	// named finds the issues in a line that cannot be followed, without the "7" of "if build 7 passes".
	named = regexp.MustCompile(`(?i)(?:^|:|\b(?:` + verbs + `|wait|stop|not|on|except)\b)[\s,*_` + "`" + `]*(` +
		numbers + `)`)
	// runsOn is more about issues, where a remark would stand: "12-15", "12. Deny 13".
	runsOn = regexp.MustCompile(`(?i)^(?:[-–./]+#?\d|\s*(?:[-–—]|\.\.+|to)\s*#?\d+[\s.!]*$|` +
		`\W+(?:` + verbs + `)\s+#?\d)`)
	link   = regexp.MustCompile(`([\w.-]+/[\w.-]+)(?:#|/pull/|/issues/)(\d{1,9})\b`)
	digits = regexp.MustCompile(`\d+`)
)

// Why a line is not followed. Each completes "because …".
var (
	errNoNumber  = errors.New("it names no queue issue by its number")
	errLineStart = errors.New("a decision counts only on a line that starts with CEO and a colon")
	errOrder     = errors.New("the numbers go right after the decision, or before an instruction")
	errMisgiving = errors.New("another line seems to take it back")
	errRunsOn    = errors.New("I take no ranges, and one decision a line")
	errTooLong   = fmt.Errorf("it is too long: I take %d issues in one reply, and %d bytes in one instruction",
		maxNumbers, hitl.MaxDetail)
)

// A Reply is a comment in the inbox that decides something, or seems meant to. Anybody may have written it.
type Reply struct {
	Inbox hitl.Ref
	ID    int64
	At    time.Time // of its last edit, if any
	By    string

	lines []line
	shown map[int]shownHead // before it
}

// A line is one decision for some queue issues, or one command about freezes.
type line struct {
	typed  string
	issues []int
	hitl.Decision
	remark  string
	command *Command
	unclear error // with a command, it is followed as far as it can be
}

func newReply(inbox hitl.Ref, e hitl.Entry, shown map[int]shownHead) (Reply, bool) {
	r := Reply{Inbox: inbox, ID: e.ID, At: e.At, By: e.Author, shown: shown}
	if e.EditedAt.After(e.At) {
		r.At = e.EditedAt
	}
	words, doubt := e.Words()
	r.lines = parse(words, r.At)
	if len(r.lines) == 0 && doubt != nil && e.EditedAt.IsZero() {
		r.lines = []line{{}}
	}
	for i := range r.lines {
		l := &r.lines[i]
		if doubt != nil {
			l.markUnclear(doubt)
		}
		if l.command != nil {
			l.command.ID, l.command.At, l.command.By = r.ID, r.At, r.By
		} else if l.unclear != nil && len(l.issues) == 0 && !errors.Is(l.unclear, errTooLong) {
			l.issues = r.linkedIn(l.typed) // they wait while Felipe asks
		}
	}
	return r, len(r.lines) > 0
}

// linkedIn lists the issues that were shown and that a line names by a link, to the issue or to its PR.
func (r Reply) linkedIn(typed string) []int {
	var issues []int
	for _, m := range link.FindAllStringSubmatch(typed, maxNumbers) {
		ref := hitl.Ref{Repo: m[1], Number: numbersIn(m[2])[0]}
		for issue, head := range r.shown {
			if ref.Is(head.PR) || ref.Is(hitl.Ref{Repo: r.Inbox.Repo, Number: issue}) {
				issues = append(issues, issue)
			}
		}
	}
	return distinct(issues)
}

// markUnclear keeps a line from being followed, unless it is a freeze.
func (l *line) markUnclear(why error) {
	l.Decision, l.remark, l.unclear = hitl.Decision{}, "", why
	if l.command != nil && l.command.Lifts {
		l.command = nil
	}
}

// Issues lists the queue issues that the reply names.
func (r Reply) Issues() []int {
	var all []int
	for _, l := range r.lines {
		all = append(all, l.issues...)
	}
	return distinct(all)
}

// parse reads an author's own words.
func parse(words string, now time.Time) []line {
	all := strings.Split(words, "\n")
	around := newProse(all)
	var lines []line
	count := 0
	for i, typed := range all {
		l := line{typed: typed}
		switch m := decisionLine.FindStringSubmatch(typed); {
		case around.lines[i] == typed:
			continue
		case len(lines) == maxLines:
			lines[maxLines-1].markUnclear(errTooLong)
			return lines
		case m == nil:
			l.unclear = errLineStart
		case freezeLine.MatchString(m[1]):
			l.command, l.unclear = parseCommand(m[1], now)
		case (len(lines)+1)*around.size > maxReading:
			l.unclear = errTooLong
		default:
			l.unclear = l.parseDecision(strings.TrimSpace(m[1]), around, i)
		}
		if l.unclear != nil && !freezeWord.MatchString(typed) {
			l.markUnclear(l.unclear)
			for _, m := range named.FindAllStringSubmatch(typed, maxNumbers) {
				l.issues = append(l.issues, numbersIn(m[1])...)
			}
			l.issues = distinct(l.issues)
		}
		count += len(l.issues)
		if count > maxNumbers {
			l.issues = nil
			l.markUnclear(errTooLong)
		}
		lines = append(lines, l)
	}
	return refuseUndoneFreezes(lines)
}

// parseDecision takes the numbers out of line i, and has the rest read as it would be on a queue issue.
func (l *line) parseDecision(said string, around prose, i int) error {
	m := addressed.FindStringSubmatch(said)
	if m == nil {
		return errNoNumber
	}
	verb, rest := strings.TrimSpace(m[1]), m[3]
	l.issues = numbersIn(m[2])
	first := strings.Trim(verb, emphasis+" ") == ""
	if runsOn.MatchString(rest) {
		return errRunsOn
	}
	if first {
		verb, rest = "", strings.TrimLeft(rest, emphasis+" :,-–—")
	} else if remark, ok := strings.CutPrefix(rest, ":"); ok {
		rest = " -" + remark
	}
	decision := hitl.InFixedWords(verb + rest)
	r := hitl.ParseReply(around.with(i, "CEO: "+decision))
	switch {
	case r.Unclear != nil:
		return r.Unclear
	case r.Verb == "", !first && (r.Verb == hitl.Custom || strings.HasSuffix(strings.ToLower(verb), "into")):
		return errOrder // "rename 12 files", "split into 2 parts"
	case r.Verb.Approves() && around.saysNo:
		return errMisgiving
	case len(r.Detail) > hitl.MaxDetail:
		return errTooLong
	}
	_, remark, _ := hitl.ParseDecision(decision) // ParseReply has found no fault in it
	l.Decision = r.Decision
	l.remark = text.Head(text.Line(remark+" "+around.restOfParagraph(i)), maxRemark)
	return nil
}

func distinct(numbers []int) []int {
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

func numbersIn(s string) []int {
	var all []int
	for _, number := range digits.FindAllString(s, maxNumbers+1) {
		n, _ := strconv.Atoi(number) // nine digits always fit
		all = append(all, n)
	}
	return all
}
