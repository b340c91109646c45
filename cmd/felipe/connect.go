package main

import (
	"context"
	"fmt"
	"path/filepath"

	"felipe/internal/git"
	"felipe/internal/github"
)

// open loads the settings and connects. With readOnly, the API's client refuses every write.
func (a *app) open(readOnly bool) (*session, error) {
	s, err := a.load()
	if err != nil {
		return s, err
	}
	return s, s.connect(readOnly)
}

// openQueue is open for the commands that cannot work without a queue.
func (a *app) openQueue(readOnly bool) (*session, error) {
	s, err := a.load()
	if err != nil {
		return s, err
	}
	if err := s.cfg.NeedQueue(); err != nil {
		return s, usageError{err}
	}
	return s, s.connect(readOnly)
}

func (s *session) connect(readOnly bool) error {
	if err := s.signIn(readOnly); err != nil {
		return err
	}
	return needGit()
}

// needGit refuses a git that is too old, which would fail much later with nothing but its usage text.
func needGit() error {
	if _, err := git.Version(context.Background()); err != nil {
		return usageError{err}
	}
	return nil
}

// signIn makes the clients for GitHub: as the App if there is one, and else with the token. It sends nothing.
func (s *session) signIn(readOnly bool) (err error) {
	if s.token == "" && s.cfg.AppID == "" {
		return usagef("there is no token for %s: set %s in %s or the environment, run 'gh auth login', "+
			"or sign in as an App (docs/app.md)", s.host, github.TokenVariable(s.host), s.cfg.ConfigFile)
	}
	s.gh, err = github.New(github.Options{
		Host: s.host, Token: s.token, App: github.App{ID: s.cfg.AppID, Key: s.cfg.AppKey},
		Secrets: s.secrets, Log: s.log, ReadOnly: readOnly, Ledger: filepath.Join(s.cfg.StateDir, "writes"),
	})
	if err != nil {
		return usageError{fmt.Errorf("GH_HOST: %w", err)}
	}
	s.git = git.NewCache(git.Options{
		Dir: filepath.Join(s.cfg.CacheDir, "git"), TokenFor: s.gh.Token, Environ: s.cfg.Environ, Log: s.log,
	})
	return nil
}
