package resume_test

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/report"
	"felipe/internal/sandbox"
	"felipe/internal/watchlist"
)

const poison = "poison.go"

func smoke(result sandbox.Result) []sandbox.Check {
	return []sandbox.Check{{Name: "smoke", Event: "push", Result: result}}
}

// watchedWorld has a green main, whose own check fails while the poison is there.
func watchedWorld(t *testing.T) *world {
	t.Helper()
	t.Parallel()
	w := newWorld(t)
	w.cfg.Notify = []string{"owner"}
	w.app.SetChecks(w.app.Tip("main"), smoke(sandbox.Success)...)
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Green })
	w.app.OnTip("main", func(sha string) []sandbox.Check {
		if w.app.Files(sha)[poison] != "" {
			return smoke(sandbox.Failure)
		}
		return smoke(sandbox.Success)
	})
	return w
}

// mergePoison has Felipe approve and merge it. The pass ends with the re-run.
func (w *world) mergePoison() (sandbox.PR, sandbox.Issue) {
	w.Helper()
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{poison: lines(3, fmt.Sprint("poison", len(w.app.PRs())))}})
	w.decide()
	w.resume()
	return pr, issue
}

func (w *world) reverts() []sandbox.PR {
	return slices.DeleteFunc(w.app.PRs(), func(pr sandbox.PR) bool { return pr.State().Author != "felipe" })
}

// alarm is the one issue about a broken base.
func (w *world) alarm(reverts int) sandbox.Issue {
	w.Helper()
	alarms := slices.DeleteFunc(w.queue.Issues(), func(i sandbox.Issue) bool { return i.State().Author != "felipe" })
	if len(alarms) != 1 || len(w.reverts()) != reverts {
		w.Fatalf("there are %d issues and %d reverts, want 1 and %d", len(alarms), len(w.reverts()), reverts)
	}
	return alarms[0]
}

func (w *world) mend() {
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{poison: sandbox.Deleted}})
}

func (w *world) contains(text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Errorf("%q is not in:\n%s", word, text)
		}
	}
}

func TestABreakStopsMergesUntilItIsMended(t *testing.T) {
	w := watchedWorld(t)
	original, _ := w.mergePoison()
	next, nextIssue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	alarm := w.alarm(1)
	w.contains(alarm.State().Body, original.Ref().String(), "`smoke`", "@owner")
	w.hub.Advance(3 * w.cfg.For("acme/app").StaleAfter)
	w.decide()
	w.resume()
	w.expect(next, nextIssue, "open: decision waiting")
	w.expect(w.reverts()[0], alarm, "open: ")

	// The weeks under the break have made nothing stale.
	w.mend()
	next.SetChecks(sandbox.Running...)
	w.resume()
	w.expect(w.reverts()[0], alarm, "closed: done")
	next.SetChecks(sandbox.Green...)
	w.resume()
	gaveUp := strings.Contains(said(nextIssue), "failed")
	if !next.State().Merged || alarm.State().Open || len(w.app.Reruns()) != 1 || gaveUp {
		t.Errorf("after %d re-runs, the next PR has %q", len(w.app.Reruns()), said(nextIssue))
	}
}

func TestARevertThatConflictsLeavesAnIssueThatSaysSo(t *testing.T) {
	w := watchedWorld(t)
	w.mergePoison()
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{poison: "built upon\n"}})
	w.resume()
	w.decide()
	w.resume()
	alarm := w.alarm(0)
	w.contains(alarm.State().Body, "conflict", "reverted nothing")
	if !alarm.State().Open || said(alarm) != "" {
		t.Fatalf("%+v", alarm.State())
	}
	w.mend()
	w.resume()
	if alarm.State().Open || said(alarm) != "done" {
		t.Errorf("%+v", alarm.State())
	}
}

func TestAMergeThatAnOperatorApprovedIsNotWatched(t *testing.T) {
	w := watchedWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{Files: sandbox.Files{poison: "x\n"}})
	w.decide()
	// Felipe's own attempt leaves the merge on the list.
	restore := w.hub.Inject(sandbox.Fault{
		Op: "PUT pulls/{n}/merge", Status: http.StatusBadGateway, Times: sandbox.Always,
	})
	w.hub.Advance(2 * w.cfg.Grace)
	_, r := w.loops()
	if items, _ := r.Pass(t.Context()); !loop.AnyFailed(items) || len(w.app.Refs(watchlist.Ref)) == 0 {
		t.Fatalf("%+v", items)
	}
	restore()
	issue.Comment("owner", "CEO: approve")
	w.resume()
	w.resume()
	if !pr.State().Merged || len(w.app.Reruns())+len(w.reverts()) > 0 {
		t.Errorf("%q, with %d re-runs", said(issue), len(w.app.Reruns()))
	}
}

func TestEachMergeMethodIsTracedToItsPR(t *testing.T) {
	for _, method := range []pull.Method{pull.MergeCommit, pull.Rebase} {
		t.Run(string(method), func(t *testing.T) {
			w := watchedWorld(t)
			w.app.Configure(sandbox.Settings{Methods: []pull.Method{method}})
			pr, _ := w.stuck(sandbox.PRSpec{Files: sandbox.Files{poison: "x\n"}})
			for i := range 25 { // more than a page of history
				pr.Push(sandbox.Change{Files: sandbox.Files{poison: fmt.Sprintln(i)}})
			}
			w.decide()
			w.resume()
			w.resume()
			if body := w.alarm(1).State().Body; strings.Contains(body, "pushed") {
				t.Error(body)
			}
		})
	}
}

func TestTheMergeThatFollowsFelipesLabelIsWatched(t *testing.T) {
	w := watchedWorld(t)
	w.cfg.Merge = false
	pr, _ := w.mergePoison()
	if err := pr.Merge("merger[bot]"); err != nil {
		t.Fatal(err)
	}
	w.resume()
	w.resume()
	w.alarm(1)
}

func TestAutoRevert(t *testing.T) {
	for title, c := range map[string]struct {
		meanwhile func(revert sandbox.PR, alarm sandbox.Issue)
		want      string
	}{
		"green": {func(pr sandbox.PR, _ sandbox.Issue) { pr.SetChecks(sandbox.Green...) }, "merged: decision done"},
		"red":   {func(revert sandbox.PR, _ sandbox.Issue) { revert.SetChecks(sandbox.Red...) }, "open: defer"},
		"an operator speaks": {func(revert sandbox.PR, alarm sandbox.Issue) {
			alarm.Comment("owner", "Wait, I have a fix.")
			revert.SetChecks(sandbox.Green...)
		}, "open: "},
		"somebody pushes to it": {func(revert sandbox.PR, _ sandbox.Issue) {
			revert.Push(sandbox.Change{By: "fleet[bot]", Files: sandbox.Files{"more.go": "x\n"}})
			revert.SetChecks(sandbox.Green...)
		}, "open: "},
	} {
		t.Run(title, func(t *testing.T) {
			w := watchedWorld(t)
			w.cfg.AutoRevert = true
			w.mergePoison()
			w.cfg.ApproveMaxLines = 1 // no limit on size keeps a revert back
			w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return sandbox.Running })
			w.resume()
			alarm := w.alarm(1)
			c.meanwhile(w.reverts()[0], alarm)
			w.resume()
			w.decide()
			w.resume()
			w.expect(w.reverts()[0], alarm, c.want)
		})
	}
}

func TestARevertThatDoesNotHelpIsReportedOnce(t *testing.T) {
	w := watchedWorld(t)
	w.cfg.AutoRevert = true
	w.app.OnTip("main", func(string) []sandbox.Check { return smoke(sandbox.Failure) })
	w.mergePoison()
	for range 3 {
		w.resume()
	}
	alarm := w.alarm(1)
	w.expect(w.reverts()[0], alarm, "merged: decision done unmended")
	w.contains(alarm.State().Comments[2].Body, "still fails `smoke`", "@owner")
}

func TestAnUndoSharesTheRevertAndKeepsItOpen(t *testing.T) {
	w := watchedWorld(t)
	_, issue := w.mergePoison()
	w.resume()
	issue.Comment("owner", "CEO: undo")
	w.resume()
	w.mend()
	w.resume()
	if alarm := w.alarm(1); alarm.State().Open || !w.reverts()[0].State().Open {
		t.Errorf("%+v", alarm.State().Comments)
	}
}

func TestTwoMachinesAnnounceABreakOnce(t *testing.T) {
	// The second machine makes its whole pass just before each write of the first.
	for skip := range 6 {
		t.Run(fmt.Sprint(skip), func(t *testing.T) {
			w := watchedWorld(t)
			w.mergePoison()
			w.hub.Inject(sandbox.Fault{When: sandbox.Writes, Skip: skip, Before: func(sandbox.Request) {
				_, other := w.loops()
				if items, err := other.Pass(t.Context()); err != nil || loop.AnyFailed(items) {
					t.Errorf("%+v, %v", items, err)
				}
			}})
			w.resume()
			w.alarm(1)
		})
	}
}

func TestADryRunOnlyReportsABreak(t *testing.T) {
	w := watchedWorld(t)
	w.mergePoison()
	w.hub.ClearRequests()
	_, r := w.loops()
	r.DryRun = true
	items := w.must(r.Pass(t.Context()))
	if len(items) != 1 || items[0].Outcome != loop.Escalated || len(w.hub.Writes()) > 0 {
		t.Errorf("%+v, with the writes %+v", items, w.hub.Writes())
	}
}

func TestAListThatCannotBeReadStopsMerges(t *testing.T) {
	w := watchedWorld(t)
	pr, issue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.app.SetRef("owner", watchlist.Ref, w.app.Tip("main"))
	w.hub.Advance(2 * w.cfg.Grace)
	_, r := w.loops()
	items, _ := r.Pass(t.Context())
	w.contains(fmt.Sprint(items), "failed", "delete the ref")
	w.expect(pr, issue, "open: decision waiting")
}

func TestBreaksCountForTheBrakeAndInTheReport(t *testing.T) {
	w := watchedWorld(t)
	var last sandbox.PR
	for i := range 3 {
		last, _ = w.mergePoison()
		if i == 1 { // this one gets no revert
			w.app.Push("main", sandbox.Change{Files: sandbox.Files{poison: "built upon\n"}})
		}
		w.resume()
		w.mend()
		w.resume()
	}
	gh := w.hub.Client("felipe")
	closed, err := queue.New(gh, w.cfg).Closed(t.Context(), time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	pr, _ := gh.Snapshot(t.Context(), last.Ref())
	if past, err := queue.NewHistory(closed).Of(pr.Target); err != nil || past.Brake.Overridden != 3 {
		t.Errorf("%+v, %v", past.Brake, err)
	}
	period, _ := report.ParsePeriod("7d", w.hub.Now())
	r, err := report.Load(t.Context(), gh, w.cfg, period, "acme/app")
	if err != nil || len(r.Breaks) != 3 || r.Issues != 3 || r.Alone != 0 {
		t.Errorf("%+v, %v", r, err)
	}
	w.contains(r.Text(), "Broken bases", last.Ref().String())
}

func TestAnIdleWatchIsOneRequestForAHundredRepositories(t *testing.T) {
	w := watchedWorld(t)
	for i := range 90 {
		w.hub.AddRepo(fmt.Sprint("acme/lib", i), sandbox.RepoSpec{})
	}
	w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	w.hub.ClearRequests()
	w.resume()
	var ops []string
	for _, r := range w.hub.Requests() {
		if strings.HasPrefix(r.Op, "Watch") || r.Op == "Fates" || r.Op == "BaseHistory" || r.Write {
			ops = append(ops, r.Op)
		}
	}
	if !slices.Equal(ops, []string{"Watchlists"}) {
		t.Error(ops)
	}
}

func TestABreakSwitchesOffTheAutoMergeOfALandThatHasStopped(t *testing.T) {
	w := watchedWorld(t)
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}})
	armed := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"armed.go": "x\n"}})
	armed.SetChecks(sandbox.Running...)
	armed.ArmAutoMerge("felipe")
	err := w.hub.Client("felipe").UpdateWatchlist(t.Context(), "acme/app", func(l *watchlist.List) {
		l.Add(watchlist.Merge{
			PR: armed.Number(), Head: armed.Head(), Base: "main", Way: watchlist.AutoMerge, At: w.hub.Now(),
		})
	})
	if err != nil {
		t.Fatal(err)
	}
	w.mergePoison()
	w.resume()
	armed.SetChecks(sandbox.Green...)
	if state := armed.State(); state.Merged || state.AutoMergeBy != "" {
		t.Errorf("%+v", state)
	}
}

func TestAnOperatorEndsABreakWhoseCheckIsGone(t *testing.T) {
	w := watchedWorld(t)
	w.mergePoison()
	next, nextIssue := w.stuck(sandbox.PRSpec{})
	w.decide()
	w.resume()
	alarm := w.alarm(1)
	alarm.Close("owner") // while the check is still there
	w.hub.Advance(time.Minute)
	w.app.OnTip("main", func(string) []sandbox.Check {
		return []sandbox.Check{{Name: "renamed", Event: "push", Result: sandbox.Success}}
	})
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"ci.yml": "renamed\n"}})
	w.resume()
	w.expect(next, nextIssue, "open: decision waiting")

	alarm.Reopen("owner")
	alarm.Close("owner")
	w.resume()
	w.expect(next, nextIssue, "merged: decision waiting done")
	if w.reverts()[0].State().Open {
		t.Error("the revert is open")
	}
}

func TestAMergeByHandOnFelipesLoginIsNotBlamedOnAnOldArming(t *testing.T) {
	w := watchedWorld(t)
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"other"}})
	pr := w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{poison: "x\n"}})
	pr.ArmAutoMerge("felipe")
	err := w.hub.Client("felipe").UpdateWatchlist(t.Context(), "acme/app", func(l *watchlist.List) {
		l.Add(watchlist.Merge{PR: pr.Number(), Head: pr.Head(), Base: "main", Way: watchlist.AutoMerge, At: w.hub.Now()})
	})
	pr.DisarmAutoMerge("felipe")
	if err := errors.Join(err, pr.Merge("felipe")); err != nil {
		t.Fatal(err)
	}
	w.resume()
	w.resume()
	if len(w.reverts())+len(w.app.Reruns()) > 0 {
		t.Error("the merge is watched")
	}
}
