// Package watchlist is the stored format of what Felipe watches in one repository: its unasked merges whose
// checks have yet to finish, and the base branches that one of them broke.
//
// The list is the message of the commit that [Ref] points at. Each change is a child commit, and GitHub moves
// a ref only forwards, so of two machines that change the list at once, one has to read it again.
package watchlist

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"time"
)

// Ref is on no branch, so a clone does not fetch it and no workflow runs for it.
const Ref = "refs/felipe/watch"

// Fields may be added to version 1, and none changes its meaning.
const subject = "felipe watch v1\n\n"

const (
	maxMerges  = 100 // bounds the list where land runs and resume never does
	maxOutages = 10
)

// ErrUnreadable means that the ref holds something else, such as a later version's list.
var ErrUnreadable = errors.New(Ref + " holds a list that this version cannot read; upgrade Felipe, or delete the ref")

// A List is the state of one repository. The zero value is that of one with no ref.
type List struct {
	Merges []Merge `json:"merges,omitempty"` // oldest first
	Breaks []Break `json:"breaks,omitempty"` // at most one for each base
	// Outages are the last breaks that have ended. The time under them makes no pull request stale.
	Outages []Outage `json:"outages,omitempty"`
}

// An Outage is a time for which a base was broken.
type Outage struct {
	Base  string    `json:"base"`
	Since time.Time `json:"since"`
	Until time.Time `json:"until"`

	Bad    string  `json:"bad,omitempty"` // as in its break
	Checks []Check `json:"checks,omitempty"`
}

// A Way is how a merge comes about.
type Way string

// Only Direct is Felipe's own request to merge.
const (
	Direct    Way = "merge"
	AutoMerge Way = "auto-merge"
	Queue     Way = "queue"
	Label     Way = "label" // for the owner's own merger
)

// ByGitHub reports whether GitHub merges when it sees fit, after Felipe's last look.
func (w Way) ByGitHub() bool { return w == AutoMerge || w == Queue }

// A Merge is listed before it happens, so that no crash can hide it. It may never happen.
type Merge struct {
	PR     int       `json:"pr"`
	Head   string    `json:"head"`
	Base   string    `json:"base"`
	Way    Way       `json:"way"`
	By     string    `json:"by,omitempty"`     // the account that merges it; if empty, the reader's
	Revert bool      `json:"revert,omitempty"` // the PR is one of Felipe's reverts
	At     time.Time `json:"at"`
	// Earlier is how often the PR had been armed or enqueued before. Only the next time is Felipe's.
	Earlier int `json:"earlier,omitempty"`
}

// A Check tells one check from the others, on every commit.
type Check struct {
	Name   string `json:"name"`
	Source string `json:"source,omitempty"`
}

// A Break is a base on which a check has failed since one of Felipe's merges.
type Break struct {
	Base   string    `json:"base"`
	Checks []Check   `json:"checks"`
	Good   string    `json:"good"`             // the last commit on which the first of them passed
	Bad    string    `json:"bad"`              // the first on which it failed
	PRs    []int     `json:"prs"`              // Felipe's unasked merges after Good, up to Bad
	Others []int     `json:"others,omitempty"` // the other merges there
	Pushed []string  `json:"pushed,omitempty"` // the commits there that came from no pull request
	Doubt  string    `json:"doubt,omitempty"`  // why nothing is to be reverted
	At     time.Time `json:"at"`

	Revert int `json:"revert,omitempty"`
	Issue  int `json:"issue,omitempty"` // in the queue's repository; zero until the break is announced
	// Unmended means that the issue has been told that the check still fails after the revert.
	Unmended bool `json:"unmended,omitempty"`

	// Whoever wrote Turn has a few minutes from TurnAt to announce the break, or its end.
	Turn   string    `json:"turn,omitempty"`
	TurnAt time.Time `json:"turn_at,omitzero"`
}

// EndTurn lets any machine speak about the break.
func (b *Break) EndTurn() { b.Turn, b.TurnAt = "", time.Time{} }

// Names lists the names of the checks that fail.
func (b Break) Names() []string {
	names := make([]string, len(b.Checks))
	for i, c := range b.Checks {
		names[i] = c.Name
	}
	return names
}

// Parse reads a commit's message. No message is the empty list.
func Parse(message string) (List, error) {
	var l List
	if message == "" {
		return l, nil
	}
	encoded, ours := strings.CutPrefix(message, subject)
	incomplete := func(b Break) bool { return len(b.PRs) == 0 || len(b.Checks) == 0 }
	if !ours || json.Unmarshal([]byte(encoded), &l) != nil || slices.ContainsFunc(l.Breaks, incomplete) {
		return List{}, ErrUnreadable
	}
	return l, nil
}

// Message is the list as it is stored.
func (l List) Message() string {
	encoded, _ := json.Marshal(l) // strings, numbers and times of this era always encode
	return subject + string(encoded) + "\n"
}

// Empty reports whether there is nothing to watch.
func (l List) Empty() bool { return len(l.Merges)+len(l.Breaks) == 0 }

// Find is the listed merge of a pull request, or nil.
func (l List) Find(pr int) *Merge {
	if i := slices.IndexFunc(l.Merges, func(m Merge) bool { return m.PR == pr }); i >= 0 {
		return &l.Merges[i]
	}
	return nil
}

// Add lists a merge, in place of any other of its PR.
func (l *List) Add(m Merge) {
	l.Drop(m.PR)
	l.Merges = append(l.Merges, m)
	l.Merges = l.Merges[max(len(l.Merges)-maxMerges, 0):]
}

// Drop takes the merges of these PRs off the list.
func (l *List) Drop(prs ...int) {
	l.Merges = slices.DeleteFunc(l.Merges, func(m Merge) bool { return slices.Contains(prs, m.PR) })
}

// Broken is the list's own record of a base's break, or nil.
func (l List) Broken(base string) *Break {
	if i := slices.IndexFunc(l.Breaks, func(b Break) bool { return b.Base == base }); i >= 0 {
		return &l.Breaks[i]
	}
	return nil
}

// End takes a break off the list, with the merges of the PRs that need no more watching.
func (l *List) End(ended Break, at time.Time, settled []int) {
	if listed := l.Broken(ended.Base); listed == nil || listed.Bad != ended.Bad {
		return
	}
	l.Breaks = slices.DeleteFunc(l.Breaks, func(b Break) bool { return b.Base == ended.Base })
	l.Drop(settled...)
	l.Outages = append(l.Outages, Outage{ended.Base, ended.At, at, ended.Bad, ended.Checks})
	l.Outages = l.Outages[max(len(l.Outages)-maxOutages, 0):]
}

// EndedSince reports whether a break has been on the list, and was struck off since then.
func (l List) EndedSince(b Break, since time.Time) bool {
	return slices.ContainsFunc(l.Outages, func(past Outage) bool {
		isNew := func(c Check) bool { return !slices.Contains(past.Checks, c) }
		return past.Base == b.Base && past.Bad == b.Bad && past.Until.After(since) &&
			!slices.ContainsFunc(b.Checks, isNew)
	})
}

// Bases lists each base that has a merge or a break, once.
func (l List) Bases() []string {
	var bases []string
	for _, m := range l.Merges {
		bases = append(bases, m.Base)
	}
	for _, b := range l.Breaks {
		bases = append(bases, b.Base)
	}
	slices.Sort(bases)
	return slices.Compact(bases)
}
