package watchlist

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"
)

func sample(t *testing.T) (string, List) {
	t.Helper()
	stored, err := os.ReadFile("testdata/v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	l, err := Parse(strings.TrimSpace(string(stored))) // as GitHub returns it
	if err != nil {
		t.Fatal(err)
	}
	return string(stored), l
}

func TestVersion1StaysReadable(t *testing.T) {
	if stored, l := sample(t); l.Message() != stored {
		t.Errorf("it comes back as %s", l.Message())
	}
}

func TestWhatIsNoListIsRefused(t *testing.T) {
	for _, message := range []string{
		"Fix a typo", "felipe watch v2\n\n{}", subject + "{", subject + `{"breaks":[{"base":"main"}]}`,
	} {
		if _, err := Parse(message); !errors.Is(err, ErrUnreadable) {
			t.Errorf("%q gives %v", message, err)
		}
	}
	if l, err := Parse(""); err != nil || !l.Empty() {
		t.Errorf("no ref gives %+v, %v", l, err)
	}
}

func TestABreakEndsOnce(t *testing.T) {
	_, l := sample(t)
	broken := *l.Broken("main")
	for range 2 {
		l.End(broken, broken.At.Add(time.Hour), broken.PRs)
	}
	other := broken
	other.Checks = []Check{{Name: "another"}}
	if !l.EndedSince(broken, broken.At) || l.EndedSince(broken, broken.At.Add(time.Hour)) || l.EndedSince(other, broken.At) {
		t.Errorf("the outages: %+v", l.Outages)
	}
	if l.Broken("main") != nil || l.Find(41) != nil || l.Find(43) == nil || len(l.Outages) != 2 {
		t.Errorf("left: %+v", l)
	}
}

func TestTheListIsBounded(t *testing.T) {
	var l List
	for pr := range 3 * maxMerges {
		l.Add(Merge{PR: pr / 2})
	}
	if len(l.Merges) != maxMerges || l.Merges[0].PR != maxMerges/2 {
		t.Errorf("%d merges, from PR %d", len(l.Merges), l.Merges[0].PR)
	}
}
