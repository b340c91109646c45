package decide

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
	"felipe/prompts"
)

func (w *world) apiRequests() float64 {
	return float64(len(slices.DeleteFunc(w.hub.Requests(), func(r sandbox.Request) bool { return strings.HasPrefix(r.Op, "git ") })))
}

// BenchmarkMorningQueue decides 20 PRs in 4 repositories with a cold cache, 50 ms for
// each request and a second for each model call.
func BenchmarkMorningQueue(b *testing.B) {
	for range b.N {
		b.StopTimer()
		w := newWorld(b, "FELIPE_CONCURRENCY=20")
		for r := range 4 {
			repo := w.hub.AddRepo(fmt.Sprint("acme/repo", r), sandbox.RepoSpec{Roles: team})
			for n := range 5 {
				name := fmt.Sprintf("change%dx%d", r, n)
				w.stuck(repo, sandbox.PRSpec{Files: sandbox.Files{name: lines([]int{24, 24, 24, 80, 352}[n], name)}})
				repo.Push("main", sandbox.Change{Files: sandbox.Files{name: "in conflict\n"}})
			}
		}
		record := w.Model.(script)
		w.Model = script(func(p prompts.Prompt) string {
			time.Sleep(time.Second)
			record(p)
			return "CEO: Resolve the conflict"
		})
		w.hub.Inject(sandbox.Fault{Latency: 50 * time.Millisecond, Times: sandbox.Always})
		b.StartTimer()
		if got := loop.Summary(w.pass()); got != "20 posted" {
			b.Fatal(got)
		}
		b.ReportMetric(w.apiRequests(), "requests")
		b.ReportMetric(float64(len(strings.Join(w.prompts, "")))/4/20, "tokens/PR")
	}
}

// BenchmarkLongQueue is a dry run over small green PRs in one repository, with no latency.
func BenchmarkLongQueue(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for range b.N {
				b.StopTimer()
				w := newWorld(b, "FELIPE_MAX_DECISIONS=1000")
				w.DryRun = true
				for n := range size {
					w.stuck(w.app, file(fmt.Sprint("part", n)))
				}
				b.StartTimer()
				if got := loop.Summary(w.pass()); got != fmt.Sprint(size, " posted") {
					b.Fatal(got)
				}
				b.ReportMetric(w.apiRequests(), "requests")
			}
		})
	}
}
