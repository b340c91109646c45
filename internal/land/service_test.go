package land

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/resume"
	"felipe/internal/sandbox"
)

// service is the repair service, whose polls the test makes.
func (w *world) service(repos ...string) (*watcher, *[]loop.Item) {
	l := w.machine()
	l.FixOnly = true
	var items []loop.Item
	return l.newWatcher(repos, func(item loop.Item) { items = append(items, item) }), &items
}

func (w *world) rounds(watch *watcher, n int) {
	w.Helper()
	for range n {
		w.round(watch)
	}
}

func (w *world) addRepo(name string) *sandbox.Repo {
	return w.hub.AddRepo(name, sandbox.RepoSpec{Roles: sandbox.Roles{"owner": sandbox.Admin, "felipe": sandbox.Write}})
}

func openRed(repo *sandbox.Repo) sandbox.PR {
	return repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{"total.txt": broken}, Age: time.Hour, Checks: sandbox.Red})
}

func (w *world) openBy(author, file string, checks []sandbox.Check) sandbox.PR {
	return w.app.OpenPR(sandbox.PRSpec{Author: author, Files: sandbox.Files{file: broken}, Checks: checks})
}

func (w *world) isMended(pr sandbox.PR) bool {
	return w.hub.Repo(pr.Ref().Repo).Files(pr.State().Head)["total.txt"] == mended
}

// instruct has the queue pass an instruction on.
func (w *world) instruct(pr sandbox.PR, words string) {
	w.Helper()
	issue := w.queue.OpenIssue(sandbox.IssueSpec{Title: pr.Ref().String(), Labels: []string{"mago:hitl"}})
	issue.Comment("owner", "CEO: "+words)
	l := w.machine()
	resumer := resume.Resumer{GitHub: l.GitHub, Git: l.Git, Settings: l.Settings, Log: l.Log}
	if items, err := resumer.Pass(w.Context()); err != nil || len(items) != 1 || items[0].Outcome != loop.Instructed {
		w.Fatalf("resume: %+v, %v", items, err)
	}
}

func TestTheServiceMendsAndMergesNothing(t *testing.T) {
	w := newWorld(t)
	red, other, outside := w.red(), openRed(w.addRepo("acme/api")), openRed(w.addRepo("acme/site"))
	green, protected := w.open("a.txt", sandbox.Green), w.open("AGENTS.md", sandbox.Green)
	conflicting := w.open("b.txt", sandbox.Green)
	head := conflicting.State().Head
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"b.txt": "other\n"}})
	watch, _ := w.service("acme/ap*", "acme/nowhere")
	w.rounds(watch, 2*quietEvery)
	w.want("mended", fmt.Sprint(w.isMended(red), w.isMended(other), w.isMended(outside)), "true true false")
	for _, pr := range []sandbox.PR{red, green, protected, conflicting} {
		w.want("open", pr.State().Open, true)
	}
	w.want("the conflict is left to the queue", conflicting.State().Head, head)
	w.want("queue issues", len(w.queue.Issues()), 0)
}

func TestTheServiceSeesEachChangeAtTheNextPoll(t *testing.T) {
	w := newWorld(t)
	w.agent("echo 'Nothing to change.'")
	failing, faulted := w.open("a.txt", sandbox.Running), w.open("b.txt", sandbox.Green)
	watch, _ := w.service("acme/app")
	w.round(watch)
	faulted.Comment("owner", "Is that right?")
	w.round(watch)
	w.want("turns after a comment", w.turns(), 1)
	failing.SetChecks(sandbox.Red...)
	w.round(watch)
	w.want("turns after a failure", w.turns(), 2)
}

func TestTheServiceTakesAPersonsPROnlyOnInstruction(t *testing.T) {
	w := newWorld(t)
	asked, unasked := w.openBy("ann", "total.txt", sandbox.Red), w.openBy("ann", "total.txt", sandbox.Red)
	watch, _ := w.service("acme/*")
	w.round(watch)
	w.instruct(asked, "count the last item")
	w.rounds(watch, quietEvery)
	w.want("mended", fmt.Sprint(w.isMended(asked), w.isMended(unasked)), "true false")
}

func TestTheServiceLeavesAnInstructionThatItCannotCarryOut(t *testing.T) {
	w := newWorld(t)
	pr := w.openBy("renovate[bot]", "a.txt", sandbox.Green)
	w.instruct(pr, "take the next version")
	watch, _ := w.service("acme/*")
	w.rounds(watch, quietEvery)
	w.want("turns and queue issues", fmt.Sprint(w.turns(), len(w.queue.Issues())), "0 1")
}

func TestOneRepositorysAbortDoesNotEndTheService(t *testing.T) {
	w := newWorld(t)
	const hooks = "[[hooks]]\nevent = \"loop_start\"\ncommand = [\"false\"]\non_error = \"abort\"\n"
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{hooksFile: hooks}})
	frozen := w.red()
	watch, items := w.service("acme/*")
	w.round(watch)
	other := openRed(w.addRepo("acme/api"))
	w.rounds(watch, 2)
	w.want("mended", fmt.Sprint(w.isMended(frozen), w.isMended(other)), "false true")
	w.want("reported", (*items)[0].Outcome, loop.Failed)
}

func TestAWatcherLeavesTheReserveAlone(t *testing.T) {
	w := newWorld(t)
	pr := w.red()
	watch, _ := w.service("acme/app")
	for !watch.GitHub.Tightest().InReserve() {
		if _, err := watch.GitHub.HasLabel(w.Context(), "acme/app", "spend"); err != nil {
			t.Fatal(err)
		}
	}
	w.hub.ClearRequests()
	w.round(watch)
	w.want("requests", len(w.hub.Requests()), 1)
	w.hub.Advance(time.Hour)
	w.round(watch)
	w.want("mended in the next hour", w.isMended(pr), true)
}

func TestSummariesArePagedAndShrunk(t *testing.T) {
	w := newWorld(t)
	for i := range 31 {
		w.open(fmt.Sprint(i, ".txt"), nil)
	}
	w.hub.Inject(sandbox.Fault{Op: "Summaries", TooHeavy: true, Times: 2})
	found := w.machine().GitHub.PullSummaries(w.Context(), []string{"acme/app", "acme/nowhere"})
	w.want("PRs", len(found["acme/app"].Value), 31)
	w.want("the missing repository", errors.Is(found["acme/nowhere"].Err, github.ErrNotFound), true)
}

// idleHour is what the service costs in an hour of polls at the default interval, once it has seen each PR. Half of
// the PRs have a person's comment, a quarter wait for checks, and up to 20 more are in the queue.
func idleHour(w *world, repos int) (points, rest int) {
	w.log = zerolog.Nop()
	for r := range repos {
		repo := w.addRepo(fmt.Sprint("acme/service-", r))
		open := func(name string, checks []sandbox.Check) sandbox.PR {
			return repo.OpenPR(sandbox.PRSpec{Files: sandbox.Files{name: mended}, Age: time.Hour, Checks: checks})
		}
		open("a.txt", sandbox.Running)
		open("b.txt", sandbox.Green)
		open("c.txt", sandbox.Green).Comment("visitor", "+1")
		open("d.txt", sandbox.Green).Review("owner", sandbox.Approved, "")
		if r < 20 {
			w.enqueue(open("e.txt", sandbox.Red))
		}
	}
	watch, _ := w.service("acme/*")
	w.rounds(watch, 4*repos/maxLooks+1)
	w.hub.ClearRequests()
	for range 120 {
		w.hub.Advance(30 * time.Second)
		w.round(watch)
	}
	byOp := map[string]int{}
	defer func() { w.Log("points by query:", byOp) }()
	for _, r := range w.hub.Requests() {
		points += r.Points()
		byOp[r.Op] += r.Points()
		if r.Points() == 0 && !strings.HasPrefix(r.Op, "git ") {
			rest++
		}
	}
	w.want("writes", len(w.hub.Writes()), 0)
	return points, rest
}

// A few repositories cost nearly as much as the benchmark's 50.
func TestAnIdleServiceIsWithinItsBudget(t *testing.T) {
	if points, rest := idleHour(newWorld(t), 3); points > 1200 || rest > 1200 {
		t.Errorf("%d points and %d REST requests an hour", points, rest)
	}
}

func BenchmarkIdleService(b *testing.B) {
	for b.Loop() {
		points, rest := idleHour(buildWorld(b), 50)
		b.ReportMetric(float64(points), "points/hour")
		b.ReportMetric(float64(rest), "REST/hour")
	}
}

func TestPRsBehindOneBaseAreRebasedOneAtATime(t *testing.T) {
	w := newWorld(t)
	w.app.SetRules("main", sandbox.Rules{Checks: []string{"ci"}, Strict: true})
	w.app.OnHead(func(sandbox.PR, string) []sandbox.Check { return nil })
	prs := []sandbox.PR{w.open("a.txt", sandbox.Green), w.open("b.txt", sandbox.Green), w.open("c.txt", sandbox.Green)}
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"other.txt": "x\n"}})
	watch := w.machine().newWatcher([]string{"acme/app"}, func(loop.Item) {})
	for range prs {
		w.rounds(watch, 3)
		rebased := slices.DeleteFunc(slices.Clone(prs), func(pr sandbox.PR) bool {
			return !pr.State().Open || len(records(pr)) == 0
		})
		if len(rebased) != 1 {
			t.Fatalf("%d open PRs are rebased", len(rebased))
		}
		rebased[0].SetChecks(sandbox.Green...)
	}
	w.round(watch)
	for _, pr := range prs {
		w.want("merged, and rebases", fmt.Sprint(pr.State().Merged, len(records(pr))), "true 1")
	}
}

func TestHooksSpeakOfTheBaseThatIsMergedInto(t *testing.T) {
	w := newWorld(t)
	const hooks = `[[hooks]]
event = "loop_start"
command = ["test", "!", "-e", "FREEZE"]
on_error = "abort"`
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{hooksFile: hooks}})
	pr, j := w.open("a.txt", sandbox.Green), w.machine().newJob(hitl.Ref{Repo: "acme/app", Number: 1})
	v, err := j.Read(w.Context())
	if err != nil {
		t.Fatal(err)
	}
	w.app.Push("main", sandbox.Change{Files: sandbox.Files{"FREEZE": "until Monday\n"}})
	if _, err := j.perform(w.Context(), v, next(v)); err != nil || next(v).action != mergePR || pr.State().Merged {
		t.Errorf("merged past a freeze that came while the hooks ran, or %v", err)
	}
}
