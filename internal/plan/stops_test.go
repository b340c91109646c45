package plan

import (
	"strings"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

func TestUnfinishedTitles(t *testing.T) {
	for want, titles := range map[bool][]string{
		true: {
			"WIP", "WIP: paging", "wip paging", "[WIP] Paging", "(wip) Paging",
			"Paging [WIP]", "Paging (WIP) for lists",
			"🚧 WIP: paging", ":construction: WIP paging", "**WIP** paging", " \u00a0WIP - paging", "W.I.P. paging",
			"Work in progress: paging", "feat: [WIP] paging", "[api, WIP] Paging", "[WIP/RFC] Paging", "【WIP】分页",
			"Draft: paging", "DRAFT : paging", "[Draft] Paging", "Paging (draft)", "Draft - paging",
			"Do not merge", "DO NOT MERGE - a trial", "[DO-NOT-MERGE] Trial", "Don’t merge: a trial", "[DNM] Trial",
			"Trial (do not merge yet)", "Trial [🚫 do not merge]",
		},
		false: {
			"Wipe the cache", "Wiping tables", "Count WIP items",
			"Draft the release notes", "draft", "Drafts: add a list",
			"Support JSON Schema (draft 7)", "fix(drafts): keep the title", "[wipe] Clear the cache", "Merge two loops",
			"Do not mergesort twice", "Add the do-not-merge label", "fix(draft-js): focus",
		},
	} {
		for _, title := range titles {
			if Unfinished(title) != want {
				t.Errorf("Unfinished(%q) = %v", title, !want)
			}
		}
	}
}

// A story is a PR that was opened at minute 0. It is now minute 60.
type story struct{ View }

func newStory() *story {
	s := &story{mergeableView()}
	s.StopFacts.Self, s.PR.Author, s.StopFacts.Operators = "felipe", "ann", []string{"ann", "owner", "felipe"}
	s.Issue.CreatedAt = s.at(0)
	return s
}

func (s *story) at(minute int) time.Time {
	return s.PR.CreatedAt.Add(time.Duration(minute) * time.Minute)
}

func (s *story) act(minute int, by string, deed pull.ActKind, what string) {
	s.PR.Acts = append(s.PR.Acts, pull.Act{Deed: deed, By: by, At: s.at(minute), What: what})
}

func (s *story) label(minute int, by, name string) {
	s.act(minute, by, pull.Labelled, name)
	s.PR.Labels = append(s.PR.Labels, name)
}

func (s *story) ask(minute int, by, reviewer string) {
	s.act(minute, by, pull.AskedReview, reviewer)
	s.PR.Asked = append(s.PR.Asked, reviewer)
}

func (s *story) retitle(minute int, title string) {
	s.PR.Acts = append(s.PR.Acts, pull.Act{Deed: pull.Retitled, At: s.at(minute), What: title, Was: s.PR.Title})
	s.PR.Title = title
}

func (s *story) say(minute int, verb hitl.Verb) {
	s.StopFacts.Words = append(s.StopFacts.Words, hitl.Word{Verb: verb, By: "owner", At: s.at(minute), ID: int64(minute)})
}

func (s *story) decide(minute int) { s.Rulings = append(s.Rulings, hitl.Ruling{At: s.at(minute)}) }

func (s *story) plead(minute int) {
	s.StopFacts.Pleas = append(s.StopFacts.Pleas, pull.Plea{Comment: pull.Comment{At: s.at(minute)}, Says: "it asks"})
}

func (s *story) stops(by Authority) string {
	var names []string
	for _, b := range MergeBlockers(s.View, by).With(Hold) {
		names = append(names, b.Rule)
	}
	return strings.Join(names, " ")
}

func TestWhenAStopStandsAndForHowLong(t *testing.T) {
	for name, c := range map[string]struct {
		tell    func(s *story)
		stands  string
		minutes int // under a stop
	}{
		"a label": {func(s *story) { s.label(10, "x[bot]", "Hold") }, "hold-label", 50},
		"taken off": {func(s *story) {
			s.act(10, "ann", pull.Labelled, "hold")
			s.act(30, "ann", pull.Unlabelled, "hold")
		}, "", 20},
		"deleted from the repository": {func(s *story) { s.act(10, "ann", pull.Labelled, "hold") }, "", 0},
		"not in the timeline yet":     {func(s *story) { s.PR.Labels = []string{"hold"} }, "hold-label", 60},
		"a first title":               {func(s *story) { s.PR.Title = "WIP"; s.retitle(15, "Paging") }, "", 15},
		"two unfinished titles": {func(s *story) {
			s.retitle(20, "WIP")
			s.retitle(40, "WIP: more")
		}, "title", 40},
		"stops that overlap": {func(s *story) {
			s.retitle(10, "WIP")
			s.say(20, hitl.Hold)
			s.retitle(30, "Paging")
			s.say(40, hitl.Retry)
		}, "", 30},

		"needs-human before a decision": {func(s *story) { s.label(5, "owner", pull.NeedsHuman); s.decide(10) }, "", 0},
		"needs-human by an App": {func(s *story) {
			s.decide(5)
			s.label(10, "x[bot]", pull.NeedsHuman)
		}, "", 0},
		"needs-human between decisions": {func(s *story) {
			s.decide(5)
			s.label(10, "owner", pull.NeedsHuman)
			s.decide(20)
		}, "needs-human", 50},

		"a review":            {func(s *story) { s.ask(10, "owner", "bob") }, "review", 50},
		"asked by the author": {func(s *story) { s.ask(10, "ann", "bob") }, "", 0},
		"asked by a stranger": {func(s *story) { s.ask(10, "eve", "bob") }, "", 0},
		"asked of an App":     {func(s *story) { s.ask(10, "owner", "x[bot]") }, "", 0},
		"of a code owner":     {func(s *story) { s.act(10, "owner", pull.AskedReview, "bob") }, "", 0},
		"of a team": {func(s *story) {
			s.ask(10, "owner", "")
			s.PR.Asked = []string{pull.Team}
		}, "review", 50},
		"asked by land": {func(s *story) { s.ask(10, "felipe", "bob"); s.Landing.Awaited = s.PR.Asked }, "", 0},
		"given": {func(s *story) {
			s.act(10, "owner", pull.AskedReview, "bob")
			s.act(25, "bob", pull.Reviewed, "")
		}, "", 15},
		"only a reply in a thread": {func(s *story) {
			s.ask(10, "owner", "bob")
			s.act(25, "bob", pull.Reviewed, "")
		}, "review", 50},
		"given, and asked for again by the author": {func(s *story) {
			s.act(10, "owner", pull.AskedReview, "bob")
			s.act(25, "bob", pull.Reviewed, "")
			s.ask(30, "ann", "bob")
		}, "", 15},

		"auto-merge off": {func(s *story) { s.act(10, "owner", pull.Disarmed, "") }, "auto-merge", 50},
		"and on again": {func(s *story) {
			s.act(10, "owner", pull.Disarmed, "")
			s.act(20, "ann", pull.Armed, "")
		}, "", 10},
		"and on by an App": {func(s *story) {
			s.act(10, "ann", pull.Disarmed, "")
			s.act(20, "x[bot]", pull.Armed, "")
		}, "auto-merge", 50},
		"and approved": {func(s *story) {
			s.act(10, "owner", pull.Disarmed, "")
			s.say(20, hitl.Approve)
		}, "", 10},
		"and retry": {func(s *story) {
			s.act(10, "owner", pull.Disarmed, "")
			s.say(20, hitl.Retry)
		}, "auto-merge", 50},
		"a hold and a remark": {func(s *story) { s.say(10, hitl.Hold); s.say(20, "") }, "held", 50},
		"a plea":              {func(s *story) { s.say(5, ""); s.plead(10) }, "agent-asks", 50},
		"answered":            {func(s *story) { s.plead(10); s.say(45, "") }, "", 35},
	} {
		s := newStory()
		c.tell(s)
		if got := s.stops(OwnDecision); got != c.stands {
			t.Errorf("%s: %q stands, want %q", name, got, c.stands)
		}
		if got := 60 - int(s.TimeWithoutStops(s.at(0)).Minutes()); got != c.minutes {
			t.Errorf("%s: stopped for %d minutes, want %d", name, got, c.minutes)
		}
	}
}

func TestAnApprovalPassesOnlyOverEarlierStops(t *testing.T) {
	for minute, want := range map[int]string{29: "", 30: "hold-label", 31: "hold-label"} {
		s := newStory()
		s.Order = hitl.Order{Decision: hitl.Decision{Verb: hitl.Approve}, At: s.at(30)}
		s.retitle(10, "WIP")
		s.retitle(40, "WIP: reworded")
		s.label(minute, "owner", "hold")
		if got := s.stops(Operator); got != want {
			t.Errorf("labelled at minute %d: %q stands, want %q", minute, got, want)
		}
	}
}

func TestAHoldBindsTheRevertOfABreak(t *testing.T) {
	s := newStory()
	s.StopFacts.Words = []hitl.Word{{Verb: hitl.Hold, By: "owner", At: s.at(5)}}
	if got := s.stops(OwnRevert); got != heldRule {
		t.Errorf("%q stands", got)
	}
}
