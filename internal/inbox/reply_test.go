package inbox

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
)

var epoch = time.Date(2026, 3, 2, 9, 0, 0, 0, time.UTC)

func target(n int) hitl.Target {
	return hitl.Target{PR: hitl.Ref{Repo: "acme/app", Number: n + 100}, Head: fmt.Sprintf("%040d", n), Base: "main"}
}

func entry(n int) Entry {
	return Entry{
		Issue: n, URL: fmt.Sprint("https://github.com/acme/queue/issues/", n), Target: target(n),
		Title: fmt.Sprint("Change ", n), PRURL: fmt.Sprint("https://github.com/acme/app/pull/", n+100),
		cause: noRule, need: "deferred",
	}
}

func subject(n int) Subject { return Subject{Entry: entry(n), Open: true, Operator: true} }

// read folds one inbox, its comments a minute apart. Those with no author are Felipe's.
func read(entries ...hitl.Entry) *Box {
	for i := range entries {
		e := &entries[i]
		e.ID, e.At = int64(i+1), epoch.Add(time.Duration(i)*time.Minute)
		if e.Author == "" {
			e.Author = "felipe"
		}
	}
	ref := hitl.Ref{Repo: "acme/queue", Number: 1}
	return Read("felipe", []Issue{{Author: "felipe", Ref: ref, Open: true, Entries: entries}})
}

func listOf(issues ...int) hitl.Entry {
	var l List
	for _, n := range issues {
		l.Needs = append(l.Needs, entry(n))
	}
	return hitl.Entry{Body: new(Box).Comment(l)}
}

func owner(body string) hitl.Entry { return hitl.Entry{Author: "owner", Body: body} }

// effects says what the last reply does to each issue that it names, and whether Felipe asks. "?" suspends one.
func effects(b *Box, change func(*Subject)) string {
	if len(b.Replies) == 0 {
		return "silence"
	}
	r := b.Replies[len(b.Replies)-1]
	var said []string
	var subjects []Subject
	for _, n := range r.Issues() {
		s := subject(n)
		change(&s)
		subjects = append(subjects, s)
		switch relay, ok := r.Relay(s); {
		case ok && relay.Verb == "":
			said = append(said, fmt.Sprintf("%d ?", n))
		case ok:
			said = append(said, strings.TrimSpace(fmt.Sprintf("%d %s %s", n, relay.Decision, relay.Remark)))
		}
	}
	if strings.Contains(r.Answer(subjects, nil), "Please check") {
		said = append(said, "asks")
	}
	return strings.Join(said, "; ")
}

func unchanged(*Subject) {}

func TestRepliesAsPeopleTypeThem(t *testing.T) {
	for want, replies := range map[string][]string{
		"12 approve; 15 approve": {
			"CEO: approve 12 15", "ceo: LGTM #12, #15", "**CEO:** merge 12 and 15, thanks", "`CEO: approve 12 15`",
			"\ufeffCEO: approve 12\r\nCEO: approve 15\r\n", "CEO: 12 15 approve", "CEO: approve **12 15**.",
			"CEO: approve #\u206012\u00a0& 15 12", "Hi!\n\n- CEO: approve 12\n- CEO: approve 15",
			"CEO: approve 12 15\n\nOn Mon, 2 Mar 2026, Felipe <a@example.com> wrote:\n> CEO: deny 12",
		},
		"12 approve rebase":           {"CEO: approve rebase 12", "CEO: approve 12 rebase"},
		"12 approve build 7 was fine": {"CEO: approve 12 - build 7 was fine", "CEO: approve 12. build 7\nwas fine"},
		"12 deny not wanted; 15 hold": {
			"CEO: close 12 - not wanted\nCEO: hold 15", "CEO: reject 12: not wanted\n\nCEO: hold 15",
		},
		"12 approve; 15 hold don't merge": {"CEO: approve 12\nCEO: hold 15 - don't merge"},
		"12 split into api and web":       {"CEO: split 12 into api and web", "CEO: 12 split into api and web"},
		"12 Use 3 retries":                {"CEO: 12 Use 3 retries", "CEO: #12: Use 3 retries"},
		"12 retry":                        {"CEO: retry 12"},
		"99 hold; asks":                   {"CEO: hold 99"},
		"12 approve; asks":                {"CEO: approve 12 99", "CEO: approve 12\nCEO: deny"},
		"12 approve; 15 ?; asks":          {"CEO: approve 12\n\nCEO: aprove 15", "CEO: approve 12\n\nwait, not 15"},
		"99 ?; asks":                      {"CEO: deny 99"},
		"12 ?; 15 ?; asks": {
			"CEO: approve 12, deny 15", "CEO: approve 12. Deny 15", "CEO: approve 12 15 except 15",
		},
		"asks": {
			"CEO: approve", "CEO: approve all", "CEO: approve acme/app#7", "approve", "freeze",
		},
		"silence": {
			"Thanks!", "> CEO: approve 12", "```\nCEO: approve 12\n```", "CEO: approve 12\n<!-- felipe:ignore -->",
		},
		"12 ?; asks": {
			"CEO: approve 12 if build 7 passes", "CEO: deny 12\nCEO: approve 12", "approve 12", "CEO approve 12",
			"CEO: approve 12-15", "CEO: approve 12 to 15", "CEO: rename 12 files", "CEO: split into 12 parts",
			"CEO: approve 12\nbut only after Friday", "> 12 Change\nCEO: approve 12\n\nCEO: approve 12",
			"don't merge 12", "CEO: don't merge 12", "CEO: approve acme/app#112",
			"CEO: approve 12\nDon't merge until Friday", "CEO: approve 12\n\nWait!",
		},
	} {
		for _, reply := range replies {
			if got := effects(read(listOf(12, 15), owner(reply)), unchanged); got != want {
				t.Errorf("%q: got %q, want %q", reply, got, want)
			}
		}
	}
}

func TestAReplyIsAboutTheHeadThatWasShown(t *testing.T) {
	moved := func(s *Subject) { s.Head = strings.Repeat("f", 40) }
	now := subject(12)
	moved(&now)
	first := read(listOf(12), owner("CEO: approve 12"))
	question := hitl.Entry{Body: first.Replies[0].Answer([]Subject{now}, nil)}
	edited := func(e hitl.Entry) hitl.Entry {
		e.EditedAt = epoch.Add(time.Hour)
		return e
	}
	askedOnIssue := func(s *Subject) {
		moved(s)
		s.Asked = []hitl.Ruling{{Marker: hitl.Marker{Target: s.Target}, ID: 2}}
	}
	forged := hitl.Entry{Author: "stranger", Body: listOf(12).Body}
	yes := owner("CEO: approve 12")
	for name, c := range map[string]struct {
		box    *Box
		change func(*Subject)
		want   string
	}{
		"moved":                    {first, moved, "asks"},
		"retargeted":               {first, func(s *Subject) { s.Base = "release" }, "asks"},
		"a no outlives a move":     {read(listOf(12), owner("CEO: deny 12")), moved, "12 ?; asks"},
		"so does a hold":           {read(listOf(12), owner("CEO: hold 12")), moved, "12 hold; asks"},
		"after a question":         {read(listOf(12), yes, question, yes), moved, "12 approve"},
		"before the question":      {read(listOf(12), yes, yes, question), moved, "asks"},
		"a question on the issue":  {read(listOf(12), owner("Hm."), yes), askedOnIssue, "12 approve"},
		"a later list lacks it":    {read(listOf(12), listOf(15), yes), unchanged, "asks"},
		"the list came afterwards": {read(yes, listOf(12)), unchanged, "asks"},
		"an edited list":           {read(listOf(12), edited(listOf(12)), yes), unchanged, "asks"},
		"a stranger's list":        {read(forged, yes), unchanged, "asks"},
		"an edited reply":          {read(listOf(12), edited(yes)), unchanged, "12 ?; asks"},
		"no operator there":        {first, func(s *Subject) { s.Operator = false }, "asks"},
		"closed meanwhile":         {first, func(s *Subject) { s.Open = false }, "asks"},
	} {
		if got := effects(c.box, c.change); got != c.want {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestAnAnswerKeepsWhatWasTakenFromADeletedReply(t *testing.T) {
	answer := read(listOf(12), owner("CEO: deny 12 - too late")).Replies[0].Answer([]Subject{subject(12)}, nil)
	for _, reply := range []string{"CEO: deny 12 - too late", "(gone)"} {
		b := read(listOf(12), owner(reply), hitl.Entry{Body: answer})
		relays := b.Relays(12)
		if len(b.Replies) > 0 || len(relays) != 1 || relays[0].Remark != "too late" || relays[0].Target != target(12) {
			t.Errorf("%s: %+v is unanswered, and the relays are %+v", reply, b.Replies, relays)
		}
	}
}

func TestAnyReplyGetsAnAnswerThatFits(t *testing.T) {
	var numbers, lines strings.Builder
	for n := range 2000 {
		fmt.Fprint(&numbers, " ", n+1)
		fmt.Fprintf(&lines, "CEO: deny %d - %d%s\n", n+1, n, strings.Repeat("é", 300))
	}
	instruction := "CEO: 1 " + strings.Repeat("<a ", 9000)
	for _, body := range []string{"CEO: approve" + numbers.String(), lines.String(), instruction} {
		r := read(listOf(1, 2, 3), owner(body)).Replies[0]
		var subjects []Subject
		for _, n := range r.Issues() {
			subjects = append(subjects, subject(n))
		}
		if answer := r.Answer(subjects, nil); len(answer) > maxBody || !strings.Contains(answer, "too long") {
			t.Errorf("%d bytes: %.500s", len(answer), answer)
		}
	}
}
