package facts

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/text"
)

// maxExplained is how many failed checks get their annotations and log read.
const maxExplained = 4

// A Failure is a failed check and what it said.
type Failure struct {
	pull.Check
	OnBase   bool   // the same check fails on the tip of the base
	BaseRead bool   // or that is not known
	Output   string // its summary, annotations and the end of its log
}

// Failures explains a PR's failed checks in about budget bytes. What cannot be read is left out: logs
// expire, and a token need not have the right to them.
func Failures(ctx context.Context, gh *github.Client, pr pull.Snapshot, budget int) []Failure {
	failed := pr.Checks.With(pull.Fail)
	if len(failed) == 0 {
		return nil
	}
	failures := make([]Failure, len(failed))
	var base pull.Checks
	_ = loop.Together(func() (err error) {
		base, err = gh.Checks(ctx, pr.PR.Repo, pr.BaseTip)
		return err
	}, func() error {
		return cmp.Or(loop.Each(len(failed), maxExplained, func(i int) error {
			failures[i].Check = failed[i]
			if i < maxExplained {
				failures[i].Output = output(ctx, gh, pr.PR.Repo, failed[i], budget/min(len(failed), maxExplained))
			}
			return nil
		})...)
	})
	compareWith(base, failures)
	return failures
}

func compareWith(base pull.Checks, failures []Failure) {
	for i := range failures {
		failures[i].OnBase, failures[i].BaseRead = slices.Contains(base.Names(pull.Fail), failures[i].Name), base.Read
	}
}

// weighFailures says whose fault the failures are.
func (e *Evidence) weighFailures() {
	e.Facts.FailsAlone = slices.ContainsFunc(e.Failures, func(f Failure) bool { return f.BaseRead && !f.OnBase })
	e.Facts.FailsOnBase = len(e.Failures) > 0 && !slices.ContainsFunc(e.Failures, func(f Failure) bool { return !f.OnBase })
}

func output(ctx context.Context, gh *github.Client, repo string, check pull.Check, budget int) string {
	said := text.Head(check.Summary, budget/4)
	if check.RunID != 0 {
		notes, _ := gh.Annotations(ctx, repo, check.RunID)
		said += "\n" + text.Head(strings.Join(notes, "\n"), budget/3)
	}
	if check.Actions {
		log, _ := gh.JobLog(ctx, repo, check.RunID, budget-len(said))
		said = strings.TrimSpace(said) + "\n" + log
	}
	return strings.TrimSpace(text.Printable(said))
}
