package land

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"sync/atomic"

	"felipe/hitl"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
)

const (
	// Every quietEvery polls, the quietLooks PRs that were read longest ago are read though no summary shows a
	// change: one does not show a reaction, a reopened thread or the passing of time.
	quietEvery, quietLooks = 4, 8
	// maxLooks in one poll keeps a start with many PRs from using up the budget before it has been seen to fall.
	maxLooks = 50
)

// A watched is a PR under watch. While busy, it belongs to the goroutine that serves it.
type watched struct {
	*job
	busy        atomic.Bool
	summary     github.PullSummary // the last one that was followed up
	fingerprint string             // the fingerprint of the snapshot that was last served
	servedAt    int                // the poll in which that was; zero if never
	notBefore   int                // after an error
	last        loop.Item
	gone        bool // it is no longer land's, and has had its last look
}

// A listing is the summaries of the open PRs of all repositories.
type listing struct {
	prs   []github.PullSummary
	repos []string // that were read
	err   error    // about the others
}

// A visit is a PR whose snapshot is to be read in this poll.
type visit struct {
	*watched
	now      github.PullSummary
	leaving  bool
	thorough bool // it is served even if the snapshot is as it was
}

// startWatching starts to watch the listed PRs that are land's, and returns them.
func (w *watcher) startWatching(l listing) map[hitl.Ref]github.PullSummary {
	wanted := map[hitl.Ref]github.PullSummary{}
	for _, g := range l.prs {
		asked := w.FixOnly && w.last.hasOperatorsInstruction(g)
		if !w.Settings.InRepos(g.PR.Repo) || !w.last.picksUp(g) && !asked {
			continue
		}
		wanted[g.PR] = g
		if w.prs[g.PR] == nil {
			w.prs[g.PR] = &watched{job: w.newJob(g.PR)}
			w.prs[g.PR].wasDraft = w.polls > 1
		}
	}
	return wanted
}

// visits lists the PRs that are due, longest unread first, and so many quiet ones. It forgets those that are gone.
func (w *watcher) visits(l listing, quiet int) []visit {
	wanted := w.startWatching(l)
	freeSlots := cap(w.slots) - len(w.slots)
	var due []visit
	for _, pr := range w.idle() {
		now, listed := wanted[pr.ref]
		v := visit{watched: pr, now: now, leaving: !listed, thorough: true}
		switch {
		case v.leaving && (pr.gone || pr.servedAt == 0):
			w.forget(pr)
			continue
		case v.leaving && l.err != nil && !pull.Has(l.repos, pr.ref.Repo), w.polls < pr.notBefore:
			continue
		case v.leaving, pr.gone, now.Activity != pr.summary.Activity, pr.mayGoOn():
		case pr.waitsOn == onSlot && freeSlots > 0:
			freeSlots--
		case quiet > 0:
			quiet--
		case now.Setting != pr.summary.Setting:
			v.thorough = pr.waitsOn == onBase
		default:
			continue
		}
		due = append(due, v)
	}
	return due[:min(len(due), maxLooks)]
}

// idle lists the PRs that nobody is working on, longest unread first.
func (w *watcher) idle() []*watched {
	idle := slices.DeleteFunc(slices.Collect(maps.Values(w.prs)), func(pr *watched) bool { return pr.busy.Load() })
	slices.SortFunc(idle, func(a, b *watched) int {
		return cmp.Or(a.servedAt-b.servedAt, cmp.Compare(a.ref.Repo, b.ref.Repo), a.ref.Number-b.ref.Number)
	})
	return idle
}

func (w *watcher) forget(pr *watched) {
	pr.leaveLane()
	delete(w.prs, pr.ref)
	if pr.servedAt > 0 {
		delete(w.swept, strings.ToLower(pr.ref.Repo))
	}
}

// mayGoOn reports whether what the PR waits for can have come about with no sign on GitHub.
func (pr *watched) mayGoOn() bool {
	return pr.waitsOn == onClock || pr.waitsOn == onLane && pr.lane.ahead(pr.ref, pr.GitHub.Now()).Number == 0
}

// fingerprint leaves out the base's tip, which moves for every PR at each merge.
func fingerprint(pr pull.Snapshot) string {
	pr.BaseTip = ""
	encoded, _ := json.Marshal(pr) // plain values
	return digest(string(encoded))
}

// isNews keeps a result from being reported at every poll. A PR that land handed over comes by again as
// in the queue, or as still stuck.
func (pr *watched) isNews(item loop.Item) bool {
	last := pr.last
	//exhaustive:ignore // The outcomes of all loops are many, and the rest are treated alike.
	switch item.Outcome {
	case loop.Waiting:
		return false
	case loop.Merged, loop.Closed:
		return item.Outcome != last.Outcome
	case loop.Escalated:
		return true
	default:
		return item.Head != last.Head || item.Outcome != last.Outcome && last.Outcome != loop.Escalated
	}
}

// picksUp reports whether land takes a PR up without being given it.
func (p poll) picksUp(g github.PullSummary) bool {
	mayBeFinished := !g.Draft || pull.IsCopilot(g.Author)
	return mayBeFinished && p.queue.Roles.PicksUp(p.self, g.Author) && !queue.Holds(p.open, g.Target)
}

// hasOperatorsInstruction reports whether an operator has had the queue send this head back, whoever wrote it.
func (p poll) hasOperatorsInstruction(g github.PullSummary) bool {
	return !queue.Holds(p.open, g.Target) && slices.ContainsFunc(p.closed, func(t *queue.Thread) bool {
		return t.Instructed() && !t.Order.Own && t.Notice.Target.Is(g.Target)
	})
}

// isAuthorsDraft reports whether a PR is a draft that land leaves to its author.
func isAuthorsDraft(pr pull.Snapshot) bool {
	return pr.State == pull.Open && !plan.Judgeable(pr)
}
