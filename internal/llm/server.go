package llm

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
	"unicode"

	"github.com/rs/zerolog"
	"github.com/sashabaranov/go-openai"

	"felipe/internal/loop"
	"felipe/prompts"
)

// The ways to ask for JSON, from the strictest down.
const (
	formatSchema int32 = iota
	formatObject
	formatNone
)

// A server is a model behind the chat completions API.
type server struct {
	api     *openai.Client
	model   string
	timeout time.Duration
	log     zerolog.Logger
	pause   func(context.Context, time.Duration) error
	format  atomic.Int32 // the strictest that may still work

	maxTokens int // zero sends no cap
	// Some servers ignore max_completion_tokens without a word, and those that refuse max_tokens say so.
	// So the old name is sent until it is refused.
	newCapName atomic.Bool
}

func newServer(o Options, redact func(string) string) (*server, error) {
	// People paste the whole endpoint as often as its base.
	base := strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(o.BaseURL), "/"), "/chat/completions")
	u, err := url.Parse(base)
	if err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") || u.RawQuery != "" {
		return nil, errors.New("FELIPE_LLM_BASE_URL must be a URL with no query, " +
			"such as http://localhost:8080/v1; or set FELIPE_LLM_COMMAND")
	}
	model := strings.TrimSpace(o.Model)
	if model == "" {
		return nil, errors.New("FELIPE_LLM_MODEL must name a model of the server at FELIPE_LLM_BASE_URL")
	}
	if strings.ContainsFunc(o.APIKey, unicode.IsControl) {
		return nil, errors.New("FELIPE_LLM_API_KEY holds a line break or another control character")
	}
	config := openai.DefaultConfig(o.APIKey)
	config.BaseURL, config.HTTPClient = base, newTransport(o.Concurrency, redact)
	return &server{
		api: openai.NewClientWithConfig(config), model: model, timeout: o.Timeout, log: o.Log, pause: loop.Sleep,
		maxTokens: o.MaxTokens,
	}, nil
}

func (s *server) complete(ctx context.Context, p prompts.Prompt) (string, Usage, error) {
	var spent Usage
	format := s.format.Load()
	newCapName := s.newCapName.Load()
	retries := newRetries(ctx)
	for {
		answer, usage, err := s.request(ctx, p, format, newCapName)
		spent = spent.Add(usage)
		if err == nil {
			// Only an answer proves that the format was the trouble: some errors echo the whole request.
			if known := s.format.Load(); format > known {
				s.format.CompareAndSwap(known, format)
			}
			s.newCapName.CompareAndSwap(false, newCapName)
			return answer, spent, nil
		}
		if s.maxTokens > 0 && !newCapName && refusesOldCapName(err) {
			newCapName = true
			continue
		}
		var f *failure
		if !errors.As(err, &f) || ctx.Err() != nil {
			return "", spent, err
		}
		if f.badFormat && p.Schema != nil && format < formatNone {
			format++
			s.log.Debug().Str("cause", f.message).Msg("asking the model with a looser response_format")
			continue
		}
		wait, err := retries.next(f)
		if err != nil {
			return "", spent, err
		}
		s.log.Warn().Str("cause", f.message).Stringer("in", wait).Msg("asking the model again")
		if err := s.pause(ctx, wait); err != nil {
			return "", spent, err
		}
	}
}

// refusesOldCapName reports whether the server, or the library on its behalf, wants max_completion_tokens.
func refusesOldCapName(err error) bool {
	f, ok := errors.AsType[*failure](err)
	return ok && f.badCap || errors.Is(err, openai.ErrReasoningModelMaxTokensDeprecated)
}

// request makes one call. It sends no temperature, and no token cap but the owner's: servers disagree on
// both, and a cap that thinking uses up leaves no answer.
func (s *server) request(ctx context.Context, p prompts.Prompt, format int32, newCapName bool) (string, Usage, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout,
		fmt.Errorf("no reply within %s (FELIPE_LLM_TIMEOUT): %w", s.timeout, context.DeadlineExceeded))
	defer cancel()
	request := openai.ChatCompletionRequest{Model: s.model, ResponseFormat: responseFormat(p, format)}
	if newCapName {
		request.MaxCompletionTokens = s.maxTokens
	} else {
		request.MaxTokens = s.maxTokens //nolint:staticcheck // many servers know only the old name
	}
	if p.System != "" {
		system := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleSystem, Content: p.System}
		request.Messages = append(request.Messages, system)
	}
	user := openai.ChatCompletionMessage{Role: openai.ChatMessageRoleUser, Content: p.User}
	request.Messages = append(request.Messages, user)

	response, err := s.api.CreateChatCompletion(ctx, request)
	if err != nil {
		if ctx.Err() != nil {
			err = context.Cause(ctx)
		}
		return "", Usage{}, err
	}
	usage := Usage{Prompt: response.Usage.PromptTokens, Completion: response.Usage.CompletionTokens}
	read := usage.Prompt
	if details := response.Usage.PromptTokensDetails; details != nil {
		read += details.CachedTokens // some gateways count these apart
	}
	if wasTruncated(p.String(), read) {
		return "", usage, fmt.Errorf("%w: the server read only %d tokens of %d bytes; "+
			"raise its context size (Ollama: OLLAMA_CONTEXT_LENGTH)",
			ErrTooLong, read, len(p.String()))
	}
	answer, err := content(response)
	return answer, usage, err
}

func responseFormat(p prompts.Prompt, format int32) *openai.ChatCompletionResponseFormat {
	switch {
	case p.Schema == nil || format == formatNone:
		return nil
	case format == formatObject:
		return &openai.ChatCompletionResponseFormat{Type: openai.ChatCompletionResponseFormatTypeJSONObject}
	}
	return &openai.ChatCompletionResponseFormat{
		Type:       openai.ChatCompletionResponseFormatTypeJSONSchema,
		JSONSchema: &openai.ChatCompletionResponseFormatJSONSchema{Name: p.Name, Schema: p.Schema, Strict: true},
	}
}

// content returns the text of a finished reply. Reasoning fields and parts are never read.
func content(response openai.ChatCompletionResponse) (string, error) {
	if len(response.Choices) == 0 {
		return "", &failure{message: errEmpty.Error(), transient: true}
	}
	choice := response.Choices[0]
	var answer strings.Builder
	answer.WriteString(choice.Message.Content)
	for _, part := range choice.Message.MultiContent {
		if part.Type == openai.ChatMessagePartTypeText || part.Type == "output_text" {
			answer.WriteString(part.Text)
		}
	}
	switch reason := strings.ToLower(string(choice.FinishReason)); {
	case reason == "length" || reason == "max_tokens" ||
		reason == "model_length" || reason == "model_context_window_exceeded":
		return "", errors.New("the reply was cut at a token limit: raise FELIPE_LLM_MAX_TOKENS, or the context size")
	case reason == "content_filter" || reason == "sensitive" || reason == "refusal" || choice.Message.Refusal != "":
		return "", errors.New("the model or its content filter refused to answer")
	case strings.Contains(reason, "error") || reason == "abort" || reason == "insufficient_system_resource":
		return "", &failure{message: "the server broke off the reply", transient: true}
	case strings.TrimSpace(answer.String()) == "":
		return "", &failure{message: errEmpty.Error(), transient: true}
	}
	return answer.String(), nil
}

// wasTruncated reports whether a server that counted so many tokens cannot have read the whole prompt.
// It has no tokenizer, so it errs towards no.
func wasTruncated(prompt string, tokens int) bool {
	if tokens < 500 {
		return false // no context is that small: the server does not count
	}
	// A count that stops at a usual context size needs less proof.
	for size := 2048; size <= tokens+1; size *= 2 {
		if tokens <= size && tokens < len(prompt)/4 {
			return true
		}
	}
	// A word is at least a token, however well spaces and rules compress.
	words := 0
	for range strings.FieldsFuncSeq(prompt, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		words++
	}
	return tokens < min(words, len(prompt)/5)*9/10
}
