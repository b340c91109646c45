package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

// ErrMerged means that somebody else had merged the PR already, at whatever head.
var ErrMerged = errors.New("it is merged already")

// A Refusal is GitHub's no to a merge that it took up in the background.
type Refusal struct{ Says string }

func (r *Refusal) Error() string { return r.Says }

func pullPath(ref hitl.Ref, rest string) string {
	return fmt.Sprintf("repos/%s/pulls/%d%s", ref.Repo, ref.Number, rest)
}

// A Landing is how a pull request goes into its base. An empty Subject or Body is left to GitHub.
type Landing struct {
	Method  pull.Method `json:"merge_method"`
	Subject string      `json:"commit_title,omitempty"`
	Body    string      `json:"commit_message,omitempty"`
}

type mergeRequest struct {
	SHA string `json:"sha"`
	Landing
}

type restPull struct {
	Merged bool
	Stack  *struct{}
}

// Merge asks once for exactly this head to be merged; only internal/merge calls it. After a lost reply
// it reads back, and returns the error if the PR is not merged. Status 409 means that the head has moved.
func (c *Client) Merge(ctx context.Context, t hitl.Target, how Landing) error {
	var before restPull
	if err := c.get(FailIfPaused(ctx), pullPath(t.PR, ""), &before); err != nil || before.Merged {
		return wrap(cmp.Or(err, ErrMerged), "read %s", t.PR)
	}
	var job asyncMerge
	err := c.sendOnce(FailIfPaused(ctx), func(ctx context.Context) error {
		if before.Stack != nil { // the plain endpoint takes no PR of a native stack
			return c.call(ctx, http.MethodPut, pullPath(t.PR, "/merge-async"), mergeRequest{t.Head, how}, &job)
		}
		return c.call(ctx, http.MethodPut, pullPath(t.PR, "/merge"), mergeRequest{t.Head, how}, nil)
	})
	if err == nil && before.Stack != nil {
		err = c.awaitMerge(ctx, t.PR, job)
	}
	var after restPull
	if uncertain(err) && c.sleep(ctx, 2*firstPause) == nil &&
		c.get(ctx, pullPath(t.PR, ""), &after) == nil && after.Merged {
		return nil
	}
	return wrap(err, "merge %s at %.7s", t.PR, t.Head)
}

type asyncMerge struct {
	Status  string
	Details struct{ UUID, Message string }
}

func (c *Client) awaitMerge(ctx context.Context, ref hitl.Ref, job asyncMerge) error {
	path := pullPath(ref, "/merge-async/"+url.PathEscape(job.Details.UUID))
	for range 60 {
		switch job.Status {
		case "merged":
			return nil
		case "failed":
			return &Refusal{job.Details.Message}
		}
		if err := c.sleep(ctx, time.Second); err != nil {
			return err
		}
		if err := c.get(ctx, path, &job); err != nil {
			return err
		}
	}
	return fmt.Errorf("%w: the merge is still %s", errNoAnswer, job.Status)
}

const (
	enqueueMutation = `mutation Enqueue($id: ID!, $head: GitObjectID!) {
  enqueuePullRequest(input: {pullRequestId: $id, expectedHeadOid: $head}) { clientMutationId } }`
	dequeueMutation = `mutation Dequeue($id: ID!) { dequeuePullRequest(input: {id: $id}) { clientMutationId } }`
	armMutation     = `mutation Arm($id: ID!, $head: GitObjectID!, $method: PullRequestMergeMethod!,
  $subject: String, $body: String) {
  enablePullRequestAutoMerge(input: {
    pullRequestId: $id, expectedHeadOid: $head, mergeMethod: $method, commitHeadline: $subject, commitBody: $body
  }) { clientMutationId } }`
	disarmMutation = `mutation Disarm($id: ID!) {
  disablePullRequestAutoMerge(input: {pullRequestId: $id}) { clientMutationId }
}`
)

// shows makes a read-back that looks at a fresh snapshot.
func (c *Client) shows(ctx context.Context, ref hitl.Ref, holds func(pull.Snapshot) bool) func() (bool, error) {
	return func() (bool, error) {
		s, err := c.Snapshot(ctx, ref)
		return err == nil && holds(s), err
	}
}

// Enqueue puts exactly this head in the base branch's merge queue.
func (c *Client) Enqueue(ctx context.Context, pr pull.Brief) error {
	landed := c.shows(ctx, pr.PR, func(s pull.Snapshot) bool { return s.Queued || s.State == pull.Merged })
	err := c.mutate(ctx, pr.PR.Repo, enqueueMutation, vars{"id": pr.ID, "head": pr.Head}, landed)
	return wrap(err, "queue %s for merging", pr.PR)
}

// Dequeue takes a PR out of the merge queue.
func (c *Client) Dequeue(ctx context.Context, pr pull.Brief) error {
	landed := c.shows(ctx, pr.PR, func(s pull.Snapshot) bool { return !s.Queued })
	err := c.mutate(ctx, pr.PR.Repo, dequeueMutation, vars{"id": pr.ID}, landed)
	return wrap(err, "take %s out of the merge queue", pr.PR)
}

// ArmAutoMerge has GitHub merge the PR once its rules hold. It stays armed when a writer pushes.
func (c *Client) ArmAutoMerge(ctx context.Context, pr pull.Brief, how Landing) error {
	landed := c.shows(ctx, pr.PR, func(s pull.Snapshot) bool { return s.AutoMergeBy != "" || s.State == pull.Merged })
	v := vars{"id": pr.ID, "head": pr.Head, "method": strings.ToUpper(string(how.Method))}
	if how.Subject != "" {
		v["subject"] = how.Subject
	}
	if how.Body != "" {
		v["body"] = how.Body
	}
	err := c.mutate(ctx, pr.PR.Repo, armMutation, v, landed)
	return wrap(err, "arm auto-merge on %s", pr.PR)
}

// DisarmAutoMerge undoes ArmAutoMerge.
func (c *Client) DisarmAutoMerge(ctx context.Context, pr pull.Brief) error {
	landed := c.shows(ctx, pr.PR, func(s pull.Snapshot) bool { return s.AutoMergeBy == "" })
	err := c.mutate(ctx, pr.PR.Repo, disarmMutation, vars{"id": pr.ID}, landed)
	return wrap(err, "disarm auto-merge on %s", pr.PR)
}
