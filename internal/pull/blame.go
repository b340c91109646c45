package pull

import (
	"slices"
	"strings"
)

// A Blame sorts a PR's failed checks by whose fault they are.
type Blame struct {
	Own    Checks // the base does not share them, as far as is known
	Shared Checks // they fail on the base too
	Mended Checks // they failed on the base that the PR started from, and it passes them now
}

// A Line is the checks on consecutive commits of a base, starting with the commit in question. A commit on which a
// check is absent, skipped, cancelled or running says nothing of it, so the next one answers.
type Line []Checks

// A matcher picks the checks on the base that a PR's check is compared with.
type matcher func(Check) bool

// result is that of the first commit on which a matching check passed or failed. With none, it is Skipped.
func (l Line) result(matches matcher) Result {
	for _, commit := range l {
		switch {
		case slices.ContainsFunc(slices.Concat(commit.With(Fail), commit.cutShort()), matches):
			return Fail
		case slices.ContainsFunc(commit.With(Pass), matches):
			return Pass
		}
	}
	return Skipped
}

// cutShort lists the jobs of a matrix that were cancelled beside one that failed. Which fails first is chance.
func (c Checks) cutShort() []Check {
	return slices.DeleteFunc(c.With(Cancelled), func(cancelled Check) bool {
		return !slices.ContainsFunc(c.With(Fail), cancelled.sameMatrix)
	})
}

// sameMatrix goes by the names that GitHub gives: "test (ubuntu, 20)".
func (c Check) sameMatrix(other Check) bool {
	job, _, ok := strings.Cut(c.Name, " (")
	return ok && c.Workflow == other.Workflow && strings.HasPrefix(other.Name, job+" (")
}

// isJobless reports whether the check is a workflow run that had no job, as when its file does not parse.
func (c Check) isJobless() bool { return c.RunID == 0 && c.Run.ID != 0 }

// sameJob ignores the event, which differs between a PR and its base.
func (c Check) sameJob(other Check) bool { return c.Name == other.Name && c.Workflow == other.Workflow }

func (c Checks) hasJob(job Check) bool { return slices.ContainsFunc(c.List, job.sameJob) }

// counterparts matches the same job. If the base does not have it, it may do that work in a workflow of its own, so a
// namesake that the PR does not run matches too.
func (c Checks) counterparts(failed Check, tip Line) matcher {
	if failed.isJobless() { // once it is mended, the workflow shows only its jobs
		return func(other Check) bool {
			return other.Workflow == failed.Workflow && (other.isJobless() || other.Result == Pass)
		}
	}
	if slices.ContainsFunc(tip, func(commit Checks) bool { return commit.hasJob(failed) }) {
		return failed.sameJob
	}
	return func(other Check) bool { return failed.sameJob(other) || other.Name == failed.Name && !c.hasJob(other) }
}

// Blame compares the failed checks with those on the base: from its tip, and from where the PR may have started.
func (c Checks) Blame(tip Line, starts ...Line) Blame {
	var b Blame
	for _, failed := range c.FailedBuilds().List {
		matches := c.counterparts(failed, tip)
		now := tip.result(matches)
		startedRed := slices.ContainsFunc(starts, func(start Line) bool { return start.result(matches) == Fail })
		switch {
		case startedRed && now == Pass:
			b.Mended.List = append(b.Mended.List, failed)
		case startedRed, now == Fail:
			b.Shared.List = append(b.Shared.List, failed)
		default:
			b.Own.List = append(b.Own.List, failed)
		}
	}
	return b
}

// SettledAtTip reports whether a longer line from the base's tip could not change the blame.
func (c Checks) SettledAtTip(tip Line) bool {
	open := func(failed Check) bool { return tip.result(failed.sameJob) == Skipped }
	return !slices.ContainsFunc(c.FailedBuilds().List, open)
}

// SettledAtStart reports whether start has a result for each failed check that the base passes now. A search for
// the others would be in vain wherever a check runs only on PRs.
func (c Checks) SettledAtStart(tip, start Line) bool {
	open := func(failed Check) bool {
		matches := c.counterparts(failed, tip)
		return tip.result(matches) == Pass && start.result(matches) == Skipped
	}
	return !slices.ContainsFunc(c.FailedBuilds().List, open)
}

// HasOwn reports whether any failure is the PR's own.
func (b Blame) HasOwn() bool { return len(b.Own.List) > 0 }

// Waits reports whether nothing can be done about the failures until the base is mended.
func (b Blame) Waits() bool { return !b.HasOwn() && len(b.Shared.List) > 0 }

// Rebases reports whether a rebase should clear every failure.
func (b Blame) Rebases() bool { return !b.HasOwn() && !b.Waits() && len(b.Mended.List) > 0 }

// Unapproved lists the workflows that do not start until a person approves them. They count as running.
func (c Checks) Unapproved() []string {
	var names []string
	for _, check := range c.With(Running) {
		if check.Run.AwaitsApproval {
			names = append(names, check.Name)
		}
	}
	return names
}
