package land

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/facts"
	"felipe/internal/pull"
	"felipe/internal/text"
	"felipe/prompts"
)

// The limits of one turn's prompt, in bytes, and of the keys that its record has to hold. Findings that do
// not fit wait for the next turn.
const (
	maxFailureText  = 24000
	maxFindingsText = 100000
	maxKeys         = 300
)

// promptData is the data of prompts/land.tmpl.
type promptData struct {
	PR          string
	Title, Body string
	Locale      string
	CreateIssue bool
	Protected   []string
	Guidance    string
	Failures    []facts.Failure
	Findings    []finding
	Locks       []string // to regenerate
	Earlier     string   // the report of the turn before
	Diff        change.Shown
	Unseen      []string
}

// fit takes findings whole, oldest first, and always one.
func fit(all []finding) (taken []finding, keys []string) {
	size := 0
	for _, f := range all {
		f.Remarks = slices.Clone(f.Remarks)
		for i, r := range f.Remarks {
			f.Remarks[i].Text = text.Head(r.Text, maxFindingsText/len(f.Remarks))
			size += len(f.Remarks[i].Text)
		}
		if len(taken) > 0 && (size > maxFindingsText || len(keys)+len(f.keys) > maxKeys) {
			break
		}
		taken, keys = append(taken, f), append(keys, f.keys...)
	}
	return taken, keys
}

// buildPrompt writes the prompt, and lists the keys of what is in it.
func (j *job) buildPrompt(ctx context.Context, v view) (prompt string, keys []string, err error) {
	pr, budget := v.pr, j.Settings.DiffBudget
	repo := j.Git.Repo(pr.CloneURL)
	own, err := facts.OwnPair(ctx, repo, pr)
	if err != nil {
		return "", nil, err
	}
	diff, err := repo.Diff(ctx, own, 4*budget)
	if err != nil {
		return "", nil, fmt.Errorf("diff of %s: %w", pr.PR, err)
	}
	b := promptData{
		PR: pr.PR.String(), Locale: j.Locale, CreateIssue: j.CreateIssue,
		Protected: v.policy.ProtectedPaths, Guidance: v.setup.guidance, Locks: v.locks,
		Failures: facts.Failures(ctx, j.GitHub, pr, v.blame, maxFailureText),
		Earlier:  text.Head(unescape(text.Visible(v.said.last().comment.Body)), 4000),
		Diff:     change.Of(diff.Files, change.Options{Budget: budget}).Fit(),
	}
	// Anyone can open a PR from one of the repository's own branches, and write its title.
	if v.said.Vouches(pull.Comment{Author: pr.Author}) {
		b.Title, b.Body = pr.Title, text.Head(text.Visible(text.Printable(pr.Body)), 8000)
	}
	b.Findings, keys = fit(v.findings())
	b.Unseen = change.Paths(b.Diff.Missing())
	rendered, err := prompts.Render("land", b)
	redacted := v.risks.Redact(j.Secrets.Redact(rendered.String()))
	return redacted, slices.Concat(keys, v.checkKeys(checkKey), v.checkKeys(jobKey)), err
}

// turn has the agent work on the open findings, and publishes what came of it.
func (j *job) turn(ctx context.Context, v view) (step, result, error) {
	if err := j.disarm(ctx, v.pr); err != nil {
		return step{}, resultError, err
	}
	t, err := j.finishTurn(ctx, v)
	if err != nil {
		return step{}, resultError, err
	}
	a, err := j.signed(ctx, v, t)
	if err != nil {
		return step{}, resultError, err
	}
	if err := j.publish(ctx, v, &a, t.keys); errors.Is(err, errOvertaken) {
		return step{}, resultNoChange, nil
	} else if err != nil {
		return step{}, resultError, err
	}
	switch {
	case a.ending == failed:
		return waiting("the agent gets another turn at the next poll, if it has one left"), resultError, nil
	case a.ending == blocked:
		return step{}, resultUnexpected, nil
	case a.ending == changed && j.pushed == a.commit:
		return step{}, resultPushed, nil
	}
	return step{}, resultNoChange, nil
}

// publish records an attempt at the findings with these keys, and then pushes its commit, if it has one.
func (j *job) publish(ctx context.Context, v view, a *attempt, keys []string) error {
	number := v.said.turns + 1
	if a.ending == blocked {
		keys = v.openKeys()
		keys = keys[:min(len(keys), 2*maxKeys)]
	}
	pr, err := j.record(ctx, func(now view) (hitl.Marker, string, error) {
		if !now.pr.Is(v.pr.Target) {
			*a = attempt{ending: overtaken, why: a.plea()} // a push is no answer
		}
		m := hitl.Marker{Target: v.pr.Target, Key: string(a.ending), To: a.commit, Reason: a.why}
		if a.ending != failed && a.ending != overtaken {
			m.Seen = keys
		}
		if a.ending != failed && j.CreateIssue {
			if err := j.openIssues(ctx, v, a.report.issues); err != nil {
				j.log.Warn().Err(err).Msg("the issue is opened later")
				m.Unopened = a.report.issues
			}
		}
		j.log.Info().Msgf("turn %d: %s", number, text.Line(a.summary()))
		return m, a.comment(number, j.MaxTurns), nil
	})
	if err != nil || a.commit == "" {
		return err
	}
	return j.push(ctx, pr, a.commit)
}
