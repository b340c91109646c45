package status

import (
	"errors"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/journal"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

var now = time.Date(2026, 3, 2, 10, 2, 0, 0, time.UTC)

func TestWhatHappensNext(t *testing.T) {
	type thread = queue.Thread
	type settings = config.Settings
	for name, c := range map[string]struct {
		change   func(*thread, *settings) // of Felipe's approval, two minutes old
		on       plan.Party
		says, at string
	}{
		"in grace":      {func(*thread, *settings) {}, plan.OnFelipe, "which ends in 58 minutes", "11:00"},
		"no grace":      {func(_ *thread, s *settings) { s.Grace = 0 }, plan.OnFelipe, "resume merges it", "10:05"},
		"an operator's": {func(t *thread, _ *settings) { t.Order.Own = false }, plan.OnFelipe, "resume merges it", "10:05"},
		"only labels":   {func(_ *thread, s *settings) { s.Merge = false }, plan.OnFelipe, "labels it human-approved", "11:00"},
		"only advises":  {func(_ *thread, s *settings) { s.Advise = true }, plan.OnOperator, "not applied", ""},
		"checks":        {func(t *thread, s *settings) { s.Grace, t.Order.WaitsFor = 0, "checks" }, plan.OnGitHub, "once its checks have passed", "10:05"},
		"merge queue":   {func(t *thread, s *settings) { s.Grace, t.Order.Queued = 0, true }, plan.OnGitHub, "merge queue", ""},
		"undecided":     {func(t *thread, _ *settings) { t.Phase = hitl.Undecided }, plan.OnFelipe, "decide takes it up", "09:00"},
		"moved":         {func(t *thread, _ *settings) { t.Phase = hitl.Moved }, plan.OnFelipe, "afresh", "10:05"},
		"rebased":       {func(t *thread, _ *settings) { t.Phase = hitl.Afresh }, plan.OnGitHub, "once its checks finish", "10:05"},
		"held":          {func(t *thread, _ *settings) { t.Phase = hitl.Held }, plan.OnOperator, "until an operator decides", ""},
		"unclear":       {func(t *thread, _ *settings) { t.Phase, t.Doubt = hitl.Questioned, "a typo" }, plan.OnOperator, "a typo", ""},
		"stuck":         {func(t *thread, _ *settings) { t.Phase, t.Notice.Reason = hitl.Failed, "no model" }, plan.OnOperator, "no model", ""},
		"braked":        {func(t *thread, _ *settings) { t.Phase, t.Notice.Verb = hitl.Deferred, hitl.Approve }, plan.OnOperator, "brake", ""},
		"PR merged":     {func(t *thread, _ *settings) { t.PR.State = pull.Merged }, plan.OnFelipe, "the PR is merged", "10:05"},
		"unreadable":    {func(t *thread, _ *settings) { t.Err = errors.New("too long") }, plan.OnOperator, "too long", ""},
		"just closed":   {func(t *thread, _ *settings) { t.Issue = plan.Issue{ClosedAt: now} }, plan.OnNobody, "undo", ""},
		"undo":          {func(t *thread, _ *settings) { t.Issue, t.Undo = plan.Issue{ClosedAt: now}, &hitl.Order{} }, plan.OnFelipe, "answers the undo", "10:05"},
		"late undo": {func(t *thread, _ *settings) {
			t.Issue, t.Undo = plan.Issue{ClosedAt: now.AddDate(0, 0, -8)}, &hitl.Order{}
		}, plan.OnNobody, "ended at", ""},
		"long closed": {func(t *thread, _ *settings) { t.Issue = plan.Issue{ClosedAt: now.AddDate(0, 0, -8)} }, plan.OnNobody, "nothing; the issue", ""},
	} {
		cfg, err := config.Load("", []string{"HOME=" + t.TempDir()})
		if err != nil {
			t.Fatal(err)
		}
		th := &thread{PR: pull.Brief{State: pull.Open}, Thread: plan.Thread{Issue: plan.Issue{Open: true}, Thread: hitl.Thread{
			Phase: hitl.Ordered, Order: hitl.Order{ID: 1, Own: true, At: now.Add(-2 * time.Minute), Decision: hitl.Decision{Verb: hitl.Approve}},
		}}}
		c.change(th, cfg)
		v := plan.View{Thread: th.Thread, Policy: cfg.For("acme/app"), Now: now, PR: pull.Snapshot{Brief: th.PR}}
		got, at := standing(th, plan.Next(v).Forecast, cfg, now), ""
		if !got.NextAt.IsZero() {
			at = got.NextAt.Format("15:04")
		}
		if got.WaitsOn != c.on || !strings.Contains(got.Next, c.says) || at != c.at {
			t.Errorf("%s: waits on %s until %q: %s", name, got.WaitsOn, at, got.Next)
		}
	}
}

func TestAnEarlierDecisionsEntryIsNotShownForALaterOne(t *testing.T) {
	target := hitl.Target{PR: hitl.Ref{Repo: "acme/app", Number: 1}, Head: "a"}
	entry := journal.Entry{At: now.Add(time.Second), Issue: hitl.Ref{Repo: "acme/queue", Number: 4}, Target: target}
	ruling := hitl.Ruling{Marker: hitl.Marker{Target: target}, Issue: 4, At: now}
	later := ruling
	later.At = now.Add(time.Hour)
	if !records(entry, ruling, "Acme/Queue") || records(entry, later, "acme/queue") || records(entry, ruling, "acme/other") {
		t.Error("the entry is taken for the wrong ruling")
	}
}

func TestOutsideTextCannotForgeALine(t *testing.T) {
	const forged = "x\nNext\n\x1b[2J%s"
	e := Explanation{
		Standing: Standing{Title: forged, Next: forged}, Steps: []Step{{By: forged, Reason: forged, Remark: forged}},
		Grounds: journal.Grounds{Facts: []journal.Fact{{Value: forged}}, Rules: []journal.Rule{{Says: forged}}}, Then: &journal.Entry{Model: "m", Reply: forged},
	}
	if got := e.Text(); strings.Count(got, "\nNext\n") != 1 || strings.Contains(got, "\x1b") || strings.Count(got, "x Next [2J%s") != 8 {
		t.Error(got)
	}
}
