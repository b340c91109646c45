package facts

import (
	"fmt"
	"testing"

	"felipe/internal/pull"
)

func TestWhichIssuesADescriptionCloses(t *testing.T) {
	for body, want := range map[string]string{
		"FIXES: #1, closes shop/web#2 and fixed #1":           "[shop/till#1 shop/web#2]",
		"Resolves [#3](x).\r\nCloses GH-4":                    "[shop/till#3 shop/till#4]",
		"Fix <https://git.example/shop/web/issues/5>":         "[shop/web#5]",
		"Fixes https://elsewhere.example/shop/web/issues/5":   "[]",
		"<!-- Fixes #6 --> See #7. It prefixes #8. Fixes #9a": "[]",
	} {
		pr := pull.Snapshot{Body: body}
		pr.PR.Repo, pr.URL = "shop/till", "https://git.example/shop/till/pull/10"
		if got := fmt.Sprint(closedBy(pr.Brief, pr.Body)); got != want {
			t.Errorf("%q closes %s", body, got)
		}
	}
}
