// Package trust says whose word counts, and for what. Each question has a method of its own, because the
// answers differ: an App may put an issue in the queue or give an agent a finding, but it decides nothing.
package trust

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"felipe/internal/config"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
)

// Roles looks people up, and remembers the answers. So it serves one pass, and is not for keeping.
type Roles struct {
	gh      *github.Client
	cfg     *config.Settings
	writers loop.Memo[bool]
}

// New makes a Roles.
func New(gh *github.Client, cfg *config.Settings) *Roles {
	return &Roles{gh: gh, cfg: cfg}
}

func (r *Roles) canPush(ctx context.Context, repo, login string) (bool, error) {
	if login == "" || pull.IsApp(login) {
		return false, nil
	}
	return r.writers.Get(strings.ToLower(repo+" "+login), func() (bool, error) {
		return r.gh.CanWrite(ctx, repo, login)
	})
}

// IsOperator reports whether a login's decisions count in a repository.
func (r *Roles) IsOperator(ctx context.Context, repo, login string) (bool, error) {
	if named := r.cfg.For(repo).Operators; len(named) > 0 {
		return pull.Has(named, login), nil
	}
	return r.canPush(ctx, repo, login)
}

// MayEnqueue reports whether a login may put an issue in the queue. self is Felipe's own.
func (r *Roles) MayEnqueue(ctx context.Context, repo, self, login string) (bool, error) {
	if pull.IsApp(login) || strings.EqualFold(login, self) {
		return true, nil
	}
	return r.IsOperator(ctx, repo, login)
}

// TrustsBranch reports whether a PR comes from somebody who could have pushed it to the repository.
func (r *Roles) TrustsBranch(ctx context.Context, pr pull.Brief) (bool, error) {
	if !pr.Fork {
		return true, nil
	}
	return r.IsOperator(ctx, pr.PR.Repo, pr.Author)
}

// PicksUp reports whether Felipe takes up an author's PRs unasked. self is its own login.
func (r *Roles) PicksUp(self, author string) bool {
	if pull.IsCopilot(author) { // under any of its names
		return len(r.cfg.Authors) == 0 || slices.ContainsFunc(r.cfg.Authors, pull.IsCopilot)
	}
	if len(r.cfg.Authors) > 0 {
		return pull.Has(r.cfg.Authors, author)
	}
	return pull.IsApp(author) || strings.EqualFold(author, self)
}

// AuthorMayExplain reports whether a reviewing model may read what a PR's author says. Whoever can read a
// repository can open a PR from one of its branches, and a fork's author, App or not, has to be an operator.
func (r *Roles) AuthorMayExplain(ctx context.Context, pr pull.Brief, speakers Speakers) (bool, error) {
	switch {
	case pr.Fork:
		return r.TrustsBranch(ctx, pr)
	case speakers.Vouches(pull.Comment{Author: pr.Author}):
		return true, nil
	}
	return r.canPush(ctx, pr.PR.Repo, pr.Author)
}

// Speakers are the roles of those who take part in one PR.
type Speakers struct {
	Self      string
	Operators []string
}

// Speakers looks up a PR's author, and all who wrote or edited anything on it.
func (r *Roles) Speakers(ctx context.Context, self string, pr pull.Brief, said pull.Conversation) (Speakers, error) {
	logins := []string{pr.Author}
	for _, c := range said.All() {
		logins = append(logins, c.Author, c.Editor)
	}
	slices.Sort(logins)
	s := Speakers{Self: self}
	for _, login := range slices.Compact(logins) {
		operator, err := r.IsOperator(ctx, pr.PR.Repo, login)
		if err != nil {
			return Speakers{}, err
		}
		if operator {
			s.Operators = append(s.Operators, login)
		}
	}
	return s, nil
}

// MayInstruct reports whether a comment's words may reach a coding agent: its author and its editor are each an
// operator or an App.
func (s Speakers) MayInstruct(c pull.Comment) bool { return byAllOf(c, s.Operators) }

// Vouches is MayInstruct for text that Felipe's own login may write too, even if it is no operator.
func (s Speakers) Vouches(c pull.Comment) bool {
	return byAllOf(c, slices.Concat(s.Operators, []string{s.Self}))
}

func byAllOf(c pull.Comment, logins []string) bool {
	known := func(login string) bool { return pull.IsApp(login) || pull.Has(logins, login) }
	return known(c.Author) && known(cmp.Or(c.Editor, c.Author))
}
