package veto_test

import (
	"os"
	"strings"
	"testing"

	"felipe/internal/veto"
)

// Each file has one comment a line, with ¶ for a line break. A model wrote and labelled them.
func TestIn(t *testing.T) {
	for file, want := range map[string]bool{"testdata/refusals.txt": true, "testdata/others.txt": false} {
		table, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(table)) {
			for _, lineEnd := range []string{"\n", "\r\n"} {
				if words := strings.ReplaceAll(strings.TrimSpace(line), "¶", lineEnd); veto.In(words) != want {
					t.Errorf("In(%q) = %v", words, !want)
					break
				}
			}
		}
	}
}
