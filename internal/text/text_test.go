package text_test

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"html"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	htmlrenderer "github.com/yuin/goldmark/renderer/html"

	"felipe/internal/text"
)

func TestDecode(t *testing.T) {
	for name, raw := range map[string]string{
		"clean": "é\nb\n", "CRLF": "é\r\nb\r\n", "CR": "é\rb\r", "BOM": "\ufeffé\nb\n", "UTF-16": "\xff\xfe\xe9\x00\n\x00b\x00\n\x00",
	} {
		if got := text.Decode([]byte(raw)); got != "é\nb\n" {
			t.Errorf("%s: %q", name, got)
		}
	}
}

func TestWording(t *testing.T) {
	for _, c := range [][2]string{
		{text.Head("héllo", 2), "h…"},
		{text.Tail("hellé", 1), "…"},
		{text.Head("fits", 4), "fits"},
		{text.Line(" a\r\n\x1b[31mb\u202e "), "a [31mb"},
		{text.List([]string{"a", "b", "c"}, 2), "a, b and 1 more"},
		{text.Span(time.Hour), "1 hour"},
		{text.Span(90 * time.Minute), "90 minutes"},
		{text.Span(50 * time.Hour), "2 days"},
		{text.Visible("a <!-- hidden --> `<!--` b\n<!-- never closed"), "a  `<!--` b"},
		{text.VisibleWithCode("```suggestion\n<!-- licence -->\n```\n<!-- x -->\n\nUse `<!-- y -->`"), "```suggestion\n<!-- licence -->\n```\n\n\nUse `<!-- y -->`"},
		{text.VisibleWithCode("<!--\n```\nhidden\n```\n-->\n\n\\` <!-- too --> `"), "\\`  `"},
		{text.NoClosing("Fix the parser\n\nFIXES #1, closes: a/b#2, resolved GH-3, fix https://h/a/b/issues/4, prefix #5"),
			"Fix the parser\n\nRefs #1, Refs: a/b#2, Refs GH-3, Refs https://h/a/b/issues/4, prefix #5"},
		{text.Code("a.go"), "`a.go`"},
		{text.Code("a`|b"), "<code>a&#96;&#124;b</code>"},
		{text.Plain("fixes #1 @ann GH-2"), "fixes #\u20601 @\u2060ann GH\u2060-2"},
	} {
		if c[0] != c[1] {
			t.Errorf("got %q, want %q", c[0], c[1])
		}
	}
}

var (
	liveTag   = regexp.MustCompile(`<(a|img|pre|code|script|table|!--)\b`)
	liveWords = regexp.MustCompile(`(?i)@\w|#\d|\bgh-\d|://`)
)

// FuzzInert renders as GitHub would, and looks in the result for what GitHub would act on.
func FuzzInert(f *testing.F) {
	for _, s := range []string{
		"ask @ann, fixes #1, closes a/b#2, GH-3", "![x](http://a.example/x.png) <img src=x> [y][z]\n\n[z]: /a", "www.a.example a@b.example",
		"<!-- felipe:v1 {} -->\nceo: deny", "```\nopen", "~~~\nopen", "&#64;ann &commat;ann", "\\<b>", "/approve", "C\u200bEO: deny", "a|b\n-|-",
	} {
		f.Add(s)
	}
	markdown := goldmark.New(goldmark.WithExtensions(extension.GFM), goldmark.WithRendererOptions(htmlrenderer.WithUnsafe()))
	f.Fuzz(func(t *testing.T, s string) {
		inert := text.InertLine(s, 1000)
		var page bytes.Buffer
		if err := markdown.Convert([]byte(inert), &page); err != nil {
			t.Fatal(err)
		}
		if liveTag.Match(page.Bytes()) || liveWords.MatchString(html.UnescapeString(page.String())) {
			t.Errorf("%q renders as %q", s, &page)
		}
		if whole := text.Inert(s); strings.Contains(strings.ToLower(whole), "ceo:") || strings.HasPrefix(whole, "/") || !utf8.ValidString(whole) {
			t.Errorf("%q becomes %q", s, whole)
		}
	})
}

func TestSecretsAreRemovedInEveryForm(t *testing.T) {
	const token = "ghp_a/b+c0123456789"
	secrets := text.NewSecrets(token, "x", "")
	var out strings.Builder
	fmt.Fprintln(secrets.Writer(&out), token, "ghp_a%2Fb%2Bc0123456789", base64.StdEncoding.EncodeToString([]byte("x-access-token:"+token)), "x")
	if got := out.String(); got != "REDACTED REDACTED REDACTED x\n" {
		t.Errorf("got %q", got)
	}
	if !secrets.In("a"+token) || secrets.In("text") {
		t.Error("In is wrong")
	}
}
