package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"felipe/internal/pull"
)

// A Merge is how a PR was merged.
type Merge struct {
	By           string
	At           time.Time
	Method       pull.Method
	Head, Base   string // the SHA that was merged, and the branch
	Onto, Commit string // the branch's tip before and after
	Bypassed     string // the rule that was not met, if any
}

type asyncMerge struct{ status, message string }

func (it *item) mergedTree() string {
	fork, _ := it.repo.store.since(it.baseTip(), it.pr.head)
	return it.repo.store.merge(fork, it.baseTip(), it.pr.head)
}

var squash = mergeRequest{Method: pull.Squash}

// squashMessage has GitHub's defaults: a single commit's own message, or the title and all the messages.
func (it *item) squashMessage(how mergeRequest) string {
	messages := each(it.commits(), func(id string) string { return it.repo.store.commit(id).message })
	subject, body := it.title, "* "+strings.Join(messages, "\n* ")
	if len(messages) == 1 {
		subject, body, _ = strings.Cut(messages[0], "\n")
	}
	subject = cmp.Or(how.Subject, fmt.Sprintf("%s (#%d)", subject, it.number))
	return strings.TrimSpace(subject+"\n\n"+strings.TrimSpace(cmp.Or(how.Body, body))) + "\n"
}

// Merge squashes the PR past any rule. It fails only if the PR is closed or conflicts.
func (p PR) Merge(by string) error {
	defer p.lock()()
	return p.it.merge(squash, p.act(by))
}

// whyNotMerge is GitHub's refusal of a direct merge, if it has one.
func (it *item) whyNotMerge(method pull.Method, bypass bool) string {
	rules := it.rules()
	state, unmet := it.mergeState()
	switch {
	case !it.open || state == pull.Dirty:
		return "Pull Request is not mergeable"
	case it.pr.draft:
		return "Pull Request is still a draft"
	case !it.repo.allows(method) || !bypass && rules.Methods != nil && !slices.Contains(rules.Methods, method):
		names := map[pull.Method]string{
			pull.Squash:      "Squash merges",
			pull.MergeCommit: "Merge commits",
			pull.Rebase:      "Rebase merges",
		}
		return names[method] + " are not allowed on this repository."
	case bypass:
		return ""
	case rules.Signatures && method == pull.Rebase:
		return "Base branch requires signed commits. Rebase merges cannot be automatically signed by GitHub"
	case rules.MergeQueue:
		return "Changes must be made through the merge queue"
	}
	return unmet
}

func (it *item) merge(how mergeRequest, a act) error {
	method := cmp.Or(how.Method, pull.MergeCommit)
	r, c, st := it.repo, it.pr, it.repo.store
	onto, merged := it.baseTip(), it.mergedTree()
	if !it.open || merged == "" {
		return errors.New("Pull Request is not mergeable")
	}
	var sha string
	switch method {
	case pull.Squash:
		sha = st.putSigned(merged, it.squashMessage(how), a, onto)
	case pull.Rebase:
		sha = st.replay(onto, c.head, a)
		if sha == "" {
			return errors.New("This branch can't be rebased")
		}
	case pull.MergeCommit:
		fallthrough
	default:
		about := cmp.Or(how.Body, it.title)
		message := fmt.Sprintf("Merge pull request #%d from %s\n\n%s\n", it.number, c.branch, about)
		sha = st.putSigned(merged, message, a, onto, c.head)
	}
	_, unmet := it.mergeState()
	if it.rules().MergeQueue && c.queuedBy == "" {
		unmet = cmp.Or(unmet, "Changes must be made through the merge queue")
	}
	c.merge, c.baseThen = &Merge{a.by, a.at, method, c.head, c.base, onto, sha, unmet}, onto
	it.record("merged", "", a)
	it.setOpen(false, a)
	if r.setRef(heads+c.base, sha, a); sha != onto {
		r.activity[len(r.activity)-1].Type = "pr_merge"
	}
	if c.base == r.branch {
		it.closeMentioned(a)
	}
	if (r.settings.DeleteOnMerge || c.stacked) && c.from == r && c.branch != r.branch {
		for _, above := range r.items {
			if above.pr != nil && above.open && above.pr.base == c.branch {
				above.retarget(c.base, a)
			}
		}
		r.setRef(heads+c.branch, "", a)
	}
	return nil
}

var closingKeyword = regexp.MustCompile(
	`(?i)\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +([\w.-]+/[\w.-]+)?#(\d{1,9})\b`,
)

func (it *item) closeMentioned(a act) {
	said := it.body
	_, own := it.repo.store.since(it.pr.merge.Onto, it.pr.head)
	for _, id := range own {
		said += "\n" + it.repo.store.commit(id).message
	}
	for _, m := range closingKeyword.FindAllStringSubmatch(said, -1) {
		if r := it.repo.s.repos[strings.ToLower(cmp.Or(m[1], it.repo.name))]; r != nil {
			if mentioned := r.item(must(strconv.Atoi(m[2]))); mentioned != nil {
				mentioned.setOpen(false, a)
			}
		}
	}
}

// underneath lists the open PRs from this one's base branch.
func (it *item) underneath() []*item {
	return slices.DeleteFunc(it.fromBase(), func(other *item) bool { return !other.open })
}

// fromBase lists the PRs, in any state, from the branch that is this one's base.
func (it *item) fromBase() []*item {
	return slices.DeleteFunc(slices.Clone(it.repo.items), func(other *item) bool {
		return other.pr == nil || other.pr.from != it.repo || other.pr.branch != it.pr.base
	})
}

// mergeStack merges the open PRs below in a native stack, then this one.
func (it *item) mergeStack(how mergeRequest, a act) error {
	if below := it.underneath(); it.pr.stacked && len(below) > 0 && below[0].number < it.number {
		if err := below[0].mergeStack(mergeRequest{Method: how.Method}, a); err != nil {
			return err
		}
	}
	if why := it.whyNotMerge(cmp.Or(how.Method, pull.MergeCommit), false); why != "" {
		return errors.New(why)
	}
	return it.merge(how, a)
}

// ArmAutoMerge has the PR squashed as soon as its rules hold.
func (p PR) ArmAutoMerge(by string) {
	defer p.lock()()
	p.it.arm(by, squash)
}

func (it *item) arm(by string, how mergeRequest) {
	it.pr.armedBy, it.pr.armedWith = by, how
	it.record("auto_merge_enabled", "", act{by, it.repo.s.now()})
	it.repo.s.armed = append(it.repo.s.armed, it)
}

func (s *Sandbox) autoMerge() {
	s.armed = slices.DeleteFunc(s.armed, func(it *item) bool { return it.pr.armedBy == "" || !it.open })
	for _, it := range s.armed {
		if _, unmet := it.mergeState(); unmet != "" || it.pr.draft || it.pr.armedBy == "" {
			continue
		}
		if it.rules().MergeQueue {
			it.enqueue(it.pr.armedBy)
		} else {
			_ = it.merge(it.pr.armedWith, act{it.pr.armedBy, s.now()}) // GitHub, too, fails in silence
		}
		it.pr.armedBy = ""
	}
}

func (it *item) enqueue(by string) {
	it.pr.queuedBy, it.repo.queue = by, append(it.repo.queue, it)
	it.record("added_to_merge_queue", "", act{by, it.repo.s.now()})
}

// Enqueue puts the PR in the merge queue.
func (p PR) Enqueue(by string) {
	defer p.lock()()
	p.it.enqueue(by)
}

// Dequeue takes the PR out of the merge queue by hand.
func (p PR) Dequeue(by string) {
	defer p.lock()()
	p.it.dequeueByHand(p.act(by))
}

func (it *item) dequeueByHand(a act) {
	it.dequeue()
	it.record("removed_from_merge_queue", "", a).Body = "manual"
}

func (it *item) dequeue() {
	it.pr.queuedBy, it.repo.queue = "", slices.DeleteFunc(it.repo.queue, func(other *item) bool { return other == it })
}

// RunQueue works through the merge queue, which otherwise stands still. A PR that no longer meets the rules drops out.
func (r *Repo) RunQueue() {
	defer r.s.lock()()
	for _, it := range slices.Clone(r.queue) {
		a := act{it.pr.queuedBy, r.s.now()}
		if _, unmet := it.mergeState(); unmet != "" || it.merge(squash, a) != nil {
			it.dequeue()
			it.record("removed_from_merge_queue", "", a).Body = "failed_checks"
		}
	}
}

func (it *item) revert(title, body string, a act) (*item, error) {
	r, m := it.repo, it.pr.merge
	if m == nil || r.refs[heads+m.Base] == "" {
		return nil, errors.New("This pull request is not merged, or its base is gone")
	}
	tip := r.refs[heads+m.Base]
	undone := r.store.merge(m.Commit, tip, m.Onto)
	if undone == "" {
		return nil, errors.New("Sorry, this pull request couldn't be reverted automatically.")
	}
	branch := fmt.Sprintf("revert-%d-%s", it.number, it.pr.branch)
	if r.refs[heads+branch] != "" {
		branch += fmt.Sprint("-", len(r.items))
	}
	r.setRef(heads+branch, r.store.putCommit(undone, fmt.Sprintf("Revert %q\n", it.title), a, tip), a)
	return r.addPR(title, body, &change{from: r, branch: branch, base: m.Base}, a), nil
}
