package sandbox

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// A Result is how a check stands. Any other of GitHub's conclusions will do too.
type Result string

// The zero value is Pending.
const (
	Pending        Result = "PENDING"
	Success        Result = "SUCCESS"
	Failure        Result = "FAILURE"
	Skipped        Result = "SKIPPED"
	Neutral        Result = "NEUTRAL"
	Cancelled      Result = "CANCELLED"
	ActionRequired Result = "ACTION_REQUIRED"
)

// A Check is a check run, or a commit status.
type Check struct {
	Name        string
	Result      Result
	Summary     string
	Status      bool   // a commit status
	App         string // default: github-actions
	Workflow    string // default: CI
	Event       string // that started the workflow; default: pull_request
	NoJob       bool   // a workflow run with no job to show, as when it awaits approval
	Fresh       bool   // it starts a new run of its workflow, and the old run stays listed
	Log         string
	Annotations []Annotation
}

// An Annotation is a check run's note on a line.
type Annotation struct {
	Path    string
	Line    int
	Message string
	Level   string // default: failure
}

// One check named ci, in each of its usual states.
var (
	Green   = []Check{{Name: "ci", Result: Success}}
	Red     = []Check{{Name: "ci", Result: Failure}}
	Running = []Check{{Name: "ci", Result: Pending}}
)

const actions = "github-actions"

type run struct {
	Check
	id, suite int64
	at        time.Time
}

func (c Check) sameSuite(other Check) bool {
	return c.Status == other.Status && c.App == other.App && c.Workflow == other.Workflow && c.Event == other.Event
}

func (c Check) same(other Check) bool {
	return c.sameSuite(other) && (c.Name == other.Name || c.Status && strings.EqualFold(c.Name, other.Name))
}

func (c Check) passes() bool {
	return c.Result == Success || c.Result == Skipped || c.Result == Neutral
}

// SetChecks reports on a commit. A pending run finishes; a finished one is run again, and stays listed.
func (r *Repo) SetChecks(sha string, checks ...Check) {
	defer r.s.lock()()
	r.setChecks(sha, checks, r.s.now())
}

// SetChecks reports on the present head.
func (p PR) SetChecks(checks ...Check) {
	defer p.lock()()
	p.it.repo.setChecks(p.it.pr.head, checks, p.act("").at)
}

func (r *Repo) setChecks(sha string, checks []Check, at time.Time) {
	for _, c := range checks {
		c.Result, c.App, c.Workflow = cmp.Or(c.Result, Pending), cmp.Or(c.App, actions), cmp.Or(c.Workflow, "CI")
		c.Annotations = slices.Clone(c.Annotations)
		id := r.s.newID()
		next := &run{c, id, id, at}
		r.checks[sha] = append(slices.DeleteFunc(r.checks[sha], func(old *run) bool {
			if old.sameSuite(c) && !c.Fresh {
				next.suite = old.suite
			}
			return old.sameSuite(c) && old.NoJob || old.same(c) && !c.Status && old.Result == Pending
		}), next)
	}
}

// OnHead is the repository's CI. It is called for each new head of a PR, before the push is answered,
// and what it returns is reported on that head.
func (r *Repo) OnHead(ci func(pr PR, head string) []Check) {
	defer r.s.lock()()
	r.ci = ci
}

// OnTip is the CI of a branch. It is called for each new tip, and what it returns is reported on that commit.
func (r *Repo) OnTip(branch string, ci func(sha string) []Check) {
	defer r.s.lock()()
	r.tipCI[branch] = ci
}

// Checks lists what was reported on a commit, oldest first, superseded runs and statuses too.
func (r *Repo) Checks(sha string) []Check {
	defer r.s.lock()()
	var all []Check
	for _, c := range r.checks[sha] {
		one := c.Check
		one.Annotations = slices.Clone(one.Annotations)
		all = append(all, one)
	}
	return all
}

// Status is the newest commit status of that name. Its Result is empty if there is none.
func (r *Repo) Status(sha, name string) Check {
	for _, c := range slices.Backward(r.Checks(sha)) {
		if c.Status && strings.EqualFold(c.Name, name) {
			return c
		}
	}
	return Check{}
}

// newest leaves out what a later run or status has superseded.
func (r *Repo) newest(sha string) []*run {
	var kept []*run
	for _, c := range r.checks[sha] {
		kept = append(slices.DeleteFunc(kept, func(old *run) bool { return old.same(c.Check) }), c)
	}
	return kept
}

func (r *Repo) run(id int64) *run {
	for _, runs := range r.checks {
		if i := slices.IndexFunc(runs, func(c *run) bool { return c.id == id && !c.Status }); i >= 0 {
			return runs[i]
		}
	}
	return nil
}
