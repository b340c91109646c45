package git

import "testing"

func TestAByteOrderMarkHidesNoAttribute(t *testing.T) {
	t.Parallel()
	s := newServer(t)
	commit := s.commit("", files{
		".gitattributes":     "\uFEFF*.csv filter=lfs\r\n*.txt text\r\n",
		"web/.gitattributes": "\uFEFFdist/** linguist-generated\n",
	})
	got, err := s.repo().Attributes(t.Context(), commit, []string{"a.csv", "a.txt", "web/dist/a.js"})
	if err != nil {
		t.Fatal(err)
	}
	if got["a.csv"]["filter"] != "lfs" || got["a.txt"]["text"] != "set" ||
		got["web/dist/a.js"]["linguist-generated"] != "set" {
		t.Errorf("got %v", got)
	}
}
