package pull

import (
	"slices"
	"strings"
	"time"

	"felipe/persona"
)

// The names under which Felipe's own reviewers report.
const (
	RoomStatusPrefix = "room-review/"
	CIStatus         = "semantic-review"
	CIJob            = "felipe-review"
)

// A Result is how one check stands.
type Result int

// The zero value is the cautious one.
const (
	Fail Result = iota
	Running
	Cancelled
	Skipped // or neutral
	Pass
)

// ResultOf reads a check run's status and conclusion, or a commit status's state given as both.
func ResultOf(status, conclusion string) Result {
	switch {
	case conclusion == "PENDING", conclusion == "EXPECTED", conclusion == "STALE",
		status != "COMPLETED" && status != conclusion:
		return Running
	case conclusion == "SUCCESS":
		return Pass
	case conclusion == "SKIPPED", conclusion == "NEUTRAL":
		return Skipped
	case conclusion == "CANCELLED":
		return Cancelled
	}
	return Fail
}

// A Check is a check run, a commit status, or a workflow run that has no job to show for its state.
type Check struct {
	Name     string
	Workflow string // with Name, what is the same job on a PR and its base: the App and workflow
	Source   string // with Name, what a later run supersedes: the App, workflow and event
	AppID    int64  // zero for a commit status or a workflow run
	RunID    int64  // likewise
	Actions  bool   // RunID is also an Actions job's, which has a log
	Run      WorkflowRun
	Result   Result
	Summary  string
	URL      string
	Finished time.Time
}

// IsReview reports whether the check is one of Felipe's reviewers, which says nothing of the build.
func (c Check) IsReview() bool {
	name := strings.ToLower(c.Name)
	return name == CIStatus || name == CIJob || strings.HasPrefix(name, RoomStatusPrefix)
}

// Checks are the checks on one commit. The zero value means that they could not be read.
type Checks struct {
	Read bool
	List []Check
}

// FoldChecks keeps each check's newest run. GitHub goes on listing the superseded ones, in no set order.
func FoldChecks(all []Check) Checks {
	type key struct{ source, name string }
	at := map[key]int{}
	folded := Checks{Read: true}
	for _, c := range all {
		k := key{c.Source, c.Name}
		if i, seen := at[k]; !seen {
			at[k] = len(folded.List)
			folded.List = append(folded.List, c)
		} else if c.RunID > folded.List[i].RunID {
			folded.List[i] = c
		}
	}
	return folded
}

// State sums the checks up. While any runs, the sum is Running, even if another has failed.
func (c Checks) State() persona.Checks {
	switch {
	case !c.Read:
		return persona.ChecksUnreadable
	case len(c.With(Running)) > 0:
		return persona.ChecksRunning
	case len(c.FailedBuilds().List) > 0:
		return persona.ChecksFailed
	case len(c.With(Cancelled)) > 0:
		return persona.ChecksCancelled
	case slices.ContainsFunc(c.With(Pass), func(c Check) bool { return !c.IsReview() }):
		return persona.ChecksPassed
	}
	return persona.ChecksNone
}

// FailedBuilds keeps the checks that failed, other than Felipe's reviewers.
func (c Checks) FailedBuilds() Checks {
	return Checks{Read: c.Read, List: slices.DeleteFunc(c.With(Fail), Check.IsReview)}
}

// FailedReviews names those of Felipe's reviewers that request changes, or could not review.
func (c Checks) FailedReviews() []string {
	isBuild := func(check Check) bool { return !check.IsReview() }
	return Checks{List: slices.DeleteFunc(c.With(Fail), isBuild)}.Names(Fail)
}

// With lists the checks that have one of these results.
func (c Checks) With(results ...Result) []Check {
	var found []Check
	for _, check := range c.List {
		if slices.Contains(results, check.Result) {
			found = append(found, check)
		}
	}
	return found
}

// Names lists the names of the checks that have one of these results.
func (c Checks) Names(results ...Result) []string {
	var names []string
	for _, check := range c.With(results...) {
		names = append(names, check.Name)
	}
	return names
}

// Missing lists the required checks that have not reported at all.
func (c Checks) Missing(required []string) []string {
	reported := c.Names(Fail, Running, Cancelled, Skipped, Pass)
	return slices.DeleteFunc(slices.Clone(required), func(name string) bool { return Has(reported, name) })
}
