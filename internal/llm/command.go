package llm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"felipe/internal/proc"
	"felipe/prompts"
)

const promptFile = "{prompt_file}"

// modelFlag finds the model in a command's words.
var modelFlag = regexp.MustCompile(`(?:^| )(?:--model[ =]|-m )([\w.:/-]+)`)

// A command is a model behind a program. It runs in an empty directory, so it finds nothing to read or obey.
type command struct {
	tool    proc.Tool
	timeout time.Duration
	stdin   bool // the user asked for no prompt file
}

func newCommand(o Options) (*command, error) {
	tool, err := proc.NewTool(o.Command, o.Environ, o.Secrets)
	if err != nil {
		return nil, err
	}
	tool.Program, err = proc.Find(tool.Program, tool.Env)
	if err != nil {
		return nil, err
	}
	c := &command{tool: tool, timeout: o.Timeout, stdin: !mentions(tool.Args, promptFile)}
	if tool.Name() == "devin" {
		c.tool.Args = devinArgs(tool.Args)
	}
	return c, nil
}

// devinArgs adds what the user left out: devin documents no prompt on stdin, and refuses to start in
// a directory that it has not seen before.
func devinArgs(args []string) []string {
	var missing []string
	if !mentions(args, "--respect-workspace-trust") {
		missing = append(missing, "--respect-workspace-trust", "false")
	}
	if !mentions(args, promptFile) && !mentions(args, "--prompt-file") {
		missing = append(missing, "--prompt-file", promptFile)
	}
	return append(missing, args...)
}

func (c *command) name() string {
	if model := modelFlag.FindStringSubmatch(strings.Join(c.tool.Args, " ")); model != nil {
		return c.tool.Name() + " " + model[1]
	}
	return c.tool.Name()
}

func (c *command) complete(ctx context.Context, p prompts.Prompt) (string, Usage, error) {
	// The prompt and the schema lie beside the working directory, which stays empty.
	root, err := os.MkdirTemp("", "felipe-model-")
	if err != nil {
		return "", Usage{}, err
	}
	defer func() { _ = os.RemoveAll(root) }()
	root, err = filepath.Abs(root)
	if err != nil {
		return "", Usage{}, err
	}
	run := proc.Cmd{Dir: filepath.Join(root, "empty"), Timeout: c.timeout, MaxOutput: MaxReply}
	if err := os.Mkdir(run.Dir, 0o700); err != nil {
		return "", Usage{}, err
	}
	run.Argv, err = answerOnly(c.tool.Preset, p.Schema, root)
	if err != nil {
		return "", Usage{}, err
	}
	tool, stdin := c.tool, ""
	if c.stdin {
		stdin = p.String()
	}
	if mentions(tool.Args, promptFile) {
		path := filepath.Join(root, "prompt.md")
		if err := os.WriteFile(path, []byte(p.String()), 0o600); err != nil {
			return "", Usage{}, err
		}
		tool.Args = slices.Clone(tool.Args)
		for i, arg := range tool.Args {
			tool.Args[i] = strings.ReplaceAll(arg, promptFile, path)
		}
	}

	answer, err := tool.Answer(ctx, run, stdin)
	usage := Usage{Prompt: answer.Prompt, Completion: answer.Completion}
	if err == nil {
		return answer.Text, usage, nil
	}
	// A failing command may echo the prompt, whose own words prove no overflow.
	if words := overflow.FindString(err.Error()); words != "" && !strings.Contains(p.String(), words) {
		err = fmt.Errorf("%w: %w", ErrTooLong, err)
	}
	return "", usage, err
}

// answerOnly returns the flags that take a preset's tools away and hold it to the schema.
func answerOnly(preset proc.Preset, schema []byte, dir string) ([]string, error) {
	switch preset {
	case proc.Claude:
		flags := []string{"--tools="}
		if schema != nil {
			flags = append(flags, "--json-schema", string(schema))
		}
		return flags, nil
	case proc.Codex:
		// codex's own models keep their sub-agents when only the feature is disabled.
		flags := []string{"--sandbox", "read-only", "--skip-git-repo-check", "-c", "agents.enabled=false"}
		for _, feature := range []string{"shell_tool", "view_image", "multi_agent", "goals", "apps"} {
			flags = append(flags, "--disable", feature)
		}
		if schema == nil {
			return flags, nil
		}
		path := filepath.Join(dir, "schema.json")
		return append(flags, "--output-schema", path), os.WriteFile(path, schema, 0o600)
	}
	return nil, nil
}

func mentions(args []string, s string) bool {
	return slices.ContainsFunc(args, func(arg string) bool { return strings.Contains(arg, s) })
}
