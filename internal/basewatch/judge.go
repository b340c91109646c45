package basewatch

import (
	"slices"
	"time"

	"felipe/internal/pull"
	"felipe/internal/watchlist"
)

const (
	// patience is how long a result may take that may never come, as of a check that has not started.
	patience = 24 * time.Hour
	// maxAge ends the watch on a check that never gives a result, and on a merge that never happens.
	maxAge = 30 * 24 * time.Hour
	// lag is how long GitHub gets to show a merge in its base.
	lag = 10 * time.Minute
)

// A base is all that the judgement of one branch goes by.
type base struct {
	name    string
	history history
	merges  []merged
	now     time.Time
	// unrepeatable lists the runs that GitHub refuses to re-run.
	unrepeatable []int64
}

// A verdict is what a base's history calls for.
type verdict struct {
	reruns []pull.WorkflowRun
	breaks []watchlist.Break // the oldest first
	over   []int             // the PRs whose merges need no more watching
}

// A regression is a check that passed on one commit, and has only failed since.
type regression struct {
	check    pull.Check // as it first failed
	good     string
	suspects history  // the commits after good, from the one on which it first failed
	ours     []merged // among the suspects, oldest first
}

func (b base) judge() verdict {
	var v verdict
	var suspected []merged
	for _, r := range b.regressions() {
		suspected = append(suspected, r.ours...)
		patient := b.now.Sub(r.ours[len(r.ours)-1].at) < patience
		run := r.check.Run
		switch {
		case patient && (r.mayNarrow() || r.check.CanRerun() && !run.Finished):
		case r.check.CanRerun() && run.Finished && run.Attempt <= 1 && !slices.Contains(b.unrepeatable, run.ID):
			if !slices.Contains(v.reruns, run) {
				v.reruns = append(v.reruns, run)
			}
		default:
			v.add(b.breakFor(r))
			continue
		}
		// If this failure turns out to be chance, a later merge is the suspect.
		suspected = append(suspected, b.mergesSince(r.suspects[0].SHA)...)
	}
	slices.SortStableFunc(v.breaks, func(x, y watchlist.Break) int {
		return b.history.index(y.Bad) - b.history.index(x.Bad)
	})
	for _, m := range b.merges {
		if !slices.Contains(suspected, m) && !b.awaitsResult(m) {
			v.over = append(v.over, m.pr)
		}
	}
	return v
}

func (b base) mergesSince(sha string) []merged {
	since := b.history[:b.history.index(sha)+1]
	return slices.DeleteFunc(slices.Clone(b.merges), func(m merged) bool { return since.index(m.commit) < 0 })
}

// add makes one break of the checks that first failed on one commit. It keeps the surest account of the cause.
func (v *verdict) add(found watchlist.Break) {
	i := slices.IndexFunc(v.breaks, func(b watchlist.Break) bool { return b.Bad == found.Bad })
	switch {
	case i < 0:
		v.breaks = append(v.breaks, found)
	case found.Doubt == "" && v.breaks[i].Doubt != "":
		found.Checks = append(found.Checks, v.breaks[i].Checks...)
		v.breaks[i] = found
	default:
		v.breaks[i].Checks = append(v.breaks[i].Checks, found.Checks...)
	}
}

// regressions lists those that one of Felipe's merges may have caused.
func (b base) regressions() []regression {
	var found []regression
	for _, key := range b.history.keys(pull.Fail) {
		good := b.history.newest(key, pull.Pass)
		bad := good - 1
		for bad >= 0 && !hasResult(b.history[bad], key, pull.Fail) {
			bad--
		}
		if bad < 0 {
			continue // it has not failed since it last passed, or it never passed
		}
		r := regression{good: b.history[good].SHA, suspects: b.history[bad:good]}
		r.check, _ = b.history[bad].Checks.Find(key)
		for _, commit := range slices.Backward(r.suspects) {
			i := slices.IndexFunc(b.merges, func(m merged) bool { return m.commit == commit.SHA })
			if i >= 0 && !hasResult(commit, key, pull.Skipped) {
				r.ours = append(r.ours, b.merges[i])
			}
		}
		if len(r.ours) > 0 {
			found = append(found, r)
		}
	}
	return found
}

// mayNarrow reports whether an earlier suspect has yet to give its result, which would clear it or convict it.
func (r regression) mayNarrow() bool {
	return slices.ContainsFunc(r.suspects[1:], func(commit pull.BaseCommit) bool {
		if check, started := commit.Checks.Find(r.check.Key()); started {
			return check.Result == pull.Running
		}
		return len(commit.Checks.With(pull.Running)) > 0
	})
}

func (b base) breakFor(r regression) watchlist.Break {
	key := r.check.Key()
	found := watchlist.Break{
		Base: b.name, Checks: []watchlist.Check{key}, Good: r.good, Bad: r.suspects[0].SHA, At: b.now,
	}
	for _, m := range r.ours {
		found.PRs = append(found.PRs, m.pr)
	}
	// A push that the check leaves alone, as one of documents may be, is no reason to doubt.
	pushSuspected := false
	for _, commit := range slices.Backward(r.suspects) {
		switch {
		case commit.PR == 0:
			found.Pushed = append(found.Pushed, commit.SHA)
			pushSuspected = pushSuspected || hasResult(commit, key, pull.Fail, pull.Cancelled, pull.Running)
		case !slices.Contains(found.PRs, commit.PR) && !slices.Contains(found.Others, commit.PR):
			found.Others = append(found.Others, commit.PR)
		}
	}
	switch {
	case len(found.PRs)+len(found.Others) > 1 || pushSuspected:
		found.Doubt = "I cannot tell which of these changes is the cause"
	case r.ours[0].revert:
		found.Doubt = "that merge was itself a revert"
	}
	return found
}

// settledBy lists the PRs whose watch ends with a break: all, unless a merge is still in the base, the check has
// passed on it, and another has yet to.
func (b base) settledBy(ended watchlist.Break) []int {
	if !b.history.mends(ended) || b.history.revertOf(ended) >= 0 {
		return ended.PRs
	}
	return slices.DeleteFunc(slices.Clone(ended.PRs), func(pr int) bool {
		return slices.ContainsFunc(b.merges, func(m merged) bool { return m.pr == pr && b.awaitsResult(m) })
	})
}

// awaitsResult reports whether a check that may have passed before a merge has yet to say how it stands after it.
func (b base) awaitsResult(m merged) bool {
	age := b.now.Sub(m.at)
	at := b.history.index(m.commit)
	if at < 0 {
		return age < lag
	}
	since, before := b.history[:at+1], b.history[at+1:]
	// A check that ran neither on the merge nor just before it is for other paths.
	nearby := slices.Concat(b.history[at:at+1], before.lastTested())
	expected := nearby.keys(pull.Pass, pull.Fail, pull.Running, pull.Cancelled)
	return slices.ContainsFunc(expected, func(key watchlist.Check) bool {
		last := before.newest(key, pull.Pass, pull.Fail, pull.Running)
		switch {
		case last < 0 || hasResult(before[last], key, pull.Fail):
			return false
		case since.newest(key, pull.Pass) >= 0, hasResult(since[at], key, pull.Skipped):
			return false
		case hasResult(before[last], key, pull.Running), since.newest(key, pull.Running, pull.Cancelled) >= 0:
			return age < maxAge
		}
		return age < patience
	})
}
