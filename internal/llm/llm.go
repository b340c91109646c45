// Package llm asks a language model a question, and is the only code that does.
//
// A [Client] reaches an OpenAI-compatible server or runs a command. Either way a [Reply] is the model's
// whole answer and nothing else: thinking is removed, and an answer that is empty, cut short, or given
// to a prompt that the server had cut is an error. Such errors are failures of the model, never verdicts.
//
// [Ask] adds the caller's parser and one repair attempt, and [DecodeJSON] is what most parsers start with.
// Retries and pauses live here, so callers have none of their own.
package llm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/rs/zerolog"

	"felipe/internal/text"
	"felipe/prompts"
)

var (
	// ErrMalformed means that the model answered twice, and neither answer could be read.
	ErrMalformed = errors.New("the model's reply was malformed")
	// ErrNoJSON means that a reply holds no JSON object, not even a broken one.
	ErrNoJSON = errors.New("the reply holds no JSON object")
	// ErrTooLong means that the prompt does not fit the model's context, so asking again is of no use.
	ErrTooLong = errors.New("the prompt is too long for the model")

	errEmpty = errors.New("the reply is empty")
)

// MaxReply is the most bytes that a server's response or a command's output may have, thinking included.
const MaxReply = 1 << 20

const defaultTimeout = 5 * time.Minute

// Options name a server or a command. Command wins if both are set.
type Options struct {
	BaseURL, Model, APIKey string
	// Command is "claude" or "codex" with any further flags, or any command that reads the prompt
	// from stdin or from the file that replaces {prompt_file}.
	Command     string
	Timeout     time.Duration // of one request or run; zero means 5 minutes
	Concurrency int           // calls at once; zero means one
	MaxTokens   int           // of a server's reply, thinking included; zero leaves it to the server
	Secrets     text.Secrets
	Environ     []string // what a command's environment is chosen from; nil means this process's
	Log         zerolog.Logger
}

// A Model answers prompts. It is safe for concurrent use.
type Model interface {
	Complete(ctx context.Context, p prompts.Prompt) (Reply, error)
	Name() string
}

// A Reply is one answer. Beside an error, only its Model and Usage are set.
type Reply struct {
	Text  string // without thinking or secrets
	Model string
	Usage Usage
}

// Usage counts tokens. Where a model reports none, four bytes count as one.
type Usage struct{ Prompt, Completion int }

// Total is the tokens sent and received.
func (u Usage) Total() int { return u.Prompt + u.Completion }

// Add returns the sum of both.
func (u Usage) Add(v Usage) Usage { return Usage{u.Prompt + v.Prompt, u.Completion + v.Completion} }

// A backend returns a model's raw answer, and the tokens spent even if it fails.
type backend interface {
	complete(ctx context.Context, p prompts.Prompt) (string, Usage, error)
}

// A Client is the configured model.
type Client struct {
	backend      backend
	name         string
	secrets, key text.Secrets
	slots        chan struct{}

	mu   sync.Mutex
	used Usage
}

// New checks the options and makes no call. Its errors name the setting to fix.
func New(o Options) (*Client, error) {
	o.Timeout = cmp.Or(o.Timeout, defaultTimeout)
	o.APIKey = strings.TrimSpace(o.APIKey)
	if o.Environ == nil {
		o.Environ = os.Environ()
	}
	c := &Client{secrets: o.Secrets, key: text.NewSecrets(o.APIKey), slots: make(chan struct{}, max(1, o.Concurrency))}
	if strings.TrimSpace(o.Command) != "" {
		command, err := newCommand(o)
		if err != nil {
			return nil, fmt.Errorf("FELIPE_LLM_COMMAND: %w", err)
		}
		c.backend, c.name = command, command.name()
		return c, nil
	}
	server, err := newServer(o, c.redact)
	if err != nil {
		return nil, err
	}
	c.backend, c.name = server, server.model
	return c, nil
}

// Name is the model's name, or the command's with its --model. It is fit to show to anyone.
func (c *Client) Name() string { return c.name }

// Used is the total of all calls so far, failed ones too.
func (c *Client) Used() Usage {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.used
}

// Complete asks once, waiting first if Concurrency calls are running.
func (c *Client) Complete(ctx context.Context, p prompts.Prompt) (Reply, error) {
	reply := Reply{Model: c.name}
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return reply, fmt.Errorf("ask %s: %w", c.name, ctx.Err())
	}
	if p.Schema != nil {
		// Some servers ignore response_format, and some accept it only if the prompt says "JSON".
		p.System += "\n\nReply with one JSON object that follows this JSON Schema:\n" + string(p.Schema)
	}
	p.System, p.User = c.redact(strings.TrimSpace(p.System)), c.redact(p.User)

	raw, usage, err := c.backend.complete(ctx, p)
	if usage.Total() == 0 && raw != "" {
		usage = Usage{Prompt: (len(p.String()) + 3) / 4, Completion: (len(raw) + 3) / 4}
	}
	reply.Usage = usage
	c.mu.Lock()
	c.used = c.used.Add(usage)
	c.mu.Unlock()
	if err == nil {
		reply.Text, err = withoutThinking(c.redact(text.Decode([]byte(raw))))
	}
	if err != nil {
		return reply, redacted{c.redact(fmt.Sprintf("ask %s: %v", c.name, err)), err}
	}
	return reply, nil
}

func (c *Client) redact(s string) string { return c.key.Redact(c.secrets.Redact(s)) }

// redacted answers errors.Is like its cause, but does not hand out the cause, whose text may hold a secret.
type redacted struct {
	message string
	cause   error
}

func (r redacted) Error() string        { return r.message }
func (r redacted) Is(target error) bool { return errors.Is(r.cause, target) }
