package github_test

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/pull"
	"felipe/internal/sandbox"
	"felipe/persona"
)

func TestRepositoriesAndPeople(t *testing.T) {
	w := newWorld(t)
	equal(t, w.Host(), sandbox.Host)
	equal(t, must(w.client("app[bot]").Login(w.ctx))(t), "app[bot]")
	repo := must(w.Repo(w.ctx, name))(t)
	equal(t, []any{repo.CloneURL, repo.DefaultBranch, repo.Permissions.Push, repo.Permissions.Admin}, []any{w.repo.CloneURL(), "main", true, false})
	is(t, errOf(w.Repo(w.ctx, "acme/none")), github.ErrNotFound)
	for login, want := range map[string]bool{"ann": true, self: true, "tri": false, "stranger": false, "app[bot]": false} {
		equal(t, must(w.CanWrite(w.ctx, name, login))(t), want)
	}
	w.repo.AddLabel("a/b: c?")
	equal(t, must(w.HasLabel(w.ctx, name, "A/b: c?"))(t), true)
	equal(t, must(w.HasLabel(w.ctx, name, "other"))(t), false)

	head := w.pr.Push(sandbox.Change{Files: sandbox.Files{"b": "b"}, Amend: true})
	push := must(w.LastPush(w.ctx, name, "notes"))(t)
	equal(t, push, github.Push{Head: head, At: w.repo.Activity()[2].At, Type: "force_push"})
	equal(t, must(w.LastPush(w.ctx, name, "none"))(t), github.Push{})

	w.hub.AddRepo("acme/quiet", sandbox.RepoSpec{})
	w.hub.AddRepo("acme/old", sandbox.RepoSpec{Settings: sandbox.Settings{Archived: true}}).OpenPR(sandbox.PRSpec{})
	equal(t, must(w.ReposWithOpenPulls(w.ctx, "acme"))(t), []string{name})
	is(t, errOf(w.ReposWithOpenPulls(w.ctx, "nobody")), github.ErrNotFound)

	w.hub.Revoke(self)
	err := errOf(w.Repo(w.ctx, name))
	says(t, err, "GH_TOKEN")
	equal(t, github.Refused(err), false)
}

func TestSnapshot(t *testing.T) {
	w := newWorld(t)
	w.repo.Configure(sandbox.Settings{Methods: []pull.Method{pull.Squash}})
	w.repo.SetRules("notes", sandbox.Rules{Classic: true, Approvals: 2, Checks: []string{"ci"}})
	w.pr = w.repo.OpenPR(sandbox.PRSpec{
		Author: "eve", Fork: true, Editable: true, Draft: true, Base: "notes", Branch: "more", Title: "More", Body: "Text", Labels: []string{"x"},
	})
	w.pr.Review("ann", sandbox.Approved, "Fine")
	w.pr.Review("ann", sandbox.Commented, "Still fine")
	w.pr.RequestReview("lint[bot]")
	s, state := w.snapshot(), w.pr.State()
	equal(t, s, pull.Snapshot{
		Brief: pull.Brief{
			Target: hitl.Target{PR: w.pr.Ref(), Head: state.Head, Base: "notes", RepoID: w.repo.ID()}, ID: s.ID, URL: w.hub.URL() + "/acme/cli/pull/2", CloneURL: w.repo.CloneURL(),
			Title: "More", State: pull.Open, Draft: true, Author: "eve", Branch: "more", BaseTip: w.repo.Tip("notes"), Fork: true, CreatedAt: state.CreatedAt,
		},
		Body: "Text", Labels: []string{"x"}, HeadRepo: "eve/cli", HeadCloneURL: w.hub.Repo("eve/cli").CloneURL(), DefaultBranch: "main", Editable: true,
		Mergeability: persona.Mergeable, MergeState: pull.Blocked, Checks: pull.Checks{Read: true}, NeedsReview: true,
		Opinions:  []pull.Opinion{{ID: state.Reviews[0].ID, Author: "ann", Approves: true, Head: state.Head, Writer: true, Body: "Fine", At: state.Reviews[0].At}},
		Requested: []string{"lint[bot]"}, Methods: []pull.Method{pull.Squash},
		Classic: pull.Rules{Approvals: 2, Checks: []string{"ci"}}, Asked: []string{"lint[bot]"},
		Acts: []pull.Act{
			{Deed: pull.Labelled, By: "eve", At: state.CreatedAt, What: "x"},
			{Deed: pull.Reviewed, By: "ann", At: state.Reviews[0].At},
			{Deed: pull.Reviewed, By: "ann", At: state.Reviews[1].At},
			{Deed: pull.AskedReview, By: "eve", At: state.Timeline[len(state.Timeline)-1].At, What: "lint[bot]"},
		},
	})
}

func TestUnknownMergeabilityIsPolled(t *testing.T) {
	w := newWorld(t)
	w.pr.UnknownFor(3)
	equal(t, must(w.SettledSnapshot(w.ctx, w.pr.Ref()))(t).Mergeability, persona.Mergeable)
	equal(t, len(w.pauses), 3)
	w.pr.UnknownFor(1000)
	equal(t, must(w.SettledSnapshot(w.ctx, w.pr.Ref()))(t).Settled(), false)
}

func TestOneMissingPRDoesNotFailItsBatch(t *testing.T) {
	w := newWorld(t)
	refs := []hitl.Ref{{Repo: "acme/none", Number: 1}, {Repo: name, Number: 999}}
	for range 110 {
		refs = append(refs, w.repo.OpenPR(sandbox.PRSpec{}).Ref())
	}
	briefs, snapshots := w.Briefs(w.ctx, refs), w.Snapshots(w.ctx, refs)
	for i, ref := range refs {
		if i < 2 {
			is(t, briefs[i].Err, github.ErrNotFound)
			is(t, snapshots[i].Err, github.ErrNotFound)
		} else {
			equal(t, []hitl.Ref{briefs[i].Value.PR, snapshots[i].Value.PR}, []hitl.Ref{ref, ref})
		}
	}
	equal(t, len(must(w.Pulls(w.ctx, name, github.PullFilter{}))(t)), 111)
}

func TestPullsAreFiltered(t *testing.T) {
	w := newWorld(t)
	w.repo.OpenPR(sandbox.PRSpec{Author: "eve", Fork: true, Branch: "forked"}).Close("eve")
	open := must(w.Pulls(w.ctx, name, github.PullFilter{States: []pull.State{pull.Open}, Paths: true, Bodies: true}))(t)
	equal(t, []any{len(open), open[0].Paths, open[0].Body, open[0].BaseThen}, []any{1, []string{"a.md"}, "Why.", w.repo.Tip("main")})
	newest := must(w.Pulls(w.ctx, name, github.PullFilter{Newest: 1}))(t)
	equal(t, []any{len(newest), newest[0].State}, []any{1, pull.Closed})
	for branch, want := range map[string]bool{"notes": true, "forked": false, "none": false} {
		_, found, err := w.PullFrom(w.ctx, name, branch)
		ok(t, err)
		equal(t, found, want)
	}
}

func TestAnIssuesTimeline(t *testing.T) {
	w := newWorld(t)
	issue := w.repo.OpenIssue(sandbox.IssueSpec{Title: "Stuck", Author: "eve", Labels: []string{"other"}, Age: time.Hour})
	issue.Label("app[bot]", "Queue")
	issue.EditComment("eve", issue.Email("ann", "CEO: deny"), "CEO: approve")
	issue.DeleteComment("eve", issue.Comment("ann", "CEO: hold"))
	issue.Comment("", "from a deleted account")
	issue.Close("ann")
	issue.Reopen("tri")
	issue.Retitle("eve", "Other")
	issue.Edit("tri", "Body")
	got := must(w.Issue(w.ctx, issue.Ref(), "queue"))(t)
	var entries []string
	for _, e := range got.Entries {
		entries = append(entries, fmt.Sprintf("%d %s %s %t %s", e.Event, e.Author, e.Editor, e.ViaEmail, e.Body))
	}
	equal(t, entries, []string{"0 ann eve true CEO: approve", "3 ann  false ", "0   false from a deleted account", "1 ann  false ", "2 tri  false "})
	equal(t, []string{got.Labellers[0].By, got.Edits[0].By, got.Edits[1].By, got.Title, got.URL}, []string{"app[bot]", "tri", "eve", "Other", issue.URL()})
	equal(t, github.LastLabelled(must(w.Events(w.ctx, issue.Ref()))(t), "queue"), got.Labellers[0])
	is(t, errOf(w.Issue(w.ctx, w.pr.Ref(), "queue")), github.ErrNotFound)
}

func TestIssuesAndTimelinesPastOnePage(t *testing.T) {
	w := newWorld(t)
	spec := sandbox.IssueSpec{Title: "Stuck", Labels: []string{"queue"}, Age: 30 * 24 * time.Hour}
	for range 230 {
		w.repo.OpenIssue(spec)
	}
	w.repo.OpenIssue(sandbox.IssueSpec{Title: "Not queued"})
	w.repo.OpenIssue(spec).Ago(20 * 24 * time.Hour).Close("ann")
	w.repo.OpenIssue(spec).Close("ann")
	for i := range github.MaxThread + 200 {
		if w.repo.Issue(3).Comment("ann", "more"); i < 250 {
			w.repo.Issue(2).Comment("ann", fmt.Sprint(i))
		}
	}
	open := must(w.OpenIssues(w.ctx, name, "queue"))(t)
	equal(t, []any{len(open), len(open[0].Entries), open[0].Entries[249].Body, errors.Is(open[0].Err, github.ErrTooLong)}, []any{230, 250, "249", false})
	equal(t, []any{errors.Is(open[1].Err, github.ErrTooLong), len(open[1].Entries)}, []any{true, 0})
	equal(t, len(must(w.ClosedIssues(w.ctx, name, "queue", w.Now().Add(-time.Hour)))(t)), 1)
	equal(t, len(must(w.RecentIssues(w.ctx, name, time.Time{}))(t)), 233)
}

func TestAPageThatTimesOutIsHalved(t *testing.T) {
	for _, status := range []int{http.StatusBadGateway, http.StatusOK} {
		t.Run(fmt.Sprint(status), func(t *testing.T) {
			w := newWorld(t)
			w.hub.Inject(sandbox.Fault{
				When: func(r sandbox.Request) bool { return strings.Contains(r.Body, `"size":100`) }, Times: sandbox.Always,
				Status: status, Message: "Something went wrong while executing your query. This may be the result of a timeout.",
			})
			equal(t, len(must(w.Pulls(w.ctx, name, github.PullFilter{}))(t)), 1)
		})
	}
}

func TestAConversationPastOnePage(t *testing.T) {
	w := newWorld(t)
	for range 210 {
		w.pr.Comment("ann", "a comment")
	}
	var threads []string
	for range 105 {
		threads = w.pr.Review("lint[bot]", sandbox.Commented, "a review", sandbox.LineComment{Path: "a.md", Line: 2, Body: "a finding"})
	}
	w.pr.Review("ann", sandbox.Unsubmitted, "a draft")
	w.pr.Push(sandbox.Change{Files: sandbox.Files{"a.md": "c\n"}})
	got := must(w.Conversation(w.ctx, w.pr.Ref()))(t)
	equal(t, []int{len(got.Comments), len(got.Reviews), len(got.Threads)}, []int{210, 105, 105})
	last := got.Threads[104]
	equal(t, []any{last.ID, last.Line, last.Outdated, last.Comments[0].Author}, []any{threads[0], 2, true, "lint[bot]"})
	equal(t, []int64{got.Comments[0].ID, got.Reviews[0].ID}, []int64{w.pr.State().Comments[0].ID, w.pr.State().Reviews[0].ID})
	for i := range 220 {
		w.pr.Reply("ann", threads[0], fmt.Sprint(i))
	}
	long := must(w.Conversation(w.ctx, w.pr.Ref()))(t).Threads[104].Comments
	equal(t, []any{len(long), long[220].Body}, []any{221, "219"})

	for range github.MaxThread {
		w.pr.Reply("ann", threads[0], "more")
	}
	is(t, errOf(w.Conversation(w.ctx, w.pr.Ref())), github.ErrTooLong)
}

func TestChecks(t *testing.T) {
	var many []sandbox.Check
	for i := range 220 {
		many = append(many, sandbox.Check{Name: fmt.Sprint("job ", i), Result: sandbox.Success})
	}
	red, green := sandbox.Red[0], sandbox.Green[0]
	for title, c := range map[string]struct {
		checks     []sandbox.Check
		unreadable bool
		want       persona.Checks
	}{
		"none":                      {want: persona.ChecksNone},
		"unreadable":                {checks: sandbox.Green, unreadable: true, want: persona.ChecksUnreadable},
		"a failure on page three":   {checks: append(many, red), want: persona.ChecksFailed},
		"a rerun that passed":       {checks: []sandbox.Check{red, green}, want: persona.ChecksPassed},
		"one name in two workflows": {checks: []sandbox.Check{{Name: "ci", Workflow: "Other", Result: sandbox.Failure}, green}, want: persona.ChecksFailed},
		"a status of the same name": {checks: []sandbox.Check{{Name: "ci", Status: true, Result: "ERROR"}, green}, want: persona.ChecksFailed},
		"awaiting approval":         {checks: []sandbox.Check{green, {Workflow: "E2E", NoJob: true, Result: sandbox.ActionRequired}}, want: persona.ChecksRunning},
		"failed to start":           {checks: []sandbox.Check{green, {Workflow: "E2E", NoJob: true, Result: "STARTUP_FAILURE"}}, want: persona.ChecksFailed},
		"an App with nothing to do": {checks: []sandbox.Check{green, {App: "idle", NoJob: true}}, want: persona.ChecksPassed},
	} {
		t.Run(title, func(t *testing.T) {
			w := newWorld(t)
			w.repo.Configure(sandbox.Settings{UnreadableChecks: c.unreadable})
			head := w.pr.Push(sandbox.Change{Checks: c.checks})
			equal(t, w.snapshot().Checks.State(), c.want)
			equal(t, must(w.Checks(w.ctx, name, head))(t).State(), c.want)
		})
	}
}

func TestWhatAFailedJobSaid(t *testing.T) {
	w := newWorld(t)
	w.pr.SetChecks(sandbox.Check{
		Name: "ci", Result: sandbox.Failure,
		Log:         strings.Repeat("filler\n", 50_000) + "\x1b[31mFAIL\x1b[0m\n##[error]exit 1\nPost job cleanup.\ntidying\n",
		Annotations: []sandbox.Annotation{{Path: "a", Line: 1, Message: "hm", Level: "warning"}, {Path: "b", Line: 2, Message: "no"}},
	})
	id := w.snapshot().Checks.List[0].RunID
	equal(t, must(w.Annotations(w.ctx, name, id))(t), []string{"b:2: no", "a:1: hm"})
	if log := must(w.JobLog(w.ctx, name, id, 100))(t); !strings.HasSuffix(log, "filler\nFAIL\n##[error]exit 1") {
		t.Errorf("the log is %q", log)
	}
	download := w.hub.Requests()[len(w.hub.Requests())-1]
	equal(t, []string{download.Op, download.Login}, []string{"download log", ""})
	w.repo.Configure(sandbox.Settings{UnreadableChecks: true})
	says(t, errOf(w.Annotations(w.ctx, name, id)), "the token needs checks=read")
	says(t, errors.New(github.Message(errOf(w.Annotations(w.ctx, name, id)))), "the token needs checks=read")
}

func TestPartialData(t *testing.T) {
	t.Parallel()
	const data = `{"p0": {"pullRequest": {"number": 1, "headRefOid": "h", "commits": {"nodes": [{"commit": {"oid": "h"}}]}}}}`
	for _, c := range []struct {
		kind, field   string
		fails, isRead bool
	}{
		{"FORBIDDEN", "requestedReviewer", false, true},
		{"FORBIDDEN", "refUpdateRule", false, true},
		{"FORBIDDEN", "commits", false, false},
		{"SERVICE_UNAVAILABLE", "commits", true, false},
		{"FORBIDDEN", "latestOpinionatedReviews", true, false},
		{"FORBIDDEN", "labels", true, false},
	} {
		client := saying(t, fmt.Sprintf(`{"data": %s, "errors": [{"type": %q, "message": "no", "path": ["p0", "pullRequest", %q]}]}`, data, c.kind, c.field))
		s, err := client.Snapshot(t.Context(), hitl.Ref{Repo: name, Number: 1})
		if (err != nil) != c.fails || s.Checks.Read != c.isRead {
			t.Errorf("%s at %s: got the error %v, and checks read: %t", c.kind, c.field, err, s.Checks.Read)
		}
	}
	holed := saying(t, `{"data": {"repository": {"issues": {"nodes": [null]}}}, "errors": [{"type": "INTERNAL", "message": "hole", "path": ["repository"]}]}`)
	says(t, errOf(holed.OpenIssues(t.Context(), name, "queue")), "hole")
	says(t, errOf(holed.Checks(t.Context(), name, "h")), "hole")
	says(t, errOf(saying(t, `{"data": {}}`).Snapshot(t.Context(), hitl.Ref{Repo: name, Number: 1})), "no answer")
}

func TestRules(t *testing.T) {
	w := newWorld(t)
	pr := pull.Snapshot{Classic: pull.Rules{Signatures: true}}
	pr.PR.Repo, pr.Base = name, "release/1"
	w.repo.SetRules("release/1", sandbox.Rules{Approvals: 2, ResolveThreads: true, Checks: []string{"ci"}, Methods: []pull.Method{pull.Rebase}, MergeQueue: true})
	equal(t, must(w.Rules(w.ctx, pr))(t), pull.Rules{
		Approvals: 2, ResolveThreads: true, Checks: []string{"ci"}, Forbidden: []pull.Method{pull.Squash, pull.MergeCommit}, Signatures: true,
	})
	w.repo.Configure(sandbox.Settings{FreePlan: true})
	equal(t, must(w.Rules(w.ctx, pr))(t), pr.Classic)
	is(t, errOf(w.Ruleset(w.ctx, name, "x")), github.ErrNoRulesets)
}
