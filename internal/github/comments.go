package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"felipe/hitl"
)

// MaxBody is GitHub's limit on a comment, in characters.
const MaxBody = 65536

func issuePath(ref hitl.Ref, rest string) string {
	return fmt.Sprintf("repos/%s/issues/%d%s", ref.Repo, ref.Number, rest)
}

type restUser struct{ Login string }

// restPost is a comment, issue, review or pull request as REST lists it.
type restPost struct {
	ID          int64
	Number      int
	Title, Body string
	State       string
	User        restUser
	CreatedAt   time.Time `json:"created_at"`
	SubmittedAt time.Time `json:"submitted_at"` // a review has no other time
	PullRequest *struct{} `json:"pull_request"`
	InReplyTo   int64     `json:"in_reply_to_id"`
}

type bodyOnly struct {
	Body string `json:"body"`
}

// endsAlike compares last lines. That is where the marker is, which unlike the rest of a body comes back
// from GitHub letter for letter.
func endsAlike(stored, sent string) bool {
	sent = strings.TrimSpace(sent)
	return strings.HasSuffix(strings.TrimSpace(stored), sent[strings.LastIndexByte(sent, '\n')+1:])
}

// findOwn looks for this login's post of body, made since then.
func (c *Client) findOwn(ctx context.Context, posts []restPost, body string, since time.Time) (restPost, bool, error) {
	login, err := c.Login(ctx)
	i := slices.IndexFunc(posts, func(p restPost) bool {
		return strings.EqualFold(p.User.Login, login) && endsAlike(p.Body, body) &&
			(!p.CreatedAt.Before(since) || !p.SubmittedAt.Before(since))
	})
	if err != nil || i < 0 {
		return restPost{}, false, err
	}
	return posts[i], true, nil
}

// justNow is a time before anything that is written from now on, as GitHub will record it.
func (c *Client) justNow() time.Time {
	return c.wire.clock.past().Add(-time.Second).Truncate(time.Second).UTC()
}

// postOnce posts in, which holds body, to path. If the reply is lost it looks for the post in list.
// An answer in a review thread names the thread's first comment, as other threads may get the same marker.
func (c *Client) postOnce(ctx context.Context, path, list string, in any, body string, thread int64) error {
	since := c.justNow()
	return c.write(ctx, func(ctx context.Context) error {
		return c.call(ctx, http.MethodPost, path, in, nil)
	}, func() (bool, error) {
		posts, err := getAll[restPost](ctx, c, list)
		if err != nil {
			return false, err
		}
		posts = slices.DeleteFunc(posts, func(p restPost) bool { return p.InReplyTo != 0 && p.InReplyTo != thread })
		_, found, err := c.findOwn(ctx, posts, body, since)
		return found, err
	})
}

// Comment posts on an issue or a pull request, once. The body must end in a marker.
func (c *Client) Comment(ctx context.Context, ref hitl.Ref, body string) error {
	body = c.secrets.Redact(body)
	list := issuePath(ref, "/comments?per_page=100&since="+c.justNow().Format(time.RFC3339))
	return wrap(c.postOnce(ctx, issuePath(ref, "/comments"), list, bodyOnly{body}, body, 0), "comment on %s", ref)
}

// AddLabel labels an issue or a pull request. GitHub creates a label that does not exist.
func (c *Client) AddLabel(ctx context.Context, ref hitl.Ref, label string) error {
	in := struct {
		Labels []string `json:"labels"`
	}{[]string{label}}
	return wrap(c.send(ctx, http.MethodPost, issuePath(ref, "/labels"), in, nil), "label %s", ref)
}

// RemoveLabel takes a label off, if it is on.
func (c *Client) RemoveLabel(ctx context.Context, ref hitl.Ref, label string) error {
	err := c.send(ctx, http.MethodDelete, issuePath(ref, "/labels/"+url.PathEscape(label)), nil, nil)
	if errors.Is(err, ErrNotFound) {
		return nil
	}
	return wrap(err, "remove a label from %s", ref)
}

type stateChange struct {
	State string `json:"state"`
}

func stateFor(open bool) stateChange {
	if open {
		return stateChange{"open"}
	}
	return stateChange{"closed"}
}

// SetIssueOpen closes or reopens an issue.
func (c *Client) SetIssueOpen(ctx context.Context, ref hitl.Ref, open bool) error {
	state := stateFor(open)
	return wrap(c.send(ctx, http.MethodPatch, issuePath(ref, ""), state, nil), "mark %s %s", ref, state.State)
}

// CreateIssue opens an issue, once. Its body must end in a marker.
func (c *Client) CreateIssue(ctx context.Context, repo, title, body string, labels ...string) (hitl.Ref, error) {
	in := struct {
		Title  string   `json:"title"`
		Body   string   `json:"body"`
		Labels []string `json:"labels,omitempty"`
	}{c.secrets.Redact(title), c.secrets.Redact(body), labels}
	since := c.justNow()
	var made restPost
	err := c.write(ctx, func(ctx context.Context) error {
		return c.call(ctx, http.MethodPost, "repos/"+repo+"/issues", in, &made)
	}, func() (found bool, err error) {
		posts, err := c.recentIssues(ctx, repo, since)
		if err == nil {
			made, found, err = c.findOwn(ctx, posts, in.Body, since)
		}
		return found, err
	})
	return hitl.Ref{Repo: repo, Number: made.Number}, wrap(err, "open an issue in %s", repo)
}

func (c *Client) recentIssues(ctx context.Context, repo string, since time.Time) ([]restPost, error) {
	path := "repos/" + repo + "/issues?state=all&per_page=100&since=" + since.UTC().Format(time.RFC3339)
	posts, err := getAll[restPost](ctx, c, path)
	return slices.DeleteFunc(posts, func(p restPost) bool { return p.PullRequest != nil }), err
}

// RecentIssues lists the issues on which anything happened since then, without labels or timelines.
func (c *Client) RecentIssues(ctx context.Context, repo string, since time.Time) ([]Issue, error) {
	posts, err := c.recentIssues(ctx, repo, since)
	var issues []Issue
	for _, p := range posts {
		issues = append(issues, Issue{
			Ref:       hitl.Ref{Repo: repo, Number: p.Number},
			Open:      p.State == "open",
			Title:     p.Title,
			Body:      p.Body,
			Author:    p.User.Login,
			CreatedAt: p.CreatedAt,
		})
	}
	return issues, wrap(err, "list the issues of %s", repo)
}

// An Event is something that happened to a pull request: "labeled" or "base_ref_changed", for example.
type Event struct {
	Act
	Name  string
	Label string
}

// Events lists what happened to an issue or a pull request, oldest first.
func (c *Client) Events(ctx context.Context, ref hitl.Ref) ([]Event, error) {
	listed, err := getAll[struct {
		Event     string
		Actor     restUser
		CreatedAt time.Time `json:"created_at"`
		Label     struct{ Name string }
	}](ctx, c, issuePath(ref, "/events?per_page=100"))
	var events []Event
	for _, e := range listed {
		events = append(events, Event{Act{e.Actor.Login, e.CreatedAt}, e.Event, e.Label.Name})
	}
	return events, wrap(err, "read the events of %s", ref)
}

// LastLabelled is who last put a label on, and when.
func LastLabelled(events []Event, label string) Act {
	for _, e := range slices.Backward(events) {
		if e.Name == "labeled" && strings.EqualFold(e.Label, label) {
			return e.Act
		}
	}
	return Act{}
}
