package main

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/cli/go-gh/v2/pkg/auth"
	"github.com/rs/zerolog"

	"felipe/internal/config"
	"felipe/internal/git"
	"felipe/internal/github"
	"felipe/internal/llm"
	"felipe/internal/text"
)

// app is what every command gets. Once the settings are loaded, both streams remove secrets.
type app struct {
	stdout, stderr io.Writer
	environ        []string
	configPath     string
	verbose        bool
}

// A session is the settings and the clients made from them.
type session struct {
	*app
	cfg         *config.Settings
	host, token string
	secrets     text.Secrets
	log         zerolog.Logger

	model llm.Model // nil if none is configured
	used  func() llm.Usage

	// From connect:
	gh  *github.Client
	git *git.Cache
}

// load reads the settings and makes the model's client. It needs no token. Once the settings are read,
// it and the functions that call it return the session even with an error, for reporting that.
func (a *app) load() (*session, error) {
	cfg, err := config.Load(a.configPath, a.environ)
	if err != nil {
		return nil, usageError{err}
	}
	// go-gh and net/http read the token, the host and the proxies from the process's environment.
	var keys []string
	for _, pair := range cfg.Environ {
		name, value, _ := strings.Cut(pair, "=")
		if strings.HasPrefix(name, "FELIPE_") || name == "" {
			continue
		}
		if err := os.Setenv(name, value); err != nil {
			return nil, usagef("%s cannot be set: %w", name, err)
		}
		if strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_TOKEN") {
			keys = append(keys, strings.TrimSpace(value))
		}
	}
	s := &session{app: a, cfg: cfg, used: func() llm.Usage { return llm.Usage{} }}
	s.host, _ = auth.DefaultHost()
	s.token, _ = auth.TokenForHost(s.host)
	s.token = strings.TrimSpace(s.token)
	s.secrets = text.NewSecrets(s.token, cfg.LLMAPIKey, cfg.WebhookURL).WithForeign(keys...)
	a.stdout, a.stderr = s.secrets.Writer(a.stdout), s.secrets.Writer(a.stderr)

	s.log = zerolog.New(zerolog.ConsoleWriter{Out: zerolog.SyncWriter(a.stderr), NoColor: true, TimeFormat: time.RFC3339}).
		With().Timestamp().Logger().Level(zerolog.InfoLevel)
	if a.verbose {
		s.log = s.log.Level(zerolog.DebugLevel)
	}
	if cfg.HasModel() {
		client, err := llm.New(llm.Options{
			BaseURL: cfg.LLMBaseURL, Model: cfg.LLMModel, APIKey: cfg.LLMAPIKey, Command: cfg.LLMCommand, Timeout: cfg.LLMTimeout,
			Concurrency: cfg.Concurrency, Secrets: s.secrets, Environ: cfg.Environ, Log: s.log,
		})
		if err != nil {
			return s, usageError{err}
		}
		s.model, s.used = client, client.Used
	}
	return s, nil
}

// connect makes the clients for GitHub. With readOnly, the API's refuses every write.
func (s *session) connect(readOnly bool) error {
	if s.token == "" {
		name := "GH_TOKEN"
		if auth.IsEnterprise(s.host) {
			name = "GH_ENTERPRISE_TOKEN"
		}
		return usagef("there is no token for %s: set %s in %s or the environment, or run 'gh auth login'", s.host, name, s.cfg.ConfigFile)
	}
	var err error
	s.gh, err = github.New(github.Options{
		Host: s.host, Token: s.token, Secrets: s.secrets, Log: s.log, ReadOnly: readOnly, Ledger: filepath.Join(s.cfg.StateDir, "writes"),
	})
	if err != nil {
		return usageError{fmt.Errorf("GH_HOST: %w", err)}
	}
	s.git = git.NewCache(git.Options{Dir: filepath.Join(s.cfg.CacheDir, "git"), Token: s.token, Environ: s.cfg.Environ, Log: s.log})
	return nil
}

// open is load and connect.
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
