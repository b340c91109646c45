package sandbox

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"felipe/internal/pull"
)

// A change is what a PR has that an issue has not.
type change struct {
	from                     *Repo
	branch, base             string
	head, baseThen           string
	formerBases              []string
	draft, editable, stacked bool
	unknown                  int // reads left before mergeability is known
	reviews                  []*Review
	threads                  []*Thread
	requested                []string
	armedBy                  string
	armedWith                mergeRequest
	queuedBy                 string
	merge                    *Merge
	job                      *asyncMerge
}

// A PRSpec describes a new pull request.
type PRSpec struct {
	Files        Files             // one commit. With none, Branch is taken as it is
	Modes        map[string]string // as in Change
	Message      string            // of that commit
	Signed       bool              // that commit is
	Title, Body  string
	Author       string // default: DefaultAuthor
	Base, Branch string // default: the default branch, and a new one
	From         string // the branch or commit at which a new branch starts; default: Base
	Age          time.Duration
	Labels       []string
	Checks       []Check
	Draft        bool
	Fork         bool // from the author's fork
	Editable     bool // maintainers may push to the fork's branch
	Stacked      bool // part of a native stack
}

// A PR acts on a pull request.
type PR struct{ Issue }

// PRState is a copy of a pull request at one moment.
type PRState struct {
	IssueState
	Head, Branch, Base string
	Draft              bool
	Paths              []string // that it changes
	Reviews            []Review
	Threads            []Thread
	Requested          []string
	AutoMergeBy        string
	Queued             bool
	Merged             bool
	Merge              Merge // if Merged
}

// OpenPR pushes a branch and opens a pull request from it.
func (r *Repo) OpenPR(spec PRSpec) PR {
	defer r.s.lock()()
	a := act{cmp.Or(spec.Author, DefaultAuthor), r.s.now().Add(-spec.Age)}
	c := &change{
		from: r, branch: cmp.Or(spec.Branch, fmt.Sprint("change-", len(r.items)+1)), base: cmp.Or(spec.Base, r.branch),
		draft: spec.Draft, editable: spec.Editable, stacked: spec.Stacked,
	}
	if spec.Fork {
		c.from = r.forkOf(a.by)
	}
	if len(spec.Files) > 0 || c.from.refs[heads+c.branch] == "" {
		c.from.push(c.branch, r.resolve(cmp.Or(spec.From, c.base)), Change{
			By: a.by, Files: spec.Files, Modes: spec.Modes, Message: spec.Message, Signed: spec.Signed, Age: spec.Age,
		})
	}
	it := r.addPR(cmp.Or(spec.Title, "Update "+c.branch), spec.Body, c, a)
	for _, label := range spec.Labels {
		it.addLabel(label, a)
	}
	r.setChecks(c.head, spec.Checks, a.at)
	return PR{Issue{it: it}}
}

func (r *Repo) addPR(title, body string, c *change, a act) *item {
	it := r.addItem(title, body, nil, a)
	it.pr = c
	it.moveHead(c.from.refs[heads+c.branch], a)
	return it
}

// PR finds a pull request by its number.
func (r *Repo) PR(number int) PR {
	i := r.Issue(number)
	if i.it.pr == nil {
		check(fmt.Errorf("#%d is no pull request", number))
	}
	return PR{i}
}

// PRs lists the pull requests in every state.
func (r *Repo) PRs() []PR {
	defer r.s.lock()()
	var all []PR
	for _, it := range r.items {
		if it.pr != nil {
			all = append(all, PR{Issue{it: it}})
		}
	}
	return all
}

func (it *item) moveHead(sha string, a act) {
	r, c := it.repo, it.pr
	if c.head == sha {
		return
	}
	for _, t := range c.threads {
		t.Outdated = t.Outdated || r.store.files(sha)[t.Path] != r.store.files(c.head)[t.Path]
	}
	c.head, c.baseThen = sha, it.baseTip()
	r.setRef(fmt.Sprintf("refs/pull/%d/head", it.number), sha, a)
	it.touch(a)
	it.dequeue()
	it.dismissStale(a)
	if r.role(a.by) < Write {
		it.disarm("head_mismatch", a)
	}
	if ci := r.ci; ci != nil {
		r.s.callbacks = append(r.s.callbacks, func() { r.SetChecks(sha, ci(PR{Issue{it: it}}, sha)...) })
	}
}

// baseTip stands still once the PR is merged, as its diff does.
func (it *item) baseTip() string {
	if it.pr.merge != nil {
		return it.pr.merge.Onto
	}
	return cmp.Or(it.repo.refs[heads+it.pr.base], it.pr.baseThen)
}

func (it *item) paths(head string) []string {
	st := it.repo.store
	fork, _ := st.since(it.baseTip(), head)
	return changedPaths(st.files(cmp.Or(fork, head)), st.files(head))
}

func (it *item) whyNotReopen() string {
	c := it.pr
	switch {
	case c == nil || it.open:
		return ""
	case c.merge != nil:
		return "state cannot be changed. The pull request has been merged."
	case c.from.refs[heads+c.branch] == "" || it.repo.refs[heads+c.base] == "":
		return "state cannot be changed. The " + c.branch + " branch has been deleted."
	case !it.repo.store.descends(c.from.refs[heads+c.branch], c.head):
		return "state cannot be changed. The " + c.branch + " branch was force-pushed or recreated."
	}
	return ""
}

// Ago back-dates what is done through its result.
func (p PR) Ago(age time.Duration) PR { return PR{p.Issue.Ago(age)} }

// Head is the head's SHA.
func (p PR) Head() string {
	defer p.lock()()
	return p.it.pr.head
}

// Push commits to the PR's branch and returns the SHA. A closed PR's head does not follow.
func (p PR) Push(c Change) string {
	defer p.lock()()
	c.By, c.Age = cmp.Or(c.By, p.it.opened.by), cmp.Or(c.Age, p.age)
	sha := p.it.pr.from.push(p.it.pr.branch, p.it.pr.head, c)
	p.it.repo.setChecks(sha, c.Checks, p.it.repo.s.now().Add(-c.Age))
	return sha
}

// Retarget changes the base branch, and not the head.
func (p PR) Retarget(by, base string) {
	defer p.lock()()
	p.it.retarget(base, p.act(by))
	p.it.dismissStale(p.act(by))
}

func (it *item) retarget(base string, a act) {
	it.pr.formerBases = append(it.pr.formerBases, it.pr.base)
	it.pr.base, it.pr.baseThen = base, it.repo.resolve(heads+base)
	it.dequeue()
	it.record("base_ref_changed", "", a)
}

// SetDraft makes it a draft, or ready for review.
func (p PR) SetDraft(draft bool) {
	defer p.lock()()
	p.it.pr.draft = draft
}

// UnknownFor has the next so many snapshots say that mergeability is not worked out yet.
func (p PR) UnknownFor(reads int) {
	defer p.lock()()
	p.it.pr.unknown = reads
}

// MergeState is mergeStateStatus, whatever UnknownFor says.
func (p PR) MergeState() pull.MergeState {
	defer p.lock()()
	state, _ := p.it.mergeState()
	return state
}

// State reads the pull request.
func (p PR) State() PRState {
	defer p.lock()()
	c := p.it.pr
	state := PRState{
		IssueState:  p.it.state(),
		Head:        c.head,
		Branch:      c.branch,
		Base:        c.base,
		Draft:       c.draft,
		Paths:       p.it.paths(c.head),
		Requested:   slices.Clone(c.requested),
		AutoMergeBy: c.armedBy,
		Queued:      c.queuedBy != "",
		Merged:      c.merge != nil,
	}
	if c.merge != nil {
		state.Merge = *c.merge
	}
	for _, r := range c.reviews {
		state.Reviews = append(state.Reviews, *r)
	}
	for _, t := range c.threads {
		thread := *t
		thread.Comments = slices.Clone(t.Comments)
		state.Threads = append(state.Threads, thread)
	}
	return state
}
