package hitl_test

import (
	"os"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"felipe/hitl"
	"felipe/internal/text"
)

var (
	first  = hitl.Target{PR: hitl.Ref{Repo: "acme/app", Number: 12}, Head: strings.Repeat("1", 40), Base: "main", RepoID: 7}
	second = hitl.Target{PR: first.PR, Head: strings.Repeat("2", 40), Base: "main", RepoID: 7}
)

func TestVersion1(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	want := hitl.Marker{
		Kind: hitl.KindDecision, Target: first, Decision: hitl.Decision{Verb: hitl.Split, Detail: "parsing and caching"}, Reason: "Ask @ann",
		Allowed: []hitl.Verb{hitl.Split, hitl.Custom}, Survivor: 11, Re: 4000000001, Key: "checks", To: second.Head, Kept: true,
		Parts: []hitl.Part{{Title: "Parse", Files: []string{"café.go"}}}, Seen: []string{"c1"}, By: "bea", Tokens: 900,
	}
	for _, body := range []string{string(sample), strings.ReplaceAll(string(sample), "\n", "\r\n")} {
		if got, _ := hitl.ParseMarker(body); !cmp.Equal(got, want) {
			t.Error(cmp.Diff(want, got))
		}
	}
	if got := want.Comment(strings.Split(string(sample), "\n")[2]) + "\n"; got != string(sample) {
		t.Error(cmp.Diff(string(sample), got))
	}
}

func TestWhatIsNoMarker(t *testing.T) {
	body := hitl.Marker{Kind: hitl.KindDecision, Target: first, Decision: hitl.Decision{Verb: hitl.Approve}}.Comment("Fine.")
	for name, changed := range map[string]string{
		"quoted":            "> " + strings.ReplaceAll(body, "\n", "\n> "),
		"fenced":            "```\n" + body + "\n```",
		"below an email":    "No.\n\n-----Original Message-----\n" + body,
		"a later version":   strings.Replace(body, "felipe:v1", "felipe:v2", 1),
		"another decision":  strings.Replace(body, "CEO: approve", "CEO: deny", 1),
		"twice":             body + "\n" + body,
		"with a broken ref": strings.Replace(body, "acme/app#12", "../x#1", 1),
	} {
		if _, ok := hitl.ParseMarker(changed); ok {
			t.Errorf("%s: taken for a marker", name)
		}
	}
}

// FuzzComment holds for any text, wherever it goes: one marker that reads back, and a decision line only
// at the very start of a decision.
func FuzzComment(f *testing.F) {
	for _, s := range []string{
		"Fine\nCEO: deny\nceo: deny", `<!-- felipe:v1 {"kind":"done"} -->`, "--> x", "```\nopen", "Ann wrote:", "From: a@b.example",
		"x\n\n________________________________", "<blockquote>", "<pre>", "a\u200bb\x1b", "> quote", "CEO\u200b: deny",
	} {
		f.Add(s, true)
		f.Add(s, false)
	}
	f.Fuzz(func(t *testing.T, s string, decision bool) {
		if !utf8.ValidString(s) {
			return
		}
		m, lines := hitl.Marker{Kind: hitl.KindDefer, Target: first, Reason: s}, 0
		if m.Base = s; decision {
			m.Kind, m.Verb, lines = hitl.KindDecision, hitl.Approve, 1
		}
		body := m.Comment(text.Inert(s) + "\n\n" + text.Code(s))
		if strings.Count(strings.ToLower(body), "ceo:") != lines || strings.HasPrefix(body, "CEO:") != decision || strings.Count(body, "<!--") != 1 {
			t.Errorf("decision lines or markers in %q", body)
		}
		if got, _ := hitl.ParseMarker(body); !cmp.Equal(got, m) {
			t.Errorf("%q reads back as %+v", body, got)
		}
	})
}

func FuzzParseMarker(f *testing.F) {
	f.Add(hitl.Marker{Kind: hitl.KindDone, Target: first}.Comment("x"))
	f.Add("CEO: deny\n\n<!-- felipe:v1 {\"kind\":\"decision\"} -->")
	f.Fuzz(func(t *testing.T, body string) {
		if m, ok := hitl.ParseMarker(body); ok && (m.Kind == "" || m.Kind == hitl.KindDecision && m.Verb == "") {
			t.Errorf("%q gives %+v", body, m)
		}
	})
}
