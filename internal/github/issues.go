package github

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"felipe/hitl"
)

// MaxThread is the most comments and events that Felipe reads on one issue or pull request.
const MaxThread = 2000

// An Issue is an issue with its timeline.
type Issue struct {
	Ref        hitl.Ref // under the repository's present name
	URL        string
	Open       bool
	Title      string
	Body       string
	Author     string
	CreatedAt  time.Time
	ClosedAt   time.Time
	Labels     []string
	Entries    []hitl.Entry // with Self and Operator left to the caller
	Dislikes   []hitl.Entry // of its comments, likewise; not in a listing
	Labellers  []Act        // who added the label that was asked for
	Edits      []Act        // changes of the title, and the last of the body
	BodyEdited bool
	Err        error // why the timeline could not be read, such as ErrTooLong
}

// An Act is somebody doing something.
type Act struct {
	By string
	At time.Time
}

// issueFields has these further fields for each comment.
func issueFields(ofComments string) string {
	return `
fragment Timeline on IssueTimelineItemsConnection {
  pageInfo { hasNextPage endCursor }
  nodes {
    __typename
    ... on IssueComment {
      databaseId createdAt lastEditedAt createdViaEmail body author { __typename login } editor { __typename login }
      ` + ofComments + `
    }
    ... on LabeledEvent { createdAt actor { __typename login } label { name } }
    ... on ClosedEvent { createdAt actor { __typename login } }
    ... on ReopenedEvent { createdAt actor { __typename login } }
    ... on RenamedTitleEvent { createdAt actor { __typename login } }
    ... on CommentDeletedEvent { createdAt deletedCommentAuthor { __typename login } }
  }
}
fragment IssueFields on Issue {
  number url state title body createdAt closedAt lastEditedAt author { __typename login } editor { __typename login }
  labels(first: 100) { nodes { name } }
  timelineItems(first: $items, after: $itemsAfter,
    itemTypes: [ISSUE_COMMENT, LABELED_EVENT, CLOSED_EVENT, REOPENED_EVENT,
      RENAMED_TITLE_EVENT, COMMENT_DELETED_EVENT]) { ...Timeline }
}`
}

var issuesQuery = `query Issues($owner: String!, $name: String!, $label: String!, $state: IssueState!, $since: DateTime,
  $size: Int!, $after: String, $items: Int = 30, $itemsAfter: String) {
  repository(owner: $owner, name: $name) {
    nameWithOwner
    issues(first: $size, after: $after, states: [$state], labels: [$label],
      filterBy: {since: $since}, orderBy: {field: CREATED_AT, direction: ASC}) {
      pageInfo { hasNextPage endCursor }
      nodes { ...IssueFields }
    }
  }
}` + issueFields("")

// In a listing, the comments' reactions would cost thirty points a page, and a directive that switches them off may
// not spare those. The look before each write has them.
var issueQuery = `query Issue($owner: String!, $name: String!, $number: Int!, $items: Int = 100, $itemsAfter: String) {
  repository(owner: $owner, name: $name) { nameWithOwner issue(number: $number) { ...IssueFields } }
}` + issueFields("...Dislikes") + dislikeFields

type labelList struct {
	Nodes []struct{ Name string }
}

func (l labelList) names() []string {
	var names []string
	for _, n := range l.Nodes {
		names = append(names, n.Name)
	}
	return names
}

type issueNode struct {
	Number                            int
	URL, State, Title, Body           string
	CreatedAt, ClosedAt, LastEditedAt time.Time
	Author, Editor                    actor
	Labels                            labelList
	TimelineItems                     connection[timelineNode]
}

type timelineNode struct {
	Type                                        string `json:"__typename"`
	DatabaseID                                  int64
	CreatedAt, LastEditedAt                     time.Time
	Reactions                                   dislikeList
	CreatedViaEmail                             bool
	Body                                        string
	Author, Editor, Actor, DeletedCommentAuthor actor
	Label                                       struct{ Name string }
}

// OpenIssues lists the open issues with a label, oldest first.
func (c *Client) OpenIssues(ctx context.Context, repo, label string) ([]Issue, error) {
	return c.issues(ctx, repo, label, "OPEN", nil, 100)
}

// ClosedIssues lists the closed issues with a label on which anything happened since then, oldest first.
func (c *Client) ClosedIssues(ctx context.Context, repo, label string, since time.Time) ([]Issue, error) {
	return c.issues(ctx, repo, label, "CLOSED", &since, 100)
}

// FewIssues is OpenIssues or ClosedIssues for a label that few issues have. GitHub charges by the size of a page.
func (c *Client) FewIssues(ctx context.Context, repo, label string, open bool, since time.Time) ([]Issue, error) {
	if open {
		return c.issues(ctx, repo, label, "OPEN", nil, 10)
	}
	return c.issues(ctx, repo, label, "CLOSED", &since, 10)
}

func (c *Client) issues(ctx context.Context, repo, label, state string, since *time.Time, size int) ([]Issue, error) {
	type data struct {
		Repository struct {
			NameWithOwner string
			Issues        connection[issueNode]
		}
	}
	v := repoVars(repo)
	v["label"], v["state"] = label, state
	if since != nil {
		v["since"] = since.UTC().Format(time.RFC3339)
	}
	var all []Issue
	err := eachPage(ctx, c, issuesQuery, v, size, func(d *data, problems partial) (string, error) {
		for i, node := range d.Repository.Issues.Nodes {
			issue := c.finishIssue(ctx, d.Repository.NameWithOwner, label, node)
			if err := problems.inNode(i).err(); node.Number == 0 {
				return "", cmp.Or(err, errNoAnswer) // nothing says which PR it is about
			} else if err != nil {
				issue.Entries, issue.Err = nil, wrap(err, "read %s", issue.Ref)
			}
			all = append(all, issue)
		}
		return d.Repository.Issues.next(), nil
	})
	if err != nil {
		return nil, fmt.Errorf("list the issues of %s: %w", repo, err)
	}
	return all, nil
}

// Issue reads one issue. Labellers are those of the given label.
func (c *Client) Issue(ctx context.Context, ref hitl.Ref, label string) (Issue, error) {
	repo, node, err := c.issuePage(ctx, ref, "")
	if err != nil {
		return Issue{}, err
	}
	return c.finishIssue(ctx, repo, label, node), nil
}

func (c *Client) issuePage(ctx context.Context, ref hitl.Ref, after string) (string, issueNode, error) {
	var data struct {
		Repository struct {
			NameWithOwner string
			Issue         issueNode
		}
	}
	v := refVars(ref)
	if after != "" {
		v["itemsAfter"] = after
	}
	if err := c.query(ctx, issueQuery, v, &data); err != nil {
		return "", issueNode{}, fmt.Errorf("read %s: %w", ref, err)
	}
	return data.Repository.NameWithOwner, data.Repository.Issue, nil
}

func refVars(ref hitl.Ref) vars {
	v := repoVars(ref.Repo)
	v["number"] = ref.Number
	return v
}

// finishIssue reads the rest of a long timeline.
func (c *Client) finishIssue(ctx context.Context, repo, label string, n issueNode) Issue {
	issue := Issue{
		Ref: hitl.Ref{Repo: repo, Number: n.Number}, URL: n.URL, Open: n.State == "OPEN", Title: n.Title, Body: n.Body,
		Author: n.Author.name(), CreatedAt: n.CreatedAt, ClosedAt: n.ClosedAt, Labels: n.Labels.names(),
	}
	issue.BodyEdited = !n.LastEditedAt.IsZero()
	if issue.BodyEdited {
		issue.Edits = append(issue.Edits, Act{n.Editor.name(), n.LastEditedAt})
	}
	for page, read := n.TimelineItems, 0; ; {
		for _, item := range page.Nodes {
			issue.add(item, label)
		}
		if page.next() == "" {
			return issue
		}
		var more issueNode
		read += len(page.Nodes)
		if read >= MaxThread {
			issue.Err = fmt.Errorf("%s: %w; close it and open a new one", issue.Ref, ErrTooLong)
		} else {
			_, more, issue.Err = c.issuePage(ctx, issue.Ref, page.next())
		}
		if issue.Err != nil {
			issue.Entries = nil
			return issue
		}
		page = more.TimelineItems
	}
}

func (i *Issue) add(n timelineNode, label string) {
	entry := hitl.Entry{Issue: i.Ref.Number, At: n.CreatedAt, Author: n.Actor.name()}
	switch n.Type {
	case "IssueComment":
		entry.ID, entry.Author, entry.Body, entry.ViaEmail = n.DatabaseID, n.Author.name(), n.Body, n.CreatedViaEmail
		entry.EditedAt, entry.Editor = n.LastEditedAt, n.Editor.name()
	case "ClosedEvent":
		entry.Event = hitl.Closed
	case "ReopenedEvent":
		entry.Event = hitl.Reopened
	case "CommentDeletedEvent":
		entry.Event, entry.Author = hitl.CommentDeleted, n.DeletedCommentAuthor.name()
	case "RenamedTitleEvent":
		i.Edits = append(i.Edits, Act{entry.Author, n.CreatedAt})
		return
	default:
		if strings.EqualFold(n.Label.Name, label) {
			i.Labellers = append(i.Labellers, Act{entry.Author, n.CreatedAt})
		}
		return
	}
	i.Entries = append(i.Entries, entry)
	for _, a := range n.Reactions.acts() {
		i.Dislikes = append(i.Dislikes,
			hitl.Entry{Event: hitl.Disliked, Issue: entry.Issue, Re: entry.ID, At: a.At, Author: a.By})
	}
}
