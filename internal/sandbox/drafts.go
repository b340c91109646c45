package sandbox

import "errors"

// SetDraftAs is SetDraft, with the event that GitHub records.
func (p PR) SetDraftAs(by string, draft bool) {
	defer p.lock()()
	p.it.setDraft(draft, p.act(by))
}

func (it *item) setDraft(draft bool, a act) {
	it.pr.draft = draft
	if draft {
		it.record("convert_to_draft", "", a)
	} else {
		it.record("ready_for_review", "", a)
	}
}

func (q *query) ready(fields) error {
	if !q.item.open {
		return errors.New("Pull request is closed")
	}
	if q.item.pr.draft {
		q.item.setDraft(false, q.act())
	}
	return nil
}
