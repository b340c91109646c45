package github

import (
	"context"
	"slices"
	"time"

	"felipe/hitl"
	"felipe/internal/pull"
)

const dislikeFields = `
fragment Dislikes on Reactable { reactions(first: 100, content: THUMBS_DOWN) {
  nodes { createdAt user { login } }
} }`

// Each comment on a line belongs to a review, so these two lists name everybody who spoke.
const voiceFields = `
fragment VoiceFields on PullRequest {
  ...BriefFields ...Dislikes
  labels(first: 100) { nodes { name } }
  lastComments: comments(last: 20) { nodes { createdAt author { __typename login } } }
  lastReviews: reviews(last: 20) { nodes { createdAt submittedAt author { __typename login } } }
}` + briefFields + dislikeFields

const voicePage = 20

const talkFields = `
fragment TalkFields on PullRequest {
  number repository { nameWithOwner } ...Dislikes
  comments(first: 50) { pageInfo { hasNextPage endCursor } nodes { fullDatabaseId url ...Said } }
  reviews(first: 50) {
    pageInfo { hasNextPage endCursor }
    nodes { fullDatabaseId url state submittedAt commit { oid } ...Said }
  }
  reviewThreads(first: 20) {
    pageInfo { hasNextPage endCursor }
    nodes {
      id path line originalLine isResolved isOutdated
      comments(first: 20) { pageInfo { hasNextPage endCursor } nodes { ...SaidOnLine } }
    }
  }
}` + saidFields + dislikeFields

var (
	activityBatches = [2]batch{
		newBatch("Briefs", "VoiceFields", voiceFields, "", 25),
		newBatch("Briefs", "VoiceFields", voiceFields, "", 100),
	}
	conversationBatches = [2]batch{
		newBatch("Conversations", "TalkFields", talkFields, "", 5),
		newBatch("Conversations", "TalkFields", talkFields, "", 50),
	}
	fullPullBatch = newBatch("Snapshots", "LookFields",
		"\nfragment LookFields on PullRequest { ...SnapshotFields ...TalkFields }"+snapshotFields+talkFields,
		"$checksAfter: String, $actsAfter: String", 1)
)

type dislikeList connection[struct {
	CreatedAt time.Time
	User      struct{ Login string }
}]

func (l dislikeList) acts() []pull.Act {
	var acts []pull.Act
	for _, n := range l.Nodes {
		acts = append(acts, pull.Act{Deed: pull.Disliked, By: n.User.Login, At: n.CreatedAt})
	}
	return acts
}

// activityNode is the part of a pull request that only these batches ask for.
type activityNode struct {
	conversationNode
	LastComments, LastReviews connection[saidNode]
}

// A PullActivity is a pull request with enough to tell whether its conversation is worth reading.
type PullActivity struct {
	pull.Brief
	Labels   []string
	Voices   []Act     // who wrote the last comments and reviews
	Complete time.Time // Voices has all who spoke after this
	Dislikes []pull.Act
}

// PullActivities is Briefs with more, for three points in a hundred.
func (c *Client) PullActivities(ctx context.Context, refs []hitl.Ref) []Found[PullActivity] {
	convert := func(n *pullNode, problems partial) (PullActivity, error) {
		v := PullActivity{Brief: n.brief(), Labels: n.Labels.names(), Dislikes: n.Reactions.acts()}
		for _, list := range [][]saidNode{n.LastComments.Nodes, n.LastReviews.Nodes} {
			for _, said := range list {
				v.Voices = append(v.Voices, Act{said.Author.name(), said.comment().At})
			}
			if len(list) == voicePage && list[0].comment().At.After(v.Complete) {
				v.Complete = list[0].comment().At
			}
		}
		return v, problems.err()
	}
	return batchReader[PullActivity]{c, activityBatches, convert}.readAll(ctx, refs)
}

// Conversations is Conversation for many pull requests, in the order asked. Only a long one costs its own request.
func (c *Client) Conversations(ctx context.Context, refs []hitl.Ref) []Found[pull.Conversation] {
	convert := func(n *pullNode, problems partial) (pull.Conversation, error) {
		return c.conversationIn(ctx, n, problems)
	}
	return batchReader[pull.Conversation]{c, conversationBatches, convert}.readAll(ctx, refs)
}

func (c *Client) conversationIn(ctx context.Context, n *pullNode, problems partial) (pull.Conversation, error) {
	if len(problems) > 0 || !n.isComplete() {
		return c.Conversation(ctx, hitl.Ref{Repo: n.Repository.NameWithOwner, Number: n.Number})
	}
	var said pull.Conversation
	n.addTo(&said)
	return said, nil
}

// A FullPull is a pull request with all that was said on it.
type FullPull struct {
	pull.Snapshot
	Said pull.Conversation
}

// FullPull is Snapshot and Conversation, most often in one request.
func (c *Client) FullPull(ctx context.Context, ref hitl.Ref) (FullPull, error) {
	convert := func(n *pullNode, problems partial) (full FullPull, err error) {
		ofTalk, problems := problems.take("comments", "reviews", "reviewThreads", "reactions")
		full.Snapshot, err = c.snapshot(ctx, n, problems)
		if err == nil {
			full.Said, err = c.conversationIn(ctx, n, ofTalk)
		}
		return full, err
	}
	found := batchReader[FullPull]{c, [2]batch{fullPullBatch, fullPullBatch}, convert}.readAll(ctx, []hitl.Ref{ref})[0]
	return found.Value, found.Err
}

// isComplete reports whether no list has a further page.
func (n conversationNode) isComplete() bool {
	more := []string{n.Comments.next(), n.Reviews.next(), n.ReviewThreads.next()}
	for _, t := range n.ReviewThreads.Nodes {
		more = append(more, t.Comments.next())
	}
	return slices.Max(more) == ""
}
