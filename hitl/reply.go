package hitl

import (
	"html"
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	mdtext "github.com/yuin/goldmark/text"

	"felipe/internal/text"
	"felipe/internal/veto"
)

var (
	markdown = goldmark.DefaultParser()

	decisionLine    = regexp.MustCompile("(?i)^[\\s*_`]*CEO[\\s*_`]*[:：](.*)")
	anyDecisionLine = regexp.MustCompile("(?i)CEO[\\s*_`]*[:：]")
	ignoreMark      = regexp.MustCompile(`(?i)<!--\s*felipe:ignore\s*-->`)
	htmlQuote       = regexp.MustCompile(`(?is)<blockquote\b.*(?:</blockquote>)|<blockquote\b.*|<pre\b.*?(?:</pre>|$)`)
	alertStart      = regexp.MustCompile(`(?i)^\[!(?:note|tip|important|warning|caution)\]`)
	// emailHeader is the line with which a mail program introduces the message that is being answered. A
	// person's own "Support wrote:" has no date or address in it.
	emailHeader = regexp.MustCompile(`(?i)^\s*(?:-{2,}\s*(?:original|forwarded) message\s*-{2,}|_{20,}|` +
		`\**(?:from|von|de):\**\s.*(?:@|\*\*\*).*|` +
		`(?:(?:on|am|le|el|em|il) .*|.*(?:@|>|felipe).*)?` +
		`\b(?:wrote|schrieb\b.*|a écrit|escribió|escreveu|ha scritto)\s?:|\S+ left a comment \(\S+\))\s*$`)
	// almostLine is a decision line with a slip in its start.
	almostLine = regexp.MustCompile("(?i)^[\\s*_`]*(?:@\\S+ +[*_`]*CEO[*_`]*:|" +
		"CEO[\\s*_`;,.-]+(?:approve|deny|split|hold|retry|undo)\\b)")
	signatureLine = regexp.MustCompile(`(?i)(?:^\s*[*_]*[-–—]+[\s*_]*felipe \(ai ceo\)|` +
		`felipe \(ai ceo\)(?:[^\pL\pN?]|</\w+>)*$)`)
)

// A Reply is what a comment says in its author's own words.
type Reply struct {
	Decision        // zero if there is none, or if it is unclear
	Remark   string // the rest of the author's words
	note     string // those of them in the decision's own paragraph
	Unclear  error  // why a decision line cannot be followed
}

// ParseReply reads a comment or a model's plain answer. Quotes, code blocks, HTML comments and the
// mail below an email reply are not the author's words.
func ParseReply(body string) Reply {
	return readWords(body).reply()
}

// words is a comment without the parts that repeat or show somebody else's.
type words struct {
	own        string // HTML comments included
	aside      string // what GitHub shows in a quote, but is their own: an alert, or a line right under a quote
	lastLine   string // as it was typed, unless it is in a quote or an answered decision
	underQuote bool   // a decision line follows a quote so closely that GitHub shows it inside
}

func readWords(body string) words {
	body = strings.TrimRight(text.Printable(strings.ReplaceAll(body, "\u00a0", " ")), " \t\n")
	source := []byte(cutEmail(body))
	var w words
	// A script's signature or mark ends its comment, even if text that it copied in opens a code fence.
	mail, last := body[len(source):], body[strings.LastIndexByte(body, '\n')+1:]
	if !strings.HasPrefix(strings.TrimSpace(last), ">") && !anyDecisionLine.MatchString(html.UnescapeString(mail)) {
		w.lastLine = last
	}
	var own, aside strings.Builder
	var walk func(n ast.Node, quoted bool)
	walk = func(n ast.Node, quoted bool) {
		if n.Type() == ast.TypeInline || n.Kind() == ast.KindCodeBlock || n.Kind() == ast.KindFencedCodeBlock {
			return
		}
		lines := slices.Clone(n.Lines().Sliced(0, n.Lines().Len()))
		if block, ok := n.(*ast.HTMLBlock); ok && block.HasClosure() {
			lines = append(lines, block.ClosureLine)
		}
		alert := quoted && len(lines) > 0 && inAlert(n, source)
		for _, line := range lines {
			switch said := strings.TrimSpace(string(line.Value(source))) + "\n"; {
			case !quoted:
				own.WriteString(said)
			case !behindQuoteMark(source, line.Start):
				w.underQuote = w.underQuote || decisionLine.MatchString(said)
				aside.WriteString(said)
			case alert:
				aside.WriteString(said)
			}
		}
		if len(lines) > 0 && !quoted {
			own.WriteString("\n")
		}
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			walk(child, quoted || n.Kind() == ast.KindBlockquote)
		}
	}
	walk(markdown.Parse(mdtext.NewReader(source)), false)
	w.own = htmlQuote.ReplaceAllString(own.String(), "")
	w.aside = aside.String()
	return w
}

// inAlert reports whether a block is in one of GitHub's alerts: a quote that starts with a line like "[!WARNING]".
func inAlert(n ast.Node, source []byte) bool {
	for n != nil && n.Kind() != ast.KindBlockquote {
		n = n.Parent()
	}
	if n == nil || n.Parent().Kind() != ast.KindDocument || !ast.IsParagraph(n.FirstChild()) {
		return false
	}
	lines := n.FirstChild().Lines()
	if lines.Len() == 0 {
		return false
	}
	first := lines.At(0)
	return alertStart.Match(first.Value(source))
}

func behindQuoteMark(source []byte, at int) bool {
	for at--; at >= 0 && source[at] != '\n'; at-- {
		if source[at] == '>' {
			return true
		}
	}
	return false
}

// cutEmail drops an answered mail that is not marked as a quote. If it is marked, the answer may be below it.
func cutEmail(body string) string {
	at := 0
	for line := range strings.Lines(body) {
		next := at + len(line)
		if !strings.HasPrefix(strings.TrimSpace(line), ">") && emailHeader.MatchString(line) &&
			!strings.HasPrefix(strings.TrimSpace(body[next:]), ">") {
			return body[:at]
		}
		at = next
	}
	return body
}

// signed reports whether the comment carries the signature of Felipe, or of the script before it.
func (w words) signed() bool {
	return slices.ContainsFunc(append(strings.Split(w.own, "\n"), w.lastLine), signatureLine.MatchString)
}

// namesFelipe reports whether the signature's words are anywhere in the comment's own.
func (w words) namesFelipe() bool {
	for line := range strings.Lines(w.own) {
		if strings.Contains(plainWords(line), strings.ToLower(signature)) && !emailHeader.MatchString(line) {
			return true
		}
	}
	return false
}

func (w words) ignored() bool {
	return ignoreMark.MatchString(w.own) || ignoreMark.MatchString(w.lastLine)
}

func (w words) reply() Reply {
	var r Reply
	var remarks []string
	lines := strings.Split(text.Visible(w.own), "\n")
	for i, line := range lines {
		m := decisionLine.FindStringSubmatch(line)
		if m == nil {
			if almostLine.MatchString(line) {
				return Reply{Unclear: errLineStart}
			}
			remarks = append(remarks, line)
			continue
		}
		d, remark, err := ParseDecision(m[1])
		if err != nil {
			return Reply{Unclear: err}
		}
		remarks = append(remarks, remark)
		if r.Verb != "" {
			if r.Decision != d {
				return Reply{Unclear: errTwo}
			}
			continue
		}
		before := strings.TrimSpace(strings.Join(lines[:i], "\n"))
		rest, after, _ := strings.Cut(strings.Join(append([]string{remark}, lines[i+1:]...), "\n"), "\n\n")
		if (d.Verb.Approves() || d.Verb == Deny) &&
			hedged(d.Verb, before[strings.LastIndexByte(before, '\n')+1:], rest, after) {
			return Reply{Unclear: errCondition}
		}
		r.Decision, r.note = d, strings.TrimSpace(rest)
	}
	if w.underQuote {
		return Reply{Unclear: errUnderQuote}
	}
	r.Remark = strings.TrimSpace(strings.Join(remarks, "\n"))
	if r.Verb.Approves() && veto.In(r.Remark+"\n\n"+w.aside) {
		return Reply{Unclear: errCondition}
	}
	return r
}
