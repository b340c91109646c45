package rewrite

import (
	"strings"
	"testing"
)

func TestAConflictInGitLFSIsLeftToAPerson(t *testing.T) {
	t.Parallel()
	pointer := func(digit string) string {
		return "version https://git-lfs.github.com/spec/v1\noid sha256:" + strings.Repeat(digit, 64) + "\nsize 10\n"
	}
	const inLFS = "*.csv filter=lfs\n"
	for name, sides := range map[string][3]files{
		"a pointer":            {{"a.psd": pointer("0")}, {"a.psd": pointer("1")}, {"a.psd": pointer("2")}},
		"on one side":          {{"a.psd": "text\n"}, {"a.psd": "more text\n"}, {"a.psd": pointer("2")}},
		"a changelog":          {{"a": "a\n"}, {"NEWS": pointer("1")}, {"NEWS": pointer("2")}},
		"the base asks for it": {{"a.csv": "0\n"}, {"a.csv": "1\n", ".gitattributes": inLFS}, {"a.csv": "2\n"}},
		"the PR asks for it":   {{"a.csv": "0\n"}, {"a.csv": "1\n"}, {"a.csv": "2\n", ".gitattributes": inLFS}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			o, m := newOrigin(t), replying(resolved("oid sha256:abc\n"))
			_, err := Rebase(t.Context(), o.repo(), m, RebaseJob{Pair: o.pair(sides[0], sides[1], sides[2]), At: at})
			wantImpossible(t, err, "Git LFS")
			if len(m.asked) > 0 {
				t.Error("the model was asked")
			}
		})
	}
}
