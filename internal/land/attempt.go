package land

import (
	"context"
	"errors"
	"fmt"
	"html"
	"slices"
	"strings"

	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/rewrite"
	"felipe/internal/text"
)

// An attempt is what came of one run of the agent.
type attempt struct {
	ending ending
	why    string // for failed and blocked
	commit string
	report report
}

// A finishedTurn is an attempt that has not been reported yet. It outlasts an outage, as it can be half an hour's work.
type finishedTurn struct {
	attempt
	start       string   // the commit that the agent was given
	keys        []string // of what it was asked
	number      int
	instruction int64 // the comment from which number counts
}

// finishTurn has the agent work on the PR, unless it has done so for this turn.
func (j *job) finishTurn(ctx context.Context, v view) (finishedTurn, error) {
	t := finishedTurn{start: v.pr.Head, number: v.said.turns + 1, instruction: v.said.instruction.ID}
	if kept := j.unreported; kept.number == t.number && kept.instruction == t.instruction {
		return kept, nil
	}
	prompt, keys, err := j.buildPrompt(ctx, v)
	if err != nil {
		return t, err
	}
	t.keys = keys
	why := strings.Replace(v.whatIsLeft(), "still ", "", 1)
	j.log.Info().Msgf("turn %d of %d, because %s", t.number, j.MaxTurns, why)
	if len(v.locks) > 0 {
		t.start, err = j.pusher().MergeWithBaseLocks(ctx, v.pr, v.now)
	}
	if err == nil {
		t.attempt, err = j.runAgent(ctx, v, t.start, prompt, t.number)
		t.attempt = t.withPlea()
	}
	t.attempt, err = t.blockedIfImpossible(err)
	if err == nil {
		j.unreported = t
	}
	return t, err
}

// signed is the turn's attempt with the commit that is to be pushed for it.
func (j *job) signed(ctx context.Context, v view, t finishedTurn) (_ attempt, err error) {
	if t.ending == changed {
		t.commit, err = j.pusher().Signed(ctx, v.pr, t.start, t.commit)
	}
	return t.blockedIfImpossible(err)
}

func (a attempt) blockedIfImpossible(err error) (attempt, error) {
	if impossible, ok := errors.AsType[*rewrite.Impossible](err); ok {
		return attempt{ending: blocked, why: html.UnescapeString(impossible.Reason), report: a.report}, nil
	}
	return a, err
}

// runAgent runs the agent in a checkout of its own, and inspects what it left.
func (j *job) runAgent(ctx context.Context, v view, start, prompt string, number int) (attempt, error) {
	repo, err := j.pusher().Repo(ctx, v.pr.Brief)
	if err != nil {
		return attempt{}, err
	}
	tree, err := repo.CheckoutPR(ctx, git.Pair{Base: v.pr.BaseTip, Head: start})
	if err != nil {
		return attempt{}, fmt.Errorf("check out %s: %w", v.pr.PR, err)
	}
	defer j.discard(tree)
	said, err := j.Agent.Run(ctx, tree.Dir, prompt)
	a := attempt{report: parseReport(v.risks.Redact(abridged(said)))}
	if ctx.Err() != nil {
		return a, context.Cause(ctx)
	}
	if err != nil {
		a.ending, a.why = failed, v.risks.Redact(err.Error()) // it quotes what the agent printed
		return a, nil
	}
	// The report stays out of the message, where GitHub would obey a "[skip ci]" or a trailer in it.
	work, err := tree.Collect(ctx, fmt.Sprintf("Address checks and review findings (turn %d)", number))
	switch {
	case errors.Is(err, git.ErrNeedsLFS): // another turn would end the same way
		a.ending, a.why = blocked, err.Error()
	case errors.Is(err, git.ErrBadWork):
		a.ending, a.why = failed, err.Error()
	case err != nil:
		return a, fmt.Errorf("collect the agent's work on %s: %w", v.pr.PR, err)
	default:
		a.ending, a.why = v.judge(work, a.report, j.Secrets)
	}
	if a.ending == changed {
		a.commit = work.Head
	}
	return a, nil
}

// judge says how a turn ended that left usable work.
func (v view) judge(work git.Work, r report, secrets text.Secrets) (_ ending, why string) {
	protected, swallowed := v.policy.Protected(work.Paths), work.WronglyIgnored(r.text)
	touched := func(name string) bool { return slices.Contains(work.Paths, name) }
	stale := slices.DeleteFunc(slices.Clone(v.locks), touched)
	switch {
	case work.Holds(secrets):
		return blocked, "the agent's change holds one of Felipe's secrets"
	case len(protected) > 0:
		return blocked, "the agent's change touches the protected " + text.List(protected, 3)
	case len(swallowed) > 0:
		return failed, ".gitignore keeps part of the agent's change out of the commit: " + text.List(swallowed, 3)
	case len(stale) > 0:
		return blocked, "the agent did not regenerate " + text.List(stale, 3)
	case len(work.Paths) > 0:
		return changed, ""
	case r.text == "":
		return failed, "the agent changed nothing and said nothing"
	}
	return answered, ""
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
