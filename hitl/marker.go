package hitl

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf16"

	"felipe/internal/text"
)

const signature = "Felipe (AI CEO)"

// A Kind says what one of Felipe's comments records.
type Kind string

// The kinds on a queue issue. Other commands leave kinds of their own on pull requests.
const (
	KindDecision  Kind = "decision"  // Felipe's decision, the only kind with a decision line
	KindAdvice    Kind = "advice"    // a recommendation that nothing applies
	KindDefer     Kind = "defer"     // a person must decide
	KindEscalated Kind = "escalated" // in the body of an issue that Felipe opened
	KindQuestion  Kind = "question"  // a reply was unclear or out of date
	KindHeld      Kind = "held"      // a hold is acknowledged
	KindVoid      Kind = "void"      // a decision no longer holds, and the PR is decided afresh
	KindWaiting   Kind = "waiting"   // an approval waits for GitHub
	KindQueued    Kind = "queued"    // the PR joined a merge queue
	KindRebase    Kind = "rebase"    // Head is about to be replaced by To
	KindRerun     Kind = "rerun"     // the attempts in Seen are about to be followed by another
	KindPlan      Kind = "plan"      // the parts of a split
	KindFailed    Kind = "failed"    // a decision cannot be carried out
	KindDone      Kind = "done"      // the work is over
	KindUndone    Kind = "undone"    // an undo was answered
	KindRevived   Kind = "revived"   // a duplicate is back, because its survivor closed unmerged
	KindHint      Kind = "hint"      // a bare word is answered with the line to send
)

// The kinds that a decision leaves on a pull request.
const (
	KindDenial      Kind = "denial"      // why it was closed
	KindInstruction Kind = "instruction" // a custom instruction for its author
	KindApproval    Kind = "approval"    // an approving review
	KindBotRebase   Kind = "bot-rebase"  // a dependency bot is asked to rebase Head; on the issue too
	KindPart        Kind = "part"        // in the body of a PR that came from a split
	KindRevert      Kind = "revert"      // in the body of a PR that came from an undo
)

// A Marker is the machine-readable end of each of Felipe's comments. This is version 1: fields may be
// added, and none changes its meaning.
type Marker struct {
	Kind Kind `json:"kind"`
	Target
	Decision
	Reason   string   `json:"reason,omitempty"`
	Allowed  []Verb   `json:"allowed,omitempty"`  // what the policy allowed at the time
	Survivor int      `json:"survivor,omitempty"` // the PR that a denied duplicate gives way to
	Re       int64    `json:"re,omitempty"`       // the id of the comment that this answers or carries out
	Key      string   `json:"key,omitempty"`      // tells markers of one kind apart: a cause or an outcome
	To       string   `json:"to,omitempty"`       // the new head of a rebase or push
	Kept     bool     `json:"kept,omitempty"`     // the rebase left the patch unchanged
	Parts    []Part   `json:"parts,omitempty"`
	Seen     []string `json:"seen,omitempty"`     // the findings that a report answers, or the attempts of a re-run
	Opened   []int    `json:"opened,omitempty"`   // the PRs that came of a split or an undo
	By       string   `json:"by,omitempty"`       // a reviewer's name
	Reviewed bool     `json:"reviewed,omitempty"` // the approval came after a full review
	Findings []string `json:"findings,omitempty"` // of a full review, whole, where Detail may have only their starts
	Broke    []Ref    `json:"broke,omitempty"`    // Felipe's merges that a broken base is put down to
	Tokens   int      `json:"tokens,omitempty"`
	Unopened []string `json:"unopened,omitempty"` // the titles of issues that a report asks for, and an outage put off

	InTheWay    []Obstacle      `json:"in_the_way,omitempty"`   // of a defer
	View        string          `json:"view,omitempty"`         // the model's, if a rule overruled it
	NeedsRebase bool            `json:"needs_rebase,omitempty"` // a plain approval would not merge it
	Overtaken   bool            `json:"overtaken,omitempty"`    // a merge into the base ended the approval
	Offers      []Offer         `json:"offers,omitempty"`
	Relays      []Relay         `json:"relays,omitempty"`
	Inbox       json.RawMessage `json:"inbox,omitempty"` // only in the inbox, which has a format of its own
}

// An Obstacle is a rule that kept Felipe from deciding.
type Obstacle struct {
	Name string `json:"name"`
	Says string `json:"says"`
}

// OvertakenKey is the key of a void that a merge into the base, or the rebase after it, brought about.
const OvertakenKey = "overtaken"

// A Part is one pull request of a split.
type Part struct {
	Title string   `json:"title"`
	Files []string `json:"files"`
}

// MaxDetail is the longest instruction or list of parts, in bytes, that a decision line holds.
const MaxDetail = 2000

// Comment builds a whole comment: the decision line if this is a decision, the Markdown, the signature
// and the marker. The caller has made outside text in markdown inert.
func (m Marker) Comment(markdown string) string {
	var b strings.Builder
	if m.Kind == KindDecision {
		b.WriteString(guardLine("CEO: "+text.InertLine(m.Decision.String(), MaxDetail+len("split into "))) + "\n\n")
	}
	markdown = strings.ReplaceAll(text.NoDecision(strings.TrimSpace(markdown)), "<!--", "&lt;!--")
	for line := range strings.SplitSeq(markdown, "\n") {
		b.WriteString(guardLine(line) + "\n")
	}
	encoded, _ := json.Marshal(m) // strings and numbers always encode, and "<" and ">" come out escaped
	b.WriteString("\n— " + signature + "\n<!-- felipe:v1 " + escapeJSON(string(encoded)) + " -->")
	return b.String()
}

// escapeJSON hides a decision line inside the marker's strings, and spells out the invisible characters
// that reading a comment drops: a branch or a path has to come back exactly.
func escapeJSON(encoded string) string {
	var b strings.Builder
	for _, r := range liveInJSON.ReplaceAllString(encoded, `$1\u003a`) {
		if r < unicode.MaxASCII && r != '@' {
			b.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&b, `\u%04x`, unit)
		}
	}
	return b.String()
}

// guardLine keeps a line of Felipe's own from passing for the start of an answered email.
func guardLine(line string) string {
	if !emailHeader.MatchString(line) {
		return line
	}
	if strings.HasPrefix(line, "CEO: ") {
		return line + "&#8288;"
	}
	return "&#8288;" + line + "&#8288;"
}

var (
	liveInJSON = regexp.MustCompile(`(?i)(CEO):`)
	markerLine = regexp.MustCompile(`<!-- felipe:v(\d+) (.*?) -->`)

	errBadMarker = errors.New("one of my comments has a marker that this version cannot read")
)

// ParseMarker reads the marker in a comment, outside any quote. The comment is Felipe's only if
// Felipe's login also wrote it: anyone can type a marker.
func ParseMarker(body string) (Marker, bool) {
	if !markerLine.MatchString(body) {
		return Marker{}, false
	}
	m, found, err := readWords(body).marker()
	return m, found && err == nil
}

func (w words) marker() (m Marker, found bool, err error) {
	all := markerLine.FindAllStringSubmatch(w.own, 2)
	if all == nil {
		return Marker{}, false, nil
	}
	if len(all) > 1 || all[0][1] != "1" || json.Unmarshal([]byte(all[0][2]), &m) != nil || m.Kind == "" {
		return Marker{}, true, errBadMarker
	}
	if m.Kind != KindDecision {
		return m, true, nil
	}
	// People and other scripts go by the visible line, so the marker may not say anything else.
	first, _, _ := strings.Cut(w.own, "\n")
	line, isDecision := strings.CutPrefix(first, "CEO: ")
	d, _, err := ParseDecision(line)
	if m.Verb == "" {
		m.Decision = d
	}
	if !isDecision || err != nil || d.Verb != m.Verb {
		return Marker{}, true, errContradicts
	}
	return m, true, nil
}
