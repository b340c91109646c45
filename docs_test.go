package felipe_test

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"felipe/internal/config"
)

var (
	localLink   = regexp.MustCompile(`\]\(([^):#]*)(?:#([^)]+))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInAnchor = regexp.MustCompile(`[^\pL\pN _-]`)
	setUp       = regexp.MustCompile("(?s)```sh\n(.*?)```")
)

func read(t *testing.T, file string) string {
	t.Helper()
	content, err := os.ReadFile(file)
	if err != nil {
		t.Error(err)
	}
	return string(content)
}

func hasAnchor(page, anchor string) bool {
	for _, m := range heading.FindAllStringSubmatch(page, -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(m[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}

func TestEveryLinkLeadsSomewhereAndTheREADMEHasEveryPage(t *testing.T) {
	pages, _ := filepath.Glob("docs/*.md")
	for _, page := range append(pages, "README.md") {
		for _, link := range localLink.FindAllStringSubmatch(read(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !hasAnchor(read(t, target), anchor) {
				t.Errorf("%s links to %s#%s, which is no heading there", page, target, anchor)
			}
		}
	}
	for _, page := range pages {
		if !strings.Contains(read(t, "README.md"), "("+page+")") {
			t.Errorf("the README does not list %s", page)
		}
	}
}

func TestTheSetUpsLoad(t *testing.T) {
	blocks := setUp.FindAllStringSubmatch(read(t, "docs/setups.md"), -1)
	if len(blocks) != 3 {
		t.Fatalf("found %d set-ups", len(blocks))
	}
	for _, block := range blocks {
		file := filepath.Join(t.TempDir(), "config.env")
		// The App's key is the one thing that a page cannot supply.
		settings := strings.NewReplacer("…", "0123456789abcdef", "FELIPE_APP_", "#").Replace(block[1])
		if err := os.WriteFile(file, []byte(settings), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := config.Load(file, []string{"HOME=" + t.TempDir()}); err != nil {
			t.Error(err)
		}
	}
}
