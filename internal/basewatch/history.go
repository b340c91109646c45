package basewatch

import (
	"slices"
	"time"

	"felipe/internal/pull"
	"felipe/internal/watchlist"
)

const (
	// maxCommits of a base are read. A merge that lies deeper is too old to revert.
	maxCommits = 300
	// lookback is how far before a merge a check's last result is looked for.
	lookback = 50
)

// A merged is one of Felipe's unasked merges that has happened.
type merged struct {
	pr     int
	commit string // the base's tip after it
	at     time.Time
	revert bool
}

// A history is a base's line of first parents, newest first, with only the checks that test a push.
type history []pull.BaseCommit

// newHistory leaves out the checks that say nothing of the base. GitHub also hangs on a branch's tip the runs for
// a comment, a schedule or a PR from that branch, and to re-run one of those could do harm.
func newHistory(commits []pull.BaseCommit, merges []merged) history {
	h := slices.Clone(commits)
	for i, commit := range h {
		h[i].Checks.List = slices.DeleteFunc(slices.Clone(commit.Checks.List), func(c pull.Check) bool {
			return c.IsReview() || c.Run.AwaitsApproval || c.Run.ID != 0 && c.Run.Event != "push"
		})
		// GitHub is slow to say which PR a commit came from, and only reliable on the default branch.
		if at := slices.IndexFunc(merges, func(m merged) bool { return m.commit == commit.SHA }); at >= 0 {
			h[i].PR = merges[at].pr
		}
	}
	return h
}

// index is -1 for a commit that is not there.
func (h history) index(sha string) int {
	return slices.IndexFunc(h, func(c pull.BaseCommit) bool { return c.SHA == sha })
}

// hasResult reports whether a commit has the check, with one of these results.
func hasResult(commit pull.BaseCommit, key watchlist.Check, results ...pull.Result) bool {
	check, found := commit.Checks.Find(key)
	return found && slices.Contains(results, check.Result)
}

// newest is the index of the newest commit on which the check has one of these results, or -1.
func (h history) newest(key watchlist.Check, results ...pull.Result) int {
	return slices.IndexFunc(h, func(c pull.BaseCommit) bool { return hasResult(c, key, results...) })
}

// keys lists the checks that have one of these results anywhere, once each.
func (h history) keys(results ...pull.Result) []watchlist.Check {
	var keys []watchlist.Check
	for _, commit := range h {
		for _, check := range commit.Checks.With(results...) {
			if !slices.Contains(keys, check.Key()) {
				keys = append(keys, check.Key())
			}
		}
	}
	return keys
}

// lastTested is the newest commit that has any check, alone, or nothing.
func (h history) lastTested() history {
	if i := slices.IndexFunc(h, func(c pull.BaseCommit) bool { return len(c.Checks.List) > 0 }); i >= 0 {
		return h[i : i+1]
	}
	return nil
}

// covers reports whether enough has been read to judge what happened at and after these commits.
func (h history) covers(commits []string) bool {
	oldest := 0
	for _, sha := range commits {
		if h.index(sha) < 0 {
			return len(h) >= maxCommits
		}
		oldest = max(oldest, h.index(sha))
	}
	since, before := h[:oldest+1], h[oldest+1:]
	unknown := func(key watchlist.Check) bool { return before.newest(key, pull.Pass, pull.Fail) < 0 }
	return len(before) >= lookback ||
		before.lastTested() != nil && !slices.ContainsFunc(since.keys(pull.Fail), unknown)
}

// mends reports whether each check of a break has passed since.
func (h history) mends(b watchlist.Break) bool {
	bad := h.index(b.Bad)
	return !slices.ContainsFunc(b.Checks, func(key watchlist.Check) bool {
		if bad >= 0 {
			return h[:bad+1].newest(key, pull.Pass) < 0
		}
		// The branch was rewritten or deleted, or has moved far on. Only its newest result can be trusted.
		last := h.newest(key, pull.Pass, pull.Fail)
		return len(h) > 0 && (last < 0 || hasResult(h[last], key, pull.Fail))
	})
}

// revertOf is the index of the commit that merged a break's revert, or -1.
func (h history) revertOf(b watchlist.Break) int {
	return slices.IndexFunc(h, func(c pull.BaseCommit) bool { return b.Revert != 0 && c.PR == b.Revert })
}

// failsAfterRevert reports whether a check of a break has failed again since its revert was merged.
func (h history) failsAfterRevert(b watchlist.Break) bool {
	at := h.revertOf(b)
	return slices.ContainsFunc(b.Checks, func(key watchlist.Check) bool { return h[:at+1].newest(key, pull.Fail) >= 0 })
}

// doneWithout is when a commit first finished its checks with none of a break's among them, since those last ran.
// They were removed or renamed, or are for other paths. It is zero if there is no such commit.
func (h history) doneWithout(b watchlist.Break) (at time.Time) {
	for _, commit := range h {
		ran := func(key watchlist.Check) bool { _, found := commit.Checks.Find(key); return found }
		if slices.ContainsFunc(b.Checks, ran) {
			break
		}
		if len(commit.Checks.List) > 0 && len(commit.Checks.With(pull.Running)) == 0 {
			byTime := func(x, y pull.Check) int { return x.Finished.Compare(y.Finished) }
			at = slices.MaxFunc(commit.Checks.List, byTime).Finished
		}
	}
	return at
}
