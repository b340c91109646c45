package config

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestTheEmbeddedExampleIsCurrent(t *testing.T) {
	if Example != read(t, "../../config.env.example") {
		t.Error("run: go generate ./internal/config")
	}
}

func TestTheExampleLoadsOnceFilledIn(t *testing.T) {
	// As it is installed, it must not stop the commands that need no queue.
	if err := mustLoad(t, Example).NeedQueue(); err == nil || !strings.Contains(err.Error(), "FELIPE_QUEUE_REPO is not set") {
		t.Errorf("not filled in: %v", err)
	}
	filled := strings.Replace(Example, "#FELIPE_QUEUE_REPO", "FELIPE_QUEUE_REPO", 1)
	want := mustLoad(t, "FELIPE_QUEUE_REPO=acme/fleet\nFELIPE_INBOX=true\n"+
		"FELIPE_UNCOUNTED=generated,tests,docs\nFELIPE_REVIEW_MAX_LINES=800")

	top, defaults, _ := strings.Cut(filled, "The rest show their defaults")
	if diff := cmp.Diff(want, mustLoad(t, top+strings.ReplaceAll(defaults, "#FELIPE", "FELIPE")), ignorePlaces); diff != "" {
		t.Errorf("the example's defaults are not the real ones: %s", diff)
	}
	// The other samples load too, but for those that need something else.
	mustLoad(t, regexp.MustCompile(`(?m)^FELIPE_(LLM_COMMAND|PERSONA_FILE|POLICY_FILE|APP_).*`).ReplaceAllString(strings.ReplaceAll(filled, "#FELIPE", "FELIPE"), ""))
}

func TestTheExampleAndTheDocsListEverySetting(t *testing.T) {
	docs := read(t, "../../docs/settings.md")
	var want []string
	for _, s := range settings {
		want = append(want, s.name)
		row := "| `" + s.name + "` | `" + s.field.Tag.Get("default") + "` |"
		switch value := s.field.Tag.Get("default"); {
		case s.name == "FELIPE_PROTECTED_PATHS":
			if !strings.Contains(strings.ReplaceAll(docs, ",\n", ","), "\n"+value+"\n") {
				t.Errorf("docs/settings.md does not list %s", value)
			}
		case value != "" && !strings.Contains(docs, row):
			t.Errorf("docs/settings.md has no row %s", row)
		}
	}
	slices.Sort(want)
	for name, listed := range map[string][][]string{
		"config.env.example": regexp.MustCompile(`(?m)^#?(FELIPE_\w+)=`).FindAllStringSubmatch(Example, -1),
		"docs/settings.md":   regexp.MustCompile("(?m)^\\| `(FELIPE_\\w+)`").FindAllStringSubmatch(docs, -1),
	} {
		var got []string
		for _, m := range listed {
			got = append(got, m[1])
		}
		if diff := cmp.Diff(want, slices.Sorted(slices.Values(got))); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}
