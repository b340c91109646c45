package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"felipe/hitl"
)

// An item is an issue, or the part of a PR that is like one.
type item struct {
	repo                *Repo
	id                  int64
	number              int
	title, body         string
	opened, edited      act
	open                bool
	closedAt, updatedAt time.Time
	labels              []string
	timeline            []*Event
	dislikes            []reaction
	pr                  *change
}

// A Comment is on an issue, a PR or a review thread.
type Comment struct {
	ID           int64
	Author, Body string
	At, EditedAt time.Time
	Editor       string
	ViaEmail     bool
}

// An Event is one entry of a timeline. Author is who acted; for comment_deleted, who had written it.
type Event struct {
	Comment
	Kind  string // in REST's words: commented, labeled, unlabeled, closed, reopened, renamed, merged and so on
	Label string
}

// An IssueSpec describes a new issue.
type IssueSpec struct {
	Title, Body string
	Author      string // default: DefaultAuthor
	Labels      []string
	Age         time.Duration
}

// DefaultAuthor opens the issues and PRs for which a scenario names nobody.
const DefaultAuthor = "agent[bot]"

// An Issue acts on an issue, or on a PR as GitHub's issues API would.
type Issue struct {
	it  *item
	age time.Duration
}

// IssueState is a copy of an issue at one moment.
type IssueState struct {
	Number              int
	Title, Body, Author string
	Open                bool
	CreatedAt, ClosedAt time.Time
	Labels              []string
	Comments            []Comment
	Timeline            []Event // the comments too
}

// OpenIssue opens an issue, which its author labels.
func (r *Repo) OpenIssue(spec IssueSpec) Issue {
	defer r.s.lock()()
	opened := act{cmp.Or(spec.Author, DefaultAuthor), r.s.now().Add(-spec.Age)}
	return Issue{it: r.addItem(spec.Title, spec.Body, spec.Labels, opened)}
}

func (r *Repo) addItem(title, body string, labels []string, a act) *item {
	it := &item{
		repo:      r,
		id:        r.s.newID(),
		number:    len(r.items) + 1,
		title:     title,
		body:      body,
		opened:    a,
		open:      true,
		updatedAt: a.at,
	}
	r.items = append(r.items, it)
	for _, label := range labels {
		it.addLabel(label, a)
	}
	return it
}

func (r *Repo) item(number int) *item {
	if number < 1 || number > len(r.items) {
		return nil
	}
	return r.items[number-1]
}

// Issue finds an issue by its number.
func (r *Repo) Issue(number int) Issue {
	defer r.s.lock()()
	if r.item(number) == nil {
		check(fmt.Errorf("%s has no #%d", r.name, number))
	}
	return Issue{it: r.item(number)}
}

// Issues lists the issues, open and closed, without the PRs.
func (r *Repo) Issues() []Issue {
	defer r.s.lock()()
	var all []Issue
	for _, it := range r.items {
		if it.pr == nil {
			all = append(all, Issue{it: it})
		}
	}
	return all
}

// record keeps the timeline in order of time, however a scenario back-dates.
func (it *item) record(kind, label string, a act) *Event {
	e := &Event{Comment{ID: it.repo.s.newID(), Author: a.by, At: a.at}, kind, label}
	at := len(it.timeline)
	for at > 0 && it.timeline[at-1].At.After(a.at) {
		at--
	}
	it.timeline = slices.Insert(it.timeline, at, e)
	it.touch(a)
	return e
}

func (it *item) touch(a act) {
	if a.at.After(it.updatedAt) {
		it.updatedAt = a.at
	}
}

func (it *item) comment(body string, a act) *Event {
	e := it.record("commented", "", a)
	e.Body = body
	return e
}

func (it *item) comments() []Comment {
	var all []Comment
	for _, e := range it.timeline {
		if e.Kind == "commented" {
			all = append(all, e.Comment)
		}
	}
	return all
}

func (it *item) addLabel(name string, a act) {
	name = it.repo.label(name)
	if !slices.Contains(it.labels, name) {
		it.labels = append(it.labels, name)
		it.record("labeled", name, a)
	}
}

func (it *item) removeLabel(name string, a act) bool {
	i := indexFold(it.labels, name)
	if i >= 0 {
		it.record("unlabeled", it.labels[i], a)
		it.labels = slices.Delete(it.labels, i, i+1)
	}
	return i >= 0
}

func (it *item) setOpen(open bool, a act) {
	if it.open == open {
		return
	}
	it.open = open
	if open {
		it.closedAt = time.Time{}
		it.record("reopened", "", a)
		if it.pr != nil {
			it.moveHead(it.pr.from.refs[heads+it.pr.branch], a)
		}
		return
	}
	it.closedAt = a.at
	it.record("closed", "", a)
	if it.pr != nil {
		it.disarm("closed", a)
		it.dequeue()
	}
}

func (it *item) url() string {
	kind := "issues"
	if it.pr != nil {
		kind = "pull"
	}
	return fmt.Sprintf("http://%s/%s/%s/%d", Host, it.repo.name, kind, it.number)
}

func (i Issue) lock() func() { return i.it.repo.s.lock() }

func (i Issue) act(by string) act { return act{by, i.it.repo.s.now().Add(-i.age)} }

// Ago back-dates what is done through its result.
func (i Issue) Ago(age time.Duration) Issue { return Issue{i.it, age} }

// Number is shared between a repository's issues and PRs.
func (i Issue) Number() int { return i.it.number }

// Ref is under the repository's present name.
func (i Issue) Ref() hitl.Ref { return hitl.Ref{Repo: i.it.repo.Name(), Number: i.it.number} }

// URL is the page's address.
func (i Issue) URL() string {
	defer i.lock()()
	return i.it.url()
}

// Comment posts a comment and returns its id. An empty login is a deleted account.
func (i Issue) Comment(by, body string) int64 {
	defer i.lock()()
	return i.it.comment(body, i.act(by)).ID
}

// Email is Comment, sent by email.
func (i Issue) Email(by, body string) int64 {
	defer i.lock()()
	e := i.it.comment(body, i.act(by))
	e.ViaEmail = true
	return e.ID
}

func (it *item) commentAt(id int64) int {
	at := slices.IndexFunc(it.timeline, func(e *Event) bool { return e.ID == id && e.Kind == "commented" })
	if at < 0 {
		check(fmt.Errorf("#%d has no comment %d", it.number, id))
	}
	return at
}

// EditComment changes anyone's comment. Its author stays.
func (i Issue) EditComment(by string, id int64, body string) {
	defer i.lock()()
	e, a := i.it.timeline[i.it.commentAt(id)], i.act(by)
	e.Body, e.Editor, e.EditedAt = body, by, a.at
	i.it.touch(a)
}

// DeleteComment leaves an event behind, unless the comment's own author deletes it.
func (i Issue) DeleteComment(by string, id int64) {
	defer i.lock()()
	at := i.it.commentAt(id)
	author := i.it.timeline[at].Author
	i.it.timeline = slices.Delete(i.it.timeline, at, at+1)
	if author != by {
		i.it.record("comment_deleted", "", i.act(author))
	}
}

// Label adds a label.
func (i Issue) Label(by, label string) {
	defer i.lock()()
	i.it.addLabel(label, i.act(by))
}

// Unlabel removes a label.
func (i Issue) Unlabel(by, label string) {
	defer i.lock()()
	i.it.removeLabel(label, i.act(by))
}

// Retitle changes the title.
func (i Issue) Retitle(by, title string) {
	defer i.lock()()
	i.it.record("renamed", "", i.act(by)).Body = i.it.title
	i.it.title = title
}

// Edit changes the body.
func (i Issue) Edit(by, body string) {
	defer i.lock()()
	i.it.body, i.it.edited = body, i.act(by)
	i.it.touch(i.it.edited)
}

// Close closes it, if it is open.
func (i Issue) Close(by string) {
	defer i.lock()()
	i.it.setOpen(false, i.act(by))
}

// Reopen reopens it, and reports whether GitHub would: not a merged PR, nor one whose branch is gone or rewritten.
func (i Issue) Reopen(by string) bool {
	defer i.lock()()
	if i.it.whyNotReopen() == "" {
		i.it.setOpen(true, i.act(by))
	}
	return i.it.open
}

// State reads the issue.
func (i Issue) State() IssueState {
	defer i.lock()()
	return i.it.state()
}

func (it *item) state() IssueState {
	state := IssueState{
		Number:    it.number,
		Title:     it.title,
		Body:      it.body,
		Author:    it.opened.by,
		Open:      it.open,
		CreatedAt: it.opened.at,
		ClosedAt:  it.closedAt,
		Labels:    slices.Clone(it.labels),
		Comments:  it.comments(),
	}
	for _, e := range it.timeline {
		state.Timeline = append(state.Timeline, *e)
	}
	return state
}

// HasLabel ignores letter case.
func (s IssueState) HasLabel(name string) bool { return indexFold(s.Labels, name) >= 0 }
