package hitl

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

// An Offer is a further way to reply. It counts only after a comment of Felipe's that offers it: an earlier
// release gave it no effect, and an upgrade must not give it one.
type Offer string

// The offers that a marker can hold.
const (
	OfferWords  Offer = "words"  // merge and lgtm for approve, close and reject for deny
	OfferReview Offer = "review" // an approving review for approve
)

var (
	usualVerbs = map[string]Verb{"merge": Approve, "lgtm": Approve, "close": Deny, "reject": Deny}
	usualFirst = regexp.MustCompile("(?i)^([\\s*_`\"“]*)(merge|lgtm|close|reject)([^\\pL\\pN].*)?$")
	bareWord   = regexp.MustCompile(`^(approved?|merge|lgtm|yes|ship it|deny|denied|close|reject)(.*)`)
	// freezeCommand leaves out an instruction such as "freeze the versions".
	freezeCommand = regexp.MustCompile(`(?i)^(?:un-?)?freeze(?:[\s,]+(?:all|everything|merges|merging|now|please|` +
		`and|[\w.*-]+/[\w.*-]+))*(?:\W*$|,?\s+(?:until|till)\b|\s+[-–—]|[.!]\s)`)

	errFreezeHere = errors.New("a freeze or an unfreeze counts only in the inbox, so this one has had no effect")
	errNotOffered = errors.New("it came before I had offered that word; it counts if you send it again")
)

// InFixedWords puts "approve" or "deny" for the usual word that starts a decision. It leaves alone an
// instruction that starts with such a word: "merge the two helpers".
func InFixedWords(decision string) string {
	m := usualFirst.FindStringSubmatch(decision)
	if m == nil {
		return decision
	}
	fixed := m[1] + string(usualVerbs[strings.ToLower(m[2])]) + m[3]
	if _, _, err := ParseDecision(fixed); err != nil && !errors.Is(err, errCondition) && !errors.Is(err, errTwo) {
		return decision
	}
	return fixed
}

// operatorsReply is reply with the usual words, which a model may not use.
func (w words) operatorsReply(offered bool) Reply {
	lines := strings.Split(w.own, "\n")
	for i, line := range lines {
		if at := decisionLine.FindStringSubmatchIndex(line); at != nil {
			lines[i] = line[:at[2]] + InFixedWords(line[at[2]:])
		}
	}
	fixed := w
	fixed.own = strings.Join(lines, "\n")
	r := fixed.reply()
	if r.Verb == Custom && freezeCommand.MatchString(r.Detail) {
		return Reply{Unclear: errFreezeHere}
	}
	if r.Verb != "" && r.Verb != w.reply().Verb && !offered {
		return Reply{Unclear: errNotOffered}
	}
	return r
}

// A Hint is a comment that is only a word for a decision, without the line that would make it one.
type Hint struct {
	ID   int64
	Verb Verb
}

// noteBareWord remembers a comment that would otherwise get silence, while the thread waits for a person.
func (f *folder) noteBareWord(e Entry, r Reply) {
	if r.Verb != "" || r.Unclear != nil {
		f.Hint = Hint{}
		return
	}
	said := r.Remark
	if e.ViaEmail {
		said, _, _ = strings.Cut(said, "\n\n") // a mail ends in a signature
	}
	m := bareWord.FindStringSubmatch(plainWords(text.Visible(said)))
	waits := slices.Contains([]Phase{Deferred, Failed, Held, Questioned, Reserved}, f.Phase)
	if m == nil || !courtesy.MatchString(m[2]) || !waits || f.closed {
		return
	}
	f.Hint = Hint{ID: e.ID, Verb: Approve}
	if usualVerbs[m[1]] == Deny || strings.HasPrefix(m[1], "den") {
		f.Hint.Verb = Deny
	}
}

// reviewDecides reports whether an approving review is its author's approval in the queue. It ends only their own
// hold or question: a reviewer on the PR may never have seen what somebody else said on the issue.
func (f *folder) reviewDecides(e Entry) bool {
	waits := f.Phase == Deferred || f.Phase == Failed && (f.Order.Own || f.Order.Verb.Approves())
	if f.Phase == Held || f.Phase == Questioned {
		other := func(login string) bool { return !strings.EqualFold(login, e.Author) }
		waits = len(f.objectors) > 0 && !slices.ContainsFunc(f.objectors, other)
	}
	offered := slices.Contains(f.Notice.Offers, OfferReview) && e.At.After(f.reviewOffered)
	sameHead := e.Head == f.Notice.Head && f.subject.Is(f.Notice.Target)
	return waits && offered && sameHead && e.Named && e.EditedAt.IsZero()
}

// noteOffers takes in what a marker offers, and the hint that it answers.
func (f *folder) noteOffers(e Entry, m Marker) {
	if slices.Contains(m.Offers, OfferReview) {
		f.reviewOffered, f.objectors = e.At, nil
	}
	if m.Kind == KindDecision {
		f.Notice.Offers = nil // the PR is no longer left to a person
	}
	f.offered = f.offered || slices.Contains(m.Offers, OfferWords)
	if m.Re >= f.Hint.ID || m.Kind == KindDecision {
		f.Hint = Hint{}
	}
}
