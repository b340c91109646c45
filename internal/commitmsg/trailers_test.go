package commitmsg

import (
	"strings"
	"testing"
)

// Where a case does not say otherwise, git interpret-trailers --parse gives the same.
func TestTrailers(t *testing.T) {
	const bo = "Acked-by: Bo"
	for name, tc := range map[string]struct{ body, want string }{
		"a cherry-pick":          {"\n" + bo + "\n(cherry picked from commit abc)", bo},
		"beside a sign-off":      {"\nFixes #77\n" + bo + "\n" + ann, bo + "|" + ann},
		"beside no sign-off":     {"\nFixes #77\n" + bo, ""},
		"a quarter":              {"\n" + strings.Repeat("prose\n", 6) + bo + "\n" + ann, bo + "|" + ann},
		"less, but for a credit": {"\n" + strings.Repeat("prose\n", 7) + bo + "\n" + ann, ann},
		"odd spaces":             {" \nAcked-by : Bo\nRefs:12\nEmpty:", bo + "|Refs: 12"},
		"comments":               {"\n\n# one\n" + bo + "\n\n# Conflicts:\n#\ta.go", bo},
		"a list of conflicts":    {"\n" + bo + "\n\nConflicts:\n\ta.go", bo},
		"but for a scoped name":  {"\nstd::vector is used now\n" + bo, bo},
		"but for an address":     {"\nhttps://example.com/a\n" + bo, bo},
		"in the subject":         {bo, ""},
	} {
		if got := strings.Join(Trailers("Subject\n"+tc.body+"\n"), "|"); got != tc.want {
			t.Errorf("%s: got %q, want %q", name, got, tc.want)
		}
	}
}
