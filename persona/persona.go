// Package persona is Felipe's judgement without its model.
//
// [Policy.Judge] works out which decisions the [Facts] of a pull request allow, and says why for each
// rule. A model only ever picks among those: [Verdict.Admit] turns any other choice into a defer. The
// package also finds duplicates, decides by rules alone when there is no model, and weighs what
// operators made of earlier decisions.
package persona

import "time"

// A Policy is the owner's limits.
type Policy struct {
	ApproveMaxLines int
	ReviewMaxLines  int // under this, an approval is allowed after a full review
	RebaseMaxLines  int
	SplitMinLines   int
	StaleAfter      time.Duration
	ProtectedPaths  []string // doublestar globs, compared without regard to letter case
	RequireChecks   bool
}

// Checks is what all the checks on a head amount to.
type Checks string

// The zero value is the cautious one.
const (
	ChecksUnreadable Checks = ""
	ChecksNone       Checks = "none" // nothing ran, or all of it was skipped
	ChecksRunning    Checks = "running"
	ChecksCancelled  Checks = "cancelled" // no pass, and no evidence against the PR
	ChecksFailed     Checks = "failed"
	ChecksPassed     Checks = "passed"
)

func (c Checks) String() string {
	if c == ChecksUnreadable {
		return "unreadable"
	}
	return string(c)
}

// Mergeability says whether a PR conflicts with its base.
type Mergeability string

// GitHub works it out in the background, so it starts out unknown.
const (
	MergeUnknown Mergeability = ""
	Mergeable    Mergeability = "mergeable"
	Conflicting  Mergeability = "conflicting"
)

// Facts are what is known about one head of a pull request.
type Facts struct {
	Open      bool
	Draft     bool
	Trusted   bool     // from a branch of the repository itself, or by an operator
	Lines     int      // additions plus deletions, less those that the owner leaves uncounted
	Paths     []string // both names of a renamed file
	Unseen    []string // paths whose change the model cannot read in full
	Overflow  []string // paths that one prompt has no room for, so that only a full review reads them
	Unusual   bool     // it makes a file executable, or deletes one
	Objectors []string // reviewers with a standing request for changes

	DependencyBot bool // by Dependabot or Renovate, which drop an update whose PR is closed

	Checks       Checks
	FailsOnBase  bool // every failed check fails on the base too
	FailsAlone   bool // a failed check is known not to
	MendedOnBase bool // every one failed on the base that the PR started from, and passes there now
	Rerunnable   bool // an Actions job failed or was cancelled
	FailedAgain  bool // such a job had been re-run, by anybody
	Unapproved   bool // a workflow awaits a person's approval
	Mergeability Mergeability
	Behind       bool
	Conflicts    int // files
	InBase       bool
	Rivals       []Rival // the most alike first

	Waited        time.Duration // since the queue issue was opened
	Decisions     int           // Felipe's earlier ones on this PR
	RebaseDecided bool          // one of them was approve rebase, for this head
	RerunDecided  bool          // this head was to be re-run before
	Unanswered    bool          // this head got an instruction, and no push in time
	Reserved      bool          // an operator undid a decision, so only operators decide
	Overruled     bool          // on an earlier issue, an operator held it or asked for something else of this head
	Brake         Brake
}

// A Rival is another open pull request that looks like the same change.
type Rival struct {
	Number    int
	Identical bool
	Better    bool // of the two, the rival should survive
	Unsettled bool // which of them should may change when the rival's checks finish
}

// A Standing is what decides which of two duplicates survives.
type Standing struct {
	Checks       Checks
	Mergeability Mergeability
	Opened       time.Time
	Number       int
}

// Beats orders duplicates: green before red, mergeable before conflicting, then the oldest. Where
// checks cannot be read, neither beats the other.
func (s Standing) Beats(other Standing) bool {
	rank := map[Checks]int{ChecksPassed: 1, ChecksFailed: -1}
	switch {
	case s.Checks == ChecksUnreadable || other.Checks == ChecksUnreadable:
		return false
	case rank[s.Checks] != rank[other.Checks]:
		return rank[s.Checks] > rank[other.Checks]
	case (s.Mergeability == Conflicting) != (other.Mergeability == Conflicting):
		return other.Mergeability == Conflicting
	case !s.Opened.Equal(other.Opened):
		return s.Opened.Before(other.Opened)
	}
	return s.Number < other.Number
}

// Survivor is the better rival that a denial would give way to, an identical one if there is one.
func (f Facts) Survivor() (Rival, bool) {
	var best Rival
	for _, r := range f.Rivals {
		if r.Better && (!best.Better || r.Identical && !best.Identical) {
			best = r
		}
	}
	return best, best.Better
}
