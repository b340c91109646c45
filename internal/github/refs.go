package github

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"time"
)

// ErrRefExists means that somebody else created the ref first.
var ErrRefExists = errors.New("the ref exists already")

// A GitRef is a ref by its full name, with the commit that it points at.
type GitRef struct {
	Name string
	SHA  string
}

// A Commit is a commit in the git database.
type Commit struct {
	SHA     string
	Message string
	Tree    struct{ SHA string }
	// Committer.Date is by GitHub's clock if CreateCommit made the commit.
	Committer struct{ Date time.Time }
}

func refPath(repo, endpoint, name string) string {
	return "repos/" + repo + "/git/" + endpoint + "/" + escapeRef(strings.TrimPrefix(name, "refs/"))
}

type restRef struct {
	Ref    string
	Object struct{ SHA string }
}

// Refs lists the refs whose full names start with prefix.
func (c *Client) Refs(ctx context.Context, repo, prefix string) ([]GitRef, error) {
	listed, err := getAll[restRef](ctx, c, refPath(repo, "matching-refs", prefix))
	var refs []GitRef
	for _, r := range listed {
		refs = append(refs, GitRef{r.Ref, r.Object.SHA})
	}
	return refs, wrap(err, "list %s in %s", prefix, repo)
}

// CreateRef creates a ref, which GitHub does only once. The commit must be one that only this caller
// uses: that is how its own win, if the reply was lost, is told from a rival's.
func (c *Client) CreateRef(ctx context.Context, repo string, ref GitRef) error {
	in := struct {
		Ref string `json:"ref"`
		SHA string `json:"sha"`
	}{ref.Name, ref.SHA}
	err := c.send(ctx, http.MethodPost, "repos/"+repo+"/git/refs", in, nil)
	if Status(err) == http.StatusUnprocessableEntity && mentions(err, "already exists") {
		var now restRef
		err = c.get(ctx, refPath(repo, "ref", ref.Name), &now)
		if errors.Is(err, ErrNotFound) || err == nil && now.Object.SHA != ref.SHA {
			err = ErrRefExists
		}
	}
	return wrap(err, "create %s in %s", ref.Name, repo)
}

// AdvanceRef moves a ref to a descendant of its commit. GitHub refuses any other move with status 422.
func (c *Client) AdvanceRef(ctx context.Context, repo string, ref GitRef) error {
	in := struct {
		SHA string `json:"sha"`
	}{ref.SHA}
	err := c.send(ctx, http.MethodPatch, refPath(repo, "refs", ref.Name), in, nil)
	return wrap(err, "move %s in %s", ref.Name, repo)
}

// DeleteRef deletes a ref, if it exists.
func (c *Client) DeleteRef(ctx context.Context, repo, name string) error {
	err := c.send(ctx, http.MethodDelete, refPath(repo, "refs", name), nil, nil)
	if errors.Is(err, ErrNotFound) || mentions(err, "does not exist") {
		return nil
	}
	return wrap(err, "delete %s in %s", name, repo)
}

// Commit reads a commit.
func (c *Client) Commit(ctx context.Context, repo, sha string) (Commit, error) {
	var commit Commit
	err := c.get(ctx, "repos/"+repo+"/git/commits/"+sha, &commit)
	return commit, wrap(err, "read the commit %.7s in %s", sha, repo)
}

// CreateCommit makes a commit on no branch. GitHub dates it.
func (c *Client) CreateCommit(ctx context.Context, repo, message, tree string, parents ...string) (Commit, error) {
	in := struct {
		Message string   `json:"message"`
		Tree    string   `json:"tree"`
		Parents []string `json:"parents"`
	}{c.secrets.Redact(message), tree, append([]string{}, parents...)}
	var commit Commit
	err := c.send(ctx, http.MethodPost, "repos/"+repo+"/git/commits", in, &commit)
	return commit, wrap(err, "make a commit in %s", repo)
}
