package prompts_test

import (
	"strings"
	"testing"

	"felipe/prompts"
)

func TestInvisibleCharactersAreSpeltOutInEveryField(t *testing.T) {
	p, err := prompts.Render("split", map[string]any{
		"MaxParts": 2, "Title": "a\u200B", "Wish": "b\u202E", "Files": []string{"c\u3164"}, "Changes": "d\x1b",
	})
	if err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{"a<U+200B>", "b<U+202E>", "c<U+3164>", "d<U+001B>"} {
		if !strings.Contains(p.User, want) {
			t.Errorf("no %s in %q", want, p.User)
		}
	}
}
