// Package backtest measures Felipe on a repository's history, before it is trusted with its future.
//
// Each merged or closed PR is put back into its last moment of being open, and goes through the facts,
// the policy and the model as in package decide. Only afterwards is the decision set beside what people
// did. The model's case is made of the evidence alone: no issue, remark or precedent, which could tell.
package backtest

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/decide"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/trust"
)

// waited is the same for every PR. How long one really stayed open comes with its outcome: people merge
// within hours, and close after weeks.
const waited = 24 * time.Hour

var errLanded = errors.New("its change reached the base before it was closed, so it may have been merged by hand")

// The outcomes of a replay, beside loop.Deferred, loop.Skipped and loop.Failed.
const (
	Agreed    loop.Outcome = "agreed"
	Disagreed loop.Outcome = "disagreed"
)

// A Result is one replayed PR. Its JSON form is a line of --json.
type Result struct {
	loop.Item
	Actual string   `json:"actual"` // "merged" or "closed"
	URL    string   `json:"url"`
	KeptBy []string `json:"kept_by,omitempty"` // the rules that allowed no approval

	trial *trial // nil if the PR could not be replayed
}

func (r Result) merged() bool { return r.Actual == "merged" }

// A Tester replays pull requests. It only reads.
type Tester struct {
	GitHub   *github.Client
	Git      *git.Cache
	Model    llm.Model // nil leaves it to the rules
	Settings *config.Settings
	Progress func(done, total int) // optional
}

// Run replays the newest of a repository's merged and closed PRs. An error means that none could be.
func (t *Tester) Run(ctx context.Context, repo string, limit int) ([]Result, error) {
	ended := github.PullFilter{States: []pull.State{pull.Merged, pull.Closed}, Newest: limit}
	prs, err := t.GitHub.Pulls(ctx, repo, ended)
	if err != nil || len(prs) == 0 {
		return nil, err
	}
	pairs := make([]git.Pair, len(prs))
	for i, pr := range prs {
		pairs[i] = git.Pair{Base: pr.BaseThen, Head: pr.Head}
	}
	_ = t.Git.Repo(prs[0].CloneURL).Prepare(ctx, pairs) // it only saves each PR a fetch of its own

	gatherer := facts.New(t.GitHub, t.Git, t.Settings, trust.New(t.GitHub, t.Settings))
	results := make([]Result, len(prs))
	var mu sync.Mutex
	done := 0
	// A few gather while the model is busy.
	loop.Each(len(prs), t.Settings.Concurrency+2, func(i int) error {
		var j decide.Judgement
		var tried *trial
		err := loop.Guard(func() error {
			c, err := t.rebuild(ctx, gatherer, prs[i].Brief)
			if err != nil {
				return err
			}
			tried = newTrial(*c.Evidence, c.View(t.Settings))
			j, err = decide.Judge(ctx, t.Model, t.Settings, c)
			return err
		})
		results[i] = compare(prs[i].Brief, j, err)
		if tried != nil { // the rules had their say, even if the model then failed
			results[i].trial, results[i].KeptBy = tried, tried.inTheWay(tried.view.Policy)
		}
		mu.Lock()
		defer mu.Unlock()
		if done++; t.Progress != nil {
			t.Progress(done, len(prs))
		}
		return nil
	})
	return results, nil
}

func (t *Tester) rebuild(ctx context.Context, g *facts.Gatherer, pr pull.Brief) (decide.Case, error) {
	e, err := g.AsItStood(ctx, pr)
	if err != nil {
		return decide.Case{}, err
	}
	if pr.State == pull.Closed {
		if landed, err := landedByHand(ctx, t.Git.Repo(pr.CloneURL), e); landed || err != nil {
			return decide.Case{}, cmp.Or(err, errLanded)
		}
	}
	e.Facts.Waited = waited
	return decide.Case{Evidence: e}, nil
}

// compare asks one question of both sides: should this head have been merged?
func compare(pr pull.Brief, j decide.Judgement, err error) Result {
	r := Result{Actual: strings.ToLower(string(pr.State)), URL: pr.URL, Item: loop.Item{
		PR:       pr.PR.String(),
		Head:     pr.Head,
		Decision: string(j.Verb),
		Detail:   j.Detail,
		Reason:   j.Reason,
		Tokens:   j.Reply.Usage.Total(),
	}}
	switch {
	case errors.Is(err, errLanded):
		r.Outcome, r.Reason = loop.Skipped, err.Error()
	case err != nil:
		r.Outcome, r.Reason = loop.Failed, err.Error()
	case j.Verb == hitl.Defer:
		r.Outcome = loop.Deferred
	case j.Verb.Approves() == r.merged():
		r.Outcome = Agreed
	default:
		r.Outcome = Disagreed
	}
	return r
}
