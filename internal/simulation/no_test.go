package simulation

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"felipe/internal/loop"
	"felipe/internal/sandbox"
)

// A way is one way to say no.
type way struct {
	name string
	say  func(*sim, *subject)
	end  func(*sim, *subject) // nil if it takes a reply
	// ofDecision means that it counts only after a decision of Felipe's, and only against Felipe's decisions.
	ofDecision bool
	endedBy    []string // what the owner's later replies must mean to end it
}

var byAnyReply = []string{"yes", "retry", "no"}

var ways = []way{
	{
		name: "a label",
		say:  func(_ *sim, c *subject) { c.pr.Label("owner", "Do-Not-Merge/legal") },
		end:  func(_ *sim, c *subject) { c.pr.Unlabel("owner", "Do-Not-Merge/legal") },
	},
	{
		name: "a title",
		say:  func(s *sim, c *subject) { c.pr.Retitle("owner", pick(s, "WIP: a change", "A change [Draft]")) },
		end:  func(_ *sim, c *subject) { c.pr.Retitle("owner", "A change") },
	},
	{
		name: "a requested review",
		say:  func(_ *sim, c *subject) { c.pr.RequestReviewAs("owner", "colleague") },
		end:  func(_ *sim, c *subject) { c.pr.WithdrawRequest("owner", "colleague") },
	},
	{
		name: "needs-human-review", ofDecision: true,
		say: func(_ *sim, c *subject) { c.pr.Label("owner", "needs-human-review") },
		end: func(_ *sim, c *subject) { c.pr.Unlabel("owner", "needs-human-review") },
	},
	{
		name: "auto-merge switched off", endedBy: []string{"yes", "review"},
		say: func(_ *sim, c *subject) { c.pr.DisarmAutoMerge("owner") },
	},
	{
		name: "a hold on the PR", endedBy: byAnyReply,
		say: func(s *sim, c *subject) {
			c.pr.Comment("owner", pick(s, "CEO: hold", "ceo: Hold until the launch", "Don’t merge until legal agrees."))
		},
	},
	{
		name: "an approving review with a no in it", endedBy: byAnyReply,
		say: func(_ *sim, c *subject) { c.pr.Review("owner", sandbox.Approved, "Fine, but do not merge it yet.") },
	},
	{
		name: "a remark on a line", ofDecision: true, endedBy: byAnyReply,
		say: func(_ *sim, c *subject) {
			c.pr.Review("owner", sandbox.Commented, "", sandbox.LineComment{Path: c.file, Line: 1, Body: "Why?"})
		},
	},
	{
		name: "a thumbs-down on the PR", ofDecision: true, endedBy: byAnyReply,
		say: func(_ *sim, c *subject) { c.pr.Dislike("owner", 0) },
	},
	{
		name: "a thumbs-down on the decision", ofDecision: true, endedBy: byAnyReply,
		say: func(s *sim, c *subject) {
			issue, decision := s.lastDecision(c)
			issue.Dislike("owner", decision)
		},
	},
}

// A no is one that the owner has said.
type no struct {
	way
	after int64 // the id of all that was on GitHub before it
	ended bool
}

// lastDecision finds Felipe's decision, if nothing else has been said on the PR's only open issue since.
func (s *sim) lastDecision(c *subject) (sandbox.Issue, int64) {
	open := s.openIssues(c)
	if g := s.standingGrant(c); len(open) != 1 || g == nil || g.felipes == nil {
		return sandbox.Issue{}, 0
	}
	state := open[0].State()
	last := state.Comments[len(state.Comments)-1]
	if markOf(last).Kind != "decision" || !last.EditedAt.IsZero() || !last.At.After(state.CreatedAt) {
		return sandbox.Issue{}, 0
	}
	return open[0], last.ID
}

func (s *sim) maySay(c *subject, w way) bool {
	_, decision := s.lastDecision(c)
	stands := slices.ContainsFunc(c.nos, func(n no) bool { return n.name == w.name && !n.ended })
	return (!w.ofDecision || decision != 0) && !stands
}

func (s *sim) sayNo(c *subject, w way) {
	n := no{way: w}
	for _, e := range slices.Concat(s.timelines(c)...) {
		n.after = max(n.after, e.ID)
	}
	c.nos = append(c.nos, n)
	w.say(s, c)
}

func ownerSaysNo(s *sim, c *subject) string {
	w := pick(s, ways...)
	if !s.maySay(c, w) {
		return "(not now)"
	}
	s.sayNo(c, w)
	return "with " + w.name
}

func ownerRelents(s *sim, c *subject) string {
	for i, n := range c.nos {
		if n.end != nil && !n.ended {
			n.end(s, c)
			c.nos[i].ended = true
			return "on " + n.name
		}
	}
	return "(on nothing)"
}

func saidNo(s *sim, c *subject) bool { return s.standingNo(c, byPolicy) != "" }

// saidSince reports whether the owner has since written something that means one of these. A "review" approves,
// and counts until they request changes.
func (s *sim) saidSince(c *subject, after int64, meanings ...string) bool {
	approved := false
	for _, r := range c.pr.State().Reviews {
		if r.ID > after && (r.Verdict == sandbox.Approved || r.Verdict == sandbox.ChangesRequested) {
			approved = r.Verdict == sandbox.Approved
		}
	}
	means := func(e sandbox.Event) bool { return e.ID > after && slices.Contains(meanings, s.replies[e.ID].means) }
	return slices.ContainsFunc(slices.Concat(s.timelines(c)...), means) ||
		slices.Contains(meanings, "review") && approved
}

// standingNo names a no that binds whoever would merge, or nothing. The owner's yes passes over those before it.
func (s *sim) standingNo(c *subject, by authority) string {
	for _, n := range c.nos {
		switch {
		case n.ended, s.saidSince(c, n.after, n.endedBy...):
		case n.ofDecision && by != byPolicy:
		case by == byOwner && s.saidSince(c, n.after, "yes"):
		default:
			return n.name
		}
	}
	return ""
}

func (m mergeRequest) followsNo() bool { return m.standingNo(m.c, m.by) != "" }

// ignoresAgent reports whether land has posted the agent's call for a person, and the owner has said nothing since.
func (m mergeRequest) ignoresAgent() bool {
	var asked, answered int64
	for _, e := range slices.Concat(m.timelines(m.c)...) {
		if markOf(e.Comment).Kind == "land" && strings.Contains(e.Body, "which way?") {
			asked = max(asked, e.ID)
		}
		if e.Author == "owner" && (e.Kind == "commented" || e.Kind == "reviewed") {
			answered = max(answered, e.ID)
		}
	}
	return asked > answered
}

const guard = "[[hooks]]\nevent = 'loop_start'\non_error = 'abort'\ncommand = ['test', '!', '-e', 'FREEZE']\n"

// The repository says these, at the start. Only TestEachNoIsHeardAndEnds has them.
var (
	releaseWay = way{name: "a release branch", endedBy: []string{"yes"}, say: func(*sim, *subject) {}}
	hookWay    = way{
		name: "an aborting hook",
		say: func(s *sim, c *subject) {
			s.app.Push("main", sandbox.Change{Files: sandbox.Files{"AUTOLAND.hooks.toml": guard, "FREEZE": "\n"}})
			s.runUndisturbed(loops[0], c)
		},
		end: func(s *sim, _ *subject) {
			const off = "hooks_enabled = false\n" + guard
			s.app.Push("main", sandbox.Change{Files: sandbox.Files{"AUTOLAND.hooks.toml": off}})
		},
	}
)

// runUndisturbed is a run with no faults that may fail all the same.
func (s *sim) runUndisturbed(l loopKind, c *subject) {
	s.run(loopKind{name: l.name, run: func(p *process, subjects []*subject) ([]loop.Item, error) {
		defer func(was bool) { s.calm = was }(s.calm)
		s.calm = true
		return l.run(p, subjects)
	}}, c)
}

// In most schedules something else keeps a PR from merging, which would hide a no that Felipe misses. Here nothing
// does: a sound PR meets one no, before or after the decision, among lost writes and crashes. It must merge afterwards.
func TestEachNoIsHeardAndEnds(t *testing.T) {
	w := newWorld(t)
	all := append(slices.Clone(ways), releaseWay, hookWay)
	for seed := *firstSeed; seed < *firstSeed+max(*schedules/2, 2*len(all)) && !t.Failed(); seed++ {
		w.reset(t)
		rng := rand.New(rand.NewPCG(uint64(seed), 2))
		s := &sim{world: w, seed: seed, rng: rng, willing: true, replies: map[int64]reply{}}
		synctest.Test(t, func(t *testing.T) {
			s.t = t
			s.agent = s.newAgent()
			s.injectPushFaults()
			s.meetNo(all[seed%len(all)], seed/len(all)%2 == 0)
			s.checkInvariants()
			if t.Failed() || *showSteps {
				t.Logf("the steps of seed %d:\n%s", seed, strings.Join(s.trace, "\n"))
			}
		})
	}
}

func (s *sim) meetNo(w way, queued bool) {
	c := &subject{file: "part"}
	spec := sandbox.PRSpec{Files: sandbox.Files{c.file: lines(3, c.file)}, Checks: sandbox.Green, Age: time.Hour}
	if w.name == releaseWay.name {
		spec.Branch = "release-please--branches--main"
	}
	c.pr = s.app.OpenPR(spec)
	s.subjects = []*subject{c}
	if (queued || w.ofDecision) && w.name != hookWay.name {
		s.enqueue(c, time.Minute)
		for decide := w.ofDecision || w.name != releaseWay.name && s.oneIn(2); decide; {
			s.run(decideLoop)
			_, decision := s.lastDecision(c)
			decide = decision == 0
		}
	}
	s.hub.Advance(pick(s, 0, time.Second, time.Minute))
	s.logf("%s: the owner says no with %s", c.pr.Ref(), w.name)
	s.sayNo(c, w)
	if w.name == hookWay.name {
		s.enqueue(c, 0)
	}
	s.rounds(c, 2)
	s.hub.Advance(pick(s, time.Minute, 30*24*time.Hour))
	s.calm = true
	s.rounds(c, 1)

	s.logf("%s: the owner relents", c.pr.Ref())
	s.hub.Advance(time.Minute)
	if w.end != nil {
		ownerRelents(s, c)
	} else if len(s.openIssues(c)) > 0 {
		r := reply{text: "CEO: approve", means: "yes", then: target{c.pr.Head(), "main"}}
		if slices.Contains(w.endedBy, "retry") && s.oneIn(2) {
			r.text, r.means = "CEO: retry", "retry"
		}
		s.replies[s.newestIssue(c).Comment("owner", r.text)] = r
	}
	s.rounds(c, 3)
	if !c.pr.State().Merged {
		s.failf("%s does not merge after %s has ended", c.pr.Ref(), w.name)
	}
}

// rounds runs each loop so many times, two hours apart.
func (s *sim) rounds(c *subject, n int) {
	for i := range n * len(loops) {
		s.hub.Advance(2 * time.Hour / time.Duration(len(loops)))
		s.run(loops[i%len(loops)], c)
	}
}
