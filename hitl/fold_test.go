package hitl_test

import (
	"strings"
	"testing"
	"time"

	"felipe/hitl"
)

var epoch = time.Date(2026, 1, 1, 9, 0, 0, 0, time.UTC)

func owner(body string) hitl.Entry { return hitl.Entry{Author: "owner", Operator: true, Body: body} }

func felipe(m hitl.Marker) hitl.Entry {
	if m.Head == "" {
		m.Target = first
	}
	return hitl.Entry{Author: "felipe", Self: true, Body: m.Comment("Because.")}
}

func decides(verb hitl.Verb) hitl.Entry {
	return felipe(hitl.Marker{Kind: hitl.KindDecision, Decision: hitl.Decision{Verb: verb}})
}

// notes answers the re-th entry, counting from one.
func notes(kind hitl.Kind, re int64) hitl.Entry { return felipe(hitl.Marker{Kind: kind, Re: re}) }

func rebases(kept bool) hitl.Entry {
	return felipe(hitl.Marker{Kind: hitl.KindRebase, Re: 1, To: second.Head, Kept: kept})
}

func event(e hitl.Event, operator bool) hitl.Entry {
	return hitl.Entry{Event: e, Author: "owner", Operator: operator}
}

func with(e hitl.Entry, change func(*hitl.Entry)) hitl.Entry {
	change(&e)
	return e
}

func editedBy(login string, e hitl.Entry) hitl.Entry {
	e.Editor, e.EditedAt = login, epoch.Add(time.Hour)
	return e
}

// fold numbers the entries, and puts those that have no time a minute apart.
func fold(now hitl.Target, entries ...hitl.Entry) hitl.Thread {
	for i := range entries {
		if entries[i].Event == hitl.Commented {
			entries[i].ID = int64(i + 1)
		}
		if entries[i].At.IsZero() {
			entries[i].At = epoch.Add(time.Duration(i) * time.Minute)
		}
	}
	return hitl.Fold(hitl.Target{}, entries).About(now)
}

func TestFold(t *testing.T) {
	type story = []hitl.Entry
	approve, deferred := decides(hitl.Approve), felipe(hitl.Marker{Kind: hitl.KindDefer})
	retargeted := first
	retargeted.Base = "release"
	late := func(e *hitl.Entry) { e.At = epoch.Add(time.Hour) }
	for _, c := range []struct {
		name    string
		entries story
		now     hitl.Target // first, unless it is given
		want    string      // the phase, and for an order whose it is and what
	}{
		{name: "nothing", want: ""},
		{name: "Felipe decides", entries: story{approve}, want: "decided felipe approve"},
		{name: "a push", entries: story{approve}, now: second, want: "moved"},
		{name: "a new base", entries: story{approve}, now: retargeted, want: "moved"},
		{name: "a void", entries: story{approve, notes(hitl.KindVoid, 1)}, want: ""},
		{name: "a defer", entries: story{deferred}, want: "deferred"},
		{name: "a defer of an old head", entries: story{deferred}, now: second, want: ""},
		{name: "an override", entries: story{approve, owner("CEO: deny")}, want: "decided owner deny"},
		{name: "a reply is about the marker before it", entries: story{deferred, owner("CEO: approve")}, now: second, want: "moved"},
		{name: "Felipe crosses with a reply", entries: story{owner("CEO: deny"), approve}, want: "decided owner deny"},
		{name: "a void crosses with a reply", entries: story{approve, owner("CEO: deny"), notes(hitl.KindVoid, 1)}, want: "decided owner deny"},
		{name: "prose holds Felipe", entries: story{approve, owner("wait")}, want: "held"},
		{name: "a hold outlives a push", entries: story{approve, owner("wait")}, now: second, want: "held"},
		{name: "prose does not hold an operator", entries: story{owner("CEO: approve"), owner("thanks")}, want: "decided owner approve"},
		{name: "second thoughts", entries: story{owner("CEO: approve"), owner("Wait, not this one")}, want: "unclear"},
		{name: "Felipe is addressed by its full name", entries: story{approve, owner("Felipe (AI CEO), not this one")}, want: "held"},
		{name: "a hold that its author deleted", entries: story{approve, notes(hitl.KindHeld, 9)}, want: "held"},
		{name: "an override on an issue that has closed", entries: story{approve, notes(hitl.KindDone, 9)}, want: "completed"},
		{name: "a reply after a push that failed", entries: story{decides(hitl.ApproveRebase), rebases(true), owner("CEO: deny")}, want: "decided owner deny"},
		{name: "the old script with an open fence", entries: story{owner("CEO: approve\n\nOn line 3 Ann wrote:\n```\nx\n\n— Felipe (AI CEO)")}, want: ""},
		{name: "prose before a decision", entries: story{owner("odd"), approve}, want: "decided felipe approve"},
		{name: "retry", entries: story{approve, owner("CEO: hold"), owner("CEO: retry")}, want: ""},
		{name: "unclear", entries: story{approve, owner("CEO: aprove"), notes(hitl.KindQuestion, 2), approve}, want: "unclear"},
		{name: "clear again", entries: story{approve, owner("CEO: aprove"), owner("CEO: approve")}, want: "decided owner approve"},
		{name: "undo before anything is done", entries: story{approve, owner("CEO: undo")}, want: "held"},

		{name: "a stranger", entries: story{approve, {Author: "eve", Body: "CEO: deny"}}, want: "decided felipe approve"},
		{name: "a forged marker", entries: story{with(approve, func(e *hitl.Entry) { e.Self = false })}, want: ""},
		{name: "the old script", entries: story{owner("CEO: deny\n\n— Felipe (AI CEO)")}, want: ""},
		{name: "the fleet", entries: story{approve, owner("CEO: deny\n<!-- felipe:ignore -->")}, want: "decided felipe approve"},
		{name: "a quote reply on Felipe's own login", want: "decided owner deny", entries: story{approve,
			with(owner("> "+strings.ReplaceAll(approve.Body, "\n", "\n> ")+"\n\nCEO: deny"), func(e *hitl.Entry) { e.Self = true })}},
		{name: "an email that repeats Felipe unmarked", want: "unclear", entries: story{approve,
			with(owner("CEO: deny\n\n"+approve.Body), func(e *hitl.Entry) { e.Self, e.ViaEmail = true, true })}},

		{name: "Felipe's decision is edited", entries: story{editedBy("eve", approve)}, want: "unclear"},
		{name: "an old remark is edited into a decision", entries: story{editedBy("owner", owner("CEO: deny")), approve}, want: "unclear"},
		{name: "a no is edited away", entries: story{owner("CEO: approve"), editedBy("eve", owner("fine"))}, want: "unclear"},
		{name: "a no is deleted", entries: story{approve, event(hitl.CommentDeleted, true)}, want: "unclear"},
		{name: "spam is deleted", entries: story{approve, event(hitl.CommentDeleted, false)}, want: "decided felipe approve"},

		{name: "a rebase not pushed yet", entries: story{decides(hitl.ApproveRebase), rebases(true)}, want: "decided felipe approve rebase"},
		{name: "an unchanged patch", entries: story{decides(hitl.ApproveRebase), rebases(true)}, now: second, want: "decided felipe approve rebase"},
		{name: "a resolved conflict", entries: story{decides(hitl.ApproveRebase), rebases(false)}, now: second, want: "rebased"},
		{name: "an edited record", entries: story{decides(hitl.ApproveRebase), editedBy("eve", rebases(true))}, now: second, want: "unclear"},
		{name: "a failure", entries: story{approve, notes(hitl.KindFailed, 1)}, want: "stuck"},
		{name: "a failure on an old head", entries: story{approve, notes(hitl.KindFailed, 1)}, now: second, want: ""},

		{name: "done", entries: story{approve, notes(hitl.KindDone, 1)}, want: "completed"},
		{name: "reopened", entries: story{owner("CEO: deny"), event(hitl.Closed, true), event(hitl.Reopened, true)}, want: "reopened"},
		{name: "reopened by the fleet", entries: story{approve, event(hitl.Closed, false), event(hitl.Reopened, false)}, want: ""},
		{name: "reopened with a comment", want: "decided owner approve",
			entries: story{event(hitl.Closed, true), with(owner("CEO: approve"), late), with(event(hitl.Reopened, true), late)}},
		{name: "revived on the owner's login", want: "",
			entries: story{notes(hitl.KindRevived, 0), with(event(hitl.Reopened, true), func(e *hitl.Entry) { e.Self = true })}},
	} {
		if c.now.Head == "" {
			c.now = first
		}
		thread := fold(c.now, c.entries...)
		got := string(thread.Phase)
		if thread.Phase == hitl.Ordered {
			got += " " + thread.Order.By + " " + thread.Order.String()
		}
		if got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestAHoldIsAcknowledgedOnceAndEndsTheApproval(t *testing.T) {
	held := fold(first, decides(hitl.Approve), owner("wait"))
	if held.Told || held.Lapsed == nil {
		t.Errorf("before the notice: %+v", held)
	}
	told := fold(first, decides(hitl.Approve), owner("wait"), notes(hitl.KindHeld, 2), owner("still looking"), owner("CEO: hold"))
	if !told.Told || told.Lapsed != nil {
		t.Errorf("after the notice: %+v", told)
	}
}

func TestRulingsRecordWhatOperatorsMadeOfThem(t *testing.T) {
	for reply, overridden := range map[string]bool{"CEO: deny": true, "CEO: undo": true, "CEO: approve rebase": false, "CEO: hold": false, "hm": false} {
		r := fold(first, decides(hitl.Approve), owner("Too risky"), owner(reply)).Rulings[0]
		if r.Overridden() != overridden || !strings.HasPrefix(r.Remark, "Too risky") {
			t.Errorf("%s: %+v", reply, r)
		}
	}
}
