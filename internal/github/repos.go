package github

import (
	"context"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A Repo is a repository as the token sees it.
type Repo struct {
	ID            int64
	Name          string `json:"full_name"`
	CloneURL      string `json:"clone_url"`
	DefaultBranch string `json:"default_branch"`
	Archived      bool
	HasIssues     bool `json:"has_issues"`
	// Permissions says nothing reliable for an App's token.
	Permissions struct{ Admin, Push, Triage bool }
	// Scopes are those of a classic token. Other kinds have none, which is nil.
	Scopes []string `json:"-"`
}

// Repo reads a repository.
func (c *Client) Repo(ctx context.Context, name string) (Repo, error) {
	var r Repo
	header, err := c.exchange(ctx, http.MethodGet, "repos/"+name, nil, &r)
	if scopes := header.Values("X-Oauth-Scopes"); scopes != nil {
		r.Scopes = strings.Split(strings.ReplaceAll(scopes[0], " ", ""), ",")
	}
	return r, wrap(err, "read %s", name)
}

// CanWrite reports whether a person may push to a repository. It is false for Apps.
func (c *Client) CanWrite(ctx context.Context, repo, login string) (bool, error) {
	var answer struct{ Permission string }
	err := c.get(ctx, "repos/"+repo+"/collaborators/"+url.PathEscape(login)+"/permission", &answer)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	writes := answer.Permission == "admin" || answer.Permission == "write"
	return writes, wrap(err, "look up the role of %s in %s", login, repo)
}

// HasLabel reports whether a repository has a label.
func (c *Client) HasLabel(ctx context.Context, repo, label string) (bool, error) {
	err := c.get(ctx, "repos/"+repo+"/labels/"+url.PathEscape(label), nil)
	if errors.Is(err, ErrNotFound) {
		return false, nil
	}
	return err == nil, wrap(err, "look up a label of %s", repo)
}

// A Push is the last move of a branch.
type Push struct {
	Head string    `json:"after"`
	At   time.Time `json:"timestamp"`
	Type string    `json:"activity_type"`
}

// LastPush reads the activity log, which unlike a commit's date is not its author's claim. It returns
// the zero Push when the log has nothing on the branch.
func (c *Client) LastPush(ctx context.Context, repo, branch string) (Push, error) {
	var log []Push
	err := c.get(ctx, "repos/"+repo+"/activity?per_page=1&ref="+url.QueryEscape("refs/heads/"+branch), &log)
	if err != nil || len(log) == 0 {
		return Push{}, wrap(err, "read the activity of %s", repo)
	}
	return log[0], nil
}

// escapeRef keeps a branch or ref name from being anything but a path in a URL.
func escapeRef(name string) string {
	return strings.ReplaceAll(url.PathEscape(name), "%2F", "/")
}
