package backtest

import (
	"encoding/json"
	"os"
	"slices"
	"testing"

	"felipe/hitl"
	"felipe/internal/change"
	"felipe/internal/config"
	"felipe/internal/decide"
	"felipe/internal/facts"
	"felipe/internal/git"
	"felipe/persona"
)

// A pastPR is one line of a corpus: a real pull request, and a clone on this machine that has its commits.
type pastPR struct {
	Repo, Base, Head, Title, Body, Author string
	Number                                int
	GitDir                                string `json:"git_dir"`
}

func readCorpus(t *testing.T, name string) []pastPR {
	file, err := os.Open(name)
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var prs []pastPR
	for lines := json.NewDecoder(file); lines.More(); {
		var pr pastPR
		if err := lines.Decode(&pr); err != nil {
			t.Fatal(err)
		}
		prs = append(prs, pr)
	}
	return prs
}

// asCase takes the PR for green, mergeable and trusted, as a clone knows nothing of that.
func (pr pastPR) asCase(t *testing.T, cache *git.Cache, cfg *config.Settings) decide.Case {
	e := &facts.Evidence{Facts: persona.Facts{
		Open: true, Trusted: true, Checks: persona.ChecksPassed, Mergeability: persona.Mergeable, Waited: waited,
	}}
	e.PR.Target = hitl.Target{PR: hitl.Ref{Repo: pr.Repo, Number: pr.Number}, Head: pr.Head, Base: "main"}
	e.PR.BaseTip, e.PR.Title, e.PR.Body, e.PR.Author = pr.Base, pr.Title, pr.Body, pr.Author
	repo, policy := cache.Repo("file://"+pr.GitDir), cfg.For(pr.Repo)
	options := change.Options{Budget: cfg.DiffBudget, Uncounted: policy.Uncounted}
	changed, err := change.Read(t.Context(), repo, git.Pair{Base: pr.Base, Head: pr.Head}, options)
	if err == nil {
		e.Weigh(changed, policy)
		var footprint facts.Footprint
		footprint, err = facts.Scan(t.Context(), repo, git.Pair{Base: e.PR.BaseTip, Head: e.PR.Head})
		e.Risks = footprint.Risks
	}
	if err != nil {
		t.Fatal(e.PR.PR, err)
	}
	return decide.Case{Evidence: e}
}

// docs/size.md gives the figures. FELIPETEST_MERGED_PRS names a file of pastPRs.
func TestTheExampleSettingsAllowMostRealPRs(t *testing.T) {
	name := os.Getenv("FELIPETEST_MERGED_PRS")
	if name == "" {
		t.Skip("it needs clones of real repositories")
	}
	cfg, err := config.Load("", []string{"HOME=" + t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	cache, prs := git.NewCache(git.Options{Dir: t.TempDir()}), readCorpus(t, name)
	pairs := map[string][]git.Pair{}
	for _, pr := range prs {
		pairs[pr.GitDir] = append(pairs[pr.GitDir], git.Pair{Base: pr.Base, Head: pr.Head})
	}
	for dir, all := range pairs {
		if err := cache.Repo("file://"+dir).Prepare(t.Context(), all); err != nil {
			t.Fatal(err)
		}
	}
	var byDefault, byExample, reviewed int
	causes := map[string]int{}
	for _, pr := range prs {
		c := pr.asCase(t, cache, cfg)
		tried, example := newTrial(*c.Evidence, c.View(cfg)), cfg.For(pr.Repo)
		if len(tried.inTheWay(example)) == 0 {
			byDefault++
		}
		example.Uncounted, example.ReviewMaxLines = everything, 800
		rules, f := tried.inTheWay(example), tried.facts[weighing{everything, true}]
		for _, rule := range rules {
			causes[rule]++
		}
		switch {
		case len(rules) > 0:
			t.Log(c.PR.PR, rules, f.Lines, slices.Concat(f.Unseen, example.Protected(f.Paths)))
			continue
		case example.NeedsReview(f, hitl.Approve):
			reviewed++
		}
		byExample++
	}
	t.Logf("allowed by default: %s; with the example: %s, %d after a full review; in the way: %v",
		share(byDefault, len(prs)), share(byExample, len(prs)), reviewed, causes)
	if byExample*100 < len(prs)*80 {
		t.Error("that is under 80%")
	}
}
