package decide

import (
	"strings"

	"felipe/internal/config"
	"felipe/internal/loop"
)

// A quota holds each repository to its own max_decisions in one run.
type quota struct {
	cfg  *config.Settings
	used map[string]int
}

func (j *job) repo() string { return strings.ToLower(j.thread.PR.PR.Repo) }

// admit cuts a wave short before the first job whose turn depends on how the others end. Of the jobs before that,
// it returns those to run, and postpones the ones whose repository has had its share.
func (q quota) admit(wave []*job) (run []*job, taken int) {
	running := map[string]int{}
	for _, j := range wave {
		switch left := q.cfg.For(j.repo()).MaxDecisions - q.used[j.repo()]; {
		case left <= 0:
			*j.item = j.thread.Item(loop.Postponed, "this run reached the max_decisions of its repository")
		case running[j.repo()] == left:
			return run, taken
		default:
			running[j.repo()]++
			run = append(run, j)
		}
		taken++
	}
	return run, taken
}
