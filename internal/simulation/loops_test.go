package simulation

import (
	"context"
	"errors"
	"testing/synctest"
	"time"

	"github.com/rs/zerolog"

	"felipe/internal/decide"
	"felipe/internal/escalate"
	"felipe/internal/github"
	"felipe/internal/land"
	"felipe/internal/loop"
	"felipe/internal/resume"
	"felipe/internal/sandbox"
)

// A loopKind is one of Felipe's commands.
type loopKind struct {
	name string
	// Its odds depend on whether the step's PR is in the queue, so that few steps are idle.
	queued, unqueued int
	run              func(p *process, subjects []*subject) ([]loop.Item, error)
}

var decideLoop = loopKind{name: "decide", queued: 3, unqueued: 0, run: (*process).decide}

var loops = []loopKind{
	{name: "land", queued: 2, unqueued: 8, run: (*process).land},
	{name: "escalate", queued: 1, unqueued: 1, run: (*process).escalate},
	decideLoop,
	{name: "resume", queued: 6, unqueued: 1, run: (*process).resume},
	{name: "resume", queued: 2, unqueued: 0, run: (*process).explainThenResume},
}

func (l loopKind) weight(s *sim, c *subject) int {
	if len(s.openIssues(c)) > 0 {
		return l.queued
	}
	return l.unqueued
}

// A process is one run of a loop. It starts with nothing but the git cache, and is its client's transport.
type process struct {
	*sim
	loop    string
	ctx     context.Context
	stop    context.CancelFunc
	gh      *github.Client
	crashed bool
}

// run starts a process. Only land has to be told its PRs.
func (s *sim) run(l loopKind, subjects ...*subject) {
	p := &process{sim: s, loop: l.name}
	p.ctx, p.stop = context.WithCancel(s.t.Context())
	defer p.stop()
	options := s.hub.Options("felipe")
	options.Transport = p
	gh, err := github.New(options)
	if err != nil {
		s.t.Fatal(err)
	}
	p.gh = gh

	s.running = p
	items, err := l.run(p, subjects)
	s.logf("%s: %+v, error: %v", l.name, items, err)
	for _, item := range items {
		s.outcomes = append(s.outcomes, l.name+" "+string(item.Outcome))
	}
	// Land also calls it a failure when it has given up on a head before.
	if s.calm && (err != nil || l.name != "land" && loop.AnyFailed(items)) {
		s.failf("%s failed with no fault", l.name)
	}
}

func (p *process) decider() *decide.Decider {
	return &decide.Decider{GitHub: p.gh, Git: p.git, Model: model{p.sim}, Settings: p.cfg}
}

// decide takes one PR at a time, so that a seed repeats.
func (p *process) decide([]*subject) ([]loop.Item, error) {
	var all []loop.Item
	decider := p.decider()
	for _, c := range p.subjects {
		open := p.openIssues(c)
		if len(open) == 0 {
			continue
		}
		items, err := decider.Pass(p.ctx, open[0].Number())
		all = append(all, items...)
		if err != nil {
			return all, err
		}
	}
	return all, p.announce()
}

func (p *process) resume([]*subject) ([]loop.Item, error) {
	resumer := &resume.Resumer{
		GitHub: p.gh, Git: p.git, Model: model{p.sim}, Settings: p.cfg, Log: zerolog.Nop(), Decide: p.decider().Pass,
	}
	return resumer.Pass(p.ctx)
}

func (p *process) escalate([]*subject) ([]loop.Item, error) {
	escalator := &escalate.Escalator{GitHub: p.gh, Settings: p.cfg, After: 3 * time.Hour}
	return escalator.Pass(p.ctx)
}

func (p *process) lander() *land.Lander {
	return &land.Lander{
		Options: land.Options{MaxTurns: 3}, Holder: "simulation", Log: zerolog.Nop(),
		GitHub: p.gh, Git: p.git, Model: model{p.sim}, Agent: p.agent.command, Settings: p.cfg,
	}
}

func (p *process) land(subjects []*subject) ([]loop.Item, error) {
	return p.landEach(p.lander(), subjects)
}

func (p *process) landEach(lander *land.Lander, subjects []*subject) ([]loop.Item, error) {
	var items []loop.Item
	var errs []error
	for _, c := range subjects {
		if c.pr.State().Open {
			item, err := p.landForAFewPolls(lander, c)
			items = append(items, item)
			errs = append(errs, err)
		}
	}
	return items, errors.Join(errs...)
}

func (p *process) landForAFewPolls(lander *land.Lander, c *subject) (item loop.Item, err error) {
	stopped, err := p.forAFewPolls(c, func(ctx context.Context) (err error) {
		item, err = lander.Land(ctx, c.pr.Ref())
		return err
	})
	if stopped {
		item.Outcome = loop.Waiting
	}
	return item, err
}

// forAFewPolls lets the world go on whenever land waits, and stops it as a signal would.
func (p *process) forAFewPolls(c *subject, run func(context.Context) error) (stopped bool, err error) {
	ctx, stop := context.WithCancel(p.ctx)
	defer stop()
	polls := pick(p.sim, 1, 2, 3, 4) // before land starts, which draws its faults from the same source
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		err = run(ctx)
	}()
	for ; ; polls-- {
		synctest.Wait()
		select {
		case <-ended:
			return false, err
		default:
		}
		if polls == 1 || p.calm {
			break
		}
		p.betweenPolls(c)
		p.polls.Add(1)
		time.Sleep(p.cfg.PollInterval)
	}
	stop()
	<-ended
	return true, nil
}

func (s *sim) betweenPolls(c *subject) {
	s.logf("land waits")
	s.hub.Advance(2 * s.cfg.PollInterval)
	if s.checkResult(c) == sandbox.Pending && !s.slowCheck && s.oneIn(2) {
		c.pr.SetChecks(sandbox.Green...)
		s.logf("%s: its check passes", c.pr.Ref())
	}
	if !s.willing && s.oneIn(2) {
		s.disturb(c)
	}
}
