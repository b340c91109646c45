package gate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"felipe/internal/github"
	"felipe/internal/text"
)

// RulesetName is how Felipe knows its own ruleset from the repository's others.
const RulesetName = "felipe-gate"

// Demands are what the ruleset asks of a PR into the default branch, beside fresh approvals and resolved threads.
type Demands struct {
	Approvals int
	Checks    []string
}

func (d Demands) ruleset() github.Ruleset {
	set := github.Ruleset{Name: RulesetName, Target: "branch", Enforcement: "active"}
	set.Conditions.RefName.Include, set.Conditions.RefName.Exclude = []string{"~DEFAULT_BRANCH"}, []string{}
	reviews := &github.ReviewParameters{Approvals: d.Approvals, DismissStale: true, ResolveThreads: true}
	set.Rules = []github.Rule{{Type: "pull_request", Parameters: &github.RuleParameters{ReviewParameters: reviews}}}
	if len(d.Checks) > 0 {
		checks := &github.CheckParameters{}
		for _, name := range d.Checks {
			checks.Checks = append(checks.Checks, github.RequiredCheck{Context: name})
		}
		set.Rules = append(set.Rules, github.Rule{
			Type:       "required_status_checks",
			Parameters: &github.RuleParameters{CheckParameters: checks},
		})
	}
	return set
}

// A Difference is between the ruleset that a repository had and the one that is wanted.
type Difference struct {
	New     bool     `json:"new"`
	Changed bool     `json:"changed"`
	Lines   []string `json:"lines"` // each starts with "+ ", "- " or two spaces
}

// Apply creates or replaces Felipe's ruleset, unless it is as wanted already.
func Apply(ctx context.Context, gh *github.Client, repo string, d Demands, dryRun bool) (Difference, error) {
	have, err := gh.Ruleset(ctx, repo, RulesetName)
	if err != nil {
		return Difference{}, advise(repo, err)
	}
	want := d.ruleset()
	want.ID = have.ID
	diff := compare(have, want)
	if dryRun || !diff.Changed {
		return diff, nil
	}
	err = gh.SaveRuleset(ctx, repo, want)
	if github.Denied(err) && !errors.Is(err, github.ErrNoRulesets) {
		return diff, fmt.Errorf("this token may not change the rulesets of %s: "+
			"use an admin's, with write access to Administration", repo)
	}
	return diff, advise(repo, err)
}

func advise(repo string, err error) error {
	if errors.Is(err, github.ErrNoRulesets) {
		return fmt.Errorf("the plan of %s has no rulesets: make it public or upgrade the plan, "+
			"or let 'felipe land' merge without --auto-merge", repo)
	}
	return err
}

func compare(have, want github.Ruleset) Difference {
	diff := Difference{New: have.ID == 0}
	var before []string
	if !diff.New {
		before = describe(have)
	}
	after := describe(want)
	for _, line := range before {
		if !slices.Contains(after, line) {
			diff.Changed, diff.Lines = true, append(diff.Lines, "- "+line)
		}
	}
	for _, line := range after {
		if slices.Contains(before, line) {
			diff.Lines = append(diff.Lines, "  "+line)
		} else {
			diff.Changed, diff.Lines = true, append(diff.Lines, "+ "+line)
		}
	}
	return diff
}

// describe says what a ruleset does, one fact a line, so that GitHub's own defaults make no difference.
func describe(set github.Ruleset) []string {
	var lines []string
	add := func(holds bool, line string) {
		if holds {
			lines = append(lines, text.Line(line))
		}
	}
	refs := set.Conditions.RefName
	add(true, fmt.Sprintf("%s on %s %s", set.Enforcement, set.Target, strings.Join(refs.Include, ", ")))
	add(len(refs.Exclude) > 0, "except on "+strings.Join(refs.Exclude, ", "))
	for _, rule := range set.Rules {
		switch p := rule.Parameters; {
		case p != nil && p.ReviewParameters != nil:
			add(true, text.Count(p.Approvals, "approval"))
			add(p.DismissStale, "a push dismisses approvals")
			add(p.ResolveThreads, "review threads are resolved")
			add(p.CodeOwners, "a code owner approves")
			add(p.LastPush, "somebody else approves the last push")
			add(len(p.Methods) > 0 && len(p.Methods) < 3, fmt.Sprint("merge only by ", p.Methods))
		case p != nil && p.CheckParameters != nil:
			add(p.Strict, "the branch is up to date")
			for _, check := range p.Checks {
				add(true, fmt.Sprintf("check %q passes", check.Context))
				add(check.App != 0, fmt.Sprintf("check %q comes from App %d", check.Context, check.App))
			}
		default:
			add(true, "the rule "+rule.Type)
		}
	}
	return lines
}
