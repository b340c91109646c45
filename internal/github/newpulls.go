package github

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"felipe/hitl"
	"felipe/internal/pull"
)

// SetPullOpen closes or reopens a pull request. Its branch stays.
func (c *Client) SetPullOpen(ctx context.Context, ref hitl.Ref, open bool) error {
	state := stateFor(open)
	return wrap(c.send(ctx, http.MethodPatch, pullPath(ref, ""), state, nil), "mark %s %s", ref, state.State)
}

// A NewPull is a pull request to open, from a branch of the repository itself.
type NewPull struct {
	Title  string `json:"title"`
	Body   string `json:"body"`
	Branch string `json:"head"`
	Base   string `json:"base"`
	Draft  bool   `json:"draft,omitempty"`
}

// PullFrom finds the pull request, in any state, from a branch of the repository itself.
func (c *Client) PullFrom(ctx context.Context, repo, branch string) (hitl.Ref, bool, error) {
	listed, err := c.Pulls(ctx, repo, PullFilter{Branch: branch})
	if i := slices.IndexFunc(listed, func(l Listed) bool { return !l.Fork }); i >= 0 {
		return listed[i].PR, true, nil
	}
	return hitl.Ref{}, false, err
}

// CreatePull opens a pull request, once.
func (c *Client) CreatePull(ctx context.Context, repo string, p NewPull) (hitl.Ref, error) {
	p.Title, p.Body = c.secrets.Redact(p.Title), c.secrets.Redact(p.Body)
	ref := hitl.Ref{Repo: repo}
	err := c.write(ctx, func(ctx context.Context) error {
		var made restPost
		err := c.call(ctx, http.MethodPost, "repos/"+repo+"/pulls", p, &made)
		ref.Number = made.Number
		return err
	}, func() (found bool, err error) {
		made, found, err := c.PullFrom(ctx, repo, p.Branch)
		ref.Number = made.Number
		return found, err
	})
	return ref, wrap(err, "open a pull request in %s", repo)
}

const revertMutation = `mutation Revert($id: ID!, $title: String!, $body: String!) {
  revertPullRequest(input: {pullRequestId: $id, title: $title, body: $body}) { revertPullRequest { number } } }`

// Revert opens a pull request that undoes a merged one, unless this login has already opened one with
// the same marker at the end of its body.
func (c *Client) Revert(ctx context.Context, pr pull.Brief, title, body string) (hitl.Ref, error) {
	title, body = c.secrets.Redact(title), c.secrets.Redact(body)
	ref := hitl.Ref{Repo: pr.PR.Repo}
	exists := func() (found bool, err error) {
		ref, err = c.FindRevert(ctx, ref.Repo, body)
		return ref.Number != 0, err
	}
	found, err := exists()
	if err == nil && !found {
		err = c.write(ctx, func(ctx context.Context) error {
			var data struct {
				RevertPullRequest struct{ RevertPullRequest struct{ Number int } }
			}
			err := c.query(inRepo(ctx, pr.PR.Repo), revertMutation,
				vars{"id": pr.ID, "title": title, "body": body}, &data)
			ref.Number = data.RevertPullRequest.RevertPullRequest.Number
			return err
		}, exists)
	}
	return ref, wrap(err, "revert %s", pr.PR)
}

// FindRevert looks among the newest pull requests for one by this login whose body ends in the same marker. If there
// is none, its number is zero.
func (c *Client) FindRevert(ctx context.Context, repo, body string) (hitl.Ref, error) {
	ref := hitl.Ref{Repo: repo}
	login, err := c.Login(ctx)
	if err != nil {
		return ref, err
	}
	recent, err := c.Pulls(ctx, repo, PullFilter{Newest: 100, Bodies: true})
	for _, l := range recent {
		if strings.EqualFold(l.Author, login) && endsAlike(l.Body, body) {
			ref.Number = l.PR.Number
		}
	}
	return ref, err
}
