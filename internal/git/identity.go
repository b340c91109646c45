package git

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"felipe/internal/commitmsg"
	"felipe/internal/text"
)

// An Identity is who Felipe's commits are by.
type Identity struct{ Name, Email string }

func (who Identity) String() string { return who.Name + " <" + who.Email + ">" }

// anonymous is for commits that are never pushed.
var anonymous = Identity{Name: "Felipe", Email: "felipe@noreply.invalid"}

// As returns the same repository, in which who writes the commits.
func (r *Repo) As(who Identity) *Repo {
	// An angle bracket or a line end would end the name or the address early in a commit's header.
	clean := func(s string) string { return text.Line(strings.NewReplacer("<", "", ">", "").Replace(s)) }
	who = Identity{Name: cmp.Or(clean(who.Name), r.who.Name), Email: cmp.Or(clean(who.Email), r.who.Email)}
	return &Repo{origin: r.origin, who: who}
}

// Identity returns who writes the commits.
func (r *Repo) Identity() Identity { return r.who }

// Style returns the conventions of a PR's commits. Merges and empty commits have no say.
func (r *Repo) Style(ctx context.Context, p Pair) (commitmsg.Style, error) {
	return use(ctx, r, "read the commits of "+p.String(), func(c *clone) (commitmsg.Style, error) {
		return c.style(ctx, p)
	})
}

func (c *clone) style(ctx context.Context, p Pair) (commitmsg.Style, error) {
	if _, err := c.span(ctx, p); err != nil {
		return commitmsg.Style{}, err
	}
	commits, err := c.commits(ctx, p.Base, p.Head)
	if err != nil {
		return commitmsg.Style{}, err
	}
	commits = slices.DeleteFunc(commits, func(commit Commit) bool { return len(commit.Parents) != 1 })
	changes, err := c.changes(ctx, stepsOf(commits))
	if err != nil {
		return commitmsg.Style{}, err
	}
	var messages []string
	for _, commit := range commits {
		if len(changes[step{commit.Parents[0], commit.ID}]) > 0 {
			messages = append(messages, commit.Message)
		}
	}
	return commitmsg.StyleOf(messages), nil
}

// stepsOf returns a step to each commit from each of its parents.
func stepsOf(commits []Commit) []step {
	var steps []step
	for _, commit := range commits {
		for _, parent := range commit.Parents {
			steps = append(steps, step{parent, commit.ID})
		}
	}
	return steps
}
