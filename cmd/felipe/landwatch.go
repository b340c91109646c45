package main

import (
	"context"
	"path"
	"slices"
	"strings"

	"felipe/internal/config"
	"felipe/internal/loop"
)

func isGlob(repo string) bool { return strings.ContainsAny(repo, "*?[") }

func (s *session) watchAndLand(ctx context.Context, f landFlags) error {
	repos, err := s.watched(f)
	if err != nil {
		return err
	}
	l, err := s.lander(ctx, f)
	if err != nil {
		return err
	}
	subject := strings.Join(repos, ", ")
	release, err := loop.Lock(s.cfg.StateDir, "land "+strings.ToLower(subject))
	if err != nil {
		return err
	}
	defer release()
	s.log.Info().Msg("watching " + subject)
	return l.Watch(ctx, repos, func(item loop.Item) { s.printLanded(item, f.json) })
}

// watched lists the names or globs of the repositories that --watch serves.
func (s *session) watched(f landFlags) ([]string, error) {
	given := strings.TrimSpace(f.repo)
	switch {
	case given == "" && f.FixOnly && len(s.cfg.Repos) == 0:
		return nil, usagef("there is no repository to serve: give --repo, or set FELIPE_REPOS or FELIPE_QUEUE_REPO")
	case given == "" && f.FixOnly:
		return s.cfg.Repos, nil
	case isGlob(given):
		glob, ok := config.RepoGlob(given)
		if !ok {
			return nil, usagef("--repo %q is not of the form OWNER/NAME, with wildcards only in the name", given)
		}
		return []string{glob}, s.allow(glob)
	}
	repo, err := s.repo(given)
	if err != nil {
		return nil, err
	}
	return []string{repo}, s.allow(repo)
}

// allow refuses a repository that is not in FELIPE_REPOS, and a glob for an owner who has none there. With neither
// that setting nor a queue, what the command line names is allowed.
func (s *session) allow(repo string) error {
	if s.cfg.QueueRepo == "" && len(s.cfg.Repos) == 0 {
		s.cfg.Repos = []string{repo}
	}
	sameOwner := func(pattern string) bool { return strings.EqualFold(path.Dir(pattern), path.Dir(repo)) }
	if s.cfg.InRepos(repo) || isGlob(repo) && slices.ContainsFunc(s.cfg.Repos, sameOwner) {
		return nil
	}
	return usagef("%s is not among the repositories that Felipe may act on: add it to FELIPE_REPOS", repo)
}
