// Package inbox is the one issue that lists all that needs a person, and takes replies for many queue issues
// at once.
//
// [Read] turns the inbox's comments into a [Box]. [List] and [Reply.Answer] word Felipe's comments there, and
// [Reply.Relay] says what a reply means for one queue issue. Nothing here does I/O: package queue does that.
//
// Each list's marker holds the heads that it showed, and each answer's marker what was taken from the reply. So a
// reply means the same on any machine, and editing or deleting it afterwards cannot turn it into something else.
package inbox

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
)

// Label marks the inbox's issue.
const Label = "felipe:inbox"

// The kinds of the markers in the inbox.
const (
	kindInbox  hitl.Kind = "inbox" // in the issue's body
	kindList   hitl.Kind = "list"
	kindAnswer hitl.Kind = "answer"
)

// maxEntries is the length from which an inbox is replaced by a new one, as every pass reads all of it.
const maxEntries = 120

// A record is the inbox's part of a marker. Fields may be added, and none changes its meaning.
type record struct {
	Shown   []Shown       `json:"shown,omitempty"`   // by a list, or by the questions in an answer
	Taken   []countedLine `json:"taken,omitempty"`   // from the reply that is answered
	Freezes []Command     `json:"freezes,omitempty"` // likewise; in a body, those of earlier inboxes
}

// Shown is a queue issue with the head that operators were shown.
type Shown struct {
	Issue int `json:"issue"`
	hitl.Target
	Need string `json:"need,omitempty"` // in a list: why it needed a person, if it did
}

// countedLine is one line of a reply, with the issues for which it counted.
type countedLine struct {
	At time.Time `json:"at"`
	By string    `json:"by"`
	hitl.Decision
	Remark string  `json:"remark,omitempty"`
	For    []Shown `json:"for"`
}

func comment(m hitl.Marker, r record, markdown string) string {
	m.Inbox, _ = json.Marshal(r) // strings, numbers and times of our own always encode
	return m.Comment(markdown)
}

func readRecord(body string) (m hitl.Marker, r record, ok bool) {
	m, ok = hitl.ParseMarker(body)
	return m, r, ok && json.Unmarshal(m.Inbox, &r) == nil
}

// IsInitialBody reports whether an issue's body is that of an inbox.
func IsInitialBody(body string) bool {
	m, _, ok := readRecord(body)
	return ok && m.Kind == kindInbox
}

// An Issue is an inbox, or claims to be one.
type Issue struct {
	Ref        hitl.Ref
	Open       bool
	Author     string
	Body       string
	Edited     bool // its body
	Unlabelled bool
	CreatedAt  time.Time
	Entries    []hitl.Entry
}

// Own keeps the issues that Felipe opened as self, oldest first.
func Own(self string, issues []Issue) []Issue {
	issues = slices.DeleteFunc(slices.Clone(issues), func(i Issue) bool { return !strings.EqualFold(i.Author, self) })
	slices.SortFunc(issues, func(a, b Issue) int { return a.Ref.Number - b.Ref.Number })
	return slices.CompactFunc(issues, func(a, b Issue) bool { return a.Ref.Is(b.Ref) })
}

// Since is how far back closed inboxes have to be read, given Felipe's open ones. An open one's body holds the
// freezes of those before it.
func Since(open []Issue) time.Time {
	for _, issue := range slices.Backward(open) {
		if IsInitialBody(issue.Body) && issue.Open && !issue.Edited {
			return issue.CreatedAt.Add(-24 * time.Hour)
		}
	}
	return time.Unix(0, 0)
}

// A Box is what the inboxes amount to.
type Box struct {
	Exists     bool       // there is an inbox, open or closed
	Unlabelled []hitl.Ref // those that have lost their label
	Current    hitl.Ref   // the open inbox; zero if there is none
	Extra      []hitl.Ref // older ones that are open too
	Full       bool       // the next list goes into a new inbox
	Replies    []Reply    // not answered yet, by anybody, oldest first

	listedAt  time.Time // of the last list
	last      lastList  // of Current
	relays    map[int][]hitl.Relay
	freezes   []Command
	overheard []Reply // in the inboxes of other logins
}

type lastList struct {
	digest string
	shown  []Shown
}

// Read folds the inboxes.
func Read(self string, issues []Issue) *Box {
	b := &Box{Exists: len(issues) > 0, relays: map[int][]hitl.Relay{}}
	own := Own(self, issues)
	for _, issue := range issues {
		if !strings.EqualFold(issue.Author, self) {
			b.overhear(issue, Since(own))
		}
	}
	for _, issue := range own {
		last := b.read(self, issue)
		if issue.Unlabelled {
			b.Unlabelled = append(b.Unlabelled, issue.Ref)
		}
		if !issue.Open {
			continue
		}
		if b.Current.Number != 0 {
			b.Extra = append(b.Extra, b.Current)
		}
		b.Current, b.last, b.Full = issue.Ref, last, len(issue.Entries) >= maxEntries
	}
	slices.SortStableFunc(b.Replies, func(x, y Reply) int {
		return cmp.Or(x.At.Compare(y.At), cmp.Compare(x.ID, y.ID))
	})
	return b
}

func (b *Box) read(self string, issue Issue) (last lastList) {
	if _, r, ok := readRecord(issue.Body); ok && !issue.Edited {
		b.freezes = append(b.freezes, r.Freezes...)
	}
	var open []pending
	shown := map[int]shownHead{}
	for _, e := range issue.Entries {
		if e.Event != hitl.Commented {
			continue
		}
		e.Self = strings.EqualFold(e.Author, self)
		m, r, marked := readRecord(e.Body)
		switch {
		case !marked || !e.Self || e.ViaEmail:
			open = append(open, pending{e, shown})
		case !e.EditedAt.IsZero(): // anyone who can write can make it show something else
			shown = map[int]shownHead{}
			last = lastList{}
		case m.Kind == kindList:
			shown = withShownHeads(nil, e.ID, r.Shown)
			last = lastList{digest: m.Key, shown: r.Shown}
			b.listedAt = e.At
		case m.Kind == kindAnswer:
			shown = withShownHeads(shown, e.ID, r.Shown)
			b.answered(m.Re, r)
			// One that was edited since is there to be answered again.
			open = slices.DeleteFunc(open, func(u pending) bool { return u.ID == m.Re && !u.EditedAt.After(e.At) })
		}
	}
	for _, u := range open {
		if reply, ok := newReply(issue.Ref, u.Entry, u.shown); ok {
			b.Replies = append(b.Replies, reply)
		}
	}
	return last
}

// pending is a comment that may be a reply, with what had been shown by then.
type pending struct {
	hitl.Entry
	shown map[int]shownHead
}

// A shownHead is a head, with the comment that showed it.
type shownHead struct {
	hitl.Target
	comment int64
}

func withShownHeads(before map[int]shownHead, comment int64, shown []Shown) map[int]shownHead {
	after := map[int]shownHead{}
	maps.Copy(after, before)
	for _, s := range shown {
		after[s.Issue] = shownHead{s.Target, comment}
	}
	return after
}

// answered keeps what was taken from a reply.
func (b *Box) answered(id int64, r record) {
	b.freezes = append(b.freezes, r.Freezes...)
	for _, t := range r.Taken {
		for _, s := range t.For {
			b.relays[s.Issue] = append(b.relays[s.Issue], hitl.Relay{
				ID: id, At: t.At, By: t.By, Target: s.Target, Decision: t.Decision, Remark: t.Remark,
			})
		}
	}
}

// Relays lists what the answered replies said about a queue issue.
func (b *Box) Relays(issue int) []hitl.Relay { return b.relays[issue] }

// ListedAt is the time of the last list. It is zero if there was none.
func (b *Box) ListedAt() time.Time { return b.listedAt }

// Title is that of a new inbox.
const Title = "Inbox: what needs you"

// InitialBody is the body of a new inbox. It carries on the freezes.
func InitialBody(commands []Command, now time.Time) string {
	return comment(hitl.Marker{Kind: kindInbox}, record{Freezes: stillRelevant(commands, now)}, strings.Join([]string{
		"I comment here when what needs a person has changed. One reply can settle it all, a decision a line:",
		"",
		"- " + say("approve", 12, 15),
		"- " + say("deny 14 - not wanted"),
		"- " + say("hold", 16),
		"- " + say("freeze") + " stops my own merges, closes and splits, until " + say("unfreeze"),
		"- " + say("freeze owner/name until "+now.UTC().AddDate(0, 0, 7).Format(time.DateOnly)),
		"",
		"<code>lgtm</code> and <code>merge</code> approve too, and <code>close</code> and <code>reject</code> deny.",
	}, "\n"))
}
