package facts

import (
	"context"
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
	OnBase bool   // the same check fails on the base
	Mended bool   // it did, and the base passes it now
	Output string // its summary, annotations and the end of its log
}

// Failures explains a PR's failed checks in about budget bytes. What cannot be read is left out: logs
// expire, and a token need not have the right to them.
func Failures(ctx context.Context, gh *github.Client, pr pull.Snapshot, blame pull.Blame, budget int) []Failure {
	var failures []Failure
	for _, c := range pr.Checks.FailedBuilds().List {
		_, onBase := blame.Shared.Find(c.Key())
		_, mended := blame.Mended.Find(c.Key())
		failures = append(failures, Failure{Check: c, OnBase: onBase, Mended: mended})
	}
	explained := min(len(failures), maxExplained)
	loop.Each(explained, maxExplained, func(i int) error {
		failures[i].Output = output(ctx, gh, pr.PR.Repo, failures[i].Check, budget/explained)
		return nil
	})
	return failures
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
