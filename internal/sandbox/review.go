package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// A Verdict is the state of a review.
type Verdict string

// A later Commented review leaves its author's standing verdict as it is.
const (
	Approved         Verdict = "APPROVED"
	ChangesRequested Verdict = "CHANGES_REQUESTED"
	Commented        Verdict = "COMMENTED"
	Dismissed        Verdict = "DISMISSED"
	Unsubmitted      Verdict = "PENDING"
)

// A Review is a review of one head.
type Review struct {
	Comment
	Verdict Verdict
	Head    string
}

// A LineComment starts a thread.
type LineComment struct {
	Path string
	Line int
	Body string
}

// A Thread is a discussion on a line. It is outdated once a push changes its file.
type Thread struct {
	ID                 string
	Path               string
	Line               int
	Resolved, Outdated bool
	Comments           []Comment
}

// Review reviews the present head, and returns the ids of the threads that it starts.
func (p PR) Review(by string, verdict Verdict, body string, lines ...LineComment) []string {
	defer p.lock()()
	before := len(p.it.pr.threads)
	p.it.review(p.it.pr.head, verdict, body, lines, p.act(by))
	var ids []string
	for _, t := range p.it.pr.threads[before:] {
		ids = append(ids, t.ID)
	}
	return ids
}

func (it *item) said(body string, a act) Comment {
	it.touch(a)
	return Comment{ID: it.repo.s.newID(), Author: a.by, Body: body, At: a.at}
}

func (it *item) review(head string, verdict Verdict, body string, lines []LineComment, a act) *Review {
	c, r := it.pr, &Review{it.said(body, a), verdict, head}
	c.reviews = append(c.reviews, r)
	if verdict != Unsubmitted {
		it.record("reviewed", "", a)
	}
	if i := indexFold(c.requested, a.by); i >= 0 && verdict != Unsubmitted {
		c.requested = slices.Delete(c.requested, i, i+1)
	}
	for _, l := range lines {
		first := it.said(l.Body, a)
		c.threads = append(c.threads, &Thread{
			ID:       fmt.Sprint(it.nodeID(), "_", first.ID),
			Path:     l.Path,
			Line:     l.Line,
			Comments: []Comment{first},
		})
	}
	return r
}

// reply also leaves an empty review behind, as on GitHub.
func (it *item) reply(t *Thread, body string, a act) Comment {
	it.pr.reviews = append(it.pr.reviews, &Review{it.said("", a), Commented, it.pr.head})
	t.Comments = append(t.Comments, it.said(body, a))
	return t.Comments[len(t.Comments)-1]
}

func (it *item) thread(id string) (*Thread, error) {
	if i := slices.IndexFunc(it.pr.threads, func(t *Thread) bool { return t.ID == id }); i >= 0 {
		return it.pr.threads[i], nil
	}
	return nil, fmt.Errorf("#%d has no thread %q", it.number, id)
}

// Reply adds to a thread.
func (p PR) Reply(by, thread, body string) {
	defer p.lock()()
	p.it.reply(must(p.it.thread(thread)), body, p.act(by))
}

// SetResolved resolves a thread, or opens it again.
func (p PR) SetResolved(thread string, resolved bool) {
	defer p.lock()()
	must(p.it.thread(thread)).Resolved = resolved
}

// RequestReview asks a login for a review.
func (p PR) RequestReview(login string) {
	defer p.lock()()
	p.it.request(login, p.act(p.it.opened.by))
}

func (it *item) request(login string, a act) {
	if indexFold(it.pr.requested, login) < 0 {
		it.pr.requested = append(it.pr.requested, login)
		it.record("review_requested", "", a).Body = login
	}
}

// Dismiss withdraws a reviewer's standing verdict.
func (p PR) Dismiss(reviewer string) {
	defer p.lock()()
	for _, r := range p.it.opinions() {
		if strings.EqualFold(r.Author, reviewer) {
			r.Verdict = Dismissed
		}
	}
}

// opinions is each reviewer's standing approval or request for changes.
func (it *item) opinions() []*Review {
	var standing []*Review
	for _, r := range it.pr.reviews {
		if r.Verdict != Commented && r.Verdict != Unsubmitted {
			standing = append(slices.DeleteFunc(standing, func(old *Review) bool {
				return strings.EqualFold(old.Author, r.Author)
			}), r)
		}
	}
	return slices.DeleteFunc(standing, func(r *Review) bool { return r.Verdict == Dismissed })
}

func (it *item) dismissStale(a act) {
	for _, r := range it.pr.reviews {
		if r.Verdict == Approved && it.rules().DismissStale {
			r.Verdict = Dismissed
			it.record("review_dismissed", "", a)
		}
	}
}

// reviewDecision is empty where the rules want no review.
func (it *item) reviewDecision(rules Rules) string {
	approvals, decision := 0, ""
	for _, r := range it.opinions() {
		switch {
		case it.repo.role(r.Author) < Write:
		case r.Verdict == Approved:
			approvals++
		default:
			decision = string(ChangesRequested)
		}
	}
	switch {
	case rules.Approvals == 0:
		return ""
	case approvals < rules.Approvals:
		return cmp.Or(decision, "REVIEW_REQUIRED")
	}
	return cmp.Or(decision, string(Approved))
}
