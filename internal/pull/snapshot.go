// Package pull describes a pull request at one moment, and works out from that alone what its checks
// amount to and what keeps it from merging. It reads nothing.
package pull

import (
	"path"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/persona"
)

// NeedsHuman is the label of a deferred issue, and of a PR that asks to be escalated at once.
const NeedsHuman = "needs-human-review"

// A State is open, closed or merged, in GitHub's words.
type State string

// A merged PR is not Closed.
const (
	Open   State = "OPEN"
	Closed State = "CLOSED"
	Merged State = "MERGED"
)

// A MergeState is GitHub's mergeStateStatus.
type MergeState string

// The states that matter here. Any other is unknown.
const (
	Clean    MergeState = "CLEAN"
	HasHooks MergeState = "HAS_HOOKS"
	Unstable MergeState = "UNSTABLE" // optional checks fail or still run
	Blocked  MergeState = "BLOCKED"
	Behind   MergeState = "BEHIND"
	Dirty    MergeState = "DIRTY"
)

// IsApp reports whether a login is a GitHub App's. No person's login can end this way.
func IsApp(login string) bool {
	return strings.HasSuffix(login, "[bot]")
}

// MatchRepo reports whether owner/name fits a glob, in any letter case. A glob that does not parse fits nothing.
func MatchRepo(glob, repo string) bool {
	matches, _ := path.Match(strings.ToLower(glob), strings.ToLower(repo))
	return matches
}

// Has reports whether a list of logins or labels holds name. GitHub ignores letter case in both.
func Has(list []string, name string) bool {
	return slices.ContainsFunc(list, func(s string) bool { return strings.EqualFold(s, name) })
}

// A Brief is the part of a pull request that is cheap to read for a hundred at a time.
type Brief struct {
	hitl.Target        // under the repository's present name
	ID          string // GraphQL's
	URL         string
	CloneURL    string // of the base repository
	Title       string
	State       State
	Draft       bool
	Author      string // empty for a deleted account
	Branch      string // of the head
	BaseTip     string // empty if the base branch is gone
	Fork        bool
	CreatedAt   time.Time
}

// A Snapshot is all that bears on merging a pull request.
type Snapshot struct {
	Brief
	Body          string
	Labels        []string
	ClosedAt      time.Time
	MergedBy      string
	HeadRepo      string // empty if the fork is gone
	HeadCloneURL  string
	DefaultBranch string
	LongLived     bool // its branch is one of the repository's, and outlives it
	NoForcePush   bool // a rule of its branch says so
	Finished      bool // it is Copilot's draft, and Copilot has asked for a review
	Editable      bool // maintainers may push to the fork's branch

	Mergeability persona.Mergeability
	MergeState   MergeState
	Checks       Checks
	Watch        Watch
	Opinions     []Opinion // each reviewer's standing one
	Requested    []string  // people and Apps whose review is awaited
	Asked        []string  // those of them, and Team, that were not asked automatically as code owners
	NeedsReview  bool      // GitHub's rules want more approvals
	Underneath   hitl.Ref  // the open PR whose branch is this one's base
	Stranded     string    // says so if that PR has ended and left this one on its branch
	NewBase      string    // what that PR was merged into, if it was: this one belongs there now
	BaseMerged   int       // a merged PR from the base branch, if it is unclear whether that branch is still in use
	AutoMergeBy  string    // who armed auto-merge, if it is armed
	MergeQueue   bool      // the base branch has one
	Queued       bool
	Methods      []Method // that the repository allows
	Acts         []Act    // oldest first
	Classic      Rules    // from classic branch protection

	// Inherited are the tips of what the head took from PRs underneath it, whose commits have since been replaced by a
	// squash or a rebase. Until a rebase drops them, a merge would undo whatever this PR removes of their changes.
	Inherited []string
	// MergedWithin is a merged PR that held all of this one's commits. A merge would undo what that one did after them.
	MergedWithin int
}

// An Opinion is a standing approval or request for changes.
type Opinion struct {
	ID       int64
	Author   string
	Approves bool
	Head     string
	Writer   bool // its author can push to the repository
	Body     string
	At       time.Time
}

// Objectors lists those who request changes and count: writers, Apps, and the given operators.
func (s Snapshot) Objectors(operators []string) []string {
	var logins []string
	for _, o := range s.Opinions {
		if !o.Approves && (o.Writer || IsApp(o.Author) || Has(operators, o.Author)) {
			logins = append(logins, o.Author)
		}
	}
	return logins
}

// Settled reports whether GitHub has finished working out whether the PR can merge.
func (s Snapshot) Settled() bool {
	return s.State != Open || s.Mergeability != persona.MergeUnknown && s.MergeState != "UNKNOWN" && s.MergeState != ""
}

// Standing is how the PR ranks among duplicates.
func (s Snapshot) Standing() persona.Standing {
	return persona.Standing{
		Checks:       s.Checks.State(),
		Mergeability: s.Mergeability,
		Opened:       s.CreatedAt,
		Number:       s.PR.Number,
	}
}

// Update brings the facts that a snapshot holds up to date. operators is as for Objectors.
func (s Snapshot) Update(f *persona.Facts, operators []string) {
	f.Open = s.State == Open
	f.Draft = s.Unfinished()
	f.DependencyBot = s.Bot() != ""
	f.Rerunnable = len(s.Checks.Rerunnable()) > 0
	f.FailedAgain = slices.ContainsFunc(s.Checks.Rerunnable(), WorkflowRun.WasRerun)
	f.Unapproved = len(s.Checks.Unapproved()) > 0
	f.Objectors = s.Objectors(operators)
	f.Checks = s.Checks.State()
	if s.Settled() {
		f.Mergeability = s.Mergeability
		f.Behind = s.BlockedBy(IsBehind) != "" || s.MergeState == Behind
		switch {
		case f.Conflicts > 0: // GitHub's answer can trail the base
			f.Mergeability = persona.Conflicting
		case len(s.Inherited) > 0 && s.Mergeability == persona.Conflicting: // but not in its own commits
			f.Mergeability, f.Behind = persona.Mergeable, true
		}
	}
}

// IsRevert reports whether Felipe opened the PR to undo another.
func (s Snapshot) IsRevert() bool {
	m, _ := hitl.ParseMarker(s.Body)
	return m.Kind == hitl.KindRevert
}

// Unpushable says why the login self may not push to the PR's branch, or nothing.
func (s Snapshot) Unpushable(self string) string {
	switch {
	case s.Bot() != "":
		return string(s.Bot()) + " would stop updating its branch if I pushed to it"
	case s.Fork && (s.HeadRepo == "" || !s.Editable && !strings.EqualFold(s.Author, self)):
		return "its branch is in a fork that maintainers may not push to"
	case !s.Fork && s.Branch == s.DefaultBranch:
		return "its branch is the repository's default branch, which I never rewrite"
	}
	return ""
}
