package hitl

import (
	"errors"
	"slices"
	"strings"
	"time"

	"felipe/internal/text"
)

// maxRelays bounds the relays that one marker keeps. Only the newest has a lasting effect.
const maxRelays = 3

var errAskedInInbox = errors.New("I could not follow a reply about it in the inbox")

// A Relay is what an operator's reply in the inbox says about one queue issue. With no decision, the reply named
// the issue and could not be followed. Felipe's next comment on the issue records it, so that the thread is
// complete without the inbox.
type Relay struct {
	ID int64     `json:"id"` // of the reply
	At time.Time `json:"at"`
	By string    `json:"by"`
	Target
	Decision
	Remark string `json:"remark,omitempty"`
}

// Is reports whether both come from one reply, as it stood at one time.
func (r Relay) Is(other Relay) bool { return r.ID == other.ID && r.At.Equal(other.At) }

// Entry is the relay as part of an issue's timeline.
func (r Relay) Entry(issue int) Entry {
	return Entry{Issue: issue, ID: r.ID, At: r.At, Author: r.By, Operator: true, relay: &r}
}

// withRelays adds the relays that Felipe's comments record, and returns apart those that only the inbox has.
func withRelays(entries []Entry) (all []Entry, recorded, unrecorded []Relay) {
	var relayed []Entry
	for _, e := range entries {
		if !e.Self || e.ViaEmail || !e.EditedAt.IsZero() || !strings.Contains(e.Body, `"relays"`) {
			continue
		}
		m, _ := ParseMarker(e.Body)
		for _, r := range m.Relays {
			if !slices.ContainsFunc(recorded, r.Is) {
				recorded = append(recorded, r)
				relayed = append(relayed, r.Entry(e.Issue))
			}
		}
	}
	for _, e := range entries {
		switch {
		case e.relay == nil:
			all = append(all, e)
		case !slices.ContainsFunc(recorded, e.relay.Is):
			all = append(all, e)
			unrecorded = append(unrecorded, *e.relay)
		}
	}
	return append(all, relayed...), recorded, unrecorded[max(len(unrecorded)-maxRelays, 0):]
}

// relayed takes in a reply from the inbox. It is about the head that the inbox showed, whatever the issue does.
func (f *folder) relayed(e Entry) {
	r := e.relay
	f.Hint = Hint{}
	if r.Verb == "" {
		f.Replies++
		if f.Phase == Held || f.Phase == Done {
			return
		}
		standing := f.Phase == Ordered
		f.markUnclear(e, errAskedInInbox)
		f.Told = !standing // the inbox has asked, but the issue has to record that an order is off
		return
	}
	subject, oldHead := f.subject, f.oldHead
	f.subject, f.oldHead = r.Target, ""
	f.reply(e, Reply{Decision: r.Decision, Remark: r.Remark, note: r.Remark}, false, false)
	f.subject, f.oldHead = subject, oldHead
}

// Words is what the comment says in its author's own words, a paragraph's lines together. It is empty for a
// comment by Felipe or a script. The error says why no decision in it may be followed.
func (e Entry) Words() (string, error) {
	w := readWords(e.Body)
	own := text.Visible(w.own)
	switch _, marked, _ := w.marker(); {
	case e.ViaEmail && w.signed():
		return "", errMixedEmail
	case e.Self && marked, w.signed(), w.ignored():
		return "", nil
	case !e.EditedAt.IsZero():
		return own, errEdited
	case w.underQuote:
		return own, errUnderQuote
	case w.namesFelipe():
		return own, errSigned
	}
	return own, nil
}
