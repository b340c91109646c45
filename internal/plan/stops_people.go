package plan

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// StopFacts is what bears on a PR's stops, beyond its snapshot and its open issues.
type StopFacts struct {
	Self      string      // Felipe's login, which decide's view lacks
	Operators []string    // among those who acted on the PR
	Words     []hitl.Word // theirs, on the PR and on its closed issues
	DecidedAt time.Time   // of Felipe's first decision on one of those issues
	Pleas     []pull.Plea
	Aborts    []Period // of the base's hooks
	Unread    bool     // reading them failed, so there may be more
}

func (v View) byOperator(a pull.Act) bool { return pull.Has(v.StopFacts.Operators, a.By) }

// words lists what operators said anywhere, in order. One comment can be there twice: a hold then has the last word.
func (v View) words() []hitl.Word {
	// Within a second, ids give the order. A review has none that does, so its no comes last and its yes first.
	rank := func(w hitl.Word) int64 {
		switch {
		case w.Verb != hitl.Hold:
			return 2 * w.ID
		case w.ID == 0:
			return math.MaxInt64
		}
		return 2*w.ID + 1
	}
	return slices.SortedStableFunc(slices.Values(slices.Concat(v.StopFacts.Words, v.Words)), func(a, b hitl.Word) int {
		return cmp.Or(a.At.Compare(b.At), cmp.Compare(rank(a), rank(b)))
	})
}

func unreadFacts(v View) []Period {
	if !v.StopFacts.Unread {
		return nil
	}
	return []Period{{Says: "Felipe cannot read whether anybody has said no"}}
}

const heldRule = "held"

func holds(v View) []Period {
	var t toggles
	for _, w := range v.words() {
		switch {
		case w.Verb == hitl.Hold:
			t.start(heldRule, cmp.Or(w.By, "an operator")+" has held it since "+Clock(w.At)+
				", until an operator decides or says retry", w.At)
		case w.Verb != "":
			t.end(heldRule, w.At)
		}
	}
	return t.periods([]string{heldRule})
}

// Held is the stop for an operator's hold, if one stands.
func (v View) Held() Blockers {
	periods := holds(v)
	if i := slices.IndexFunc(periods, Period.stands); i >= 0 {
		return Blockers{{Rule: heldRule, Says: periods[i].Says, Remedy: Hold, Since: periods[i].Since}}
	}
	return nil
}

// isHeld keeps land from working on a PR at all, where other stops only keep it from merging.
func isHeld(s subject) string { return s.Held().First().Says }

// PleaRule is the stop for an agent that asked for a person.
const PleaRule = "agent-asks"

func pleas(v View) []Period {
	var periods []Period
	words := v.words()
	for _, plea := range v.StopFacts.Pleas {
		s := Period{Says: plea.Says, Since: plea.At}
		answers := func(w hitl.Word) bool { return w.At.After(plea.At) || w.At.Equal(plea.At) && w.ID > plea.ID }
		if i := slices.IndexFunc(words, answers); i >= 0 {
			s.Until = words[i].At
		}
		periods = append(periods, s)
	}
	return periods
}

func abortedHooks(v View) []Period { return v.StopFacts.Aborts }

// lateNeedsHuman is the label from an operator, after a decision. Before one, it only asks for a place in the queue.
func lateNeedsHuman(v View) []Period {
	decided := v.Order.At
	if len(v.Rulings) > 0 && (decided.IsZero() || v.Rulings[0].At.Before(decided)) {
		decided = v.Rulings[0].At
	}
	if decided.IsZero() && v.LeftToGitHub() {
		decided = v.PR.HandOver().At // that was land's decision
	}
	return v.needsHumanLabels(func(at time.Time) bool {
		return !decided.IsZero() && !at.Before(decided) && at.After(v.Issue.CreatedAt)
	})
}

// returnedToHuman is that label after a decision on an issue that has closed. It brings the PR back to the queue, for
// a person.
func returnedToHuman(v View) []Period {
	decided := v.StopFacts.DecidedAt
	return v.needsHumanLabels(func(at time.Time) bool { return !decided.IsZero() && !at.Before(decided) })
}

func (v View) needsHumanLabels(counts func(at time.Time) bool) []Period {
	var t toggles
	for _, a := range v.PR.Acts {
		switch {
		case !strings.EqualFold(a.What, pull.NeedsHuman):
		case a.Deed == pull.Labelled && counts(a.At) && v.byOperator(a):
			t.start(a.What, a.By+" has labelled it "+pull.NeedsHuman, a.At)
		case a.Deed == pull.Unlabelled:
			t.end(a.What, a.At)
		}
	}
	return t.periods(v.PR.Labels)
}

func requestedReviews(v View) []Period {
	var t toggles
	for i, a := range v.PR.Acts {
		// A reply in a thread shows as a review too, but leaves the request open.
		askedAgain := func(later pull.Act) bool { return later.Deed == pull.AskedReview && later.What == a.By }
		switch reviewer := cmp.Or(a.What, pull.Team); {
		case a.Deed == pull.AskedReview && v.asksPerson(a):
			t.start(reviewer, a.By+" has asked "+reviewer+" for a review", a.At)
		case a.Deed == pull.UnaskedReview && reviewer != pull.Team:
			t.end(reviewer, a.At)
		case a.Deed == pull.Reviewed && (!pull.Has(v.PR.Asked, a.By) || slices.ContainsFunc(v.PR.Acts[i:], askedAgain)):
			t.end(a.By, a.At)
		}
	}
	return t.periods(v.PR.Asked)
}

// asksPerson leaves out the requests that land makes on a person's token. It has its own rules for those reviewers.
func (v View) asksPerson(a pull.Act) bool {
	byLand := strings.EqualFold(a.By, v.StopFacts.Self) &&
		(pull.Has(v.Landing.Awaited, a.What) || pull.Has(v.PR.Objectors(v.Policy.Operators), a.What))
	return v.byOperator(a) && !strings.EqualFold(a.By, v.PR.Author) && !pull.IsApp(a.What) && !byLand
}

func autoMergeOff(v View) []Period {
	var periods []Period
	for _, a := range v.PR.Acts {
		switch {
		case !v.byOperator(a):
		case a.Deed == pull.Disarmed:
			periods = append(periods, Period{Says: a.By + " has switched auto-merge off", Since: a.At})
		case a.Deed == pull.Dequeued:
			periods = append(periods, Period{Says: a.By + " has taken it out of the merge queue", Since: a.At})
		case a.HandsOver():
			endAll(periods, a.At)
		}
	}
	for _, at := range v.approvals() {
		for i, s := range periods {
			if at.After(s.Since) && (s.stands() || at.Before(s.Until)) {
				periods[i].Until = at
			}
		}
	}
	return periods
}

func endAll(periods []Period, at time.Time) {
	for i := range periods {
		if periods[i].stands() {
			periods[i].Until = at
		}
	}
}

// approvals lists when operators approved, by a reply or by a review that no model wrote.
func (v View) approvals() []time.Time {
	var times []time.Time
	for _, w := range v.words() {
		if w.Verb.Approves() {
			times = append(times, w.At)
		}
	}
	for _, o := range v.PR.Opinions {
		if _, marked := hitl.ParseMarker(o.Body); o.Approves && !marked && pull.Has(v.StopFacts.Operators, o.Author) {
			times = append(times, o.At)
		}
	}
	return times
}

func reviewerObjects(s subject) string {
	names := s.PR.Checks.FailedReviews()
	return when(len(names) > 0, "it has not passed the review "+text.List(names, 5))
}
