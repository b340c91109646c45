package inbox

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// memory is how long a freeze is remembered after it has ended. Its time makes nothing stale.
const memory = 90 * 24 * time.Hour

// freezeLead is what may come before the word itself.
const freezeLead = `(?:please,? )?(?:code[ -])?`

var (
	freezeWord = regexp.MustCompile(`(?i)\b(?:un-?)?freeze\b`)
	freezeLine = regexp.MustCompile(`(?i)` + firstWord + freezeLead + `(?:un-?)?freeze(?:[^\pL\pN]|$)`)
	freezeForm = regexp.MustCompile(`^` + freezeLead + `(un-?)?freeze(?:\s+(?:all|everything|merges|merging))?` +
		`((?:(?:[\s,&]|\band\b)+[\w.*-]+/[\w.*-]*[\w*-])*)(.*)`)
	repoWord  = regexp.MustCompile(`\S+/[^\s,&]+`)
	endWords  = regexp.MustCompile(`^,?\s+(?:until|till|til)\b\s*`)
	freezeEnd = regexp.MustCompile(endWords.String() + `(\d{4}-\d\d?-\d\d?)(.*)`)
	// aside is what may follow a command: nothing, a courtesy, or a remark.
	aside     = regexp.MustCompile(`^(?:[\s,.!]*(?:please|thanks|thank you|now)?[\s.!]*$|\s+-+\s|\s*[–—]|[.!]\s)`)
	condition = regexp.MustCompile(`\b(?:if|unless|when|once|after|until|but|except|only|tomorrow|later)\b`)
	isOver    = regexp.MustCompile(`^ (?:is |has )?(?:over|lifted|ended|done)\W*$`)
	bold      = regexp.MustCompile("\\*\\*|`|^[\\s*_]+|_+$")

	errNoEnd     = errors.New("I cannot tell when it ends. Name a day to come, in the form YYYY-MM-DD")
	errNoScope   = errors.New("I cannot tell what it is for. Name a repository as owner/name")
	errNotPlain  = errors.New("more words follow it; an unfreeze takes only repositories, as owner/name")
	errNotLifted = errors.New("a freeze ends only with the word unfreeze")
	errBothWays  = errors.New("the same reply also freezes it")
)

// A Command is one freeze or unfreeze. It counts in each repository of which its author is an operator.
type Command struct {
	ID    int64     `json:"id"` // of the reply
	At    time.Time `json:"at"`
	By    string    `json:"by"`
	Lifts bool      `json:"lifts,omitempty"`
	Repos []string  `json:"repos,omitempty"` // globs in lower case; none means all
	Until time.Time `json:"until,omitzero"`
}

// parseCommand errs on the side of freezing: with an error, a freeze still comes back, and an unfreeze does not.
func parseCommand(said string, now time.Time) (*Command, error) {
	said = text.Line(strings.ToLower(bold.ReplaceAllString(said, "")))
	if !strings.Contains(said, "/") { // after a slash, a star is a glob
		said = strings.TrimSuffix(said, "*")
	}
	m := freezeForm.FindStringSubmatch(said)
	if m == nil {
		return &Command{}, errNoScope
	}
	c, rest := &Command{Lifts: m[1] != ""}, m[3]
	c.Repos = repoWord.FindAllString(strings.ReplaceAll(m[2], ",", " "), -1)
	switch end := freezeEnd.FindStringSubmatch(rest); {
	case c.Lifts && (!aside.MatchString(rest) || condition.MatchString(rest)):
		return nil, errNotPlain
	case isOver.MatchString(rest):
		return nil, errNotLifted
	case aside.MatchString(rest):
		return c, nil
	case end != nil && aside.MatchString(end[2]):
		day, err := time.Parse("2006-1-2", end[1])
		if err != nil || !day.After(now) {
			return c, errNoEnd
		}
		c.Until = day
		return c, nil
	case endWords.MatchString(rest), len(c.Repos) > 0:
		return c, errNoEnd
	}
	return c, errNoScope
}

// refuseUndoneFreezes keeps a freeze that a later line of its own reply would lift.
func refuseUndoneFreezes(lines []line) []line {
	for i, l := range lines {
		undone := func(earlier line) bool { return earlier.command != nil && l.command.ends(*earlier.command) }
		if l.command != nil && slices.ContainsFunc(lines[:i], undone) {
			lines[i].markUnclear(errBothWays)
		}
	}
	return lines
}

// ends reports whether c lifts all of a freeze.
func (c Command) ends(freeze Command) bool {
	return c.Lifts && !freeze.Lifts && (len(c.Repos) == 0 || slices.Equal(c.Repos, freeze.Repos))
}

// Covers reports whether the command is about a repository.
func (c Command) Covers(repo string) bool {
	_, ok := c.scopeOf(repo)
	return ok
}

// scopeOf is the glob by which the command is about a repository.
func (c Command) scopeOf(repo string) (string, bool) {
	for _, glob := range c.Repos {
		if pull.MatchRepo(glob, repo) {
			return glob, true
		}
	}
	return "", len(c.Repos) == 0
}

// Commands lists the freezes and unfreezes, answered or not, oldest first.
func (b *Box) Commands() []Command {
	all := slices.Clone(b.freezes)
	for _, r := range slices.Concat(b.Replies, b.overheard) {
		all = append(all, r.Commands()...)
	}
	return inOrder(all)
}

// Unanswered is the reply that holds a command, unless Felipe has answered it. Anybody may have written it.
func (b *Box) Unanswered(c Command) (Reply, bool) {
	for _, r := range slices.Concat(b.Replies, b.overheard) {
		if r.ID == c.ID {
			return r, true
		}
	}
	return Reply{}, false
}

// overhear takes the freezes from an inbox that another login keeps: land may run on a token of its own. Anybody can
// forge that inbox's markers, so only the comments count, whose authors GitHub vouches for.
func (b *Box) overhear(issue Issue, since time.Time) {
	for _, e := range issue.Entries {
		if e.Event != hitl.Commented {
			continue
		}
		if r, ok := newReply(issue.Ref, e, nil); ok && !r.At.Before(since) && len(r.Commands()) > 0 {
			b.overheard = append(b.overheard, r)
		}
	}
}

// Commands lists the reply's freezes and unfreezes.
func (r Reply) Commands() []Command {
	var all []Command
	for _, l := range r.lines {
		if l.command != nil {
			all = append(all, *l.command)
		}
	}
	return all
}

// inOrder also drops the copies that a new inbox's body holds.
func inOrder(commands []Command) []Command {
	var all []Command
	for _, c := range commands {
		same := func(d Command) bool {
			return c.ID == d.ID && c.At.Equal(d.At) && c.Lifts == d.Lifts && slices.Equal(c.Repos, d.Repos)
		}
		if !slices.ContainsFunc(all, same) {
			all = append(all, c)
		}
	}
	slices.SortStableFunc(all, func(a, b Command) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.ID, b.ID)) })
	return all
}

// Freezes works out when a repository was or is frozen, from the commands that count there. A freeze replaces
// one of the same scope, and adds to the others. An unfreeze ends them all.
func Freezes(commands []Command, repo string) plan.Freezes {
	var all plan.Freezes
	var scopes []string
	for _, c := range commands {
		scope, ok := c.scopeOf(repo)
		if !ok {
			continue
		}
		for i, f := range all {
			if (c.Lifts || scopes[i] == scope) && f.Lasts(c.At) {
				all[i].Until = c.At
				all[i].Lifted = true
			}
		}
		if !c.Lifts {
			all = append(all, plan.Freeze{By: c.By, From: c.At, Until: c.Until})
			scopes = append(scopes, scope)
		}
	}
	return all
}

// stillRelevant drops the commands that can no longer matter. Only its own author surely may lift a freeze everywhere.
func stillRelevant(commands []Command, now time.Time) []Command {
	longAgo := func(t time.Time) bool { return !t.IsZero() && now.Sub(t) > memory }
	var kept []Command
	for i, c := range commands {
		ended := func(later Command) bool { return later.ends(c) && later.By == c.By && longAgo(later.At) }
		over := longAgo(c.Until) || slices.ContainsFunc(commands[i+1:], ended)
		if len(kept) > 0 || !c.Lifts && !over { // a later command may have replaced one that is kept
			kept = append(kept, c)
		}
	}
	return kept
}
