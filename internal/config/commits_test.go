package config

import (
	"strings"
	"testing"
)

func TestTheSettingsForCommits(t *testing.T) {
	s := mustLoad(t, "FELIPE_MERGE_METHOD=Rebase\r\nFELIPE_COMMIT_AUTHOR=Zoë's bot  <1+zoe[bot]@example.com>\r\n")
	name, address, ok := s.Committer()
	if s.MergeMethod != "rebase" || !ok || name != "Zoë's bot" || address != "1+zoe[bot]@example.com" {
		t.Errorf("got %q, %q and %q", s.MergeMethod, name, address)
	}
	for _, bad := range []string{
		"FELIPE_MERGE_METHOD=fast-forward",
		"FELIPE_COMMIT_AUTHOR=Acme Builds",
		"FELIPE_COMMIT_AUTHOR=<builds@acme.example>",
		"FELIPE_COMMIT_AUTHOR=Acme <builds>",
		"FELIPE_COMMIT_AUTHOR=Acme\nBuilds <builds@acme.example>",
	} {
		setting, _, _ := strings.Cut(bad, "=")
		if _, err := load(t, "", bad); err == nil || !strings.Contains(err.Error(), setting+" must be") {
			t.Errorf("%q: got %v", bad, err)
		}
	}
}
