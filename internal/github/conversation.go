package github

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

const conversationQuery = `query Conversation($owner: String!, $name: String!, $number: Int!, $size: Int!,
  $comments: Boolean!, $commentsAfter: String, $reviews: Boolean!, $reviewsAfter: String,
  $threads: Boolean!, $threadsAfter: String) {
  repository(owner: $owner, name: $name) {
    pullRequest(number: $number) {
      ...Dislikes
      comments(first: $size, after: $commentsAfter) @include(if: $comments) {
        pageInfo { hasNextPage endCursor }
        nodes { fullDatabaseId url ...Said }
      }
      reviews(first: $size, after: $reviewsAfter) @include(if: $reviews) {
        pageInfo { hasNextPage endCursor }
        nodes { fullDatabaseId url state submittedAt commit { oid } ...Said }
      }
      reviewThreads(first: $size, after: $threadsAfter) @include(if: $threads) {
        pageInfo { hasNextPage endCursor }
        nodes {
          id path line originalLine isResolved isOutdated
          comments(first: 100) { pageInfo { hasNextPage endCursor } nodes { ...SaidOnLine } }
        }
      }
    }
  }
}` + saidFields + dislikeFields

const threadCommentsQuery = `query ThreadComments($thread: ID!, $size: Int!, $after: String) {
  node(id: $thread) {
    ... on PullRequestReviewThread {
      comments(first: $size, after: $after) {
        pageInfo { hasNextPage endCursor }
        nodes { ...SaidOnLine }
      }
    }
  }
}` + saidFields

const saidFields = `
fragment Said on Comment {
  body createdAt createdViaEmail lastEditedAt author { __typename login } editor { __typename login }
}
fragment SaidOnLine on PullRequestReviewComment {
  fullDatabaseId url state pullRequestReview { fullDatabaseId } ...Said
}`

type saidNode struct {
	DatabaseID                           int64 `json:"fullDatabaseId,string"` // reviews' databaseId is deprecated
	URL, Body, State                     string
	CreatedAt, LastEditedAt, SubmittedAt time.Time
	Author, Editor                       actor
	Commit                               struct{ Oid string }
	CreatedViaEmail                      bool
	PullRequestReview                    struct {
		ID int64 `json:"fullDatabaseId,string"`
	}
}

func (n saidNode) comment() pull.Comment {
	c := pull.Comment{
		ID: n.DatabaseID, Author: n.Author.name(), Body: n.Body, URL: n.URL,
		At: n.CreatedAt, EditedAt: n.LastEditedAt, Editor: n.Editor.name(),
		ViaEmail: n.CreatedViaEmail, Review: n.PullRequestReview.ID,
	}
	if !n.SubmittedAt.IsZero() {
		c.At = n.SubmittedAt
	}
	return c
}

type conversationNode struct {
	Reactions         dislikeList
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
	var all pull.Conversation
	if err := c.readConversation(inRepo(ctx, ref.Repo), ref, &all); err != nil {
		return pull.Conversation{}, fmt.Errorf("read the conversation on %s: %w", ref, err)
	}
	return all, nil
}

func (c *Client) readConversation(ctx context.Context, ref hitl.Ref, all *pull.Conversation) error {
	type data struct {
		Repository struct{ PullRequest conversationNode }
	}
	v := refVars(ref)
	v["comments"], v["reviews"], v["threads"] = true, true, true
	size := newPageSize(100)
	for v["comments"] == true || v["reviews"] == true || v["threads"] == true {
		answer, err := queryPage[data](ctx, c, conversationQuery, v, size)
		if err != nil {
			return err
		}
		page := answer.Repository.PullRequest
		for i, thread := range page.ReviewThreads.Nodes {
			if err := c.finishThread(ctx, thread.ID, &page.ReviewThreads.Nodes[i].Comments); err != nil {
				return err
			}
		}
		page.addTo(all)
		if len(all.Comments)+len(all.Reviews)+len(all.Threads) > MaxThread {
			return ErrTooLong
		}
		for list, cursor := range map[string]string{
			"comments": page.Comments.next(), "reviews": page.Reviews.next(), "threads": page.ReviewThreads.next(),
		} {
			v[list] = cursor != ""
			if cursor != "" {
				v[list+"After"] = cursor
			}
		}
	}
	return nil
}

// finishThread adds the rest of a review thread's comments to their first page.
func (c *Client) finishThread(ctx context.Context, id string, comments *connection[saidNode]) error {
	if comments.next() == "" {
		return nil
	}
	type data struct {
		Node struct{ Comments connection[saidNode] }
	}
	v := vars{"thread": id, "after": comments.next()}
	return eachPage(ctx, c, threadCommentsQuery, v, 100, func(d *data, problems partial) (string, error) {
		comments.Nodes = append(comments.Nodes, d.Node.Comments.Nodes...)
		if len(comments.Nodes) > MaxThread {
			return "", ErrTooLong
		}
		return d.Node.Comments.next(), problems.err()
	})
}

func (n conversationNode) addTo(all *pull.Conversation) {
	all.Dislikes = n.Reactions.acts()
	for _, said := range n.Comments.Nodes {
		all.Comments = append(all.Comments, said.comment())
	}
	for _, said := range n.Reviews.Nodes {
		if said.State != "PENDING" {
			all.Reviews = append(all.Reviews,
				pull.Review{Comment: said.comment(), State: said.State, Head: said.Commit.Oid})
		}
	}
	for _, t := range n.ReviewThreads.Nodes {
		thread := pull.Thread{
			ID: t.ID, Path: t.Path, Line: cmp.Or(t.Line, t.OriginalLine),
			Resolved: t.IsResolved, Outdated: t.IsOutdated,
		}
		for _, said := range t.Comments.Nodes {
			if said.State != "PENDING" {
				thread.Comments = append(thread.Comments, said.comment())
			}
		}
		if len(thread.Comments) > 0 {
			all.Threads = append(all.Threads, thread)
		}
	}
}
