package land

import (
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/rewrite"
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

// A briefing is the data of prompts/land.tmpl.
type briefing struct {
	PR          string
	Title, Body string
	Locale      string
	CreateIssue bool
	Protected   []string
	Guidance    string
	Failures    []facts.Failure
	Findings    []finding
	Earlier     string // the report of the turn before
	Diff        facts.Shown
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

// brief writes the prompt, and lists the keys of what is in it.
func (j *job) brief(ctx context.Context, v view) (prompt string, keys []string, err error) {
	pr, budget := v.pr, j.Settings.DiffBudget
	diff, err := j.Git.Repo(pr.CloneURL).Diff(ctx, git.Pair{Base: pr.BaseTip, Head: pr.Head}, 4*budget)
	if err != nil {
		return "", nil, fmt.Errorf("diff of %s: %w", pr.PR, err)
	}
	blame, err := facts.Blame(ctx, j.GitHub, j.Git.Repo(pr.CloneURL), pr)
	if err != nil {
		return "", nil, err
	}
	b := briefing{
		PR: pr.PR.String(), Locale: j.Locale, CreateIssue: j.CreateIssue, Protected: v.policy.ProtectedPaths, Guidance: v.setup.guidance,
		Failures: facts.Failures(ctx, j.GitHub, pr, blame, maxFailureText), Earlier: text.Head(asWritten(text.Visible(v.said.last().comment.Body)), 4000),
		Diff: facts.Fit(diff.Files, budget),
	}
	// Anyone can open a PR from one of the repository's own branches, and write its title.
	if v.said.Vouches(pull.Comment{Author: pr.Author}) {
		b.Title, b.Body = pr.Title, text.Head(text.Visible(text.Printable(pr.Body)), 8000)
	}
	b.Findings, keys = fit(v.findings())
	rendered, err := prompts.Render("land", b)
	return v.risks.Redact(j.Secrets.Redact(rendered.String())), append(keys, v.checkKeys()...), err
}

// An attempt is what came of one run of the agent.
type attempt struct {
	ending ending
	why    string // for failed and blocked
	commit string
	report report
}

// turn has the agent work on the open findings, and publishes what came of it.
func (j *job) turn(ctx context.Context, v view) (step, result, error) {
	if err := j.disarm(ctx, v.pr); err != nil {
		return step{}, resultError, err
	}
	prompt, keys, err := j.brief(ctx, v)
	if err != nil {
		return step{}, resultError, err
	}
	number := v.said.turns + 1
	j.log.Info().Msgf("turn %d of %d, because %s", number, j.MaxTurns, strings.Replace(v.whatIsLeft(), "still ", "", 1))
	a, err := j.attempt(ctx, v, prompt, number)
	if err != nil {
		return step{}, resultError, err
	}
	if err := j.publish(ctx, v, &a, keys); errors.Is(err, errOvertaken) {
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
			*a = attempt{ending: overtaken}
		}
		m := hitl.Marker{Target: v.pr.Target, Key: string(a.ending), To: a.commit, Reason: a.why}
		if a.ending != failed && a.ending != overtaken {
			m.Seen = keys
		}
		if a.ending != failed && j.CreateIssue {
			if err := j.openIssues(ctx, v, a.report.issues); err != nil {
				j.log.Warn().Err(err).Msg("the problem is only in the report")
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

// attempt runs the agent in a checkout of its own, and inspects what it left.
func (j *job) attempt(ctx context.Context, v view, prompt string, number int) (attempt, error) {
	repo, err := j.pusher().Repo(ctx, v.pr.Brief)
	if err != nil {
		return attempt{}, err
	}
	tree, err := repo.CheckoutPR(ctx, git.Pair{Base: v.pr.BaseTip, Head: v.pr.Head})
	if err != nil {
		return attempt{}, fmt.Errorf("check out %s: %w", v.pr.PR, err)
	}
	defer j.discard(tree)
	said, err := j.Agent.Run(ctx, tree.Dir, prompt)
	a := attempt{report: parseReport(v.risks.Redact(said))}
	if ctx.Err() != nil {
		return a, context.Cause(ctx)
	} else if err != nil {
		a.ending, a.why = failed, v.risks.Redact(err.Error()) // it quotes what the agent printed
		return a, nil
	}
	// The report stays out of the message, where GitHub would obey a "[skip ci]" or a trailer in it.
	work, err := tree.Collect(ctx, fmt.Sprintf("Address checks and review findings (turn %d)", number))
	protected := v.policy.Protected(work.Paths)
	switch {
	case errors.Is(err, git.ErrBadWork):
		a.ending, a.why = failed, err.Error()
	case err != nil:
		return a, fmt.Errorf("collect the agent's work on %s: %w", v.pr.PR, err)
	case work.Holds(j.Secrets):
		a.ending, a.why = blocked, "the agent's change holds one of Felipe's secrets"
	case len(protected) > 0:
		a.ending, a.why = blocked, "the agent's change touches the protected "+text.List(protected, 3)
	case a.report.needsHuman != "":
		a.ending, a.why = blocked, "the agent asks for a person: "+a.report.needsHuman
	case work.Head != v.pr.Head:
		return j.withCommit(ctx, v, a, work.Head)
	case a.report.text == "":
		a.ending, a.why = failed, "the agent changed nothing and said nothing"
	default:
		a.ending = answered
	}
	return a, nil
}

// withCommit is the attempt with the commit that is to be pushed for it, signed if the base requires that.
func (j *job) withCommit(ctx context.Context, v view, a attempt, head string) (attempt, error) {
	commit, err := j.pusher().Signed(ctx, v.pr, v.pr.Head, head)
	if impossible, ok := errors.AsType[*rewrite.Impossible](err); ok {
		a.ending, a.why = blocked, html.UnescapeString(impossible.Reason)
		return a, nil
	}
	a.ending, a.commit = changed, commit
	return a, err
}

func (j *job) discard(tree *git.Worktree) {
	if err := tree.Close(); err != nil {
		j.log.Warn().Err(err).Msg("a checkout is left behind")
	}
}

func (a attempt) summary() string {
	switch a.ending {
	case changed:
		return fmt.Sprintf("pushing the agent's change as %.7s", a.commit)
	case answered:
		return "the agent changed nothing"
	case overtaken:
		return "the PR moved meanwhile, so the agent's work is dropped"
	case failed, blocked, rebased, resolved:
	}
	return "nothing is pushed: " + strings.TrimSuffix(a.why, ".")
}

func (a attempt) comment(number, most int) string {
	comment := fmt.Sprintf("**Turn %d of %d:** %s.", number, most, text.InertLine(a.summary(), 700))
	if a.report.text == "" {
		return comment
	}
	// Making text inert can lengthen it several times over, and the marker needs room too.
	quoted := text.Head(text.Inert(text.Head(a.report.text, 20000)), github.MaxBody/2)
	return comment + "\n\n> " + strings.ReplaceAll(quoted, "\n", "\n> ")
}
