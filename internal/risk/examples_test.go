package risk_test

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"felipe/internal/risk"
)

// In an example, «40» is that many random characters, «h40» as many hex digits, and ⟦200b⟧ a code point.
var standIn = regexp.MustCompile(`«(h?)(\d+)»|⟦(\w+)⟧`)

func filledIn(example string) string {
	count := 0
	return standIn.ReplaceAllStringFunc(example, func(found string) string {
		parts := standIn.FindStringSubmatch(found)
		if point, err := strconv.ParseInt(parts[3], 16, 32); err == nil {
			return string(rune(point))
		}
		count++
		length, _ := strconv.Atoi(parts[2])
		random := noise(fmt.Sprint(example, count), length)
		if parts[1] == "" {
			return random
		}
		raw, _ := base64.RawStdEncoding.DecodeString(random)
		return fmt.Sprintf("%x", raw)[:length]
	})
}

// An example's heading is "raises" or "quiet", then "new" for a file's text or "edit" for a hunk, then the path.
func TestExamples(t *testing.T) {
	for _, signal := range risk.Signals() {
		t.Run(string(signal), func(t *testing.T) {
			archive, err := txtar.ParseFile(filepath.Join("testdata", string(signal)+".txtar"))
			if err != nil {
				t.Fatal(err)
			}
			for _, example := range archive.Files {
				heading := strings.Fields(example.Name)
				makeFile := map[string]func(path, text string) risk.File{"new": added, "edit": edited}[heading[1]]
				file := makeFile(heading[2], filledIn(strings.TrimSuffix(string(example.Data), "\n")))
				if heading[0] == "quiet" {
					quiet(t, file)
				} else {
					raises(t, signal, file)
				}
			}
		})
	}
}
