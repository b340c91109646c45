package facts

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/semaphore"

	"felipe/hitl"
	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/internal/trust"
	"felipe/persona"
)

// indexBytes is how much of each PR's patches the search for duplicates reads.
const indexBytes = 128 << 10

// A Gatherer serves one pass. It lists each repository's open PRs once.
type Gatherer struct {
	gh       *github.Client
	git      *git.Cache
	cfg      *config.Settings
	roles    *trust.Roles
	open     loop.Memo[[]github.Listed] // by repository
	gitSlots *semaphore.Weighted
}

// New makes a Gatherer.
func New(gh *github.Client, cache *git.Cache, cfg *config.Settings, roles *trust.Roles) *Gatherer {
	slots := semaphore.NewWeighted(int64(2 * runtime.GOMAXPROCS(0)))
	return &Gatherer{gh: gh, git: cache, cfg: cfg, roles: roles, gitSlots: slots}
}

// A Survey covers some PRs of one repository. It is safe for concurrent use.
type Survey struct {
	g        *Gatherer
	repo     *git.Repo
	matches  map[int][]persona.Match  // by the number of a surveyed PR
	others   map[int]pull.Snapshot    // the look-alikes, at the heads that were compared
	failed   map[int]error            // look-alikes that could not be read
	checks   loop.Memo[[]pull.Checks] // of the base's commits
	asOf     time.Time                // in a backtest, when those are to be read
	guidance loop.Memo[string]        // by the base's tip
}

// Alone fetches the PRs, and looks for no rivals. It is for a time whose open PRs are not known.
func (g *Gatherer) Alone(ctx context.Context, prs []pull.Brief) (*Survey, error) {
	s := &Survey{
		g:       g,
		repo:    g.git.Repo(prs[0].CloneURL),
		matches: map[int][]persona.Match{},
		others:  map[int]pull.Snapshot{},
		failed:  map[int]error{},
	}
	return s, s.fetch(ctx, prs)
}

func (s *Survey) fetch(ctx context.Context, prs []pull.Brief) error {
	var pairs []git.Pair
	for _, pr := range prs {
		if pr.BaseTip != "" {
			pairs = append(pairs, shownPair(pr))
		}
	}
	return s.repo.Prepare(ctx, pairs, guidanceFiles...)
}

func (g *Gatherer) openPulls(ctx context.Context, repo string) ([]github.Listed, error) {
	return g.open.Get(repo, func() ([]github.Listed, error) {
		return g.gh.Pulls(ctx, repo, github.PullFilter{States: []pull.State{pull.Open}, Paths: true, Bodies: true})
	})
}

// Survey fetches the PRs, which are of one repository, and finds their look-alikes.
func (g *Gatherer) Survey(ctx context.Context, prs []pull.Brief) (*Survey, error) {
	var s *Survey
	var open []github.Listed
	err := loop.Together(
		func() (err error) { open, err = g.openPulls(ctx, prs[0].PR.Repo); return err },
		func() (err error) { s, err = g.Alone(ctx, prs); return err },
	)
	if err != nil {
		return nil, err
	}
	subjects := map[int]pull.Brief{}
	for _, pr := range prs {
		subjects[pr.PR.Number] = pr
	}
	var compared []github.Listed
	var unfetched []pull.Brief
	rivals := map[int]bool{}
	for _, pr := range neighbours(open, subjects) {
		subject, isSubject := subjects[pr.PR.Number]
		trusted, err := g.roles.TrustsBranch(ctx, pr.Brief)
		if err != nil {
			trusted, s.failed[pr.PR.Number] = true, err // which matters only to a PR that it looks like
		}
		rivals[pr.PR.Number] = trusted && (!pr.Draft || pr.ByCopilot())
		if isSubject {
			pr.Brief = subject
			compared = append(compared, pr)
		} else if rivals[pr.PR.Number] {
			compared, unfetched = append(compared, pr), append(unfetched, pr.Brief)
		}
	}
	if err := s.fetch(ctx, unfetched); err != nil {
		return nil, err
	}
	s.compare(ctx, compared, subjects, rivals)
	return s, nil
}

// neighbours picks the open PRs that could be one side of a duplicate with a subject: those that share
// a telling file on the same base, have all the same files, or close the same issue.
func neighbours(open []github.Listed, subjects map[int]pull.Brief) []github.Listed {
	type place struct{ base, path string }
	at := map[place][]int{}
	for i, pr := range open {
		whole := place{pr.Base, strings.Join(slices.Sorted(slices.Values(pr.Paths)), "\x00") + "\x00"}
		at[whole] = append(at[whole], i)
		for _, issue := range closedBy(pr.Brief, pr.Body) {
			closes := place{pr.Base, "\x00" + strings.ToLower(issue.String())}
			at[closes] = append(at[closes], i)
		}
		for _, path := range pr.Paths {
			if persona.Telling(path) {
				at[place{pr.Base, path}] = append(at[place{pr.Base, path}], i)
			}
		}
	}
	picked := make([]bool, len(open))
	isSubject := func(i int) bool {
		_, ok := subjects[open[i].PR.Number]
		return ok
	}
	for _, there := range at {
		if len(there) > 1 && slices.ContainsFunc(there, isSubject) {
			for _, i := range there {
				picked[i] = true
			}
		}
	}
	var found []github.Listed
	for i, pr := range open {
		if picked[i] && pr.BaseTip != "" {
			found = append(found, pr)
		}
	}
	return found
}

// compare indexes the changes, base by base, and reads the state of each subject's look-alikes.
func (s *Survey) compare(ctx context.Context, prs []github.Listed, subjects map[int]pull.Brief, rivals map[int]bool) {
	changes := make([]persona.Change, len(prs))
	// A PR that git cannot read is like no other.
	loop.Each(len(prs), 4, func(i int) error {
		changes[i] = persona.Change{Number: prs[i].PR.Number, Title: prs[i].Title, Body: prs[i].Body}
		diff, err := s.repo.Diff(ctx, shownPair(prs[i].Brief), indexBytes)
		for _, f := range diff.Files {
			changes[i].Files = append(changes[i].Files, persona.FileChange{
				Path:    f.Path,
				OldPath: f.OldPath,
				Patch:   f.Patch,
			})
		}
		return err
	})

	byBase, heads := map[string][]persona.Change{}, map[int]string{}
	for i, pr := range prs {
		byBase[pr.Base], heads[pr.PR.Number] = append(byBase[pr.Base], changes[i]), pr.Head
	}
	var refs []hitl.Ref
	wanted := map[int]bool{}
	for _, onBase := range byBase {
		index := persona.NewIndex(onBase)
		for _, c := range onBase {
			if _, ok := subjects[c.Number]; !ok {
				continue
			}
			s.matches[c.Number] = shortlist(index.LookAlikes(c.Number), rivals)
			for _, m := range s.matches[c.Number] {
				if !wanted[m.Number] {
					wanted[m.Number], refs = true, append(refs, hitl.Ref{Repo: prs[0].PR.Repo, Number: m.Number})
				}
			}
		}
	}
	for i, found := range s.g.gh.SettledSnapshots(ctx, refs) {
		if n, pr := refs[i].Number, found.Value; found.Err != nil {
			s.failed[n] = found.Err
		} else if pr.State == pull.Open && !pr.Unfinished() && pr.Head == heads[n] {
			s.others[n] = pr
		}
	}
}
