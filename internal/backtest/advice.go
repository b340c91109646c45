package backtest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"felipe/internal/plan"
)

// A tweak is one change to a repository's rules. None lifts a protected path or allows a risk signal: those are
// not questions that a count should settle.
type tweak struct {
	key, value string // as policy.toml has them
	setting    string
	apply      func(*plan.Policy)
}

var everything = plan.Uncounted{Generated: true, Tests: true, Docs: true}

func number(key string, n int, apply func(*plan.Policy)) tweak {
	return tweak{key, fmt.Sprint(n), fmt.Sprintf("FELIPE_%s=%d", strings.ToUpper(key), n), apply}
}

// tweaks lists what could be loosened, the mildest first. Of one key's values, only the first that helps is advised.
func tweaks(p plan.Policy) []tweak {
	var all []tweak
	if p.Uncounted != everything {
		all = append(all, tweak{
			"uncounted", `["generated", "tests", "docs"]`, "FELIPE_UNCOUNTED=generated,tests,docs",
			func(p *plan.Policy) { p.Uncounted = everything },
		})
	}
	for _, n := range []int{800, 1500} {
		if n > p.ReviewMaxLines {
			all = append(all, number("review_max_lines", n, func(p *plan.Policy) { p.ReviewMaxLines = n }))
		}
	}
	if n := p.ApproveMaxLines; n > p.RebaseMaxLines {
		all = append(all, number("rebase_max_lines", n, func(p *plan.Policy) { p.RebaseMaxLines = n }))
	}
	if p.RequireChecks {
		all = append(all, tweak{
			"require_checks", "false", "FELIPE_REQUIRE_CHECKS=false", func(p *plan.Policy) { p.RequireChecks = false },
		})
	}
	return all
}

// A count is of PRs, by what people did with them.
type count struct{ merged, closed int }

func (c *count) add(r Result) {
	if r.merged() {
		c.merged++
	} else {
		c.closed++
	}
}

// A step is one tweak, or two that only help together, with the PRs that it lets through after the steps before it.
type step struct {
	tweaks []tweak
	gain   count
}

func (s step) on(p plan.Policy) plan.Policy {
	for _, t := range s.tweaks {
		t.apply(&p)
	}
	return p
}

// bestStep finds what lets the most merged PRs through. Its gain is zero if nothing does.
func bestStep(kept []Result, p plan.Policy) step {
	var best step
	helped := map[string]bool{}
	try := func(together ...tweak) {
		s, keys := step{tweaks: together}, ""
		for _, t := range together {
			keys += t.key + " "
		}
		if helped[keys] {
			return
		}
		for _, r := range kept {
			if len(r.trial.inTheWay(s.on(p))) == 0 {
				s.gain.add(r)
			}
		}
		helped[keys] = s.gain.merged > 0
		if cmp.Or(cmp.Compare(s.gain.merged, best.gain.merged), cmp.Compare(best.gain.closed, s.gain.closed)) > 0 {
			best = s
		}
	}
	all := tweaks(p)
	for _, t := range all {
		try(t)
	}
	if best.gain.merged > 0 {
		return best
	}
	for i, first := range all {
		for _, second := range all[i+1:] {
			try(first, second)
		}
	}
	return best
}

func bestSteps(kept []Result, p plan.Policy) []step {
	var steps []step
	for {
		s := bestStep(kept, p)
		if s.gain.merged == 0 {
			return steps
		}
		steps, p = append(steps, s), s.on(p)
		kept = slices.DeleteFunc(slices.Clone(kept), func(r Result) bool { return len(r.trial.inTheWay(p)) == 0 })
	}
}

// Advice says which rules kept one repository's PRs from approval, and what would change that. It asks no model.
func Advice(results []Result, hasPolicyFile bool) string {
	var all, keptCount count
	var kept []Result
	for _, r := range results {
		if r.trial != nil {
			all.add(r)
		}
		if len(r.KeptBy) > 0 {
			keptCount.add(r)
			kept = append(kept, r)
		}
	}
	if len(kept) == 0 {
		return ""
	}
	var b strings.Builder
	fmt.Fprintf(&b, "\nThe rules kept %d of %d merged and %d of %d closed pull requests from approval:\n",
		keptCount.merged, all.merged, keptCount.closed, all.closed)
	writeCauses(&b, kept)
	v := kept[0].trial.view // under the repository's present name, which is what the rules go by
	writeSteps(&b, v.PR.PR.Repo, bestSteps(kept, v.Policy), hasPolicyFile)
	return b.String()
}

func writeCauses(b *strings.Builder, kept []Result) {
	counts := map[string]count{}
	for _, r := range kept {
		for _, rule := range r.KeptBy {
			c := counts[rule]
			c.add(r)
			counts[rule] = c
		}
	}
	rules := slices.SortedFunc(maps.Keys(counts), func(x, y string) int {
		return cmp.Or(cmp.Compare(counts[y].merged, counts[x].merged), cmp.Compare(x, y))
	})
	b.WriteString("  MERGED  CLOSED  CAUSE\n")
	for _, rule := range rules {
		cause := cmp.Or(causes[rule], "the rule "+rule)
		fmt.Fprintf(b, "  %6d  %6d  %s\n", counts[rule].merged, counts[rule].closed, cause)
	}
}

func writeSteps(b *strings.Builder, repo string, steps []step, hasPolicyFile bool) {
	if len(steps) == 0 {
		b.WriteString("\nNo setting for size or checks would have let a merged one through.\n")
		return
	}
	b.WriteString("\nWhat would have let more through to the model, each on top of the lines above it:\n")
	b.WriteString("  MERGED  CLOSED  SETTING\n")
	values := map[string]string{}
	for _, s := range steps {
		var settings []string
		for _, t := range s.tweaks {
			settings, values[t.key] = append(settings, t.setting), t.value
		}
		fmt.Fprintf(b, "  %6d  %6d  %s\n", s.gain.merged, s.gain.closed, strings.Join(settings, " and "))
	}
	if !hasPolicyFile {
		b.WriteString("\nThe same for this repository alone, in policy.toml:\n  version = 1\n")
	} else {
		b.WriteString("\nRules for a repository override those settings. For this one, add to policy.toml:\n")
	}
	fmt.Fprintf(b, "  [[repo]]\n  match = %q\n", repo)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		fmt.Fprintf(b, "  %s = %s\n", key, values[key])
	}
}
