package github

import (
	"context"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

// A NewReview is a review to submit. Its body must end in a marker.
type NewReview struct {
	Head     string        `json:"commit_id"`
	Event    string        `json:"event"` // APPROVE, REQUEST_CHANGES or COMMENT
	Body     string        `json:"body"`
	Comments []LineComment `json:"comments,omitempty"`
}

// A LineComment is on a line of the new version of a file. If that is outside the diff, GitHub refuses
// the whole review with status 422.
type LineComment struct {
	Path string `json:"path"`
	Line int    `json:"line"`
	Body string `json:"body"`
}

// SubmitReview submits a review, once.
func (c *Client) SubmitReview(ctx context.Context, ref hitl.Ref, r NewReview) error {
	r.Body, r.Comments = c.secrets.Redact(r.Body), slices.Clone(r.Comments)
	for i := range r.Comments {
		r.Comments[i].Body = c.secrets.Redact(r.Comments[i].Body)
	}
	err := c.postOnce(ctx, pullPath(ref, "/reviews"), pullPath(ref, "/reviews?per_page=100"), r, r.Body, 0)
	return wrap(err, "review %s", ref)
}

// DismissReview withdraws an approval or a request for changes.
func (c *Client) DismissReview(ctx context.Context, ref hitl.Ref, id int64, why string) error {
	in := struct {
		Message string `json:"message"`
	}{c.secrets.Redact(why)}
	err := c.write(ctx, func(ctx context.Context) error {
		return c.call(ctx, http.MethodPut, pullPath(ref, fmt.Sprintf("/reviews/%d/dismissals", id)), in, nil)
	}, c.shows(ctx, ref, func(s pull.Snapshot) bool {
		return !slices.ContainsFunc(s.Opinions, func(o pull.Opinion) bool { return o.ID == id })
	}))
	return wrap(err, "dismiss a review of %s", ref)
}

// RequestReview asks a person or an App for a review.
func (c *Client) RequestReview(ctx context.Context, ref hitl.Ref, login string) error {
	in := struct {
		Reviewers []string `json:"reviewers"`
	}{[]string{login}}
	err := c.send(ctx, http.MethodPost, pullPath(ref, "/requested_reviewers"), in, nil)
	return wrap(err, "ask %s to review %s", login, ref)
}

// WithdrawReviewRequest takes a login off the list of those whose review is awaited.
func (c *Client) WithdrawReviewRequest(ctx context.Context, ref hitl.Ref, login string) error {
	in := struct {
		Reviewers []string `json:"reviewers"`
	}{[]string{login}}
	err := c.send(ctx, http.MethodDelete, pullPath(ref, "/requested_reviewers"), in, nil)
	return wrap(err, "withdraw the request that %s review %s", login, ref)
}

// Reply answers in a review thread, once. The body must end in a marker.
func (c *Client) Reply(ctx context.Context, ref hitl.Ref, thread pull.Thread, body string) error {
	body = c.secrets.Redact(body)
	path := pullPath(ref, fmt.Sprintf("/comments/%d/replies", thread.Comments[0].ID))
	list := pullPath(ref, "/comments?per_page=100&since="+c.justNow().Format(time.RFC3339))
	err := c.postOnce(ctx, path, list, bodyOnly{body}, body, thread.Comments[0].ID)
	return wrap(err, "reply in a thread of %s", ref)
}

const resolveMutation = `mutation Resolve($id: ID!) {
  resolveReviewThread(input: {threadId: $id}) { clientMutationId }
}`

// Resolve marks a review thread as resolved.
func (c *Client) Resolve(ctx context.Context, thread pull.Thread) error {
	err := c.mutate(ctx, repoOfThread(thread), resolveMutation, vars{"id": thread.ID}, nil)
	return wrap(err, "resolve the thread on %s", thread.Path)
}

var repoInURL = regexp.MustCompile(`([^/]+/[^/]+)/pull/\d+`)

// repoOfThread goes by the address of a comment, which is all that a thread knows of where it is.
func repoOfThread(thread pull.Thread) string {
	for _, comment := range thread.Comments {
		if m := repoInURL.FindStringSubmatch(comment.URL); m != nil {
			return m[1]
		}
	}
	return ""
}
