package land

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"felipe/hitl"
	"felipe/internal/basewatch"
	"felipe/internal/hooks"
	"felipe/internal/loop"
	"felipe/internal/queue"
	"felipe/internal/sandbox"
)

func TestFindPlea(t *testing.T) {
	for report, want := range map[string]string{
		"NEEDS HUMAN: which currency?":                      "which currency?",
		"I cannot do this safely. NEEDS HUMAN: unclear":     "unclear",
		"Done.\r\n\r\n1. **NEEDS HUMAN** - unclear\r\n":     "unclear",
		"> ⚠️ `NEEDS_HUMAN`: unclear":                       "unclear",
		"## Needs human\n\nThe two specs disagree.":         "The two specs disagree",
		"| status | needs-human |":                          "status | needs-human",
		"```\nNEEDS HUMAN\n```":                             "see its report",
		"This needs a human to pick the date.":              "This needs a human to pick the date",
		"Fixed one. Human review required for the rest.":    "Fixed one. Human review required for the rest",
		"NEEDS HUMAN: no key for staging is in the vault":   "no key for staging is in the vault",
		"NEEDS HUMAN: none\nLater on. NEEDS HUMAN: the tax": "the tax",
		"NEEDS\u00a0HUMAN: the price":                       "the price",
		"This one NEEDS\r\nHUMAN: the price":                "the price",
		"NEEDSHUMAN: the price":                             "the price",
		"Changed: nothing NEEDS HUMAN: the price":           "the price",
		"NEEDS HUMAN: No - the price is not mine":           "No - the price is not mine",
		`{"needsHuman": true}`:                              "true}",
		"A human needs to decide the price.":                "A human needs to decide the price",

		`{"needsHuman": false}`:                    "",
		"NEEDS HUMAN: none - all is fixed":         "",
		"NEEDS HUMAN: none":                        "",
		"**Needs human:** No.":                     "",
		"## Needs human\n\nN/A":                    "",
		"Nothing here needs a human.":              "",
		"It does not need human review.":           "",
		"No human input is needed.":                "",
		"The field needs human-readable names.":    "",
		"I left the `needs-human-review` label on": "",
		"Fixed the total.":                         "",
	} {
		if got := parseReport(report).needsHuman; got != want {
			t.Errorf("%q: got %q, want %q", report, got, want)
		}
	}
}

// armed is a PR whose auto-merge land has armed while its check runs.
func (w *world) armed() (sandbox.PR, *job) {
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}})
	pr, l := w.open("total.txt", sandbox.Running), w.machine()
	l.AutoMerge = true
	j := l.newJob(pr.Ref())
	w.poll(j)
	w.want("armed by", pr.State().AutoMergeBy, "felipe")
	w.hub.Advance(5 * time.Second)
	return pr, j
}

// Felipe's login is an operator's here, as it is on the owner's own token.
func TestLandTellsItsOwnDisarmingFromTheOwners(t *testing.T) {
	w := newWorld(t)
	pr, j := w.armed()
	pr.Label("ann", "hold")
	w.poll(j)
	w.want("armed under the label by", pr.State().AutoMergeBy, "")

	pr.Unlabel("ann", "hold")
	w.hub.Advance(5 * time.Second)
	other := w.machine()
	other.AutoMerge = true
	j = other.newJob(pr.Ref())
	w.poll(j)
	w.want("armed again by", pr.State().AutoMergeBy, "felipe")

	pr.DisarmAutoMerge("felipe")
	pr.SetChecks(sandbox.Green...)
	w.want("why it waits", w.poll(j).Reason, "felipe has switched auto-merge off")
}

func TestALaterRunWithoutTheFlagTakesAutoMergeBack(t *testing.T) {
	w := newWorld(t)
	pr, _ := w.armed()
	pr.Retitle("ann", "WIP: totals")
	w.poll(w.machine().newJob(pr.Ref()))
	w.want("armed by", pr.State().AutoMergeBy, "")
}

func TestAutoMergeIsOffWhileAStopCannotBeRead(t *testing.T) {
	w := newWorld(t)
	pr, j := w.armed()
	lift := w.hub.Inject(sandbox.Fault{Op: "Conversation", Times: sandbox.Always, Status: http.StatusForbidden})
	_, err := j.Read(t.Context())
	w.want("the read failed", err != nil, true)
	w.want("armed by", pr.State().AutoMergeBy, "")

	lift()
	w.poll(j)
	w.want("armed again by", pr.State().AutoMergeBy, "felipe")
}

func TestAHoldOutlivesItsIssueByMonths(t *testing.T) {
	w := newWorld(t)
	pr := w.red()
	w.enqueue(pr)
	issue := w.queue.Issues()[0]
	issue.Comment("owner", "CEO: hold for the audit")
	issue.Close("owner")
	w.hub.Advance(100 * 24 * time.Hour)
	w.land(w.machine(), pr, loop.Skipped, "owner has held it")

	pr.Comment("ann", "CEO: retry")
	w.land(w.machine(), pr, loop.Merged, "after 1 turn")
	w.want("the retry reaches the agent", strings.Contains(w.read("prompts"), "CEO"), false)
}

func TestAHoldOutlivesItsIssuesLabel(t *testing.T) {
	for _, later := range []time.Duration{time.Minute, 100 * 24 * time.Hour} {
		t.Run(later.String(), func(t *testing.T) {
			w := newWorld(t)
			w.agent("exit 1")
			pr := w.red()
			w.land(w.machine(), pr, loop.Escalated, "")
			issue := w.queue.Issues()[0]
			issue.Comment("owner", "CEO: hold for the audit")
			issue.Unlabel("owner", issue.State().Labels[0])
			pr.Push(sandbox.Change{Files: sandbox.Files{"total.txt": mended}})
			w.hub.Advance(later)
			w.land(w.machine(), pr, loop.Skipped, "owner has held it")

			pr.Comment("ann", "CEO: retry")
			w.land(w.machine(), pr, loop.Merged, "")
		})
	}
}

func TestAHoldThatAnotherAccountOfFelipesRecordedBindsLand(t *testing.T) {
	w := newWorld(t)
	for author, want := range map[string]loop.Outcome{"ann": loop.Skipped, "stranger": loop.Merged} {
		pr := w.open(author+".txt", sandbox.Green)
		w.enqueue(pr)
		issues := w.queue.Issues()
		issue := issues[len(issues)-1]
		target := hitl.Target{PR: pr.Ref(), Head: pr.Head(), Base: "main"}
		decision := hitl.Marker{Kind: hitl.KindDecision, Target: target, Decision: hitl.Decision{Verb: hitl.Approve}}
		issue.Dislike("owner", issue.Comment(author, decision.Comment("Sound.")))
		issue.Close("owner")
		w.land(w.machine(), pr, want, "")
	}
}

func TestAPleaOutlivesAFailedRunAndAPush(t *testing.T) {
	w := newWorld(t)
	w.agent("echo 'NEEDS HUMAN: which total?'; exit 1")
	pr := w.red()
	w.land(w.machine(), pr, loop.Escalated, "which total?")
	w.queue.Issues()[0].Close(sandbox.DefaultAuthor)
	pr.Push(sandbox.Change{Files: sandbox.Files{"total.txt": mended}})
	w.land(w.machine(), pr, loop.Escalated, "which total?")
}

func TestAnAbortStandsUntilTheHookIsPassedOrGone(t *testing.T) {
	const guard = "[[hooks]]\nname = 'guard'\nevent = 'loop_start'\non_error = 'abort'\n"
	for name, c := range map[string]struct {
		file   string
		passes bool // land runs again
		stands bool
	}{
		"unchanged":         {file: guard + "command = ['false']\n# again", stands: true},
		"mended, not run":   {file: guard + "command = ['true']", stands: true},
		"cannot be run":     {file: guard + "command = ['./gone.sh']", passes: true, stands: true},
		"the file is wrong": {file: "[[hooks", stands: true},
		"passed":            {file: guard + "command = ['true']", passes: true},
		"switched off":      {file: guard + "command = ['false']\nenabled = false"},
		"gone":              {file: "version = 1"},
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			w.app.Push("main", sandbox.Change{Files: sandbox.Files{hooksFile: guard + "command = ['false']"}})
			pr, l := w.open("total.txt", sandbox.Green), w.machine()
			if _, err := l.Land(t.Context(), pr.Ref()); !errors.Is(err, ErrAborted) {
				t.Fatal(err)
			}
			w.hub.Advance(time.Hour)
			w.app.Push("main", sandbox.Change{Files: sandbox.Files{hooksFile: c.file}})
			if c.passes {
				_, err := l.Land(t.Context(), w.open("other.txt", sandbox.Green).Ref())
				w.want("aborted again", errors.Is(err, ErrAborted), c.stands)
			}
			snapshot, readErr := l.GitHub.Snapshot(t.Context(), pr.Ref())
			record, recordErr := hooks.ReadAborts(t.Context(), l.GitHub, w.app.Name())
			spells, err := record.Periods(t.Context(), snapshot.Brief)
			if err := errors.Join(readErr, recordErr, err); err != nil || len(spells) != 1 {
				t.Fatal(spells, err)
			}
			w.want("it stands", spells[0].Until.IsZero(), c.stands)
			w.want("it lasted the hour", spells[0].Until.Sub(spells[0].Since) > 59*time.Minute, !c.stands)
		})
	}
}

// queued is a green PR that a run of land, which has ended since, put in the merge queue.
func (w *world) queued() sandbox.PR {
	w.app.SetRules("main", sandbox.Rules{MergeQueue: true})
	pr := w.open("total.txt", sandbox.Green)
	w.hub.Advance(time.Hour)
	w.poll(w.machine().newJob(pr.Ref()))
	w.want("queued", pr.State().Queued, true)
	w.hub.Advance(5 * time.Second)
	return pr
}

func TestALaterRunLeavesTheMergeQueueForANo(t *testing.T) {
	for name, sayNo := range map[string]func(sandbox.PR){
		"a label":   func(pr sandbox.PR) { pr.Label("ann", "hold") },
		"a comment": func(pr sandbox.PR) { pr.Comment("ann", "Do not merge yet.") },
		"by hand":   func(pr sandbox.PR) { pr.Dequeue("ann") },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			pr := w.queued()
			sayNo(pr)
			j := w.machine().newJob(pr.Ref())
			w.poll(j)
			w.poll(j)
			w.want("queued", pr.State().Queued, false)
		})
	}
}

func TestTheMergeQueueIsJoinedAgainAndIsLeftToWhoeverHadTheLastWord(t *testing.T) {
	w := newWorld(t)
	pr := w.queued()
	j := w.machine().newJob(pr.Ref())
	step := func(what string, queued bool) {
		w.hub.Advance(5 * time.Second)
		w.poll(j)
		w.want(what+": queued", pr.State().Queued, queued)
		w.hub.Advance(5 * time.Second)
	}
	pr.Label("ann", "hold")
	step("under the label", false)
	pr.Unlabel("ann", "hold")
	step("after it", true)
	pr.Label("ann", "hold")
	step("under it again", false)
	pr.Enqueue("felipe") // the owner, on the same login
	step("by hand", true)
}

func TestAnArmedPRThatGitHubQueuedAfterAStopIsTakenOut(t *testing.T) {
	w := newWorld(t)
	pr, j := w.armed()
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}, MergeQueue: true})
	pr.Label("ann", "hold")
	w.hub.Advance(5 * time.Second)
	pr.SetChecks(sandbox.Green...)
	w.want("queued at first", pr.State().Queued, true)
	w.poll(j)
	w.want("queued", pr.State().Queued, false)
}

func TestAnAbortAtALoopsEndStopsTheNextMerge(t *testing.T) {
	w := newWorld(t)
	guard := func(command string) {
		hook := "[[hooks]]\nname = 'guard'\nevent = 'loop_end'\non_error = 'abort'\ncommand = ['" + command + "']"
		w.app.Push("main", sandbox.Change{Files: sandbox.Files{hooksFile: hook}})
	}
	guard("false")
	first, second := w.open("total.txt", sandbox.Green), w.open("other.txt", sandbox.Green)
	for _, pr := range []sandbox.PR{first, second} {
		_, err := w.machine().Land(t.Context(), pr.Ref())
		w.want("aborted", errors.Is(err, ErrAborted), true)
	}
	w.want("the second merged", second.State().Merged, false)
	guard("true")
	w.land(w.machine(), second, loop.Merged, "")
}

func TestAPRGoesOnTheWatchlistBeforeTheLastLookAndIsArmedRightAfter(t *testing.T) {
	w := newWorld(t)
	w.armed()
	var ops []string
	for _, r := range w.hub.Requests() {
		if r.Op == "Snapshots" || r.Op == "POST git/refs" || r.Op == "Arm" {
			ops = append(ops, r.Op)
		}
	}
	w.want("requests", strings.Join(ops, ", "), "Snapshots, POST git/refs, Snapshots, Arm, Snapshots")
}

// Felipe's login is the owner's here.
func TestAMergeByHandIsNotWatchedIfLandNeverArmedThePR(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}})
	w.app.SetChecks(w.app.Tip("main"), sandbox.Check{Name: "smoke", Status: true, Result: sandbox.Success})
	w.app.OnTip("main", func(string) []sandbox.Check {
		return []sandbox.Check{{Name: "smoke", Status: true, Result: sandbox.Failure}}
	})
	pr, l := w.open("total.txt", sandbox.Running), w.machine()
	l.AutoMerge = true
	w.hub.Inject(sandbox.Fault{Op: "POST git/refs", Before: func(sandbox.Request) { pr.Label("owner", "hold") }})
	w.poll(l.newJob(pr.Ref()))
	w.want("listings", w.requests("POST git/refs"), 1)
	w.want("armings", w.requests("Arm"), 0)

	pr.SetChecks(sandbox.Green...)
	if err := pr.Merge("felipe"); err != nil {
		t.Fatal(err)
	}
	w.hub.Advance(time.Minute)
	watch := &basewatch.Watcher{GitHub: l.GitHub, Settings: l.Settings, Queue: queue.New(l.GitHub, l.Settings), Log: w.log}
	watch.Repos(t.Context(), "acme/app")
	w.want("reverts", len(w.app.PRs())-1, 0)
}
