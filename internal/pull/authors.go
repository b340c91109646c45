package pull

import "strings"

// A Bot keeps dependencies up to date. It stops serving a branch that anybody else has pushed to.
type Bot string

// The zero value stands for any other author.
const (
	Dependabot Bot = "Dependabot"
	Renovate   Bot = "Renovate"
)

// Bot is the dependency bot that opened the PR, if one did.
func (b Brief) Bot() Bot {
	author := strings.ToLower(b.Author)
	// Those who host Renovate themselves name its account as they like.
	selfHosted := strings.Contains(author, "renovate") && strings.HasPrefix(b.Branch, "renovate/") && !b.Fork
	switch {
	case author == "dependabot[bot]":
		return Dependabot
	case author == "renovate[bot]", selfHosted:
		return Renovate
	}
	return ""
}

// IsCopilot reports whether a login is that of Copilot's coding agent, which GitHub's APIs write in several ways.
func IsCopilot(login string) bool {
	return Has([]string{"copilot-swe-agent[bot]", "copilot[bot]", "copilot"}, login)
}

// ByCopilot reports whether Copilot's coding agent opened the PR.
func (b Brief) ByCopilot() bool { return IsCopilot(b.Author) }

// AgentMention is what calls the agent that wrote the PR, or nothing if no agent is known to answer.
func (b Brief) AgentMention() string {
	by := func(logins ...string) bool { return Has(logins, b.Author) }
	switch {
	case b.ByCopilot():
		return "@copilot"
	case by("claude[bot]", "anthropic-code-agent[bot]"):
		return "@claude"
	case by("cursor[bot]"):
		return "@cursor"
	case by("openai-code-agent[bot]", "chatgpt-codex-connector[bot]"), strings.HasPrefix(b.Branch, "codex/"):
		return "@codex"
	case strings.HasPrefix(b.Branch, "cursor/"):
		return "@cursor"
	}
	return ""
}

// Unfinished reports whether the PR is a draft that its author is still at work on.
func (s Snapshot) Unfinished() bool { return s.Draft && !s.Finished }
