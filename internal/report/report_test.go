package report

import (
	"context"
	"fmt"
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"felipe/internal/config"
	"felipe/internal/decide"
	"felipe/internal/git"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/resume"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

// A story is a stuck PR, what the model says about it, and what the owner replies before and after resume.
type story struct {
	title, decision, reason string
	before, after           string
}

var stories = []story{
	{title: "Document proxy settings", decision: "approve", reason: "Adds the two proxy variables to the install notes; both match the code."},
	{title: "Retry uploads", decision: "approve", reason: "Retries a failed upload three times, with a test for the last attempt."},
	{title: "Rotate session keys", decision: "defer", reason: "It changes how session keys are stored, which is access control.", before: "CEO: approve"},
	{title: "Cache the user list", decision: "deny", reason: "The cache is never invalidated, and the tests fail because of it."},
	{title: "Raise the page size", decision: "approve", reason: "Raises one constant, and the checks passed.", before: "CEO: deny - the mobile client cannot take 500 rows"},
	{title: "Fix the date parser", decision: "approve", reason: "Fixes the off-by-one at the end of a month, and tests it."},
	{title: "Add a CSV export", decision: "custom", reason: "Fields with commas are not quoted."},
	{title: "Drop the v1 alias", decision: "approve", reason: "Removes an alias that nothing here calls.", after: "CEO: undo - billing still calls it"},
}

type world struct {
	*testing.T
	hub        *sandbox.Sandbox
	queue, app *sandbox.Repo
	cfg        *config.Settings
	cache      *git.Cache
	stories    []story
}

func newWorld(t *testing.T, stories []story) *world {
	hub, err := sandbox.New(t.TempDir())
	w := &world{T: t, hub: hub, stories: stories}
	w.check(err)
	t.Cleanup(hub.Close)
	spec := sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin, "felipe": sandbox.Write}}
	w.queue, w.app = hub.AddRepo("acme/queue", spec), hub.AddRepo("acme/app", spec)
	w.cfg, err = config.Load("", []string{"HOME=" + t.TempDir(), "FELIPE_QUEUE_REPO=acme/queue"})
	w.check(err)
	w.cache = git.NewCache(git.Options{Dir: t.TempDir(), Token: hub.Token("felipe")})
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (*world) Name() string { return "scripted" }

func (w *world) Complete(_ context.Context, p prompts.Prompt) (llm.Reply, error) {
	for _, s := range w.stories {
		if strings.Contains(p.User, s.title) {
			return llm.Reply{Text: fmt.Sprintf(`{"reason":%q,"decision":%q,"detail":"Quote them."}`, s.reason, s.decision), Usage: llm.Usage{Prompt: 1234}}, nil
		}
	}
	return llm.Reply{}, fmt.Errorf("no story for %s", p.User)
}

func (w *world) passed(items []loop.Item, err error) {
	if w.check(err); loop.AnyFailed(items) {
		w.Fatal(items)
	}
}

// play takes stories through the real decide and, 90 minutes later, resume. Each has waited three hours
// longer than the one before.
func (w *world) play(stories []story) {
	var issues []sandbox.Issue
	for i, s := range stories {
		checks, name, age := sandbox.Green, fmt.Sprint("part", len(w.app.PRs())), time.Duration(3*i)*time.Hour
		if s.decision == "deny" {
			checks = sandbox.Red
		}
		pr := w.app.OpenPR(sandbox.PRSpec{Title: s.title, Files: sandbox.Files{name + ".go": "package " + name + "\n"}, Checks: checks, Age: age})
		issues = append(issues, w.queue.OpenIssue(sandbox.IssueSpec{Title: pr.Ref().String(), Labels: []string{w.cfg.QueueLabel}, Age: age}))
	}
	w.passed((&decide.Decider{GitHub: w.hub.Client("felipe"), Git: w.cache, Model: w, Settings: w.cfg}).Pass(w.Context()))
	w.hub.Advance(90 * time.Minute)
	for round := range 2 {
		for i, s := range stories {
			if reply := []string{s.before, s.after}[round]; reply != "" {
				issues[i].Comment("owner", reply)
			}
		}
		w.passed((&resume.Resumer{GitHub: w.hub.Client("felipe"), Git: w.cache, Settings: w.cfg}).Pass(w.Context()))
	}
}

func (w *world) report(period time.Duration) (Report, string) {
	r, err := Load(w.Context(), w.hub.Client("felipe"), w.cfg, Period{span: period}, "")
	w.check(err)
	page, err := r.HTML()
	w.check(err)
	return r, page
}

func TestTheFiguresFollowWhatHappened(t *testing.T) {
	w := newWorld(t, stories)
	w.play(stories[:1])
	w.hub.Advance(10 * day)
	w.queue.Issue(1).Comment("owner", "Thanks.") // brings an old issue into the listing, but not into the period
	w.play(stories)

	r, page := w.report(7 * day)
	outcomes := map[int]loop.Outcome{}
	for _, d := range r.Decisions {
		outcomes[d.Issue] = d.Outcome
	}
	want := map[int]loop.Outcome{2: "merged", 3: "merged", 4: "merged by a person", 5: "closed", 6: "overridden: deny", 7: "merged", 8: "instructed", 9: "undone"}
	if diff := cmp.Diff(want, outcomes); diff != "" {
		t.Error(diff)
	}
	if want := map[string]int{"approve": 5, "deny": 1, "custom": 1, "defer": 1}; !maps.Equal(r.Kinds, want) {
		t.Errorf("kinds: %v", r.Kinds)
	}
	for _, want := range []string{"5 of 8 issues", "of 7 decisions other than defers; 1 by an undo", "median of 8 closed, longest 22 hours", "9,872", "billing still calls it"} {
		if !strings.Contains(r.Text(), want) || !strings.Contains(page, want) {
			t.Errorf("want %q in the page, and in:\n%s", want, r.Text())
		}
	}
	if got := fmt.Sprint(r.byWait()[:3]); got != "[{under 2 hours 1 20} {2 to 8 hours 2 40} {8 to 24 hours 5 100}]" {
		t.Error(got)
	}
	if !strings.Contains(page, "5 decided, 1 left to a person, 2 overridden") || !strings.Contains(page, `/acme/app/pull/9">acme/app#9</a>`) {
		t.Error(page)
	}
	if r, _ := w.report(30 * day); r.Issues != 9 || r.Alone != 6 {
		t.Errorf("over a month: %d of %d", r.Alone, r.Issues)
	}
	w.hub.Advance(2 * day)
	if r, page := w.report(time.Hour); strings.Contains(r.Text()+page, "NaN") || !strings.Contains(page, "no decision in this period") {
		t.Error(r.Text(), page)
	}
}

func TestOnlyWhatFelipeTookPartInAndDidIsCounted(t *testing.T) {
	w := newWorld(t, stories)
	answerAndClose := func(pr sandbox.PR) {
		issue := w.queue.OpenIssue(sandbox.IssueSpec{Title: pr.Ref().String(), Labels: []string{w.cfg.QueueLabel}})
		w.hub.Advance(time.Minute)
		issue.Comment("owner", "CEO: approve")
		issue.Close("owner")
	}
	answerAndClose(w.app.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"old.go": "old\n"}})) // before Felipe's time
	w.play([]story{stories[0], {title: stories[2].title}})
	answerAndClose(w.app.PR(3)) // a second issue for the deferred PR
	w.hub.Advance(8 * day)
	w.queue.Issue(2).Comment("owner", "CEO: undo") // too late

	r, _ := w.report(30 * day)
	if r.Issues != 2 || len(r.Waits) != 1 || r.Undone != 0 || !strings.Contains(r.Text(), "(issue #2): approve, then overridden: undo") {
		t.Error(r.Text())
	}
}

func TestThePageRunsAndLoadsNothing(t *testing.T) {
	const markup = `</td><script>alert(1)</script><img src=//example.com/x>`
	hostile := []story{{title: "Hostile", decision: "approve", reason: markup, before: "CEO: deny - 1 <b 2 " + markup}}
	w := newWorld(t, hostile)
	w.play(hostile)
	_, page := w.report(day)
	if live := regexp.MustCompile(`(?i)<(script|img|link|iframe|b 2)|url\(|@import|ZgotmplZ`).FindString(page); live != "" || !strings.Contains(page, "&lt;script&gt;") {
		t.Errorf("%q in:\n%s", live, page)
	}
}

func TestParsePeriod(t *testing.T) {
	now := time.Date(2026, 3, 31, 12, 0, 0, 0, time.UTC)
	for in, want := range map[string]string{
		"30d": "03-01 12", "1d12h": "03-30 00", "12h": "03-31 00", "2w": "03-17 12", "2 Weeks": "03-17 12", "2026-03-05": "03-05 00", "2026-03-05T10:00:00+02:00": "03-05 08",
		"": "", "30": "", "3m": "", "0d": "", "-1d": "", "99999w": "", "2026-04-01": "", "2026-02-30": "", "0001-01-01": "", "05/03/2026": "",
	} {
		p, err := ParsePeriod(in, now)
		if got := p.Start(now).Format("01-02 15"); (err != nil) != (want == "") || err == nil && got != want {
			t.Errorf("%q: %s, %v", in, got, err)
		}
	}
}
