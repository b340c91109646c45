package commitmsg

import "testing"

const (
	ann    = "Signed-off-by: Ann <ann@example.com>"
	signer = "Felipe <1+felipe[bot]@users.noreply.github.com>"
	signed = "Signed-off-by: " + signer + "\n"
)

func TestAMessageFollowsThePRsCommits(t *testing.T) {
	for name, tc := range map[string]struct {
		commits       []string
		message, want string
	}{
		"no commits":   {nil, "Mend it\n", "Mend it\n"},
		"plain":        {[]string{"Note: a thing\n"}, "Mend it\n", "Mend it\n"},
		"conventional": {[]string{"feat(api)!: x\n", "docs: y\n", "fixup! docs: y\n"}, "Mend it\n", "fix: mend it\n"},
		"only some":    {[]string{"feat: x\n\n" + ann, "More\n"}, "Mend it\n", "Mend it\n"},
		"a name first": {[]string{"feat: x\n"}, "README is stale\n", "fix: README is stale\n"},
		"has a type":   {[]string{"feat: x\n"}, "test: cover it\n", "test: cover it\n"},
		"signed off":   {[]string{"One\r\n\r\n" + ann + "\r\n"}, "Mend it\n", "Mend it\n\n" + signed},
		"both":         {[]string{"feat: x\n\n" + ann}, "Mend it\n\nWhy.\n", "fix: mend it\n\nWhy.\n\n" + signed},
		"has trailers": {[]string{"One\n\n" + ann}, "Mend it\n\n" + ann + "\n", "Mend it\n\n" + ann + "\n" + signed},
		"has its own":  {[]string{"One\n\n" + ann}, "Mend it\n\n" + signed, "Mend it\n\n" + signed},
	} {
		if got := StyleOf(tc.commits).Apply(tc.message, "fix", signer); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}

func TestHarmless(t *testing.T) {
	got := Harmless("[Skip CI] Fixes #1, cc @owner [ci [no ci]skip]\n\n" + signed + "skip-checks: true\n")
	if want := "Refs #1, cc @\u2060owner [ciskip]\n\n" + signed; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSquash(t *testing.T) {
	subject, body := Squash("feat: cache [skip actions]", 7, []string{
		"docs: only a subject",
		"One [skip ci]\n\nNote: this is prose\nover two lines.\n\n" + ann + "\nReviewed-by: Bo\n  Li\nskip-checks: true\n",
		"Two\r\n\r\nCo-authored-by: Cy <cy@example.com>\r\n\r\nBREAKING CHANGE: it is gone\r\n\r\nsigned-off-by: ann <ann@example.com>\r\n",
	})
	want := ann + "\nReviewed-by: Bo Li\nCo-authored-by: Cy <cy@example.com>\nBREAKING CHANGE: it is gone"
	if subject != "feat: cache (#7)" || body != want {
		t.Errorf("got %q and %q", subject, body)
	}
}
