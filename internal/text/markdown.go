package text

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	mdtext "github.com/yuin/goldmark/text"
)

// joiner is invisible. GitHub looks for mentions, references and links after it has decoded
// entities, so escaping a character does not stop those; splitting the word does.
const joiner = "&#8288;"

var (
	decisionLine = regexp.MustCompile(`(?i)(CEO):`)
	escapes      = strings.NewReplacer(
		"&", "&amp;", "<", "&lt;", "[", "&#91;", "`", "&#96;", "\\", "&#92;", "|", "&#124;", "~", "&#126;",
		"@", "@"+joiner, "#", "#"+joiner, "://", ":"+joiner+"//",
	)
	bareLink     = regexp.MustCompile(`(?i)\b(www|gh)([.-])`)
	slashCommand = regexp.MustCompile(`(?m)^([ \t]*)/`)
)

// Inert makes outside text safe in a comment, title aside. It reads the same, but is no mention,
// reference, closing keyword, link, image, HTML, code fence, slash command, marker or decision line.
func Inert(s string) string {
	s = escapes.Replace(Printable(s))
	s = bareLink.ReplaceAllString(s, "$1"+joiner+"$2")
	s = slashCommand.ReplaceAllString(s, "$1&#47;")
	return NoDecision(s)
}

// InertLine is Inert for a table cell or part of a sentence: one line of about limit bytes at most.
func InertLine(s string, limit int) string {
	return Inert(Head(Line(s), limit))
}

// NoDecision hides "CEO:" from scripts that search comments for it. It renders the same.
func NoDecision(s string) string {
	return decisionLine.ReplaceAllString(s, "$1&#58;")
}

var (
	plainEscapes = strings.NewReplacer("@", "@\u2060", "#", "#\u2060", "://", ":\u2060//", "<!", "<\u2060!")
	shortRef     = regexp.MustCompile(`(?i)\b(gh)(-\d)`)
)

// Plain makes outside text safe where GitHub renders no Markdown but still acts on mentions and
// closing keywords: titles and commit messages.
func Plain(s string) string {
	s = shortRef.ReplaceAllString(plainEscapes.Replace(Printable(s)), "$1\u2060$2")
	return decisionLine.ReplaceAllString(s, "$1\u2060:")
}

// ClosingKeyword is a pattern for the words with which GitHub closes an issue. It makes what follows it ignore case.
const ClosingKeyword = `(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?)`

var closing = regexp.MustCompile(ClosingKeyword +
	`([\s:]*(?:(?:[\w.-]+/[\w.-]+)?#\d|gh-\d|https?://\S+/(?:issues|pull)/\d))`)

// NoClosing turns "Fixes #1" into "Refs #1", so that a commit message closes nothing.
func NoClosing(s string) string {
	return closing.ReplaceAllString(s, "Refs$1")
}

// Code shows a name, such as a path or a branch, as inline code that is also safe in a table.
func Code(s string) string {
	s = Head(Line(s), 200)
	// Entities are not decoded inside backticks, so a name that needs one goes in a code element.
	if s == "" || strings.ContainsAny(s, "`|<\\") || decisionLine.MatchString(s) {
		return "<code>" + Inert(s) + "</code>"
	}
	return "`" + s + "`"
}

// Codes lists the first few names as inline code.
func Codes(names []string, most int) string {
	coded := make([]string, len(names))
	for i, name := range names {
		coded[i] = Code(name)
	}
	return List(coded, most)
}

var hidden = regexp.MustCompile(`(?s)<!--.*?-->|(?m:^[ \t]*)<!--.*`)

// Visible drops HTML comments, which a reader of the page never saw and a model should not either. It
// drops those in code too, rather than trust that it parses a stranger's Markdown as GitHub does.
func Visible(s string) string {
	return strings.TrimSpace(hidden.ReplaceAllString(s, ""))
}

// VisibleWithCode is Visible for a trusted author, whose suggested code must arrive whole.
func VisibleWithCode(s string) string {
	var shown strings.Builder
	at := 0
	for _, span := range hidden.FindAllIndex(maskCode([]byte(s)), -1) {
		shown.WriteString(s[at:span[0]])
		at = span[1]
	}
	return strings.TrimSpace(shown.String() + s[at:])
}

// maskCode is Markdown with no "<" in its code blocks and spans.
func maskCode(source []byte) []byte {
	masked := bytes.Clone(source)
	mask := func(s mdtext.Segment) {
		copy(masked[s.Start:], bytes.ReplaceAll(source[s.Start:s.Stop], []byte("<"), []byte("_")))
	}
	document := goldmark.DefaultParser().Parse(mdtext.NewReader(source))
	_ = ast.Walk(document, func(n ast.Node, _ bool) (ast.WalkStatus, error) {
		if inline, ok := n.(*ast.Text); ok && n.Parent().Kind() == ast.KindCodeSpan {
			mask(inline.Segment)
		} else if n.Kind() == ast.KindFencedCodeBlock {
			for i := range n.Lines().Len() {
				mask(n.Lines().At(i))
			}
		}
		return ast.WalkContinue, nil
	})
	return masked
}
