package branch

import (
	"context"
	"errors"
	"slices"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/merge"
	"felipe/internal/plan"
	"felipe/internal/pull"
)

// renovateLabel has Renovate rebase a PR. Renovate takes it off again.
const renovateLabel = "rebase"

var errBotsBranch = errors.New("a dependency bot's branch is never pushed to")

// BotRebase reads how far the PR's bot has been asked to rebase its present head, by any loop on any machine.
func (p Pusher) BotRebase(ctx context.Context, pr pull.Snapshot, self string) (plan.BotRebase, error) {
	var b plan.BotRebase
	said, err := p.GitHub.Conversation(ctx, pr.PR)
	if err != nil {
		return b, err
	}
	isRequest := func(c pull.Comment) bool {
		m, _ := c.Marker(self)
		return m.Kind == hitl.KindBotRebase && m.Head == pr.Head
	}
	if i := slices.IndexFunc(said.Comments, isRequest); i >= 0 {
		b.AskedAt = said.Comments[i].At
	}
	b.LacksLabel = pr.Bot() == pull.Renovate && !pull.Has(pr.Labels, renovateLabel)
	if b.LacksLabel && !b.AskedAt.IsZero() {
		events, err := p.GitHub.Events(ctx, pr.PR)
		if err != nil {
			return b, err
		}
		b.LacksLabel = github.LastLabelled(events, renovateLabel).At.Before(b.AskedAt)
	}
	b.OthersCommits, err = p.GitHub.HasOthersCommits(ctx, pr.Brief)
	return b, err
}

// AskBot makes what is left of the request. The comment is its record, so it comes before the label.
func (p Pusher) AskBot(ctx context.Context, pr pull.Snapshot, b plan.BotRebase) error {
	if err := merge.Withdraw(ctx, p.GitHub, pr); err != nil {
		return err
	}
	if b.AskedAt.IsZero() {
		words := "@dependabot rebase"
		if pr.Bot() == pull.Renovate {
			words = "I am asking Renovate to rebase this PR, with the label `" + renovateLabel + "`."
		}
		m := hitl.Marker{Kind: hitl.KindBotRebase, Target: pr.Target}
		if err := p.GitHub.Comment(ctx, pr.PR, m.Comment(words)); err != nil {
			return err
		}
	}
	if !b.LacksLabel {
		return nil
	}
	return p.GitHub.AddLabel(ctx, pr.PR, renovateLabel)
}
