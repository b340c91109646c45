package plan

import (
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/internal/watchlist"
	"felipe/persona"
)

// checksStart is how long a revert may show no check at all before a person is asked.
const checksStart = time.Hour

// An Alarm is what an issue that Felipe opened about a broken base says.
type Alarm struct {
	Base   string
	Commit string        // the first that failed
	Merges []hitl.Target // Felipe's own that may be the cause, without their heads; never empty
	Revert hitl.Ref      // zero if there is none
	Says   string        // plain text
	At     time.Time
}

// Unmended is the forecast for a base that is broken though its issue has closed.
func (a Alarm) Unmended() Forecast {
	says := "an operator mends the base, as nothing merges there unasked: " + a.Says
	return Forecast{State: "broken base", WaitsOn: OnOperator, Says: says}
}

// Failing words the checks of a break: "smoke fails".
func Failing(b watchlist.Break) string {
	return text.List(b.Names(), 5) + " fail" + when(len(b.Checks) == 1, "s")
}

// RevertOf words the pull request that undoes another. Whatever the reason, the marker is the same, so there is
// only ever one.
func RevertOf(pr pull.Brief, why string) (title, body string) {
	m := hitl.Marker{Kind: hitl.KindRevert, Target: hitl.Target{PR: pr.PR, Head: pr.Head, Base: pr.Base}}
	title = `Revert "` + text.Plain(text.Head(text.Line(pr.Title), 200)) + `"`
	return title, m.Comment(fmt.Sprintf("Reverts %s, %s.", pr.PR, why))
}

// MergesReverts reports whether Felipe approves the revert of its own breaking merge.
func (p Policy) MergesReverts() bool { return p.AutoRevert && !p.Advise }

// MustWatch reports whether the watch list has to change before the head merges on an authority: Felipe's own
// merges are watched, and an operator's are not.
func (v View) MustWatch(by Authority) bool {
	listed := v.PR.Watch.Merge
	if by == Operator {
		return listed != nil
	}
	if listed == nil || listed.Head != v.PR.Head || listed.Base != v.PR.Base || listed.Way != v.Way(by) {
		return true
	}
	withdrawn := v.PR.AutoMergeBy == "" && !v.PR.Queued && len(v.PR.HandOvers()) > listed.Earlier
	return listed.Way.ByGitHub() && withdrawn
}

// Way is how the head would come to merge on an authority.
func (v View) Way(by Authority) watchlist.Way {
	switch {
	case !v.Policy.Merge:
		return watchlist.Label
	case v.PR.MergeQueue:
		return watchlist.Queue
	case by == AutoMerge:
		return watchlist.AutoMerge
	}
	return watchlist.Direct
}

func brokenBase(v View) []Period {
	var periods []Period
	w := v.PR.Watch
	for _, past := range w.Outages {
		periods = append(periods, Period{Since: past.Since, Until: past.Until})
	}
	if w.Break != nil {
		says := fmt.Sprintf("%s is broken: %s there since one of my merges", v.PR.Base, Failing(*w.Break))
		periods = append(periods, Period{Says: says, Since: w.Break.At})
	}
	if w.Unknown != "" {
		says := fmt.Sprintf("I cannot tell whether %s is broken: %s", v.PR.Base, w.Unknown)
		periods = append(periods, Period{Says: says, Since: v.Now})
	}
	return periods
}

// revertsBreak reports whether the PR is the revert that its base needs now, and Felipe may merge it. Anybody who can
// push can write the watch list, so Felipe's own issue and PR have to bear it out.
func (v View) revertsBreak() bool {
	broken := v.PR.Watch.Break
	return v.Policy.MergesReverts() && v.Alarm != nil && v.Alarm.Revert.Number == v.PR.PR.Number &&
		broken != nil && broken.Bad == v.Alarm.Commit && v.PR.IsRevert() && pull.Has([]string{v.Self}, v.PR.Author)
}

func isAlarm(s subject) string {
	return when(s.Alarm != nil, "I merge a revert only with FELIPE_AUTO_REVERT, and while its base is broken")
}

// stepForAlarm is the step for an issue about a broken base on which nothing is decided. No model has a say in it.
func (v View) stepForAlarm() Step {
	if !v.HasPR() {
		return idle(OnOperator, v.Alarm.Says+"; the issue closes once that is mended")
	}
	toOperator := byOperator("an operator approves the revert or mends the base: " + v.Alarm.Says)
	decided := func(r hitl.Ruling) bool { return r.Kind == hitl.KindDecision && r.ID > v.RetriedID }
	if !v.Policy.MergesReverts() || !v.Escalated.Is(v.PR.Target) || v.SpokenID > v.RetriedID ||
		slices.ContainsFunc(v.Rulings, decided) {
		return Step{}.withForecast(toOperator)
	}
	forecast := Forecast{WaitsOn: OnGitHub, By: ResumeLoop, Says: "merges the revert once its checks have passed"}
	if v.Phase == hitl.Deferred {
		forecast = toOperator
	}
	checks, age := v.PR.Checks.State(), v.Now.Sub(v.PR.CreatedAt)
	unchecked := checks == persona.ChecksNone
	switch {
	case !v.Gathered:
		return Step{Action: Gather}.withForecast(forecast)
	case !v.revertsBreak():
		return Step{}.withForecast(toOperator)
	case age < v.Policy.ChecksSettle && unchecked, checks == persona.ChecksRunning && age < v.Policy.StaleAfter:
	case checks == persona.ChecksPassed, unchecked && !v.Policy.RequireChecks:
		return v.ruleOnRevert(hitl.KindDecision, hitl.Approve, loop.Posted, "its checks passed, and "+v.Alarm.Says,
			"I am merging the revert, as FELIPE_AUTO_REVERT says").withForecast(byResume("merges the revert"))
	case v.Phase != hitl.Deferred && (!unchecked || age >= checksStart):
		return v.ruleOnRevert(hitl.KindDefer, hitl.Defer, loop.Deferred, "its checks have not passed",
			"**This needs a person.** I am not merging the revert")
	}
	return Step{Outcome: loop.Waiting, Says: "for the checks of the revert"}.withForecast(forecast)
}

func (v View) ruleOnRevert(kind hitl.Kind, verb hitl.Verb, outcome loop.Outcome, why, markdown string) Step {
	return Step{
		Action:   Post,
		Marker:   hitl.Marker{Kind: kind, Target: v.PR.Target, Decision: hitl.Decision{Verb: verb}, Reason: why},
		Markdown: markdown + ": " + text.InertLine(why, 500) + "." + when(kind == hitl.KindDefer, "\n\n"+Replies),
		Outcome:  outcome,
		Says:     why,
	}
}

// retests reports whether FELIPE_RETEST applies. A merge queue tests each PR on the newest base by itself.
func (v View) retests() bool {
	return v.Policy.Retest && !v.PR.MergeQueue && v.Authority() != Operator
}

// NeedsRetest reports whether the head has to take in its base's tip before it merges unasked.
func (v View) NeedsRetest() bool { return v.retests() && v.Progress.MergeBase != v.PR.BaseTip }

func lacksBaseTip(s subject) string {
	if s.Progress.MergeBase == "" {
		return when(s.NeedsRetest(), "FELIPE_RETEST is true, and it has yet to be compared with "+s.PR.Base)
	}
	return when(s.NeedsRetest(), "FELIPE_RETEST is true, and it lacks the newest commit of "+s.PR.Base)
}

func retestNotEnforced(s subject) string {
	return when(s.retests(), "GitHub would not see to FELIPE_RETEST")
}
