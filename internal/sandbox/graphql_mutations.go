package sandbox

import (
	"errors"
	"strings"

	"felipe/internal/pull"
)

// mutation finds the PR that $id names, and turns an error into GitHub's refusal.
func mutation(field string, do func(q *query, payload fields) error) func(*query) fields {
	return func(q *query) fields {
		q.repo = q.visible(q.Repo)
		if q.repo != nil {
			q.item = q.repo.item(q.Number)
		}
		switch {
		case q.item == nil || q.item.pr == nil:
			message := "Could not resolve to a node with the global id of '" + q.text("id") + "'"
			return fields{field: q.fail("NOT_FOUND", message, field)}
		case q.repo.role(q.Login) < Write || q.repo.settings.Archived:
			return fields{field: q.fail("FORBIDDEN", q.inaccessible(), field)}
		case q.text("head") != "" && q.text("head") != q.item.pr.head:
			return fields{field: q.fail("UNPROCESSABLE", headMoved, field)}
		}
		payload := fields{"clientMutationId": nil}
		if err := do(q, payload); err != nil {
			payload = q.fail("UNPROCESSABLE", err.Error(), field)
		}
		return fields{field: payload}
	}
}

func (q *query) enqueue(fields) error {
	switch _, unmet := q.item.mergeState(); {
	case !q.item.rules().MergeQueue:
		return errors.New("No merge queue is enabled for the base branch")
	case !q.item.open || q.item.pr.draft:
		return errors.New("Pull request is closed or a draft")
	case q.item.pr.queuedBy != "":
		return errors.New("Pull request is already in the queue")
	case unmet != "":
		return errors.New(unmet)
	}
	q.item.enqueue(q.Login)
	return nil
}

func (q *query) dequeue(fields) error {
	if q.item.pr.queuedBy == "" {
		return errors.New("Pull request is not in the queue")
	}
	q.item.dequeueByHand(q.act())
	return nil
}

func (q *query) arm(fields) error {
	method := pull.Method(strings.ToLower(q.text("method")))
	switch state, unmet := q.item.mergeState(); {
	case q.repo.settings.NoAutoMerge:
		return errors.New("Auto merge is not allowed for this repository")
	case !q.item.open || q.item.pr.draft:
		return errors.New("Pull request is closed or a draft")
	case !q.repo.allows(method):
		return errors.New("Merge method " + string(method) + " is not allowed on this repository")
	case unmet == "" && !q.item.rules().MergeQueue:
		return errors.New("Pull request is in " + strings.ToLower(string(state)) + " status")
	}
	q.item.arm(q.Login, mergeRequest{Method: method, Subject: q.text("subject"), Body: q.text("body")})
	return nil
}

func (q *query) disarm(fields) error {
	q.item.disarm("manually_disabled", q.act())
	return nil
}

func (q *query) resolve(fields) error {
	t, err := q.item.thread(q.text("id"))
	if err == nil {
		t.Resolved = true
	}
	return err
}

func (q *query) revert(payload fields) error {
	made, err := q.item.revert(q.text("title"), q.text("body"), q.act())
	if err == nil {
		payload["revertPullRequest"] = fields{"number": made.number}
	}
	return err
}
