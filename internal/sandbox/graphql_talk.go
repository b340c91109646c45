package sandbox

import (
	"fmt"
	"slices"
)

// A reaction is a thumbs-down. No other bears on anything.
type reaction struct {
	act
	on int64 // a comment's id; zero for the issue or PR itself
}

// Dislike puts a thumbs-down on a comment, or with the id zero on the issue or PR itself.
func (i Issue) Dislike(by string, comment int64) {
	defer i.lock()()
	i.it.dislikes = append(i.it.dislikes, reaction{i.act(by), comment})
}

func (it *item) dislikesOf(comment int64) fields {
	on := slices.DeleteFunc(slices.Clone(it.dislikes), func(r reaction) bool { return r.on != comment })
	return nodes(on, func(r reaction) fields { return fields{"createdAt": r.at, "user": fields{"login": r.by}} })
}

func last[T any](all []T, n int) []T { return all[max(len(all)-n, 0):] }

// voiced is a brief with who spoke last.
func (q *query) voiced(it *item, _ []any) fields {
	out := q.brief(it)
	if wordsOf(q.Query)["lastComments"] {
		out["lastComments"] = nodes(last(it.comments(), 20), it.saidNode)
		out["lastReviews"] = nodes(last(it.pr.reviews, 20), it.reviewNode)
		out["reactions"] = it.dislikesOf(0)
	}
	return out
}

func (q *query) talk(it *item, _ []any) fields {
	out := q.brief(it)
	it.addTalk(out)
	return out
}

// addTalk adds the first page of each of a conversation's lists.
func (it *item) addTalk(out fields) {
	out["comments"] = connection(it.comments(), func(c Comment) int64 { return c.ID }, nil, 50, "", it.saidNode)
	out["reviews"] = connection(it.pr.reviews, func(r *Review) int64 { return r.ID }, nil, 50, "", it.reviewNode)
	out["reviewThreads"] = it.threadsPage(20, 20, "")
	out["reactions"] = it.dislikesOf(0)
}

func (it *item) threadsPage(size, comments int, after string) fields {
	key := func(t *Thread) int64 { return t.Comments[0].ID }
	return connection(it.pr.threads, key, nil, size, after, func(t *Thread) fields {
		node := fields{
			"id": t.ID, "path": t.Path, "line": t.Line, "originalLine": t.Line,
			"isResolved": t.Resolved, "isOutdated": t.Outdated, "comments": it.threadPage(t, comments, ""),
		}
		if t.Outdated {
			node["line"] = nil
		}
		return node
	})
}

// lineNode is a review comment. Its review is the last one that was made before it.
func (it *item) lineNode(c Comment) fields {
	node := it.saidNode(c)
	for _, r := range it.pr.reviews {
		if r.ID < c.ID {
			node["pullRequestReview"] = fields{"fullDatabaseId": fmt.Sprint(r.ID)}
		}
	}
	return node
}

// DisarmAutoMerge switches auto-merge off by hand. If it is not on, the author has just switched it on.
func (p PR) DisarmAutoMerge(by string) {
	defer p.lock()()
	if p.it.pr.armedBy == "" {
		p.it.arm(p.it.opened.by, squash)
	}
	p.it.disarm("manually_disabled", p.act(by))
}

func (it *item) disarm(reasonCode string, a act) {
	if it.pr.armedBy != "" {
		it.pr.armedBy = ""
		it.record("auto_merge_disabled", "", a).Body = reasonCode
	}
}

// RequestReviewAs is RequestReview by somebody other than the author.
func (p PR) RequestReviewAs(by, login string) {
	defer p.lock()()
	p.it.request(login, p.act(by))
}

// WithdrawRequest takes a request for a review back.
func (p PR) WithdrawRequest(by, login string) {
	defer p.lock()()
	p.it.unrequest(login, p.act(by))
}

func (it *item) unrequest(login string, a act) {
	if i := indexFold(it.pr.requested, login); i >= 0 {
		it.pr.requested = slices.Delete(it.pr.requested, i, i+1)
		it.record("review_request_removed", "", a).Body = login
	}
}
