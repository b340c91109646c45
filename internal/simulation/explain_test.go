package simulation

import (
	"slices"

	"felipe/internal/journal"
	"felipe/internal/loop"
	"felipe/internal/status"
)

// mayProveImpossible are the steps that only trying can tell from a defer.
var mayProveImpossible = []loop.Outcome{loop.Rebased, loop.Split, loop.Undone}

// explainThenResume holds explain to what resume then does. Nothing else happens in between.
func (p *process) explainThenResume(subjects []*subject) ([]loop.Item, error) {
	defer func(was bool) { p.calm = was }(p.calm)
	p.calm = true

	reader := &status.Reader{GitHub: p.gh, Git: p.git, Settings: p.cfg, Journal: journal.Journal{Dir: p.cfg.StateDir}}
	foretold := map[int]loop.Outcome{}
	for _, c := range p.subjects {
		if open := p.openIssues(c); len(open) > 0 {
			e, err := reader.Explain(p.ctx, open[0].Ref())
			if err == nil && e.Err == "" {
				foretold[e.Issue] = e.Resume
			}
		}
	}
	items, err := p.resume(subjects)
	if err != nil {
		return items, err
	}
	for _, item := range items {
		want, explained := foretold[item.Issue]
		delete(foretold, item.Issue)
		switch {
		case !explained, item.Outcome == loop.Failed:
		case want == "" && slices.Contains(decideOutcomes, item.Outcome): // resume handed it to decide
		case item.Outcome == loop.Deferred && slices.Contains(mayProveImpossible, want):
		case item.Outcome != want:
			p.failf("explain foretold %q for #%d, and resume did %+v", want, item.Issue, item)
		default:
			p.outcomes = append(p.outcomes, "explain foretells")
		}
		if item.Outcome.Acted() { // that may have changed the other PRs
			return items, nil
		}
	}
	for issue, want := range foretold {
		if want != "" {
			p.failf("explain foretold %q for #%d, and resume passed it by", want, issue)
		}
	}
	return items, nil
}

var decideOutcomes = []loop.Outcome{loop.Posted, loop.Deferred, loop.Advised, loop.Waiting, loop.Skipped}
