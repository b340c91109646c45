package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

func itemKey(it *item) int64 { return it.id }

func (q *query) repos() fields {
	owner := q.text("owner")
	owned := slices.DeleteFunc(slices.Collect(maps.Values(q.s.byID)), func(r *Repo) bool {
		return !strings.EqualFold(r.owner(), owner)
	})
	if len(owned) == 0 && q.s.tokens[strings.ToLower(owner)] == "" {
		return fields{"repositoryOwner": nil}
	}
	slices.SortFunc(owned, func(a, b *Repo) int { return cmp.Compare(a.id, b.id) })
	key, visible := func(r *Repo) int64 { return r.id }, func(r *Repo) bool { return r.role(q.Login) > None }
	page := connection(owned, key, visible, q.number("size"), q.text("after"), func(r *Repo) fields {
		open := slices.DeleteFunc(slices.Clone(r.items), func(it *item) bool { return it.pr == nil || !it.open })
		return fields{
			"nameWithOwner": r.name,
			"isArchived":    r.settings.Archived,
			"pullRequests":  fields{"totalCount": len(open)},
		}
	})
	return fields{"repositoryOwner": fields{"repositories": page}}
}

func (it *item) graphState() string {
	if it.pr != nil && it.pr.merge != nil {
		return "MERGED"
	}
	return strings.ToUpper(it.restState())
}

func (q *query) issues() fields {
	since, _ := time.Parse(time.RFC3339, q.text("since"))
	wanted := func(it *item) bool {
		return it.pr == nil && it.graphState() == q.text("state") &&
			indexFold(it.labels, q.text("label")) >= 0 && !it.updatedAt.Before(since)
	}
	show := func(it *item) fields { return q.issueNode(it, 30) }
	page := connection(byCreation(q.repo.items), itemKey, wanted, q.number("size"), q.text("after"), show)
	return fields{"issues": page}
}

func (q *query) issuesBy() fields {
	since, _ := time.Parse(time.RFC3339, q.text("since"))
	wanted := func(it *item) bool {
		return it.pr == nil && strings.EqualFold(it.opened.by, q.text("author")) && !it.updatedAt.Before(since)
	}
	page := connection(byCreation(q.repo.items), itemKey, wanted, q.number("size"), q.text("after"), (*item).node)
	return fields{"issues": page}
}

func (q *query) issue() fields {
	if q.item == nil || q.item.pr != nil {
		message := fmt.Sprintf("Could not resolve to an Issue with the number of %d.", q.Number)
		return fields{"issue": q.fail("NOT_FOUND", message, "repository", "issue")}
	}
	return fields{"issue": q.issueNode(q.item, 100)}
}

func (it *item) node() fields {
	return fields{
		"number":       it.number,
		"url":          it.url(),
		"state":        it.graphState(),
		"title":        it.title,
		"body":         it.body,
		"author":       actor(it.opened.by),
		"createdAt":    it.opened.at,
		"closedAt":     orNull(it.closedAt),
		"lastEditedAt": orNull(it.edited.at),
		"editor":       actor(it.edited.by),
		"labels":       nodes(it.labels, restLabel),
	}
}

var eventTypes = map[string]string{
	"commented":       "IssueComment",
	"labeled":         "LabeledEvent",
	"unlabeled":       "UnlabeledEvent",
	"closed":          "ClosedEvent",
	"reopened":        "ReopenedEvent",
	"renamed":         "RenamedTitleEvent",
	"comment_deleted": "CommentDeletedEvent",
}

func (q *query) issueNode(it *item, items int) fields {
	out, words := it.node(), wordsOf(q.Query)
	key, asked := func(e *Event) int64 { return e.ID }, func(e *Event) bool { return words[eventTypes[e.Kind]] }
	size := cmp.Or(q.number("items"), items)
	out["timelineItems"] = connection(it.timeline, key, asked, size, q.text("itemsAfter"), func(e *Event) fields {
		node := fields{"createdAt": e.At, "actor": actor(e.Author)}
		switch e.Kind {
		case "commented":
			node = it.saidNode(e.Comment)
			if q.Op == "Issue" {
				node["reactions"] = it.dislikesOf(e.ID)
			}
		case "comment_deleted":
			node = fields{"createdAt": e.At, "deletedCommentAuthor": actor(e.Author)}
		case "labeled", "unlabeled":
			node["label"] = restLabel(e.Label)
		}
		node["__typename"] = eventTypes[e.Kind]
		return node
	})
	return out
}

func (it *item) saidNode(c Comment) fields {
	return fields{
		"databaseId":      c.ID,
		"fullDatabaseId":  fmt.Sprint(c.ID),
		"url":             fmt.Sprint(it.url(), "#comment-", c.ID),
		"body":            c.Body,
		"author":          actor(c.Author),
		"createdAt":       c.At,
		"lastEditedAt":    orNull(c.EditedAt),
		"editor":          actor(c.Editor),
		"createdViaEmail": c.ViaEmail,
	}
}

func (it *item) reviewNode(r *Review) fields {
	node := it.saidNode(r.Comment)
	node["state"], node["submittedAt"], node["commit"] = r.Verdict, r.At, fields{"oid": r.Head}
	node["authorCanPushToRepository"] = !isApp(r.Author) && it.repo.role(r.Author) >= Write
	return node
}

func (q *query) conversation() fields {
	it, out := q.item, fields{}
	if it == nil || it.pr == nil {
		return fields{"pullRequest": q.noPull(q.Number, "repository")}
	}
	if q.flag("comments") {
		key := func(c Comment) int64 { return c.ID }
		out["comments"] = connection(it.comments(), key, nil, q.number("size"), q.text("commentsAfter"), it.saidNode)
	}
	if q.flag("reviews") {
		key := func(r *Review) int64 { return r.ID }
		out["reviews"] = connection(it.pr.reviews, key, nil, q.number("size"), q.text("reviewsAfter"), it.reviewNode)
	}
	if q.flag("threads") {
		out["reviewThreads"] = it.threadsPage(q.number("size"), 100, q.text("threadsAfter"))
	}
	out["reactions"] = it.dislikesOf(0)
	return fields{"pullRequest": out}
}

func (it *item) threadPage(t *Thread, size int, after string) fields {
	return connection(t.Comments, func(c Comment) int64 { return c.ID }, nil, size, after, it.lineNode)
}

func (q *query) threadComments() fields {
	if r := q.visible(q.Repo); r != nil && r.item(q.Number) != nil {
		it := r.item(q.Number)
		if t, err := it.thread(q.text("thread")); err == nil {
			return fields{"node": fields{"comments": it.threadPage(t, q.number("size"), q.text("after"))}}
		}
	}
	return fields{"node": q.fail("NOT_FOUND", "Could not resolve to a node with that global id", "node")}
}
