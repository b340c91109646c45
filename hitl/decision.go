package hitl

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"felipe/internal/text"
)

// A Verb is the kind of a decision, in the word that the model's schema uses.
type Verb string

// Felipe and operators both give the first six. Only Felipe defers, and only operators give the rest.
const (
	Approve       Verb = "approve"
	ApproveRebase Verb = "approve rebase"
	Deny          Verb = "deny"
	Split         Verb = "split"
	Custom        Verb = "custom"
	Rerun         Verb = "rerun"
	Defer         Verb = "defer"
	Hold          Verb = "hold"
	Retry         Verb = "retry"
	Undo          Verb = "undo"
)

// Approves reports whether the verb can end in a merge.
func (v Verb) Approves() bool {
	return v == Approve || v == ApproveRebase
}

// A Decision is what follows "CEO:".
type Decision struct {
	Verb   Verb   `json:"decision,omitempty"`
	Detail string `json:"detail,omitempty"` // the parts of a split, or the instruction
}

// String is the decision as it is written after "CEO:".
func (d Decision) String() string {
	switch d.Verb {
	case Approve, ApproveRebase, Deny, Rerun, Defer, Hold, Retry, Undo: // the verb says it all
	case Split:
		return "split into " + d.Detail
	case Custom:
		return d.Detail
	}
	return string(d.Verb)
}

// Why a decision is unclear. Each completes "I did not act on it, because …".
var (
	errEmpty          = errors.New("the decision line is empty")
	errCondition      = errors.New("it comes with a condition, which I cannot check")
	errExtraWords     = errors.New("more words follow the decision; a remark goes after a dash or a full stop")
	errNearMiss       = errors.New("it is close to a decision, but is none")
	errNoParts        = errors.New("it does not say which parts to split into")
	errLineStart      = errors.New("a decision counts only on a line that starts with CEO and a colon")
	errSecondThoughts = errors.New("you seem to have had second thoughts since your approval")
	errSigned         = errors.New("it may be a script's, as it holds my signature")
	errTwo            = errors.New("it holds two different decisions")
	errUnderQuote     = errors.New("the decision line is joined to a quote; leave an empty line between them")
	errMixedEmail     = errors.New("I cannot tell your words from the email that you answered")
	errEdited         = errors.New("a decision or notice was edited, and anyone with write access can edit comments")
	errDeleted        = errors.New("a comment was deleted after the decision")
	errContradicts    = errors.New("a copy of my comment says something other than its marker")
)

var (
	emphasis  = strings.NewReplacer("*", "", "_", " ", "`", "", "’", "'", "\"", "", "“", "", "”", "")
	verbFirst = regexp.MustCompile(`^(approve(?:[ -]| and | & |, )rebase|approve|deny|hold|retry|undo|split)\b(.*)`)
	splitInto = regexp.MustCompile("(?i)^[\\s*_`]*split[\\s*_`]+(?:it |this |this pr )?into\\b[\\s*_:]*(.*)")
	remarkGap = regexp.MustCompile(`\s+-+\s*|-+\s+|--+|\s*[–—]\s*|[.!]+(?:\s+|$)`)
	courtesy  = regexp.MustCompile(`^(?: (?:it|this|this one|this pr))?(?:,? (?:please|thanks|thank you))?` +
		`[\s,.!:;)\x{FE0F}\x{1F3FB}-\x{1F3FF}👍✅✔🚀🎉🙏🙂]*$`)
	takesThing = regexp.MustCompile(`^ (?:the|an?|all|any|each|every|failed) \S`)
	aboutThePR = regexp.MustCompile(`^ \S+ (?:pr|pull request|merge|decision|approval|denial)\b`)
	// An undo merges nothing, so what follows it need not be set off by a dash.
	undoesIt = regexp.MustCompile(`^(?:,.*| (?:the|this|that) (?:pr|merge|change|decision|approval|denial)\W*)$`)
)

// ParseDecision reads the text after "CEO:". The error says why it is unclear.
func ParseDecision(s string) (d Decision, remark string, err error) {
	s = unwrap(text.Line(s))
	plain := plainWords(s)
	if !strings.ContainsFunc(plain, isLetter) {
		return Decision{}, "", errEmpty
	}
	if m := splitInto.FindStringSubmatch(s); m != nil && strings.ContainsFunc(m[1], isLetter) {
		if conditionalSplit.MatchString(plain) {
			return Decision{}, "", errCondition
		}
		return Decision{Split, unwrap(m[1])}, "", nil
	}
	if strings.HasPrefix(plain, "~") {
		return Decision{}, "", errNearMiss // struck through
	}
	phrase, remark := cutRemark(plain)
	if found, err := parseRerun(phrase); err != nil {
		return Decision{}, "", err
	} else if found {
		_, remark = cutRemark(s)
		return Decision{Verb: Rerun}, remark, nil
	}
	m := verbFirst.FindStringSubmatch(phrase)
	if m == nil {
		if nearMiss(strings.TrimFunc(phrase, func(r rune) bool { return !isLetter(r) })) {
			return Decision{}, "", errNearMiss
		}
		return Decision{Custom, s}, "", nil
	}

	verb, rest := Verb(m[1]), m[2]
	if strings.HasSuffix(m[1], "rebase") {
		verb = ApproveRebase
	}
	switch final := verb.Approves() || verb == Deny; {
	case verb == Hold && !courtesy.MatchString(rest): // whatever follows: a hold does no harm
		return Decision{Verb: Hold}, s, nil
	case !final && takesThing.MatchString(rest) && !aboutThePR.MatchString(rest):
		return Decision{Custom, s}, "", nil // "retry the upload on a timeout"
	case verb == Split:
		return Decision{}, "", errNoParts
	case condition.MatchString(rest), final && conditional(verb, remark):
		return Decision{}, "", errCondition
	case verb == Undo && undoesIt.MatchString(rest):
		return Decision{Verb: Undo}, strings.TrimLeft(rest, ", "), nil
	case !courtesy.MatchString(rest):
		return Decision{}, "", errExtraWords
	case final && otherVerb(verb, remark):
		return Decision{}, "", errTwo
	}
	_, remark = cutRemark(s)
	return Decision{Verb: verb}, remark, nil
}

// IsInstruction reports whether Felipe may post s as a custom instruction: neither Felipe nor a script
// that compares only the first letters could take it for another decision.
func IsInstruction(s string) bool {
	d, _, err := ParseDecision(s)
	start := strings.TrimLeftFunc(plainWords(s), func(r rune) bool { return !isLetter(r) })
	return err == nil && d.Verb == Custom && !anyDecisionLine.MatchString(s) &&
		!slices.ContainsFunc([]Verb{Approve, Deny, Split, Defer, Hold, Retry, Undo}, func(v Verb) bool {
			return strings.HasPrefix(start, string(v))
		})
}

// otherVerb reports whether a remark is itself a different decision, as in "approve. No, deny".
func otherVerb(verb Verb, remark string) bool {
	remark = strings.Trim(strings.TrimPrefix(strings.TrimPrefix(remark, "no,"), "actually"), " ,.!")
	return anyDecisionLine.MatchString(remark) || remark != string(verb) &&
		slices.Contains([]string{"approve", "approve rebase", "rebase", "rebase first", "deny", "hold", "wait"}, remark)
}

func cutRemark(s string) (phrase, remark string) {
	if at := remarkGap.FindStringIndex(s); at != nil {
		return s[:at[0]], s[at[1]:]
	}
	return s, ""
}

// plainWords is s in lower case, without Markdown's emphasis.
func plainWords(s string) string {
	return strings.ToLower(text.Line(emphasis.Replace(s)))
}

// unwrap removes emphasis around the whole of s, and what is left of emphasis around "CEO:".
func unwrap(s string) string {
	s = strings.TrimSpace(s)
	for _, mark := range []string{"**", "__", "*", "_", "`"} {
		if rest, ok := strings.CutPrefix(s, mark+" "); ok {
			s = rest
		}
		switch n := strings.Count(s, mark); {
		case n == 2 && strings.HasPrefix(s, mark) && strings.HasSuffix(s, mark), n == 1 && len(mark) == 2:
			s = strings.TrimSuffix(strings.TrimPrefix(s, mark), mark)
		case n == 1 && mark == "`":
			s = strings.TrimSuffix(s, mark)
		}
	}
	return strings.TrimSpace(s)
}
