package sandbox

var actTypes = map[string]string{
	"labeled": "LabeledEvent", "unlabeled": "UnlabeledEvent", "renamed": "RenamedTitleEvent",
	"review_requested": "ReviewRequestedEvent", "review_request_removed": "ReviewRequestRemovedEvent",
	"reviewed": "PullRequestReview", "auto_merge_enabled": "AutoMergeEnabledEvent",
	"auto_merge_disabled": "AutoMergeDisabledEvent",
}

// actsPage is one page of what people did on a PR, other than to comment.
func (q *query) actsPage(it *item) fields {
	key := func(e *Event) int64 { return e.ID }
	isAct := func(e *Event) bool { return actTypes[e.Kind] != "" }
	return connection(it.timeline, key, isAct, 100, q.text("actsAfter"), func(e *Event) fields {
		node := fields{"__typename": actTypes[e.Kind], "createdAt": e.At, "actor": actor(e.Author)}
		switch e.Kind {
		case "labeled", "unlabeled":
			node["label"] = restLabel(e.Label)
		case "renamed":
			node["previousTitle"], node["currentTitle"] = e.Body, it.titleAfter(e)
		case "review_requested", "review_request_removed":
			node["requestedReviewer"] = actor(e.Body)
		case "reviewed":
			node["submittedAt"], node["author"] = e.At, actor(e.Author)
		case "auto_merge_disabled":
			node["reasonCode"] = e.Body
		}
		return node
	})
}

// titleAfter is the title that a rename gave. Each event holds only the one that it replaced.
func (it *item) titleAfter(rename *Event) string {
	passed := false
	for _, e := range it.timeline {
		if passed && e.Kind == "renamed" {
			return e.Body
		}
		passed = passed || e == rename
	}
	return it.title
}

func (q *query) acts() fields {
	if q.item == nil || q.item.pr == nil {
		return fields{"pullRequest": q.noPull(q.Number, "repository")}
	}
	return fields{"pullRequest": fields{"acts": q.actsPage(q.item)}}
}

// queueActs lists when a PR joined the merge queue and left it.
func (q *query) queueActs() fields {
	if q.item == nil || q.item.pr == nil {
		return fields{"pullRequest": q.noPull(q.Number, "repository")}
	}
	types := map[string]string{
		"added_to_merge_queue": "AddedToMergeQueueEvent", "removed_from_merge_queue": "RemovedFromMergeQueueEvent",
	}
	nodes := []fields{}
	for _, e := range q.item.timeline {
		if name := types[e.Kind]; name != "" {
			nodes = append(nodes, fields{
				"__typename": name,
				"createdAt":  e.At,
				"actor":      actor(e.Author),
				"reason":     e.Body,
			})
		}
	}
	return fields{"pullRequest": fields{"acts": fields{"nodes": nodes}}}
}
