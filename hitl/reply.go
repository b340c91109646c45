package hitl

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	mdtext "github.com/yuin/goldmark/text"

	"felipe/internal/text"
)

var (
	decisionLine    = regexp.MustCompile("(?i)^[\\s*_`]*CEO[\\s*_`]*[:：](.*)")
	anyDecisionLine = regexp.MustCompile("(?i)CEO[\\s*_`]*[:：]")
	ignoreMark      = regexp.MustCompile(`(?i)<!--\s*felipe:ignore\s*-->`)
	htmlQuote       = regexp.MustCompile(`(?is)<blockquote\b.*(?:</blockquote>)|<blockquote\b.*|<pre\b.*?(?:</pre>|$)`)
	// emailHeader is the line with which a mail program introduces the message that is being answered.
	emailHeader = regexp.MustCompile(`(?i)^\s*(?:-{2,}\s*(?:original|forwarded) message\s*-{2,}|_{20,}|\**(?:from|von|de):\**\s.*(?:@|\*\*\*).*|` +
		`.*\b(?:wrote|schrieb\b.*|a écrit|escribió|escreveu|ha scritto)\s?:|\S+ left a comment \(\S+\))\s*$`)
)

// A Reply is what a comment says in its author's own words.
type Reply struct {
	Decision        // zero if there is none, or if it is unclear
	Remark   string // the rest of the author's words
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
	underQuote bool   // a decision line follows a quote so closely that GitHub shows it inside
}

func readWords(body string) words {
	source := []byte(cutEmail(text.Printable(strings.ReplaceAll(body, "\u00a0", " "))))
	var w words
	var own strings.Builder
	var walk func(n ast.Node, quoted bool)
	walk = func(n ast.Node, quoted bool) {
		if n.Type() == ast.TypeInline || n.Kind() == ast.KindCodeBlock || n.Kind() == ast.KindFencedCodeBlock {
			return
		}
		lines := slices.Clone(n.Lines().Sliced(0, n.Lines().Len()))
		if html, ok := n.(*ast.HTMLBlock); ok && html.HasClosure() {
			lines = append(lines, html.ClosureLine)
		}
		for _, line := range lines {
			if !quoted {
				own.WriteString(strings.TrimSpace(string(line.Value(source))) + "\n")
			} else if decisionLine.Match(line.Value(source)) && !behindQuoteMark(source, line.Start) {
				w.underQuote = true
			}
		}
		if len(lines) > 0 && !quoted {
			own.WriteString("\n")
		}
		for child := n.FirstChild(); child != nil; child = child.NextSibling() {
			walk(child, quoted || n.Kind() == ast.KindBlockquote)
		}
	}
	walk(goldmark.DefaultParser().Parse(mdtext.NewReader(source)), false)
	w.own = htmlQuote.ReplaceAllString(own.String(), "")
	return w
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
	return strings.Contains(plainWords(w.own), strings.ToLower(signature))
}

func (w words) ignored() bool {
	return ignoreMark.MatchString(w.own)
}

func (w words) reply() Reply {
	var r Reply
	var remarks []string
	lines := strings.Split(text.Visible(w.own), "\n")
	for i, line := range lines {
		m := decisionLine.FindStringSubmatch(line)
		if m == nil {
			remarks = append(remarks, line)
			continue
		}
		d, remark, err := ParseDecision(m[1])
		switch {
		case err != nil:
			return Reply{Unclear: err}
		case r.Verb != "" && r.Decision != d:
			return Reply{Unclear: errTwo}
		case (d.Verb.Approves() || d.Verb == Deny) && remark == "" && i+1 < len(lines) && conditional(d.Verb, plainWords(lines[i+1])):
			return Reply{Unclear: errCondition} // a mail program wrapped the line
		}
		r.Decision = d
		remarks = append(remarks, remark)
	}
	if w.underQuote {
		return Reply{Unclear: errUnderQuote}
	}
	r.Remark = strings.TrimSpace(strings.Join(remarks, "\n"))
	return r
}
