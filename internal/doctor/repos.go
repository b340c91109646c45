package doctor

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/loop"
	"felipe/internal/pull"
	"felipe/persona"
)

const (
	// reposAtOnce are tried side by side, and then reported in order.
	reposAtOnce = 8
	// sampled is how many of a repository's newest PRs show which checks run there.
	sampled = 5
)

func (d *Doctor) repos(ctx context.Context) {
	all := d.repoNames(ctx)
	// After a typo or a rename, a repository would silently lose its stricter rules.
	for _, pattern := range d.Settings.Unmatched(all) {
		d.Report(Finding{
			Check: "policy.toml", Level: Note, Found: pattern + " matches no repository in FELIPE_REPOS",
			Fix: "correct that match, or add the repository to FELIPE_REPOS",
		})
	}
	for names := range slices.Chunk(all, reposAtOnce) {
		found := make([][]Finding, len(names))
		failures := loop.Each(len(names), reposAtOnce, func(i int) (err error) {
			found[i], err = d.repo(ctx, names[i])
			return err
		})
		if ctx.Err() != nil {
			return
		}
		for i, name := range names {
			if failures[i] != nil {
				found[i] = []Finding{{Level: Fail, Found: failures[i].Error(), Fix: d.fixAccess(failures[i])}}
			}
			for _, f := range found[i] {
				f.Check = name
				d.Report(f)
			}
		}
	}
}

func (d *Doctor) fixAccess(err error) string {
	const orElse = "; or correct FELIPE_REPOS"
	switch {
	case errors.Is(err, github.ErrRateLimited), github.Status(err) >= http.StatusInternalServerError:
		return "GitHub is failing or limiting this account: wait, and run it again"
	case d.GitHub.IsApp():
		return "install the App on this repository, with the permissions in docs/app.md" + orElse
	}
	return "give " + d.self + " write access to it, and the token the rights in docs/permissions.md" + orElse
}

// repoNames spells FELIPE_REPOS out, and reports the globs that lead nowhere.
func (d *Doctor) repoNames(ctx context.Context) []string {
	var names []string
	var owned loop.Memo[[]string]
	for _, pattern := range d.Settings.Repos {
		matching := []string{pattern}
		if strings.ContainsAny(pattern, "*?[") {
			owner, _, _ := strings.Cut(pattern, "/")
			all, err := owned.Get(owner, func() ([]string, error) { return d.GitHub.Repos(ctx, owner) })
			only := config.Settings{Repos: []string{pattern}}
			matching = slices.DeleteFunc(slices.Clone(all), func(name string) bool { return !only.InRepos(name) })
			if err == nil && len(matching) == 0 {
				err = errors.New("it matches no repository that Felipe can see")
			}
			if err != nil {
				d.Report(Finding{pattern, Fail, err.Error(), "correct FELIPE_REPOS, or give Felipe access"})
			}
		}
		for _, name := range matching {
			if !pull.Has(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// repo tries one repository. The error says why Felipe cannot work there.
func (d *Doctor) repo(ctx context.Context, name string) ([]Finding, error) {
	repo, err := Access(ctx, d.GitHub, name)
	if err != nil {
		return nil, err
	}
	if !d.Settings.InRepos(repo.Name) {
		return []Finding{{Level: Fail, Found: "it is now " + repo.Name, Fix: "use that name in FELIPE_REPOS"}}, nil
	}
	if err := MayPush(ctx, d.Git, repo); err != nil {
		return nil, err
	}
	v, err := d.readRepo(ctx, repo.Name)
	if err != nil {
		return nil, err
	}
	findings := v.judge()
	if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Level == Fail }) {
		findings = slices.Insert(findings, 0, Finding{Level: OK, Found: "Felipe can push to it and read its checks"})
	}
	return findings, nil
}

// Access checks what the API tells of the account's rights in a repository. It does not tell an App's.
func Access(ctx context.Context, gh *github.Client, name string) (github.Repo, error) {
	login, err := gh.Login(ctx)
	if err != nil {
		return github.Repo{}, err
	}
	repo, err := gh.Repo(ctx, name)
	switch {
	case err != nil:
	case repo.Archived:
		err = fmt.Errorf("%s is archived", name)
	case !repo.Permissions.Push && !pull.IsApp(login):
		err = fmt.Errorf("%s cannot write to %s", login, name)
	case repo.Scopes != nil && !slices.Contains(repo.Scopes, "repo") && !slices.Contains(repo.Scopes, "public_repo"):
		err = fmt.Errorf("the token lacks the scope repo; it has: %s", strings.Join(repo.Scopes, ", "))
	}
	return repo, err
}

// MayPush checks the token's own rights, which can be fewer than its account's, and that git gets through.
func MayPush(ctx context.Context, cache *git.Cache, repo github.Repo) error {
	err := cache.Repo(repo.CloneURL).MayPush(ctx)
	if errors.Is(err, git.ErrRefused) {
		return fmt.Errorf("the token is read-only in %s, where it needs Contents: write: %w", repo.Name, err)
	}
	return err
}

func (d *Doctor) readRepo(ctx context.Context, name string) (v repoView, err error) {
	v = repoView{policy: d.Settings.For(name), isQueue: strings.EqualFold(name, d.Settings.QueueRepo)}
	v.Setup, err = d.GitHub.Setup(ctx, name)
	if err != nil || v.Tip == "" {
		return v, err
	}
	v.onTip, err = d.GitHub.Checks(ctx, name, v.Tip)
	if err != nil {
		return v, err
	}
	newest, err := d.GitHub.Pulls(ctx, name, github.PullFilter{Newest: sampled})
	for _, pr := range newest {
		v.hasOwnPulls = v.hasOwnPulls || strings.EqualFold(pr.Author, d.self)
		if pr.Base != v.Branch || v.seenEnough() {
			continue
		}
		full, err := d.GitHub.Snapshot(ctx, pr.PR)
		if err != nil {
			return v, err
		}
		v.onPulls = append(v.onPulls, full.Checks)
		// Actions runs nothing on a PR that conflicts.
		mayGetMore := len(full.Checks.With(pull.Running)) > 0 || full.Mergeability == persona.Conflicting
		if hasBuild(full.Checks) && !mayGetMore {
			v.finished = append(v.finished, full.State)
		}
	}
	return v, err
}
