package github

import (
	"cmp"
	"context"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

const conversationQuery = `query Conversation($owner: String!, $name: String!, $number: Int!,
  $comments: Boolean!, $commentsAfter: String, $reviews: Boolean!, $reviewsAfter: String, $threads: Boolean!, $threadsAfter: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      comments(first: 100, after: $commentsAfter) @include(if: $comments) {
        pageInfo { hasNextPage endCursor }
        nodes { fullDatabaseId url ...Said }
      }
      reviews(first: 100, after: $reviewsAfter) @include(if: $reviews) {
        pageInfo { hasNextPage endCursor }
        nodes { fullDatabaseId url state submittedAt commit { oid } ...Said }
      }
      reviewThreads(first: 100, after: $threadsAfter) @include(if: $threads) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id path line originalLine isResolved isOutdated
          comments(first: 100) { pageInfo { hasNextPage } nodes { fullDatabaseId url state ...Said } }
        }
      }
    }
  }
}
fragment Said on Comment { body createdAt lastEditedAt author { __typename login } editor { __typename login } }`

type saidNode struct {
	DatabaseID                           int64 `json:"fullDatabaseId,string"` // reviews' databaseId is deprecated
	URL, Body, State                     string
	CreatedAt, LastEditedAt, SubmittedAt time.Time
	Author, Editor                       actor
	Commit                               struct{ Oid string }
}

func (n saidNode) comment() pull.Comment {
	c := pull.Comment{ID: n.DatabaseID, Author: n.Author.name(), Body: n.Body, URL: n.URL, At: n.CreatedAt, EditedAt: n.LastEditedAt, Editor: n.Editor.name()}
	if !n.SubmittedAt.IsZero() {
		c.At = n.SubmittedAt
	}
	return c
}

type conversationNode struct {
	Comments, Reviews connection[saidNode]
	ReviewThreads     connection[struct {
		ID, Path               string
		Line, OriginalLine     int
		IsResolved, IsOutdated bool
		Comments               connection[saidNode]
	}]
}

// Conversation reads all that was said on a pull request, drafts of reviews aside.
func (c *Client) Conversation(ctx context.Context, ref hitl.Ref) (pull.Conversation, error) {
	v := refVars(ref)
	v["comments"], v["reviews"], v["threads"] = true, true, true
	var all pull.Conversation
	for more := true; more; {
		var data struct {
			Repository struct{ PullRequest conversationNode }
		}
		err := c.query(ctx, conversationQuery, v, &data)
		page := data.Repository.PullRequest
		if err == nil && (!page.addTo(&all) || len(all.Comments)+len(all.Reviews)+len(all.Threads) > MaxThread) {
			err = ErrTooLong
		}
		if err != nil {
			return pull.Conversation{}, wrap(err, "read the conversation on %s", ref)
		}
		more = false
		for list, cursor := range map[string]string{"comments": page.Comments.next(), "reviews": page.Reviews.next(), "threads": page.ReviewThreads.next()} {
			if v[list] = cursor != ""; cursor != "" {
				v[list+"After"], more = cursor, true
			}
		}
	}
	return all, nil
}

// addTo reports whether every thread was whole.
func (n conversationNode) addTo(all *pull.Conversation) bool {
	for _, said := range n.Comments.Nodes {
		all.Comments = append(all.Comments, said.comment())
	}
	for _, said := range n.Reviews.Nodes {
		if said.State != "PENDING" {
			all.Reviews = append(all.Reviews, pull.Review{Comment: said.comment(), State: said.State, Head: said.Commit.Oid})
		}
	}
	for _, t := range n.ReviewThreads.Nodes {
		if t.Comments.PageInfo.HasNextPage {
			return false
		}
		thread := pull.Thread{ID: t.ID, Path: t.Path, Line: cmp.Or(t.Line, t.OriginalLine), Resolved: t.IsResolved, Outdated: t.IsOutdated}
		for _, said := range t.Comments.Nodes {
			if said.State != "PENDING" {
				thread.Comments = append(thread.Comments, said.comment())
			}
		}
		if len(thread.Comments) > 0 {
			all.Threads = append(all.Threads, thread)
		}
	}
	return true
}
