// Package reader has a model read a whole change, in as many parts as that takes, and report what is wrong with it.
// It writes nothing and gives no verdict: package review makes a review of the findings, and decide a decision.
package reader

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/facts"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/risk"
	"felipe/internal/text"
	"felipe/prompts"
)

const (
	maxGuidance = 64000
	maxFileList = 4000
)

var guidanceFiles = []string{"FELIPE.md", "AGENTS.md", "CLAUDE.md"}

// A Task is one head to read.
type Task struct {
	PR          hitl.Ref
	Change      *change.Change
	Risks       risk.Report // has the credentials to keep from the model
	Description string      // empty if its author is not to be heard
	Earlier     string      // the discussion so far
}

// A Reading is what came of a task. Beside an error, only its Usage is set.
type Reading struct {
	Answer
	Unread []change.Cut
	InDiff map[change.Place]bool
	Parts  int
	Usage  llm.Usage
}

// A question is the data of the prompt for one part.
type question struct {
	Task
	Guidance, Commits, Files, Summaries, Diff string
	Part, Parts                               int
}

// Read has every part read. If one fails, there is no answer.
func Read(ctx context.Context, model llm.Model, t Task) (Reading, error) {
	if err := t.Change.LoadContext(ctx); err != nil {
		return Reading{}, err
	}
	words, err := guidance(ctx, t.Change)
	if err != nil {
		return Reading{}, err
	}
	d := t.Change.Divide()
	q := question{Task: t, Guidance: words, Summaries: d.Summaries, Parts: len(d.Parts)}
	if len(d.Parts) > 1 || len(d.Unread) > 0 {
		q.Files = text.Head(text.Line(text.Spell(text.List(t.Change.Paths(), 100))), maxFileList)
	}
	if t.Description != "" {
		q.Commits, err = t.Change.Commits(ctx)
		if err != nil {
			return Reading{}, err
		}
	}
	answers, usage, err := ask(ctx, model, q, d.Parts)
	if errors.Is(err, llm.ErrTooLong) {
		err = fmt.Errorf("%w; give the model more context, or lower FELIPE_DIFF_BUDGET", err)
	}
	if err != nil {
		return Reading{Usage: usage}, err
	}
	answer := join(answers, d.InDiff)
	return Reading{Answer: answer, Unread: d.Unread, InDiff: d.InDiff, Parts: q.Parts, Usage: usage}, nil
}

func ask(ctx context.Context, model llm.Model, q question, parts []string) ([]Answer, llm.Usage, error) {
	answers, replies := make([]Answer, len(parts)), make([]llm.Reply, len(parts))
	group, ctx := errgroup.WithContext(ctx)
	for i, part := range parts {
		q := q
		q.Diff, q.Part = part, i+1
		if i > 0 {
			q.Summaries = ""
		}
		group.Go(func() error {
			return loop.Guard(func() error {
				prompt, err := prompts.Render("review", q)
				if err == nil {
					prompt.User = q.Risks.Redact(prompt.User)
					answers[i], replies[i], err = llm.Ask(ctx, model, prompt, parseAnswer)
				}
				return err
			})
		})
	}
	err := group.Wait()
	var usage llm.Usage
	for _, reply := range replies {
		usage = usage.Add(reply.Usage)
	}
	return answers, usage, err
}

func guidance(ctx context.Context, c *change.Change) (string, error) {
	var texts []string
	for _, name := range guidanceFiles {
		words, err := facts.Guidance(ctx, c.Repo, c.Pair.Base, name, maxGuidance)
		if err != nil {
			return "", err
		}
		if words != "" && !slices.Contains(texts, words) { // one is often a link to another
			texts = append(texts, words)
		}
	}
	return strings.Join(texts, "\n\n"), nil
}
