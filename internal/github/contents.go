package github

import (
	"context"
	"crypto/rand"
	"encoding/base64"
	"net/url"
	"time"
)

// EmptyTree is in every repository. GitHub would refuse a ref to a tree that adds a workflow, unless the token may
// write workflows.
const EmptyTree = "4b825dc642cb6eb9a060e54bf8d69288fbee4904"

// EmptyCommit makes a commit like no other, for a ref that only records something. GitHub dates it.
func (c *Client) EmptyCommit(ctx context.Context, repo, subject string) (Commit, error) {
	return c.CreateCommit(ctx, repo, subject+"\n\n"+rand.Text()+"\n", EmptyTree)
}

// File reads a small file at the top of a commit, for a caller that has no clone. A missing one is ErrNotFound.
func (c *Client) File(ctx context.Context, repo, commit, name string) ([]byte, error) {
	var file struct{ Content string }
	if err := c.get(ctx, "repos/"+repo+"/contents/"+url.PathEscape(name)+"?ref="+commit, &file); err != nil {
		return nil, wrap(err, "read %s in %s", name, repo)
	}
	content, err := base64.StdEncoding.DecodeString(file.Content)
	return content, wrap(err, "read %s in %s", name, repo)
}

// LastChange is the date of the last commit, up to the given one, that touched a file. It is zero if none did.
func (c *Client) LastChange(ctx context.Context, repo, commit, name string) (time.Time, error) {
	var listed []struct{ Commit Commit }
	err := c.get(ctx, "repos/"+repo+"/commits?per_page=1&sha="+commit+"&path="+url.QueryEscape(name), &listed)
	if err != nil || len(listed) == 0 {
		return time.Time{}, wrap(err, "read the history of %s in %s", name, repo)
	}
	return listed[0].Commit.Committer.Date, nil
}
