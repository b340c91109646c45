package facts

import (
	"context"
	"fmt"
	"slices"

	"felipe/internal/change"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/persona"
)

const (
	maxLookAlikes = 3
	rivalBytes    = 2500
)

// A Rival is a look-alike with what a reader needs to judge it.
type Rival struct {
	persona.Rival
	PR   pull.Snapshot
	Diff change.Shown // from AddDetails
}

// shortlist keeps every identical rival, as the best of those has to be found, and the closest others.
func shortlist(matches []persona.Match, rivals map[int]bool) []persona.Match {
	var kept []persona.Match
	others := 0
	for _, m := range matches {
		if !rivals[m.Number] {
			continue
		}
		if !m.Identical {
			others++
		}
		if m.Identical || others <= maxLookAlikes {
			kept = append(kept, m)
		}
	}
	return kept
}

// rivals lists the PR's look-alikes. Of identical ones it keeps only the best, so that they all give way
// to the same survivor.
func (s *Survey) rivals(pr pull.Snapshot) ([]Rival, error) {
	var twin, alike []Rival
	for _, m := range s.matches[pr.PR.Number] {
		if err := s.failed[m.Number]; err != nil {
			return nil, fmt.Errorf("a look-alike of %s: %w", pr.PR, err)
		}
		other, ok := s.others[m.Number]
		if !ok || other.Base != pr.Base || !m.Identical && shareParent(pr, other) {
			continue
		}
		better := other.Standing().Beats(pr.Standing())
		r := Rival{Rival: persona.Rival{Number: m.Number, Identical: m.Identical, Better: better}, PR: other}
		if other.Checks.State() == persona.ChecksRunning {
			green, red := other.Standing(), other.Standing()
			green.Checks, red.Checks = persona.ChecksPassed, persona.ChecksFailed
			r.Unsettled = green.Beats(pr.Standing()) != red.Beats(pr.Standing())
		}
		if !m.Identical {
			alike = append(alike, r)
		} else if twin == nil || other.Standing().Beats(twin[0].PR.Standing()) {
			twin = []Rival{r}
		}
	}
	return slices.Concat(twin, alike), nil
}

// shareParent reports whether two PRs hold the commits of one PR that they were stacked on. Those alone make them look
// alike, until one is rebased.
func shareParent(a, b pull.Snapshot) bool {
	return slices.ContainsFunc(a.Inherited, func(tip string) bool { return slices.Contains(b.Inherited, tip) })
}

func (s *Survey) show(ctx context.Context, r *Rival) error {
	if r.Identical {
		return nil
	}
	diff, err := s.repo.Diff(ctx, shownPair(r.PR.Brief), indexBytes)
	if err != nil {
		return fmt.Errorf("diff of %s: %w", r.PR.PR, err)
	}
	// A rival is only compared, never approved, so a cut hunk is better than none.
	rival := change.Of(diff.Files, change.Options{Budget: rivalBytes, Secrets: s.g.gh.Secrets().Certain()})
	r.Diff = rival.Fit()
	if r.Diff.Text == "" {
		rival.Budget = indexBytes
		r.Diff.Text = text.Head(rival.Fit().Text, rivalBytes)
	}
	r.Diff.Text = scanFiles(diff.Files).Redact(r.Diff.Text)
	return nil
}
