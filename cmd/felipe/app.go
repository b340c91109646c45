package main

import (
	"io"
	"os"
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
		if value := strings.TrimSpace(value); text.IsSecretVariable(name, value) {
			keys = append(keys, value)
		}
	}
	s := &session{app: a, cfg: cfg, used: func() llm.Usage { return llm.Usage{} }}
	s.host, _ = auth.DefaultHost()
	s.token, _ = auth.TokenForHost(s.host)
	s.token = strings.TrimSpace(s.token)
	s.secrets = text.NewSecrets(append(cfg.Secrets(), s.token)...).WithForeign(keys...)
	a.stdout, a.stderr = s.secrets.Writer(a.stdout), s.secrets.Writer(a.stderr)

	s.log = newLogger(a.stderr, s.secrets)
	if a.verbose {
		s.log = s.log.Level(zerolog.DebugLevel)
	}
	if cfg.HasModel() {
		client, err := llm.New(llm.Options{
			BaseURL: cfg.LLMBaseURL, Model: cfg.LLMModel, APIKey: cfg.LLMAPIKey, Command: cfg.LLMCommand,
			Timeout: cfg.LLMTimeout, MaxTokens: cfg.LLMMaxTokens, Concurrency: cfg.Concurrency,
			Secrets: s.secrets, Environ: cfg.Environ, Log: s.log,
		})
		if err != nil {
			return s, usageError{err}
		}
		s.model, s.used = client, client.Used
	}
	return s, nil
}

// newLogger writes each entry as one line, whatever a check's name or an error holds. It quotes fields by itself.
func newLogger(to io.Writer, secrets text.Secrets) zerolog.Logger {
	console := zerolog.ConsoleWriter{Out: zerolog.SyncWriter(to), NoColor: true, TimeFormat: time.RFC3339}
	console.FormatMessage = func(message any) string {
		said, _ := message.(string)
		return text.Line(secrets.Redact(said))
	}
	return zerolog.New(console).With().Timestamp().Logger().Level(zerolog.InfoLevel)
}
