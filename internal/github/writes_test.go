package github_test

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
)

const claim = "refs/felipe/claims/1"

func once(happened bool) int {
	if happened {
		return 1
	}
	return 0
}

func (w *world) thread() pull.Thread {
	id := w.pr.Review("ann", sandbox.Commented, "", sandbox.LineComment{Path: "a.md", Line: 1, Body: "Why?"})[0]
	threads := must(w.Conversation(w.ctx, w.pr.Ref()))(w.t).Threads
	equal(w.t, threads[len(threads)-1].ID, id)
	return threads[len(threads)-1]
}

func gate() github.Ruleset {
	r := github.Ruleset{Name: "gate", Target: "branch", Enforcement: "active", Rules: []github.Rule{
		{Type: "pull_request", Parameters: &github.RuleParameters{ReviewParameters: &github.ReviewParameters{Approvals: 2}}},
	}}
	r.Conditions.RefName.Include = []string{"~DEFAULT_BRANCH"}
	return r
}

// A write is ready to be sent. times says how often it has taken effect.
type write struct {
	send  func() error
	times func() int
}

// writes has every kind of write. Those that send text send body.
var writes = map[string]func(w *world, body string) write{
	"Comment": func(w *world, body string) write {
		return write{func() error { return w.Comment(w.ctx, w.pr.Ref(), body) }, func() int { return len(w.pr.State().Comments) }}
	},
	"CreateIssue": func(w *world, body string) write {
		return write{func() error {
			ref, err := w.CreateIssue(w.ctx, name, body, body, "queue")
			if err == nil {
				equal(w.t, w.repo.Issue(ref.Number).State().Labels, []string{"queue"})
			}
			return err
		}, func() int { return len(w.repo.Issues()) }}
	},
	"AddLabel": func(w *world, _ string) write {
		return write{func() error { return w.AddLabel(w.ctx, w.pr.Ref(), "x") }, func() int { return len(w.pr.State().Labels) }}
	},
	"RemoveLabel": func(w *world, _ string) write {
		w.pr.Label("ann", "a/b c")
		return write{func() error { return w.RemoveLabel(w.ctx, w.pr.Ref(), "a/b c") }, func() int { return 1 - len(w.pr.State().Labels) }}
	},
	"SetIssueOpen": func(w *world, _ string) write {
		issue := w.repo.OpenIssue(sandbox.IssueSpec{Title: "Stuck"})
		return write{func() error { return w.SetIssueOpen(w.ctx, issue.Ref(), false) }, func() int { return once(!issue.State().Open) }}
	},
	"SetPullOpen": func(w *world, _ string) write {
		w.pr.Close("ann")
		return write{func() error { return w.SetPullOpen(w.ctx, w.pr.Ref(), true) }, func() int { return once(w.pr.State().Open) }}
	},
	"CreatePull": func(w *world, body string) write {
		w.repo.Push("part", sandbox.Change{Files: sandbox.Files{"b": "b"}})
		return write{func() error {
			ref, err := w.CreatePull(w.ctx, name, github.NewPull{Title: body, Body: body, Branch: "part", Base: "main"})
			equal(w.t, ref.Number, 2*once(err == nil))
			return err
		}, func() int { return len(w.repo.PRs()) - 1 }}
	},
	"Revert": func(w *world, body string) write {
		ok(w.t, w.pr.Merge("ann"))
		s := w.snapshot()
		return write{func() error {
			ref, err := w.Revert(w.ctx, s.Brief, body, body)
			if err == nil {
				equal(w.t, w.repo.Files(w.repo.PR(ref.Number).Head()), w.repo.Files(w.pr.State().Merge.Onto))
				equal(w.t, must(w.Revert(w.ctx, s.Brief, body, body))(w.t), ref)
			}
			return err
		}, func() int { return len(w.repo.PRs()) - 1 }}
	},
	"SubmitReview": func(w *world, body string) write {
		review := github.NewReview{Head: w.pr.Head(), Event: "APPROVE", Body: body, Comments: []github.LineComment{{Path: "a.md", Line: 2, Body: body}}}
		return write{func() error { return w.SubmitReview(w.ctx, w.pr.Ref(), review) }, func() int { return len(w.pr.State().Threads) }}
	},
	"DismissReview": func(w *world, body string) write {
		w.pr.Review(self, sandbox.Approved, "")
		id := w.snapshot().Opinions[0].ID
		return write{func() error { return w.DismissReview(w.ctx, w.pr.Ref(), id, body) }, func() int { return once(w.pr.State().Reviews[0].Verdict == sandbox.Dismissed) }}
	},
	"RequestReview": func(w *world, _ string) write {
		return write{func() error { return w.RequestReview(w.ctx, w.pr.Ref(), "ann") }, func() int { return len(w.pr.State().Requested) }}
	},
	"Reply": func(w *world, body string) write {
		w.pr.Reply(self, w.thread().ID, marked) // the same marker, in another thread
		thread := w.thread()
		return write{func() error { return w.Reply(w.ctx, w.pr.Ref(), thread, body) }, func() int { return len(w.pr.State().Threads[1].Comments) - 1 }}
	},
	"Resolve": func(w *world, _ string) write {
		thread := w.thread()
		return write{func() error { return w.Resolve(w.ctx, thread) }, func() int { return once(w.pr.State().Threads[0].Resolved) }}
	},
	"SetStatus": func(w *world, body string) write {
		status := github.CommitStatus{Context: "review", State: "failure", Description: body + strings.Repeat(" long", 50)}
		return write{func() error { return w.SetStatus(w.ctx, name, w.pr.Head(), status) }, func() int { return once(w.repo.Status(w.pr.Head(), "review").Result == sandbox.Failure) }}
	},
	"Enqueue": func(w *world, _ string) write {
		w.repo.SetRules("main", sandbox.Rules{MergeQueue: true})
		s := w.snapshot()
		return write{func() error { return w.Enqueue(w.ctx, s.Brief) }, func() int { w.repo.RunQueue(); return once(w.pr.State().Merged) }}
	},
	"Dequeue": func(w *world, _ string) write {
		w.repo.SetRules("main", sandbox.Rules{MergeQueue: true})
		w.pr.ArmAutoMerge("ann")
		s := w.snapshot()
		return write{func() error { return w.Dequeue(w.ctx, s.Brief) }, func() int { return once(!w.pr.State().Queued) }}
	},
	"ArmAutoMerge": func(w *world, _ string) write {
		w.repo.SetRules("main", sandbox.Rules{Approvals: 1})
		s := w.snapshot()
		return write{func() error { return w.ArmAutoMerge(w.ctx, s.Brief, github.Landing{Method: pull.Squash}) }, func() int { return once(w.snapshot().AutoMergeBy == self) }}
	},
	"DisarmAutoMerge": func(w *world, _ string) write {
		w.repo.SetRules("main", sandbox.Rules{Approvals: 1})
		w.pr.ArmAutoMerge("ann")
		s := w.snapshot()
		return write{func() error { return w.DisarmAutoMerge(w.ctx, s.Brief) }, func() int { return once(w.pr.State().AutoMergeBy == "") }}
	},
	"CreateRef": func(w *world, _ string) write {
		return write{func() error { return w.CreateRef(w.ctx, name, github.GitRef{Name: claim, SHA: w.pr.Head()}) }, func() int { return len(w.repo.Refs(claim)) }}
	},
	"AdvanceRef": func(w *world, _ string) write {
		w.repo.SetRef("ann", claim, w.repo.Tip("main"))
		return write{func() error { return w.AdvanceRef(w.ctx, name, github.GitRef{Name: claim, SHA: w.pr.Head()}) }, func() int { return once(w.repo.Refs(claim)[claim] == w.pr.Head()) }}
	},
	"DeleteRef": func(w *world, _ string) write {
		w.repo.SetRef("ann", claim, w.pr.Head())
		return write{func() error { return w.DeleteRef(w.ctx, name, claim) }, func() int { return 1 - len(w.repo.Refs(claim)) }}
	},
	"CreateCommit": func(w *world, body string) write {
		tree := must(w.Commit(w.ctx, name, w.pr.Head()))(w.t).Tree.SHA
		var made github.Commit
		return write{func() (err error) {
			made, err = w.CreateCommit(w.ctx, name, body, tree, w.pr.Head())
			return err
		}, func() int { return once(made.SHA != "" && w.repo.Log(made.SHA)[1].SHA == w.pr.Head()) }}
	},
	"SaveRuleset": func(w *world, _ string) write {
		w.repo.SetRole(self, sandbox.Admin)
		return write{func() error { return w.SaveRuleset(w.ctx, name, gate()) }, func() int { return len(w.repo.Rulesets()) }}
	},
}

func eachWrite(t *testing.T, test func(*testing.T, func(*world, string) write)) {
	for title, prepare := range writes {
		t.Run(title, func(t *testing.T) { test(t, prepare) })
	}
}

func TestEveryWriteTakesEffectOnce(t *testing.T) {
	for title, fault := range map[string]sandbox.Fault{
		"no fault":        {},
		"request lost":    {Drop: true},
		"reply lost":      {Drop: true, Perform: true},
		"502 after":       {Status: http.StatusBadGateway, Perform: true},
		"secondary limit": {Limit: sandbox.Secondary},
	} {
		t.Run(title, func(t *testing.T) {
			fault.When = sandbox.Writes
			eachWrite(t, func(t *testing.T, prepare func(*world, string) write) {
				w := newWorld(t)
				write := prepare(w, marked)
				equal(t, write.times(), 0)
				w.hub.Inject(fault)
				ok(t, write.send())
				equal(t, write.times(), 1)
			})
		})
	}
}

func TestALostReplyIsFoundThoughTheMachinesClockRunsFast(t *testing.T) {
	w := newWorld(t)
	w.snapshot()
	w.hub.Advance(-10 * time.Second)
	w.snapshot()
	w.hub.Inject(sandbox.Fault{When: sandbox.Writes, Drop: true, Perform: true})
	ok(t, w.Comment(w.ctx, w.pr.Ref(), marked))
	equal(t, len(w.hub.Writes()), 1)
}

func TestReadOnlySendsNoWrite(t *testing.T) {
	eachWrite(t, func(t *testing.T, prepare func(*world, string) write) {
		w := newWorld(t, func(o *github.Options) { o.ReadOnly = true })
		says(t, prepare(w, marked).send(), "may not write")
		says(t, w.Merge(w.ctx, must(w.Snapshot(w.ctx, w.repo.OpenPR(sandbox.PRSpec{}).Ref()))(t).Target, github.Landing{Method: pull.Squash}), "may not write")
		equal(t, w.hub.Writes(), nil)
	})
}

func TestNoWriteCarriesASecret(t *testing.T) {
	eachWrite(t, func(t *testing.T, prepare func(*world, string) write) {
		w := newWorld(t)
		token := w.hub.Token(self)
		ok(t, prepare(w, token+" "+marked).send())
		if sent := w.hub.Writes()[0]; strings.Contains(sent.Body, token) {
			t.Errorf("%s carried the token", sent.Op)
		}
	})
}

func TestWritesFollowARename(t *testing.T) {
	eachWrite(t, func(t *testing.T, prepare func(*world, string) write) {
		w := newWorld(t)
		write := prepare(w, marked)
		w.repo.Rename("acme/renamed")
		ok(t, write.send())
		equal(t, write.times(), 1)
	})
}

func TestReadBackIsNotFooled(t *testing.T) {
	w := newWorld(t)
	w.pr.Comment("eve", marked)
	w.pr.Comment(self, "Something else.")
	w.hub.Inject(sandbox.Fault{When: sandbox.Writes, Drop: true})
	ok(t, w.Comment(w.ctx, w.pr.Ref(), marked+"\n"))
	equal(t, len(w.pr.State().Comments), 3)

	w.hub.Inject(sandbox.Fault{When: sandbox.Writes, Drop: true, Perform: true})
	w.hub.Inject(sandbox.Fault{Op: "GET issues/{n}/comments", Status: http.StatusServiceUnavailable, Times: sandbox.Always})
	says(t, w.Comment(w.ctx, w.pr.Ref(), "Unconfirmed."), "503")
	equal(t, len(w.pr.State().Comments), 4)
}

func TestRefusals(t *testing.T) {
	w := newWorld(t)
	review := func(path string, line int) error {
		return w.SubmitReview(w.ctx, w.pr.Ref(), github.NewReview{Event: "COMMENT", Body: marked, Comments: []github.LineComment{{Path: path, Line: line, Body: "x"}}})
	}
	w.repo.SetRef("ann", claim, w.pr.Head())
	is(t, w.CreateRef(w.ctx, name, github.GitRef{Name: claim, SHA: w.repo.Tip("main")}), github.ErrRefExists)
	equal(t, must(w.Refs(w.ctx, name, "refs/felipe/"))(t), []github.GitRef{{Name: claim, SHA: w.pr.Head()}})
	ok(t, w.Comment(w.ctx, w.pr.Ref(), strings.Repeat("é", github.MaxBody)))
	for words, err := range map[string]error{
		"too long":       w.Comment(w.ctx, w.pr.Ref(), strings.Repeat("x", github.MaxBody+1)),
		"Line could not": review("a.md", 3),
		"Path could not": review("README.md", 1),
		"your own":       w.client(sandbox.DefaultAuthor).SubmitReview(w.ctx, w.pr.Ref(), github.NewReview{Event: "APPROVE"}),
		"fast forward":   w.AdvanceRef(w.ctx, name, github.GitRef{Name: claim, SHA: w.repo.Tip("main")}),
		"clean status":   w.ArmAutoMerge(w.ctx, w.snapshot().Brief, github.Landing{Method: pull.Squash}),
		"not accessible": w.SaveRuleset(w.ctx, name, gate()),
	} {
		if !github.Refused(err) || !strings.Contains(github.Message(err), words) {
			t.Errorf("got %v, want a refusal with %q", err, words)
		}
	}
	equal(t, w.pauses, nil)
}

func TestARulesetIsReplacedByItsID(t *testing.T) {
	w := newWorld(t)
	admin := w.client("ann")
	ok(t, admin.SaveRuleset(w.ctx, name, gate()))
	saved := must(admin.Ruleset(w.ctx, name, "gate"))(t)
	saved.Rules[0].Parameters.Approvals = 3
	ok(t, admin.SaveRuleset(w.ctx, name, saved))
	equal(t, []int{len(w.repo.Rulesets()), w.repo.Rules("main").Approvals}, []int{1, 3})
}

func TestAMergeIsSentOnce(t *testing.T) {
	for title, c := range map[string]struct {
		fault  sandbox.Fault
		merged bool
	}{
		"no fault":     {merged: true},
		"reply lost":   {sandbox.Fault{Drop: true, Perform: true}, true},
		"request lost": {fault: sandbox.Fault{Status: http.StatusBadGateway}},
		"rate limit":   {fault: sandbox.Fault{Limit: sandbox.Secondary}},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			c.fault.When = sandbox.Writes
			w.hub.Inject(c.fault)
			err := w.Merge(w.ctx, w.snapshot().Target, github.Landing{Method: pull.Squash})
			equal(t, []any{err == nil, w.pr.State().Merged, len(w.hub.Writes())}, []any{c.merged, c.merged, 1})
			equal(t, []bool{errors.Is(err, github.ErrPaused), github.Refused(err)}, []bool{c.fault.Limit != 0, false})
		})
	}
}

func TestAPromptWriteIsNotSentAfterAnotherRequestSatOutALimit(t *testing.T) {
	var meanwhile func()
	w := newWorld(t, func(o *github.Options) {
		o.Unpaced = false
		o.Sleep = func(context.Context, time.Duration) error {
			if do := meanwhile; do != nil {
				meanwhile = nil
				do()
			}
			return nil
		}
	})
	for waited := false; !waited; {
		_, waited, _ = w.AwaitWriteSlot(w.ctx)
	}
	meanwhile = func() {
		w.hub.Inject(sandbox.Fault{Limit: sandbox.Secondary})
		w.snapshot()
	}
	err := w.Comment(github.FailIfPaused(w.ctx), w.pr.Ref(), "Stale by now.")
	equal(t, []any{errors.Is(err, github.ErrPaused), len(w.hub.Writes())}, []any{true, 0})
}

func TestAMovedHeadIsNotMerged(t *testing.T) {
	w := newWorld(t)
	w.hub.Inject(sandbox.Fault{When: sandbox.Writes, Before: func(sandbox.Request) { w.pr.Push(sandbox.Change{}) }})
	equal(t, github.Status(w.Merge(w.ctx, w.snapshot().Target, github.Landing{Method: pull.Squash})), http.StatusConflict)
	equal(t, w.pr.State().Merged, false)
}

func TestANativeStackMergesInTheBackground(t *testing.T) {
	w := newWorld(t)
	w.pr = w.repo.OpenPR(sandbox.PRSpec{Stacked: true, Files: sandbox.Files{"b": "b"}})
	old := w.snapshot().Target
	w.pr.Push(sandbox.Change{})
	if refusal, found := errors.AsType[*github.Refusal](w.Merge(w.ctx, old, github.Landing{Method: pull.Squash})); !found || w.pr.State().Merged {
		t.Fatalf("a moved head gave %v", refusal)
	}
	ok(t, w.Merge(w.ctx, w.snapshot().Target, github.Landing{Method: pull.Squash}))
	equal(t, w.snapshot().MergedBy, self)
}
