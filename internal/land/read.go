package land

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/plan"
	"felipe/internal/pull"
	"felipe/internal/queue"
	"felipe/internal/risk"
	"felipe/internal/trust"
)

// A view is all that the next step depends on.
type view struct {
	Options
	memory
	policy plan.Policy
	now    time.Time
	pr     pull.Snapshot

	inQueue   bool
	overruled bool // a closed queue issue ended on an operator's word against this head
	freezes   plan.Freezes
	said      conversation
	heard     plan.StopFacts
	paths     []string // of the whole diff, with the old names of renamed files
	risks     risk.Report
	mergeBase string // only with RETEST
	setup     setup
	rules     pull.Rules     // only with AutoMerge
	blame     pull.Blame     // for its failed checks
	bot       plan.BotRebase // only if it is a dependency bot's, and out of date
	runsTools bool           // the agent does
}

// cache keeps what git or a further request had to say, which holds until the commits change.
type cache struct {
	pair      git.Pair
	inherited []string
	footprint facts.Footprint
	mergeBase string
	setup     setup
	rules     pull.Rules
	contains  map[git.Pair]bool
}

func (j *job) read(ctx context.Context, roles *trust.Roles) (poll, pull.Snapshot, error) {
	p, err := j.poll(ctx, roles)
	if err != nil {
		return p, pull.Snapshot{}, err
	}
	pr, err := j.GitHub.Snapshot(ctx, j.ref)
	return p, pr, err
}

// firstRead is read for a job that has no commits yet. It fetches them while it reads the queue, so the PR is the
// older of the two, and nothing may merge on this reading.
func (j *job) firstRead(ctx context.Context, roles *trust.Roles) (poll, pull.Snapshot, error) {
	pr, err := j.GitHub.Snapshot(ctx, j.ref)
	if err != nil {
		return poll{}, pr, err
	}
	var fetching sync.WaitGroup
	defer fetching.Wait()
	if pr.State == pull.Open && pr.BaseTip != "" && j.Settings.InRepos(pr.PR.Repo) {
		fetching.Go(func() { j.prefetch(ctx, pr.CloneURL, []git.Pair{{Base: pr.BaseTip, Head: pr.Head}}) })
	}
	p, err := j.poll(ctx, roles)
	return p, pr, err
}

// prefetch only saves time. Each PR's own look reports what is wrong.
func (l *Lander) prefetch(ctx context.Context, url string, pairs []git.Pair) {
	_ = withSlot(ctx, l.readers, func() error {
		return loop.Guard(func() error { return l.Git.Repo(url).Prepare(ctx, pairs, guidanceFile, hooksFile) })
	})
}

// Read reads everything afresh, the queue too.
func (j *job) Read(ctx context.Context) (view, error) {
	p, pr, err := j.read(ctx, j.newRoles())
	if err != nil {
		return view{}, err
	}
	return j.readView(ctx, p, pr)
}

func (j *job) readView(ctx context.Context, p poll, pr pull.Snapshot) (v view, err error) {
	j.head = pr.Head
	if !j.Settings.InRepos(pr.PR.Repo) {
		return v, fmt.Errorf("%w: %s is now %s, which is not in FELIPE_REPOS", ErrSetup, j.ref, pr.PR)
	}
	// Judging a new head takes time and can fail, and GitHub would not wait for it.
	if j.armedFor.Head != "" && !j.armedFor.Is(pr.Target) && pr.State == pull.Open {
		if err := j.disarm(ctx, pr); err != nil {
			return v, err
		}
		pr.AutoMergeBy, pr.Queued = "", false
	}
	v = view{Options: j.Options, policy: j.Settings.For(pr.PR.Repo), pr: pr, inQueue: queue.Holds(p.open, pr.Target)}
	v.policy.Merge = v.policy.Merge && !j.FixOnly // so that the gate itself refuses
	if pr.State == pull.Open && !v.inQueue {
		err = j.readDetails(ctx, p, &v)
	}
	v.said.Self, v.heard.Unread = p.self, err != nil
	if err != nil && v.forGate().BypassedStop().Rule != "" {
		return v, errors.Join(err, j.disarm(ctx, pr))
	}
	v.memory, v.now, v.runsTools = j.memory, j.GitHub.Now(), j.Agent.RunsTools()
	if err == nil && pr.State == pull.Open && !v.inQueue && pr.Bot() != "" && v.outOfDate() {
		v.bot, err = j.pusher().BotRebase(ctx, pr, p.self)
	}
	return v, err
}

func (j *job) readDetails(ctx context.Context, p poll, v *view) (err error) {
	pr := v.pr
	if err := j.remember(ctx, pr); err != nil {
		return err
	}
	if j.wasDraft && !pr.Draft { // becoming ready for review starts checks, as a push does
		j.movedAt = j.GitHub.Now()
	}
	j.wasDraft = pr.Draft
	if j.locksOn != pr.BaseTip {
		j.locks = nil
	}
	if pr.BaseTip != "" {
		if err := j.readCommits(ctx, pr); err != nil {
			return err
		}
		v.paths, v.risks = j.cache.footprint.Paths, j.cache.footprint.Risks
		v.setup, v.rules, v.mergeBase = j.cache.setup, j.cache.rules, j.cache.mergeBase
	}
	v.blame, err = facts.Blame(ctx, j.GitHub, j.Git.Repo(pr.CloneURL), pr)
	if err != nil {
		return err
	}
	v.said, err = j.readConversation(ctx, p, pr)
	if err != nil {
		return err
	}
	v.heard, err = j.readStopFacts(ctx, p, *v)
	if err != nil {
		return err
	}
	past, err := p.history.Of(pr.Target)
	if err != nil {
		return err
	}
	v.overruled = past.Overruled
	v.freezes, err = p.queue.Freezes(ctx, pr.PR.Repo)
	if err != nil {
		return err
	}
	if at := v.said.instruction.At; at.After(j.instructed) {
		j.instructed, j.stuck, j.handedOver, j.issue = at, "", false, 0
	}
	return j.markPushed(ctx, pr, v.said.records)
}

// remember starts a new memory for a new target.
func (j *job) remember(ctx context.Context, pr pull.Snapshot) error {
	if j.target.Is(pr.Target) {
		return nil
	}
	now := j.GitHub.Now()
	m := memory{target: pr.Target, since: now, movedAt: now, tried: map[string]bool{}}
	if j.target.Head == "" && pr.HeadRepo != "" { // otherwise it has moved since the last look
		push, err := j.GitHub.LastPush(ctx, pr.HeadRepo, pr.Branch)
		if err != nil && !github.Refused(err) {
			return err
		}
		if push.Head == pr.Head {
			m.movedAt = latest(push.At, pr.CreatedAt)
		}
	}
	if j.target.Head == "" && pr.ByCopilot() && !pr.Draft { // a run that was killed may just have marked it ready
		events, err := j.GitHub.Events(ctx, pr.PR)
		if err != nil {
			return err
		}
		m.movedAt = latest(m.movedAt, github.LastReady(events))
	}
	j.memory = m
	return nil
}

func (j *job) readCommits(ctx context.Context, pr pull.Snapshot) error {
	repo, pair := j.Git.Repo(pr.CloneURL), git.Pair{Base: pr.BaseTip, Head: pr.Head}
	if j.cache.pair == pair && slices.Equal(j.cache.inherited, pr.Inherited) {
		return nil
	}
	if err := repo.Prepare(ctx, []git.Pair{pair}, guidanceFile, hooksFile); err != nil {
		return fmt.Errorf("fetch %s: %w", pr.PR, err)
	}
	judged, err := facts.JudgedPair(ctx, repo, pr, j.Settings.For(pr.PR.Repo))
	if err != nil {
		return err
	}
	c := cache{pair: pair, inherited: pr.Inherited, contains: j.cache.contains}
	c.footprint, err = facts.Scan(ctx, repo, judged)
	if err != nil {
		return err
	}
	c.setup, err = readSetup(ctx, repo, pr.BaseTip)
	if err != nil {
		return err
	}
	if j.Settings.For(pr.PR.Repo).Retest {
		c.mergeBase, err = repo.MergeBase(ctx, pair)
		if err != nil {
			return fmt.Errorf("compare %s with its base: %w", pr.PR, err)
		}
	}
	if j.AutoMerge {
		c.rules, err = j.GitHub.KnownRules(ctx, pr)
		if err != nil {
			return err
		}
	}
	j.cache = c
	return nil
}

// readConversation reads the conversation, and looks up whose words count.
func (l *Lander) readConversation(ctx context.Context, p poll, pr pull.Snapshot) (conversation, error) {
	said, err := l.GitHub.Conversation(ctx, pr.PR)
	if err != nil {
		return conversation{}, err
	}
	speakers, err := p.queue.Roles.Speakers(ctx, p.self, pr.Brief, said)
	return newConversation(said, speakers), err
}

// markPushed marks the records whose commits reached the branch: the head that came next contains them.
func (j *job) markPushed(ctx context.Context, pr pull.Snapshot, records []record) error {
	for i := range records {
		r, after := &records[i], pr.Head
		if i+1 < len(records) {
			after = records[i+1].Head
		}
		r.landed = r.To == after
		if r.landed || r.To == "" || r.Head == after {
			continue
		}
		pair := git.Pair{Base: r.To, Head: after}
		if _, known := j.cache.contains[pair]; !known {
			base, err := j.Git.Repo(pr.CloneURL).MergeBase(ctx, pair)
			if err != nil && !errors.Is(err, git.ErrUnknownCommit) && !errors.Is(err, git.ErrUnrelated) {
				return fmt.Errorf("look for %.7s in %s: %w", r.To, pr.PR, err)
			}
			j.cache.contains[pair] = base == r.To
		}
		r.landed = j.cache.contains[pair]
	}
	return nil
}

func latest(times ...time.Time) time.Time { return slices.MaxFunc(times, time.Time.Compare) }
