package sandbox

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

const heads = "refs/heads/"

// Files are contents by path.
type Files map[string]string

// Deleted is the content that removes a file.
const Deleted = "\x00deleted"

// A Change is one commit and its push.
type Change struct {
	By      string // default: the PR's author, or the repository's owner
	Files   Files
	Modes   map[string]string // git's, by path. The content of a link is its target, and of a submodule its SHA
	Message string
	Age     time.Duration
	Amend   bool // replace the last commit, by force
	Signed  bool
	Checks  []Check // on the new head
}

// An Activity is one move of a branch. Before or After is empty where the branch did not exist.
type Activity struct {
	Ref, Before, After, By string
	Type                   string // push, force_push, pr_merge, branch_creation or branch_deletion
	At                     time.Time
}

// Push commits to a branch, which starts from the default one if it is new, and returns the SHA.
func (r *Repo) Push(branch string, c Change) string {
	defer r.s.lock()()
	c.By = cmp.Or(c.By, r.owner())
	sha := r.push(branch, r.refs[heads+r.branch], c)
	r.setChecks(sha, c.Checks, r.s.now().Add(-c.Age))
	return sha
}

func (r *Repo) push(branch, start string, c Change) string {
	st, files := r.store, tree{}
	var parents []string
	if tip := cmp.Or(r.refs[heads+branch], start); tip != "" {
		files, parents = maps.Clone(st.files(tip)), []string{tip}
		if c.Amend {
			parents = st.commit(tip).parents
		}
	}
	for name, content := range c.Files {
		switch mode := cmp.Or(c.Modes[name], files[name].mode, "100644"); {
		case content == Deleted:
			delete(files, name)
		case mode == "160000":
			files[name] = entry{mode, content}
		default:
			files[name] = entry{mode, st.put("blob", []byte(content))}
		}
	}
	a := act{c.By, r.s.now().Add(-c.Age)}
	// The default message keeps two like changes, made in one second, from being one commit.
	message := cmp.Or(c.Message, fmt.Sprintf("Change %d on %s", len(r.activity), branch))
	sha := st.putCommit(st.putTree(files), message+"\n", a, parents...)
	st.commit(sha).signed = c.Signed
	r.setRef(heads+branch, sha, a)
	return sha
}

// SetRef points a ref, by its full name, at a commit. An empty SHA deletes it.
func (r *Repo) SetRef(by, name, sha string) {
	defer r.s.lock()()
	if sha != "" && r.store.commit(sha) == nil {
		check(fmt.Errorf("%s has no commit %s", r.name, sha))
	}
	r.setRef(name, sha, act{by, r.s.now()})
}

// setRef is the only way in which a ref moves, and does all that follows from it.
func (r *Repo) setRef(name, sha string, a act) {
	before := r.refs[name]
	r.refs[name], r.saved = sha, false
	if sha == "" {
		delete(r.refs, name)
	}
	branch, isBranch := strings.CutPrefix(name, heads)
	if !isBranch || before == sha {
		return
	}
	kind := "push"
	switch {
	case before == "":
		kind = "branch_creation"
	case sha == "":
		kind = "branch_deletion"
	case !r.store.descends(sha, before):
		kind = "force_push"
	}
	r.activity = append(r.activity, Activity{name, before, sha, a.by, kind, a.at})
	if ci := r.tipCI[branch]; ci != nil && sha != "" {
		r.s.callbacks = append(r.s.callbacks, func() { r.SetChecks(sha, ci(sha)...) })
	}
	for _, it := range cmp.Or(r.parent, r).items {
		if it.pr == nil || !it.open {
			continue
		}
		from, into := it.pr.from == r && it.pr.branch == branch, it.repo == r && it.pr.base == branch
		if sha == "" && (from || into) {
			it.setOpen(false, a)
		} else if from {
			if kind == "force_push" {
				it.record("head_ref_force_pushed", "", a)
			}
			it.moveHead(sha, a)
		}
	}
}

// Tip is a branch's commit, or "" if there is no such branch.
func (r *Repo) Tip(branch string) string {
	defer r.s.lock()()
	return r.refs[heads+branch]
}

// Refs lists the refs whose full names start with prefix, with their commits.
func (r *Repo) Refs(prefix string) map[string]string {
	defer r.s.lock()()
	refs := maps.Clone(r.refs)
	maps.DeleteFunc(refs, func(name, _ string) bool { return !strings.HasPrefix(name, prefix) })
	return refs
}

func (r *Repo) resolve(rev string) string {
	sha := cmp.Or(r.refs[heads+rev], r.refs[rev], rev)
	if r.store.commit(sha) == nil {
		check(fmt.Errorf("%s has no branch or commit %q", r.name, rev))
	}
	return sha
}

// Files reads every file of a branch or commit.
func (r *Repo) Files(rev string) Files {
	defer r.s.lock()()
	files := Files{}
	for name, e := range r.store.files(r.resolve(rev)) {
		files[name] = string(r.store.get(e.id).data)
	}
	return files
}

// A Commit is a commit as Log lists it.
type Commit struct {
	SHA, Message string
	Parents      []string
	People       []string // the author and the committer, as "Name <address>"
	Signed       bool
}

// Log is the history of a branch or commit, newest first.
func (r *Repo) Log(rev string) []Commit {
	defer r.s.lock()()
	var log []Commit
	for _, id := range slices.Backward(r.store.history(r.resolve(rev))) {
		c := r.store.commit(id)
		log = append(log, Commit{id, c.message, slices.Clone(c.parents), slices.Clone(c.people), c.signed})
	}
	return log
}

// Activity lists the moves of all branches, oldest first.
func (r *Repo) Activity() []Activity {
	defer r.s.lock()()
	return slices.Clone(r.activity)
}
