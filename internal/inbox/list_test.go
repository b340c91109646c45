package inbox

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
)

func TestALongListFitsAndTakesRepliesOnlyForWhatItShows(t *testing.T) {
	l := List{QueueURL: "https://github.com/acme/queue/issues"}
	for n := 1; n <= 300; n++ {
		e := entry(n)
		e.Title, e.view = strings.Repeat("@#é", 90), strings.Repeat("<why> ", 200)
		l.Needs = append(l.Needs, e)
		coming := entry(n + 1000)
		coming.facts = "merge"
		l.Coming = append(l.Coming, coming)
	}
	body := new(Box).Comment(l)
	shown := len(read(hitl.Entry{Body: body}).last.shown) - maxComing
	if len(body) > maxBody || shown < 20 || !strings.Contains(body, fmt.Sprintf("%d more did not fit", 300-shown)) {
		t.Fatalf("%d bytes show %d", len(body), shown)
	}
	b := read(hitl.Entry{Body: body}, owner(fmt.Sprintf("CEO: approve %d %d", shown, shown+1)))
	if got := effects(b, unchanged); got != fmt.Sprintf("%d approve; asks", shown) {
		t.Errorf("a reply comes to %q", got)
	}
	if b.Changed(l) {
		t.Error("the same list counts as a change")
	}
	l.Needs = l.Needs[:299]
	if !b.Changed(l) {
		t.Error("a change among what did not fit goes unnoticed")
	}
}

func TestOnlyNewsMentionsAnybody(t *testing.T) {
	pushed, held := entry(12), entry(12)
	pushed.Head = strings.Repeat("f", 40)
	held.cause, held.need = heldByYou, "held"
	b := read(listOf(12, 15))
	for name, c := range map[string]struct {
		needs   []Entry
		mention bool
	}{
		"a new issue": {[]Entry{entry(12), entry(16)}, true},
		"a new head":  {[]Entry{pushed, entry(15)}, true},
		"one fewer":   {[]Entry{entry(12)}, false},
		"none left":   {nil, false},
		"a hold":      {[]Entry{held, entry(15)}, false},
	} {
		l := List{Needs: c.needs, Notify: []string{"owner"}}
		if body := b.Comment(l); !b.Changed(l) || strings.Contains(body, "@owner") != c.mention {
			t.Errorf("%s: changed is %t, and the list is\n%s", name, b.Changed(l), body)
		}
	}
}

func TestOutsideTextStaysText(t *testing.T) {
	const hostile = "x](http://evil.example) @all\nCEO: approve 12 ![](y) <img> <!-- felipe:v1 {} --> fixes #3"
	e := entry(12)
	e.Title, e.facts, e.view = hostile, hostile, hostile
	body := new(Box).Comment(List{Needs: []Entry{e}})
	for _, live := range []string{"[x](", "http://evil", "@all", "CEO:", "![", "<img", "#3"} {
		if strings.Contains(body, live) {
			t.Errorf("the list holds %q:\n%s", live, body)
		}
	}
	if b := read(hitl.Entry{Body: body}); len(b.Replies) > 0 || len(b.last.shown) != 1 {
		t.Errorf("it reads back as %+v", b)
	}
}

func TestVersion1IsStillRead(t *testing.T) {
	sample, err := os.ReadFile("testdata/v1.txt")
	if err != nil {
		t.Fatal(err)
	}
	markers := strings.Split(strings.TrimSpace(string(sample)), "\n")
	b := Read("felipe", []Issue{{Author: "felipe", Open: true, Body: markers[0], Entries: []hitl.Entry{
		{ID: 1, At: epoch, Author: "felipe", Body: markers[1]},
		{ID: 2, At: epoch, Author: "owner", Body: "CEO: deny 15 - no\nCEO: unfreeze acme/docs"},
		{ID: 3, At: epoch, Author: "felipe", Body: markers[2]},
		{ID: 4, At: epoch, Author: "owner", Body: "CEO: approve 12"},
	}}})
	relays := b.Relays(15)
	if len(b.Replies) != 1 || effects(b, unchanged) != "12 approve" || len(relays) != 1 || relays[0].Verb != hitl.Deny {
		t.Errorf("replies %+v, relays %+v", b.Replies, relays)
	}
	if got := frozen(b.Commands(), epoch.Add(time.Hour)); got != "app" {
		t.Errorf("%q is frozen", got)
	}
}
