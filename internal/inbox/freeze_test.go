package inbox

import (
	"strings"
	"testing"
	"time"

	"felipe/hitl"
)

// frozen says which of two repositories are frozen at a time.
func frozen(commands []Command, at time.Time) string {
	var names []string
	for _, name := range []string{"app", "docs"} {
		if _, is := Freezes(commands, "Acme/"+name).Current(at); is {
			names = append(names, name)
		}
	}
	return strings.Join(names, " ")
}

func TestFreezes(t *testing.T) {
	day := time.Date(2026, 3, 5, 0, 0, 0, 0, time.UTC)
	for _, c := range []struct {
		replies       string // each after "CEO: "
		before, after string // that day begins
		asks          bool
	}{
		{"freeze", "app docs", "app docs", false},
		{"**Freeze** - release week", "app docs", "app docs", false},
		{"freeze acme/app until 2026-03-05.", "app", "", false},
		{"FREEZE `acme/app`, acme/docs till 2026-3-5 - thanks", "app docs", "", false},
		{"Please freeze", "app docs", "app docs", false},
		{"code freeze until 2026-03-05", "app docs", "", false},
		{"code freeze is over", "", "", true},
		{"freeze over the holidays", "app docs", "app docs", true},
		{"freeze acme/d*", "docs", "docs", false},
		{"freeze until Friday", "app docs", "app docs", true},
		{"freeze acme/app for a week", "app", "app", true},
		{"freeze until 2026-02-30", "app docs", "app docs", true},
		{"freeze until 2026-03-02", "app docs", "app docs", true},
		{"freeze the app", "app docs", "app docs", true},
		{"freeze until Friday|freeze until 2026-03-05", "app docs", "", false},
		{"freeze acme/app|freeze until 2026-03-05", "app docs", "app", false},
		{"freeze|freeze acme/app until 2026-03-05", "app docs", "app docs", false},
		{"freeze|unfreeze acme/docs", "app", "app", false},
		{"freeze acme/app|freeze|Unfreeze, thanks", "", "", false},
		{"freeze|unfreeze tomorrow", "app docs", "app docs", true},
		{"freeze|unfreeze - once the release is out", "app docs", "app docs", true},
		{"freeze\nCEO: unfreeze", "app docs", "app docs", true},
		{"freeze|unfreeze\nCEO: freeze acme/app", "app", "app", false},
	} {
		var entries []hitl.Entry
		for reply := range strings.SplitSeq(c.replies, "|") {
			entries = append(entries, owner("CEO: "+reply))
		}
		b := read(entries...)
		asks := strings.Contains(b.Replies[len(b.Replies)-1].Answer(nil, nil), "Please check")
		before, after := frozen(b.Commands(), day.Add(-time.Second)), frozen(b.Commands(), day)
		if before != c.before || after != c.after || asks != c.asks {
			t.Errorf("%q: %q, then %q; asks: %t", c.replies, before, after, asks)
		}
	}
}

func TestAnEditCanFreezeButNotUnfreeze(t *testing.T) {
	edited := func(body string) hitl.Entry {
		return hitl.Entry{Author: "owner", Body: body, EditedAt: epoch.Add(time.Hour)}
	}
	b := read(edited("CEO: freeze acme/app"), edited("CEO: unfreeze"))
	if got := frozen(b.Commands(), epoch.Add(2*time.Hour)); got != "app" {
		t.Errorf("%q is frozen", got)
	}
}

func TestANewInboxCarriesOnTheFreezesThatMatter(t *testing.T) {
	old := read(owner("CEO: freeze"), owner("CEO: unfreeze"), owner("CEO: freeze acme/app"))
	for months, want := range map[int]int{1: 3, 6: 1} {
		now := epoch.AddDate(0, months, 0)
		next := Issue{Author: "felipe", Open: true, Body: InitialBody(old.Commands(), now)}
		commands := Read("felipe", []Issue{next}).Commands()
		if len(commands) != want || frozen(commands, now) != "app" {
			t.Errorf("after %d months: %+v", months, commands)
		}
	}
}
