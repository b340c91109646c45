package plan

import (
	"fmt"
	"time"

	"felipe/internal/pull"
)

// botPatience is how long a dependency bot gets to rebase its PR.
const botPatience = 24 * time.Hour

// A BotRebase is how far the request has come that a dependency bot rebase one head.
type BotRebase struct {
	AskedAt       time.Time // of Felipe's comment on the PR; zero if there is none
	LacksLabel    bool      // the bot goes by a label, which has not been added yet
	OthersCommits bool      // the PR holds a commit that is not the bot's
}

// Due reports whether any part of the request is still to make.
func (b BotRebase) Due() bool { return b.AskedAt.IsZero() || b.LacksLabel }

// Obstacle says why the bot is not to be asked or waited for, or nothing. self is Felipe's login.
func (b BotRebase) Obstacle(pr pull.Snapshot, self string, now time.Time) string {
	bot := pr.Bot()
	switch {
	case b.OthersCommits:
		return fmt.Sprintf("it needs a rebase, and holds somebody else's commit, which %s would drop", bot)
	case bot == pull.Dependabot && pull.IsApp(self):
		return "it needs a rebase, and Dependabot takes no command from an App such as me"
	case !b.Due() && now.Sub(b.AskedAt) >= botPatience:
		return fmt.Sprintf("I asked %s to rebase it, and it has pushed nothing in a day", bot)
	}
	return ""
}
