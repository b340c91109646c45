package llm

import (
	"context"
	"fmt"

	"felipe/internal/text"
	"felipe/prompts"
)

// Ask puts p to m and parses the reply. If parse refuses it, Ask repeats the whole prompt once with
// the parser's complaint, and after a second refusal returns an error that wraps [ErrMalformed] and
// the complaint. The Reply is the last one, with the usage of both calls.
func Ask[T any](ctx context.Context, m Model, p prompts.Prompt, parse func(text string) (T, error)) (T, Reply, error) {
	var (
		none  T
		spent Usage
	)
	ctx = withPauseBudget(ctx)
	for repaired := false; ; repaired = true {
		reply, err := m.Complete(ctx, p)
		spent = spent.Add(reply.Usage)
		reply.Usage = spent
		if err != nil {
			return none, reply, err
		}
		value, err := parse(reply.Text)
		if err == nil {
			return value, reply, nil
		}
		if repaired {
			return none, reply, fmt.Errorf("%w: %w", ErrMalformed, err)
		}
		// The complaint may quote the reply, which may quote the PR: it stays one short, quoted line.
		p.User += fmt.Sprintf("\n\nYour last reply could not be read: %q. "+
			"Answer again, in exactly the form asked for and with nothing else.",
			text.Head(text.Line(err.Error()), 300))
	}
}
