package proc

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"felipe/internal/text"
)

// A Preset is an agent CLI whose flags Felipe knows. The zero value is any other command.
type Preset string

// The presets are named as their programs are.
const (
	Claude Preset = "claude"
	Codex  Preset = "codex"
)

// anyPreset matches the variables that both presets get: a home, a locale and a way to the network.
var anyPreset = regexp.MustCompile(`^(PATH|HOME|USER|LOGNAME|SHELL|TERM|TZ|TMPDIR|LANG|LC_\w+|XDG_\w+_HOME|` +
	`(?i:(https?|all|no)_proxy)|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS)$`)

var presets = map[Preset]struct {
	flags []string       // turn off all that the working directory could configure
	vars  *regexp.Regexp // of its provider
	set   []string
}{
	Claude: {
		flags: []string{"-p", "--restricted", "--safe-mode", "--strict-mcp-config",
			"--no-session-persistence", "--output-format", "json"},
		vars: regexp.MustCompile(`^(ANTHROPIC|CLAUDE)_`),
		set:  []string{"CLAUDE_CODE_DISABLE_ATTACHMENTS=1"}, // or "@path" in a PR's text would inline that file
	},
	Codex: {
		flags: []string{"exec", "--ignore-user-config", "--ignore-rules", "--ephemeral",
			"-c", "approval_policy=never", "-c", "web_search=disabled", "-c", "project_doc_max_bytes=0"},
		vars: regexp.MustCompile(`^(OPENAI|CODEX)_`),
	},
}

// claudeClouds gives the cloud variables that claude needs once it is switched to that cloud.
var claudeClouds = map[string]*regexp.Regexp{
	"CLAUDE_CODE_USE_BEDROCK": regexp.MustCompile(`^AWS_`),
	"CLAUDE_CODE_USE_VERTEX":  regexp.MustCompile(`^(GOOGLE_|GCLOUD_|VERTEX_|CLOUD_ML_REGION$)`),
	"CLAUDE_CODE_USE_FOUNDRY": regexp.MustCompile(`^AZURE_`),
}

// codexKeyName finds the variable that a provider, given on codex's command line, reads its key from.
var codexKeyName = regexp.MustCompile(`env_key\s*=\s*["']?(\w+)`)

// A Tool is a model command or a coding agent: a program that is given a prompt and prints an answer.
type Tool struct {
	Preset  Preset
	Program string
	Args    []string // the user's words after the program
	Env     []string
	// Withheld names the variables that the tool would have got, had they not repeated a secret.
	Withheld []string

	secrets text.Secrets
}

// NewTool reads a command setting. A program named claude or codex, in any folder, is that preset and
// gets a short list of variables. Any other gets all that [Env] leaves.
func NewTool(command string, environ []string, secrets text.Secrets) (Tool, error) {
	words, err := Split(command)
	if err != nil {
		return Tool{}, err
	}
	if secrets.In(command) {
		return Tool{}, errors.New("the command holds a token or key, which any user could read in the process list")
	}
	t := Tool{Program: words[0], Args: words[1:], secrets: secrets}
	if _, ok := presets[Preset(t.Name())]; ok {
		t.Preset = Preset(t.Name())
	}
	if t.Preset == Codex && len(t.Args) > 0 && t.Args[0] == "exec" {
		t.Args = t.Args[1:]
	}
	t.Env = slices.DeleteFunc(Env(environ, secrets), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return !t.wants(name, environ)
	})
	t.Env = append(t.Env, presets[t.Preset].set...)
	for _, entry := range environ {
		name, value, _ := strings.Cut(entry, "=")
		if name != "PATH" && secrets.Own().In(value) && t.wants(name, environ) && !privateName.MatchString(name) {
			t.Withheld = append(t.Withheld, name)
		}
	}
	return t, nil
}

// wants reports whether the tool may have a use for a variable.
func (t Tool) wants(name string, environ []string) bool {
	if t.Preset == "" || anyPreset.MatchString(name) || presets[t.Preset].vars.MatchString(name) {
		return true
	}
	if t.Preset == Codex {
		named := codexKeyName.FindStringSubmatch(strings.Join(t.Args, " "))
		return named != nil && named[1] == name
	}
	for on, vars := range claudeClouds {
		if vars.MatchString(name) && Getenv(environ, on) != "" {
			return true
		}
	}
	return false
}

// Name is the program without its folder.
func (t Tool) Name() string { return filepath.Base(t.Program) }

// Answer runs the tool on a prompt and returns its final message, with secrets removed. c.Argv holds
// only the caller's flags: they go between the preset's and the user's. Env, if set, is added.
func (t Tool) Answer(ctx context.Context, c Cmd, prompt string) (Answer, error) {
	path, err := Find(t.Program, t.Env)
	if err != nil {
		return Answer{}, err
	}
	c.Argv = slices.Concat([]string{path}, presets[t.Preset].flags, c.Argv, t.Args)
	switch {
	case t.Preset == Codex:
		c.Argv = append(c.Argv, "-")
	case t.Preset == Claude && strings.HasPrefix(strings.TrimSpace(prompt), "/"):
		prompt = "Task:\n" + prompt // claude would run it as one of its own commands
	}
	c.Env = slices.Concat(t.Env, c.Env)
	c.Stdin = strings.NewReader(t.secrets.Redact(prompt))
	c.Secrets = t.secrets
	c.Tethered = true

	result, err := Run(ctx, c)
	printed := text.NoColour(text.Decode(result.Stdout))
	if ctx.Err() != nil || errors.Is(err, ErrTimeout) || errors.Is(err, ErrTooMuchOutput) {
		// What it said first may ask for a person. Its last word is left out: half a secret would not be redacted.
		said := strings.TrimRightFunc(printed, func(r rune) bool { return !unicode.IsSpace(r) })
		return Answer{Text: t.secrets.Redact(strings.TrimSpace(said))}, cmp.Or(err, ctx.Err())
	}
	answer, failed := Answer{Text: printed}, false
	if t.Preset == Claude {
		answer, failed = readClaude(answer.Text)
	}
	answer.Text = t.secrets.Redact(strings.TrimSpace(answer.Text))
	if err == nil && failed {
		err = fmt.Errorf("%s failed", t.Name())
	}
	if err == nil {
		return answer, nil
	}
	if answer.Text != "" { // many tools explain a failure on stdout
		err = fmt.Errorf("%w: %s", err, text.Tail(t.secrets.Redact(text.Line(answer.Text)), 600))
	}
	return answer, t.Explain(err)
}

// Explain adds to a tool's failure the one cause that its own message cannot show.
func (t Tool) Explain(err error) error {
	if len(t.Withheld) == 0 {
		return err
	}
	return fmt.Errorf("%w (%s was not given %s, which repeats Felipe's own token or key: "+
		"give it a key of its own, or sign it in)", err, t.Name(), strings.Join(t.Withheld, ", "))
}

// An Answer is a tool's final message, and the tokens it says it used, if it does.
type Answer struct {
	Text               string
	Prompt, Completion int
}

// readClaude unwraps claude's JSON result. Other output, as with a user's --output-format, is kept as it is.
func readClaude(stdout string) (answer Answer, failed bool) {
	var out struct {
		Type, Subtype, Result string
		IsError               bool            `json:"is_error"`
		Structured            json.RawMessage `json:"structured_output"`
		Usage                 struct {
			Input        int `json:"input_tokens"`
			CacheRead    int `json:"cache_read_input_tokens"`
			CacheWritten int `json:"cache_creation_input_tokens"`
			Output       int `json:"output_tokens"`
		}
	}
	if json.Unmarshal([]byte(stdout), &out) != nil || out.Type != "result" {
		return Answer{Text: stdout}, false
	}
	answer = Answer{
		Text:       out.Result,
		Prompt:     out.Usage.Input + out.Usage.CacheRead + out.Usage.CacheWritten,
		Completion: out.Usage.Output,
	}
	switch {
	case out.IsError:
		answer.Text = cmp.Or(out.Result, out.Subtype)
	case len(out.Structured) > 0 && string(out.Structured) != "null":
		answer.Text = string(out.Structured)
	}
	return answer, out.IsError
}
